"""A family's parameter that is the same in every row, such as sigma or the thresholds."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.variables import Support, Variable
from stanmodels.data import Design
from stanmodels.data.types import Rows, Sample
from stanmodels.models.regression.families.family import Family, Parameter
from stanmodels.models.regression.terms.term import Guess, Sampled, Term
from stanmodels.priors import Prior

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

SUPPORTS: dict[str, Support] = {"identity": "real", "log": "positive", "logit": "unit"}  # by link
MAX_WIDENING = 2


class Constant(Term):
    name = "constant"

    def variables(self) -> tuple[Variable, ...]:
        own, labels = self.parameter, self.design.labels
        variable = Sampled(
            own.name,
            "auxiliary",
            SUPPORTS[own.link.name],
            row_labels=(labels.get(own.name, own.label),),
            stan_name=own.name,
            square=own.square[0] if own.square else "",
            fixable=own.fixable,
            needs_proper_prior=own.needs_proper_prior,
        )
        if not own.square:
            return (variable,)
        name, label = own.square
        return variable, Variable(
            name, "auxiliary", "positive", row_labels=(labels.get(name, label),)
        )

    def default_priors(self, family: Family, sample: Sample) -> dict[str, Prior]:
        default = self.parameter.default_prior(family, sample)
        return dict.fromkeys(self.variables()[0].rows, default)

    def guesses(self, model: Regression) -> dict[str, Guess]:
        return {self.parameter.name: Guess(self.parameter.guess(model.family, model.sample))}

    def contribution(self, draws: Draws, rows: Rows) -> Floats:
        return draws.flat(self.parameter.name)

    def variance(self, draws: Draws) -> Floats | float:
        return draws[self.parameter.name] ** 2 if self.parameter.is_residual_sd else 0.0

    @property
    def stan_variance(self) -> str:
        return f"square({self.parameter.name})" if self.parameter.is_residual_sd else ""

    def derived(self, draws: Draws) -> dict[str, np.ndarray]:
        square = self.parameter.square
        return {square[0]: draws[self.parameter.name] ** 2} if square else {}


class Thresholds(Constant):
    name, stan_file = "thresholds", "regression/terms/thresholds.stan"

    def variables(self) -> tuple[Variable, ...]:
        between = list(pairwise(self.design.outcome.categories))
        names = tuple(map("|".join, between))
        labels = map(self.design.labels.get, names, map(" | ".join, between))
        return (
            Sampled(
                self.parameter.name,
                "threshold",
                "ordered",
                dims=("threshold",),
                coords=(names,),
                row_names=names,
                row_labels=tuple(labels),
                stan_name=self.parameter.name,
                stan_size="C",
                location=-1,
            ),
        )

    def default_priors(self, family: Family, sample: Sample) -> dict[str, Prior]:
        """Strong predictors push several thresholds far apart, where one stays in the middle."""
        single = super().default_priors(family, sample)
        return {row: x.scaled(min(len(single), MAX_WIDENING)) for row, x in single.items()}

    def guesses(self, model: Regression) -> dict[str, Guess]:
        shares, sample = np.cumsum(np.add(model.counts, 0.5)), model.sample
        offset = np.average(sample.offset, weights=sample.weights)
        return {
            self.parameter.name: Guess(model.family.link.forward(shares[:-1] / shares[-1]) + offset)
        }

    def stan_data(self, rows: Rows) -> dict[str, ArrayLike]:
        return {"C": len(self.design.outcome.categories) - 1}


def constant(design: Design, parameter: Parameter) -> Constant:
    return (Thresholds if parameter.width == "thresholds" else Constant)(design, parameter)
