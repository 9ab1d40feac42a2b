"""Leave-one-out cross-validation by ArviZ's Pareto-smoothed importance sampling."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from stanmodels.analysis.evidence.marginal import require_likelihood
from stanmodels.analysis.pointwise import blocks, distinct_rows
from stanmodels.arrays import Floats
from stanmodels.errors import EvidenceError, ModelError
from stanmodels.numerics import mixing
from stanmodels.numerics.importance import smoothed
from stanmodels.posterior import Posterior

LEFT_OUT = "one case (a row, or one of a row's frequency weight); the rest of its group stays in"
MOST_PARETO_K = 0.7
MOST_ROWS_IN_FULL = 20_000
SUBSAMPLE = 4_000
ROUGH_DRAWS = 200


@dataclass(frozen=True, repr=False, eq=False)
class Loo:
    elpd: float
    se: float
    p_loo: float
    pointwise: pd.DataFrame  # for each used row: the `elpd` of one case, and `pareto_k`
    subsampling_se: float = 0.0

    @property
    def warning(self) -> str:
        bad = int((self.pointwise["pareto_k"] > MOST_PARETO_K).sum())
        if not bad:
            return ""
        return (
            f"Pareto k is above {MOST_PARETO_K} for {bad:,} row(s), so its LOO is unreliable and "
            "probably too favourable."
        )

    def __repr__(self) -> str:
        sampled = f", subsampling SE {self.subsampling_se:.2g}" * bool(self.subsampling_se)
        check = self.warning or f"Every Pareto k is at most {MOST_PARETO_K}."
        return (
            f"elpd_loo {self.elpd:.1f} (SE {self.se:.1f}{sampled}), p_loo {self.p_loo:.1f}\n"
            f"Left out: {LEFT_OUT}.\n{check}"
        )


def total_se(values: Floats, weights: Floats) -> float:
    """Of the sum over cases, where each value stands for `weights` of them."""
    squares = weights @ (values - np.average(values, weights=weights)) ** 2
    return float(np.sqrt(squares * weights.sum() / max(weights.sum() - 1, 1)))


def loo(posterior: Posterior, subsample: int | None = None) -> Loo:
    model, draws = posterior.model, posterior.parameters
    if model.prior_only:
        raise EvidenceError("This fit was sampled from its prior alone, and has seen no row.")
    if subsample is not None and not (isinstance(subsample, Integral) and subsample >= 10):
        raise ModelError(f"subsample must be a whole number from 10 up, not {subsample!r}.")
    require_likelihood(posterior)
    rows, row_of = distinct_rows(model)
    size = len(rows.y)
    subsample = subsample or (SUBSAMPLE if size > MOST_ROWS_IN_FULL else size)
    elpd, fitted, k = np.zeros(size), np.zeros(size), np.full(size, np.nan)
    chosen = np.arange(size)
    copies: np.ndarray = rows.weights
    if subsample < size:
        # A rough value for every row, from a few draws, which the subsample then corrects.
        few = draws[:: max(1, len(draws) // ROUGH_DRAWS)]
        for places, values in blocks(model, few, rows):
            fitted[places] = logsumexp(values, axis=0) - np.log(len(few))
            elpd[places] = np.log(len(few)) - logsumexp(-values, axis=0)
        picked = posterior.options.rng(8).choice(size, subsample, p=copies / copies.sum())
        chosen, copies = np.unique(picked, return_counts=True)
    rough_elpd, rough_fitted = elpd[chosen], fitted[chosen]

    relative_ess = float(np.nanmean(mixing.ess_mean(posterior.table))) / len(draws)
    for places, values in blocks(model, draws, rows, chosen):
        log_weights, k[places] = smoothed(-values.T, relative_ess)
        elpd[places] = logsumexp(log_weights + values.T, axis=1)
        fitted[places] = logsumexp(values, axis=0) - np.log(len(draws))
    total, total_fitted, subsampling_se = rows.weights @ elpd, rows.weights @ fitted, 0.0
    if subsample < size:
        errors, remaining = (
            elpd[chosen] - rough_elpd,
            copies * model.n / subsample - rows.weights[chosen],
        )
        total += remaining @ errors
        total_fitted += remaining @ (fitted[chosen] - rough_fitted)
        subsampling_se = total_se(errors, copies) * model.n / subsample
    table = pd.DataFrame({"elpd": elpd[row_of], "pareto_k": k[row_of]}, model.sample.frame.index)
    se = total_se(elpd, rows.weights)
    return Loo(float(total), se, float(total_fitted - total), table, subsampling_se)
