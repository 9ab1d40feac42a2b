"""What a term of random effects provides, beside what every term does."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from scipy.special import logsumexp

from stanmodels.arrays import Floats, Ints
from stanmodels.core.draws import Draws
from stanmodels.core.options import generator
from stanmodels.core.protocol import Estimator, Geometry, Method
from stanmodels.core.variables import Variable
from stanmodels.data.types import Grouping, Rows, Sample, WeightedRows
from stanmodels.models.regression.families.family import Values
from stanmodels.models.regression.terms.term import Term

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from stanmodels.models.regression.coordinates import Coordinates
    from stanmodels.models.regression.model import Regression

Expected = Callable[[Values, Floats | None], Floats]  # as `Family.expected`


@dataclass(frozen=True)
class Nodes:
    """A discrete distribution for an effect on the link's scale. Both arrays are (draws, nodes)."""

    effects: Floats
    weights: Floats

    def used(self) -> Nodes:
        """Without the nodes that have no weight in any draw."""
        kept = self.weights.any(axis=0)
        return Nodes(self.effects[:, kept], self.weights[:, kept])

    def shifting(self, values: Values) -> Iterator[Values]:
        """The family's parameters with each node's effect in turn."""
        return (shifted(values, effect[:, None]) for effect in self.effects.T)

    @property
    def log_weights(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.weights)


def shifted(values: Values, effect: Floats) -> Values:
    return values | {"eta": values["eta"] + effect}


class Effect(Term, ABC):
    """Its `name` is the kind of the design's groupings that it takes. Its units are their groups,
    side by side, and their effects are the variable "effects"."""

    geometry: ClassVar[Geometry]
    by_unit: ClassVar[str]  # the draws that have a column for each unit
    # A file that takes the place of likelihood.stan, and sums the effects out.
    stan_likelihood: ClassVar[str] = ""
    stan_absorbed: ClassVar[str] = ""  # the twin of `absorbed`

    @property
    def places(self) -> list[int]:
        """Of its groupings among the design's."""
        return [i for i, one in enumerate(self.design.effects) if one.kind == self.name]

    @property
    def groupings(self) -> list[Grouping]:
        return [self.design.effects[i] for i in self.places]

    @property
    def sizes(self) -> Ints:
        return np.array([len(grouping.levels) for grouping in self.groupings])

    @property
    def starts(self) -> Ints:
        """Where each grouping begins among the units."""
        return np.cumsum(self.sizes) - self.sizes

    @property
    def per_row(self) -> bool:
        """Whether each case is a unit of its own."""
        return not self.groupings[0].columns

    def unit_variables(self, sample: Sample | None) -> list[Variable]:
        """Those with an element for each unit."""
        groups = [f"{one.name}[{level}]" for one in self.groupings for level in one.levels]
        return [Variable("effects", "effect", dims=("group",), coords=(groups,))]

    # Values.

    @abstractmethod
    def fitted(self, draws: Draws, units: slice | Ints) -> Floats:
        """The reported effects of these units: (draws, units)."""

    @abstractmethod
    def simulate(self, draws: Draws, grouping: int, count: int, rng: np.random.Generator) -> Floats:
        """The effects of so many new units, on the same scale."""

    def stretch(self, draws: Draws) -> Floats | None:
        """What carries the reported parameters and effects to the link's scale, if they differ."""
        return None

    def absorbed(self, draws: Draws) -> Floats | float:
        """What has been moved from the effects into the intercept or thresholds."""
        return 0.0

    def of_rows(self, draws: Draws, rows: Rows, seed: int | None) -> Floats:
        """What it adds to eta. A group that the fit has not seen gets one new effect for each
        draw, which depends only on the seed and the group's position. Without a seed it gets the
        `log_mean`."""
        if self.per_row:
            return self._stretched(draws, self.fitted(draws, slice(None)))
        total = np.zeros((len(draws), len(rows)))
        for g, (place, start, size) in enumerate(
            zip(self.places, self.starts, self.sizes, strict=True)
        ):
            group = rows.groups[place]
            known = group < size
            total[:, slice(None) if known.all() else known] += self.fitted(
                draws, start + group[known]
            )
            if seed is None:
                total[:, ~known] += draws[self.log_mean][:, [g]]
                continue
            for new in np.unique(group[~known]):
                total[:, group == new] += self.simulate(draws, g, 1, generator(seed, g, new))
        return self._stretched(draws, total)

    def afresh(self, draws: Draws, groups: tuple[Ints, ...], rng: np.random.Generator) -> Floats:
        """The same with every effect drawn anew. `groups` numbers each row's, in each grouping."""
        own = [groups[place] for place in self.places]
        parts = [self.simulate(draws, g, x.max() + 1, rng)[:, x] for g, x in enumerate(own)]
        return self._stretched(draws, np.sum(parts, axis=0))

    @property
    def log_mean(self) -> str:
        """The name of `log_mean_exp` among the draws."""
        return f"{self.name}_log_mean"

    def log_mean_exp(self, draws: Draws, weights: Floats | None) -> Floats:
        """Of each grouping's fitted effects: (draws, groupings). `weights` are those of rows."""
        shares = [weights] if weights is not None else [np.ones(size) for size in self.sizes]
        columns = []
        for start, own in zip(self.starts, shares, strict=True):
            each = (self.fitted(x, slice(start, start + len(own))) for x in draws.chunks(len(own)))
            columns.append(np.hstack([logsumexp(x, 1, own / own.sum()) for x in each]))
        return np.column_stack(columns)

    def resampled(
        self, draws: Draws, count: int, weights: Floats | None, rng: np.random.Generator
    ) -> Floats:
        """For so many rows, the effects of fitted units that are picked at random."""
        total = np.zeros((len(draws), count))
        for start, size in zip(self.starts, self.sizes, strict=True):
            size, shares = (
                (size, None) if weights is None else (len(weights), weights / weights.sum())
            )
            picked = rng.choice(size, total.shape, p=shares)
            total += np.take_along_axis(self.fitted(draws, slice(start, start + size)), picked, 1)
        return total

    def _stretched(self, draws: Draws, effects: Floats) -> Floats:
        stretch = self.stretch(draws)
        return effects if stretch is None else stretch * effects

    @abstractmethod
    def draw_prior(self, draws: Draws, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Its variables that have no prior of their own, given those that do."""

    def completed(self, model: Regression, draws: Draws, rng: np.random.Generator) -> Draws:
        """With whatever the Stan program sums out."""
        return draws

    # Integration.

    @abstractmethod
    def average(
        self, expected: Expected, draws: Draws, values: Values, sd: Floats | None
    ) -> Floats:
        """`expected`, averaged over the distribution of these effects."""

    @abstractmethod
    def integrated_unit(self, rows: WeightedRows) -> Ints | None:
        """Each row's unit in the grouping whose effect LOO integrates out, if it can."""

    @abstractmethod
    def integration_nodes(self, draws: Draws, cases: float) -> Nodes:
        """For that grouping, where a unit has up to so many cases."""

    def not_integrated(self, draws: Draws, rows: Rows) -> Floats:
        """What its other groupings add to eta."""
        return np.zeros(())

    # Sampling and evidence.

    @abstractmethod
    def methods(self) -> Mapping[str, Method[Regression]]:
        """Those that take the place of a plain regression's."""

    @abstractmethod
    def coordinates(self, model: Regression, draws: Draws) -> Coordinates:
        """For the Stan program, such that they can encode these draws."""

    @property
    @abstractmethod
    def target_se(self) -> float:
        """The error that a marginal likelihood aims for."""

    def estimators(self, model: Regression) -> Mapping[str, Estimator]:
        """Those that take the place of a plain regression's."""
        return {}

    def stan_argument(self, name: str) -> str:
        """One of the likelihood's arguments, as it must be passed."""
        return name

    # Words and figures.

    @property
    @abstractmethod
    def title(self) -> str:
        """As in "a logit with ..."."""

    def conventions(self, model: Regression) -> list[str]:
        return []

    def report_figures(self) -> Mapping[str, Callable[..., Figure]]:
        return {}
