"""cs(x): a slope for each threshold, such that the thresholds of every fitted row are in order."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.protocol import Record
from stanmodels.data import Design
from stanmodels.data.types import Rows, Sample
from stanmodels.errors import FormulaError
from stanmodels.formula.matrix import Part
from stanmodels.models.regression.default_slopes import Mask
from stanmodels.models.regression.families.family import Family
from stanmodels.models.regression.terms.coefficients import Coefficients, mean_of
from stanmodels.models.regression.termwise_prior import TermwisePrior

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression
    from stanmodels.models.regression.structure import Structure

CORRELATION = 0.9  # of one predictor's slopes, under the default prior
MAX_HULL_COLUMNS = 4


@dataclass(frozen=True, eq=False)
class CategorySpecific(Coefficients):
    name, stan_file, by_column = "cs", "regression/terms/category_specific.stan", True
    stan_at_mean = stan_at_prior_centre = "to_matrix(beta_cs, C, K_cs) * x_mean_cs"
    restriction = "keeps the thresholds of cs() in order"

    @classmethod
    def learn(
        cls, design: Design, family: Family, sample: Sample, stated: Collection[str]
    ) -> Record | None:
        if "cs" not in design.parts:
            return None
        if len(design.outcome.categories) < 3:
            raise FormulaError("cs() needs three or more categories. Write its predictors plainly.")
        return {"x_mean": mean_of(design.parts["cs"], sample)}

    @property
    def part(self) -> Part:
        return self.design.parts["cs"]

    @property
    def layers(self) -> tuple[str, ...]:
        return tuple(map("|".join, pairwise(self.design.outcome.categories)))

    def named(self, layer: str, column: str) -> tuple[str, str]:
        return f"cs({column})[{layer}]", f"{self.design.label(column)} [{layer}]"

    def shared_names(self) -> dict[str, list[str]]:
        rows = np.array(self.variable.rows)[self.places.T].tolist()
        return {f"cs({column})": own for column, own in zip(self.columns, rows, strict=True)}

    def default_slopes(self, family: Family, sample: Sample, default: Mask) -> TermwisePrior:
        across = CORRELATION + (1 - CORRELATION) * np.eye(len(self.layers))
        return self.scales(sample).layered_prior(
            self.variable.name, self.places, default, family.link.large, 3.0, across
        )

    def contribution(self, draws: Draws, rows: Rows) -> Floats:
        return -self.X(rows) @ self.matrix(draws).swapaxes(1, 2)

    def at_mean(self, draws: Draws) -> Floats:
        return (self.matrix(draws) @ self.x_mean).T

    at_prior_centre = at_mean

    # The order of the thresholds. These take them at the mean of x.

    def _reach(self, model: Regression, draws: Draws) -> tuple[Floats, Floats]:
        """Neighbouring slopes' differences, and the largest share of their gap that each closes."""
        differences, extremes = np.diff(self.matrix(draws), axis=1), _extremes(model, self)
        chunks = np.array_split(differences, 1 + differences[..., 0].size * len(extremes) // 10**6)
        closed = np.concatenate([(chunk @ extremes.T).max(axis=2) for chunk in chunks])
        return differences, closed / np.diff(draws["thresholds"]) + 1e-12

    def _with_differences(self, draws: Draws, differences: Floats) -> dict[str, np.ndarray]:
        """The mean slope of each predictor stays."""
        slopes = np.cumsum(np.pad(differences, ((0, 0), (1, 0), (0, 0))), axis=1)
        slopes += (self.matrix(draws) - slopes).mean(axis=1, keepdims=True)
        return {self.variable.name: slopes.swapaxes(1, 2).reshape(len(draws), -1)}

    def stan_bend(self, model: Structure) -> list[str]:
        return [
            "real log_bend = kept_in_order_jacobian(beta_cs, thresholds, extremes);",
            "beta_cs = kept_in_order(beta_cs, thresholds, extremes);",
        ]

    def bent(self, model: Regression, draws: Draws) -> tuple[dict[str, np.ndarray], Floats]:
        differences, u = self._reach(model, draws)
        ratio = np.tanh(u) / u
        jacobian = (self.part.size - 1) * np.log(ratio) + 2 * (np.log(2) - np.logaddexp(u, -u))
        return self._with_differences(draws, differences * ratio[..., None]), jacobian.sum(axis=1)

    def straightened(self, model: Regression, draws: Draws) -> dict[str, np.ndarray]:
        differences, v = self._reach(model, draws)
        ratio = np.arctanh(np.minimum(v, 1 - 1e-15)) / v
        return self._with_differences(draws, differences * ratio[..., None])

    def allows(self, model: Regression, draws: Draws) -> np.ndarray:
        is_open = (np.diff(draws["thresholds"]) > 0) & (self._reach(model, draws)[1] < 1)
        return np.asarray(is_open.all(axis=1))

    def stan_flags(self, model: Regression) -> set[str]:
        return {"relaxed"}

    def stan_model_data(self, model: Regression) -> dict[str, ArrayLike]:
        extremes = _extremes(model, self)
        return {"n_extremes": len(extremes), "extremes": extremes}

    def stan_data(self, rows: Rows) -> dict[str, ArrayLike]:
        return {
            "K_cs": self.part.size,
            "P_cs": self.variable.size,
            "X_cs": self.X(rows),
            "x_mean_cs": self.x_mean,
        }


def _extremes(model: Regression, term: CategorySpecific) -> Floats:
    """The rows at which a linear function can be largest, less the mean. The model keeps them."""
    if "cs_extremes" not in vars(model):
        rows = np.unique(term.X(model.sample), axis=0) - term.x_mean
        if rows.shape[1] == 1:
            rows = rows[[0, -1]]
        elif rows.shape[1] <= MAX_HULL_COLUMNS and len(rows) > 50:
            from scipy.spatial import ConvexHull

            rows = rows[np.sort(ConvexHull(rows / rows.std(axis=0)).vertices)]
        vars(model)["cs_extremes"] = rows
    return vars(model)["cs_extremes"]
