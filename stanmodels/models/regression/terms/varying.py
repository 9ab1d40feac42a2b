"""Normal intercepts for one or more groupings."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats, Ints
from stanmodels.core.draws import Draws
from stanmodels.core.protocol import Method, Record
from stanmodels.core.variables import Variable
from stanmodels.data import Design
from stanmodels.data.types import Rows, Sample, WeightedRows
from stanmodels.inference.stan_methods import stan_methods
from stanmodels.models.regression.coordinates import Coordinates
from stanmodels.models.regression.families.family import Family, Values
from stanmodels.models.regression.families.links import normal_nodes
from stanmodels.models.regression.group_start import group_start
from stanmodels.models.regression.terms.effect import Effect, Expected, Nodes
from stanmodels.models.regression.terms.term import Guess, Sampled
from stanmodels.priors import Exponential, Prior

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

MAX_CASES_INTEGRATED = 10


class Varying(Effect):
    name, geometry, title, target_se = "normal", "hierarchical", "normal group effects", 0.05
    by_unit = "effects"
    stan_file, stan_addend = "regression/terms/varying.stan", "effects_of_rows(effect, group)"

    @classmethod
    def learn(cls, design: Design, family: Family, sample: Sample) -> Record | None:
        return {} if any(grouping.kind == cls.name for grouping in design.effects) else None

    @property
    def grouping_of(self) -> Ints:
        """Each unit's."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def variables(self) -> tuple[Variable, ...]:
        names, design = [grouping.name for grouping in self.groupings], self.design
        sd = Sampled(
            "sd",
            "auxiliary",
            "positive",
            dims=("grouping",),
            coords=(names,),
            row_names=tuple(f"sd({x})" for x in names),
            row_labels=tuple(
                design.labels.get(f"sd({x})", f"SD of {design.label(x)}") for x in names
            ),
            stan_name="group_sd",
            stan_size="G",
            needs_proper_prior=True,
            unexplained=True,
            soft=True,
        )
        return (sd,)

    def default_priors(self, family: Family, sample: Sample) -> dict[str, Prior]:
        return dict.fromkeys(self.variables()[0].rows, Exponential(1 / family.unit(sample)))

    def guesses(self, model: Regression) -> dict[str, Guess]:
        return {"sd": Guess(0.5 * model.family.unit(model.sample))}

    def fitted(self, draws: Draws, units: slice | Ints) -> Floats:
        return draws["effects"][:, units]

    def simulate(self, draws: Draws, grouping: int, count: int, rng: np.random.Generator) -> Floats:
        return draws["sd"][:, [grouping]] * rng.standard_normal((len(draws), count))

    def draw_prior(self, draws: Draws, rng: np.random.Generator) -> dict[str, np.ndarray]:
        parts = [self.simulate(draws, g, size, rng) for g, size in enumerate(self.sizes)]
        return {"effects": np.hstack(parts)}

    def average(
        self, expected: Expected, draws: Draws, values: Values, sd: Floats | None
    ) -> Floats:
        own = np.linalg.norm(draws["sd"], axis=1)
        return expected(values, own if sd is None else np.hypot(own, sd))

    def integrated_unit(self, rows: WeightedRows) -> Ints | None:
        """A few categorical answers have a likelihood smooth enough for a fixed grid."""
        unit = rows.groups[self.places[self.sizes.argmax()]]
        few = np.bincount(unit, rows.weights).max() <= MAX_CASES_INTEGRATED
        return unit if few and self.design.outcome.categories else None

    def integration_nodes(self, draws: Draws, cases: float) -> Nodes:
        sd = draws["sd"][:, self.sizes.argmax()]
        nodes, weights = normal_nodes(float(np.quantile(sd, 0.99) * np.sqrt(cases)))
        return Nodes(np.outer(sd, nodes), np.tile(weights, (len(sd), 1)))

    def not_integrated(self, draws: Draws, rows: Rows) -> Floats:
        total = np.zeros(())
        for g, (place, start) in enumerate(zip(self.places, self.starts, strict=True)):
            if g != self.sizes.argmax():
                total = total + self.fitted(draws, start + rows.groups[place])
        return total

    def methods(self) -> Mapping[str, Method[Regression]]:
        return stan_methods(lambda model, _: group_start(model, self))

    def coordinates(self, model: Regression, draws: Draws) -> Coordinates:
        return group_start(model, self).parameterisation.coordinates

    def stan_flags(self, model: Regression) -> set[str]:
        return {"several_groupings"} if len(self.places) > 1 else set()

    def stan_data(self, rows: Rows) -> dict[str, ArrayLike]:
        groups = np.array([rows.groups[place] for place in self.places])
        return {
            "G": len(self.sizes),
            "J": self.sizes.sum(),
            "grouping": self.grouping_of + 1,
            "group": groups + self.starts[:, None] + 1,
        }

    def conventions(self, model: Regression) -> list[str]:
        confounded = model.family.kind in ("ordinal", "binary", "continuous")
        return [
            f"Each {one.name} has one row, so sd({one.name}) cannot be told from the error. "
            "It follows its prior, and so does the size of whatever is measured against it."
            for one in self.groupings
            if confounded and one.size == model.n
        ]
