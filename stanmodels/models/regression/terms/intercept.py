"""The intercept: eta where every predictor is zero."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.protocol import Record
from stanmodels.core.variables import Variable
from stanmodels.data import Design
from stanmodels.data.types import Rows, Sample
from stanmodels.models.regression.families.family import Family
from stanmodels.models.regression.terms.term import Guess, Sampled, Term
from stanmodels.priors import Prior

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression


class Intercept(Term):
    name, stan_addend, varies_by_row = "intercept", "intercept", False

    @classmethod
    def learn(
        cls, design: Design, family: Family, sample: Sample, stated: Collection[str]
    ) -> Record | None:
        return {} if design.has_intercept and not design.contrasts else None

    def variables(self) -> tuple[Variable, ...]:
        labels = (self.design.label("Intercept"),)
        return (
            Sampled(
                "Intercept", "coefficient", row_labels=labels, stan_name="intercept", location=1
            ),
        )

    def default_priors(self, family: Family, sample: Sample) -> dict[str, Prior]:
        return {"Intercept": self.parameter.default_prior(family, sample)}

    def guesses(self, model: Regression) -> dict[str, Guess]:
        family, sample = model.family, model.sample
        return {"Intercept": Guess(family.typical_eta(sample), family.unit(sample))}

    def contribution(self, draws: Draws, rows: Rows) -> Floats:
        return draws.flat("Intercept")
