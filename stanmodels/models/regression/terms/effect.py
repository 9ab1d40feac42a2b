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
from stanmodels.errors import ModelError, Option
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
    def per_row(self) -> bool:
        """Whether each case is a unit of its own."""
        return not self.groupings[0].columns

    def unit_variables(self, sample: Sample | None) -> list[Variable]:
        """Those with an element for each unit."""
        groups = [f"{one.name}[{level}]" for one in self.groupings for level in one.levels]
        return [Variable("effects", "effect", dims=("group",), coords=(groups,))]

    # Values.

    @abstractmethod
    def fitted(self, draws: Draws, grouping: int, units: Ints | slice = slice(None)) -> Floats:
        """The reported effects of a grouping's units: (draws, units, the effects of each)."""

    @abstractmethod
    def simulate(self, draws: Draws, grouping: int, count: int, rng: np.random.Generator) -> Floats:
        """The same for so many new units."""

    def values(self, draws: Draws, places: Ints) -> Floats:
        """Some of all its effects, side by side."""
        return draws[self.by_unit][:, places]

    def added(self, effects: Floats, grouping: int, group: Ints, rows: Rows) -> Floats:
        """What such effects add to eta, for rows in these groups."""
        return effects[..., 0].take(group, axis=1)

    def names_within(self, grouping: int) -> list[str]:
        """Of a unit's effects, unless it has only an intercept."""
        return []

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
            return self._stretched(draws, self.fitted(draws, 0)[..., 0])
        parts = []
        for g, (place, size) in enumerate(zip(self.places, self.sizes, strict=True)):
            present, which = np.unique(rows.groups[place], return_inverse=True)
            each = [self.fitted(draws, g, present[present < size])]
            for new in present[present >= size]:
                each.append(self.simulate(draws, g, 1, generator(seed or 0, place, new)))
            parts.append(self.added(np.hstack(each) if each[1:] else each[0], g, which, rows))
            if seed is None and (unseen := np.flatnonzero(rows.groups[place] >= size)).size:
                parts[-1][:, unseen] = self.log_means(draws, g, rows.take(unseen))
        return self._stretched(draws, sum(parts[1:], parts[0]))

    def afresh(
        self, draws: Draws, rows: Rows, groups: tuple[Ints, ...], rng: np.random.Generator
    ) -> Floats:
        """The same with every effect drawn anew. `groups` numbers each row's, in each grouping."""
        own = enumerate(groups[place] for place in self.places)
        parts = [self.added(self.simulate(draws, g, x.max() + 1, rng), g, x, rows) for g, x in own]
        return self._stretched(draws, np.sum(parts, axis=0))

    @property
    def log_mean(self) -> str:
        """The name of `log_mean_exp` among the draws."""
        return f"{self.name}_log_mean"

    def log_mean_exp(self, draws: Draws, weights: Floats | None) -> Floats:
        """Of each grouping's first effects: (draws, groupings). `weights` are those of rows."""
        shares = [weights] if weights is not None else [np.ones(size) for size in self.sizes]
        columns = []
        for g, own in enumerate(shares):
            each = (self.fitted(chunk, g)[..., 0] for chunk in draws.chunks(len(own)))
            columns.append(np.hstack([logsumexp(x, 1, own / own.sum()) for x in each]))
        return np.column_stack(columns)

    def log_means(self, draws: Draws, grouping: int, rows: Rows) -> Floats:
        """The log of the mean of exp(what a fitted unit would add to each row)."""
        if not self.names_within(grouping):
            return draws[self.log_mean][:, [grouping]]
        if self.groupings[grouping].withheld:
            raise ModelError(
                "An average count with random slopes needs the groups' effects, and the fit was "
                "saved without them. Save it with ",
                Option("small_groups", True),
                ".",
            )
        effects, total = self.fitted(draws, grouping), np.full((len(draws), len(rows)), -np.inf)
        for unit in range(self.sizes[grouping]):
            total = np.logaddexp(
                total, self.added(effects, grouping, np.full(len(rows), unit), rows)
            )
        return total - np.log(self.sizes[grouping])

    def resampled(
        self, draws: Draws, rows: Rows, weights: Floats | None, rng: np.random.Generator
    ) -> Floats:
        """For each row, the effects of fitted units that are picked at random."""
        total, shares = np.zeros(()), None if weights is None else weights / weights.sum()
        for g in range(len(self.places)):
            effects = self.fitted(draws, g)
            picked = rng.choice(effects.shape[1], (len(draws), len(rows), 1), p=shares)
            total = total + self.added(
                np.take_along_axis(effects, picked, 1), g, np.arange(len(rows)), rows
            )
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
        self, expected: Expected, draws: Draws, rows: Rows, values: Values, sd: Floats | None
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

    def route(self, model: Regression) -> str:
        """Among them, the one that method="auto" takes, if it does not go by the model's size."""
        return ""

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

    def report_figures(self) -> Mapping[str, Callable[..., Figure]]:
        return {}
