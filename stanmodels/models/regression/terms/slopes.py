"""The columns of the design matrix, each with its coefficient."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.protocol import Record
from stanmodels.core.variables import Variable
from stanmodels.data import Design
from stanmodels.data.types import Rows, Sample
from stanmodels.models.regression.families.family import Family
from stanmodels.models.regression.terms.term import Guess, Sampled, Term

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

ROWS_AT_ONCE = 100_000


@dataclass(frozen=True, eq=False)
class Slopes(Term):
    x_mean: list[float]  # zeros where there is neither an intercept nor thresholds

    name, stan_file = "slopes", "regression/terms/slopes.stan"
    stan_addend, stan_at_mean = "X * beta", "dot_product(x_mean, beta)"

    @classmethod
    def learn(
        cls, design: Design, family: Family, sample: Sample, stated: Collection[str]
    ) -> Record | None:
        if not design.columns or design.contrasts:
            return None
        return {"x_mean": predictor_centre(design, sample).tolist()}

    def variables(self) -> tuple[Variable, ...]:
        columns = self.design.columns
        return (
            Sampled(
                "coefficients",
                "coefficient",
                dims=("coefficient",),
                coords=(columns,),
                row_names=columns,
                row_labels=tuple(map(self.design.label, columns)),
                stan_name="beta",
                stan_size="P",
                slopes=columns,
            ),
        )

    def guesses(self, model: Regression) -> dict[str, Guess]:
        """No slopes, and whitened predictors."""
        unit = model.family.unit(model.sample)
        centre = np.array(self.x_mean) if model.is_centred else np.zeros(len(self.x_mean))
        is_real = np.array([model.priors.support(row) == "real" for row in self.design.columns])
        span = self.design.parts["eta"].span
        return {"coefficients": Guess(*whitening(model.sample, span, centre, is_real, unit))}

    def contribution(self, draws: Draws, rows: Rows) -> Floats:
        return draws["coefficients"] @ rows.X[:, : len(self.x_mean)].T

    def at_mean(self, draws: Draws) -> Floats:
        return draws["coefficients"] @ self.x_mean

    def stan_data(self, rows: Rows) -> dict[str, ArrayLike]:
        return {"P": len(self.x_mean), "X": rows.X[:, : len(self.x_mean)], "x_mean": self.x_mean}


def predictor_centre(design: Design, sample: Sample) -> Floats:
    """The mean of x, or zeros where no intercept or threshold could absorb it."""
    if design.has_intercept or design.outcome.kind == "ordinal":
        return sample.weights @ sample.X[:, design.parts["eta"].span] / sample.weights.sum()
    return np.zeros(len(design.columns))


def whitening(
    sample: Sample, span: slice, centre: Floats, is_real: np.ndarray, unit: float = 1.0
) -> tuple[Floats, Floats]:
    """A `Guess` for the slopes of some columns, which are measured from `centre`."""
    moments = np.zeros((len(centre), len(centre)))
    for start in range(0, len(sample), ROWS_AT_ONCE):
        some = slice(start, start + ROWS_AT_ONCE)
        block = sample.X[some, span] - centre
        if sample.rivals:  # only differences within a choice set count
            block = (
                sample.X[some, span]
                - sample.X[sample.rivals.members[sample.rivals.sets[some], 0], span]
            )
        moments += block.T @ (block * sample.weights[some, None]) / sample.weights.sum()
    spread, real = np.sqrt(np.diag(moments)), np.ix_(is_real, is_real)
    correlation = (moments / np.outer(spread, spread))[real]
    lower = np.linalg.cholesky(correlation + 1e-14 * np.eye(len(correlation)))
    root = np.eye(len(spread))
    root[real] = unit * np.linalg.inv(lower.T) / spread[is_real, None]
    return np.where(is_real, 0, 0.1 * unit / spread), root
