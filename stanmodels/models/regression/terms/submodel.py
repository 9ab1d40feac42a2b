"""Predictors for a parameter other than eta, such as sigma or the chance of an extra zero."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.protocol import Record
from stanmodels.data import Design
from stanmodels.data.types import Rows, Sample
from stanmodels.engine.assembly import fragment
from stanmodels.formula.matrix import Part
from stanmodels.models.regression.default_slopes import Mask
from stanmodels.models.regression.families.family import Family, Parameter
from stanmodels.models.regression.terms.coefficients import Coefficients, mean_of
from stanmodels.models.regression.termwise_prior import TermwisePrior

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

# Lighter tails than eta's slopes have, since the likelihood levels off as a dispersion or a chance
# of extra zeros vanishes, and leaves the prior's tail to be sampled.
DF = 7.0
INTERCEPT_SCALE = 2.5


@dataclass(frozen=True, eq=False)
class Submodel(Coefficients):
    # A latent scale is reported as 1 where its predictors are 0. The draws and the default priors
    # may have it 1 at their mean, so that no origin or reference level matters.
    is_centred: bool

    name = "submodel"

    @staticmethod
    def learnt(
        design: Design, parameter: Parameter, sample: Sample, stated: Collection[str]
    ) -> Record:
        is_tied = design.has_offset or any(grouping.kind == "dp" for grouping in design.effects)
        is_tied = is_tied or any(not name.startswith("scale: ") for name in stated)
        return {
            "x_mean": mean_of(design.parts[parameter.name], sample),
            "is_centred": parameter.submodel == "only" and not is_tied,
        }

    @property
    def part(self) -> Part:
        return self.design.parts[self.parameter.name]

    @property
    def stem(self) -> str:
        return self.parameter.name

    @property
    def layers(self) -> tuple[str, ...]:
        return (self.parameter.name,)

    @property
    def rescales(self) -> bool:
        return self.is_centred

    def X(self, rows: Rows) -> Floats:
        return super().X(rows) - self.x_mean if self.is_centred else super().X(rows)

    def contribution(self, draws: Draws, rows: Rows) -> Floats:
        return draws[self.variable.name] @ self.X(rows).T

    @property
    def _mean_row(self) -> list[float]:
        return [1.0, *self.x_mean][-self.part.size :]

    def reporting_scale(self, draws: Draws) -> Floats:
        return np.exp(draws[self.variable.name] @ self.x_mean)

    def variance(self, draws: Draws) -> Floats | float:
        if not self.parameter.is_residual_sd:
            return 0.0
        return np.exp(2 * draws[self.variable.name] @ self._mean_row)

    @property
    def stan_variance(self) -> str:
        at_mean = f"dot_product(x_mean_{self.stem}, beta_{self.stem})"
        return f"exp(2 * {at_mean})" if self.parameter.is_residual_sd else ""

    def _typical(self, family: Family, sample: Sample) -> float:
        return float(self.parameter.link.forward(np.array(self.parameter.guess(family, sample))))

    def first_intercepts(self, model: Regression) -> Floats:
        return np.array([self._typical(model.family, model.sample)])

    def default_slopes(self, family: Family, sample: Sample, default: Mask) -> TermwisePrior:
        is_log = self.parameter.link.name == "log"
        mean = self._typical(family, sample) if is_log else 0.0
        size = self.parameter.link.large
        return self.scales(sample).layered_prior(
            self.variable.name, self.places, default, size, DF, np.eye(1), (mean, INTERCEPT_SCALE)
        )

    def stan_flags(self, model: Regression) -> set[str]:
        return {f"{self.stem}_varies", *(["relaxed"] if self.parameter.submodel == "only" else [])}

    def stan_code(self, model: Regression, flags: set[str]) -> list[str]:
        value = f"X_{self.stem} * beta_{self.stem}"
        columns = "less their means" if self.is_centred else "after any intercept's ones"
        slots = {
            "name": self.stem,
            "value": f"exp({value})" if self.parameter.link.name == "log" else value,
            "columns": f"its predictors, {columns}",
        }
        own = flags | ({"residual_sd"} if self.parameter.is_residual_sd else set())
        return [fragment("regression/terms/submodel.stan", own, slots)]

    def stan_data(self, rows: Rows) -> dict[str, ArrayLike]:
        data: dict[str, ArrayLike] = {
            "P": self.part.size,
            "X": self.X(rows),
            "x_mean": self._mean_row,
        }
        return {f"{name}_{self.stem}": value for name, value in data.items()}

    def conventions(self, model: Regression) -> list[str]:
        what = "the log odds of an extra zero" if self.stem == "zero" else f"log({self.stem})"
        text = f"The rows that begin with {self.stem} are coefficients of {what}."
        if self.is_centred:
            text += " The other priors are in units of the scale at the mean of its predictors."
        return [text]
