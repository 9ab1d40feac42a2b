"""Leave-one-out cross-validation by Pareto-smoothed importance sampling."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from stanmodels.analysis.evidence.marginal import require_likelihood
from stanmodels.arrays import Floats, Ints
from stanmodels.core.capabilities import Cases, Pointwise
from stanmodels.core.options import Stream
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.errors import EvidenceError, LimitError, ModelError
from stanmodels.numerics import mixing
from stanmodels.numerics.importance import smoothed

MAX_PARETO_K = 0.7
MAX_ROWS_IN_FULL = 20_000
MAX_CELLS = 250_000_000
SUBSAMPLE = 4_000
ROUGH_DRAWS = 200
# Among many cases, most have weights that hardly vary, for which a few draws will do. The others,
# by their Pareto k or their share of p_loo, get all draws.
MANY_CASES, STEADY_DRAWS, STEADY_K, STEADY_INFLUENCE = 500, 400, 0.5, 0.05


@dataclass(frozen=True, repr=False, eq=False)
class Loo:
    elpd: float
    se: float
    p_loo: float
    pointwise: pd.DataFrame  # for each used row: the `elpd` of one case, and `pareto_k`
    left_out: str
    subsampling_se: float = 0.0

    @property
    def warning(self) -> str:
        bad = int((self.pointwise["pareto_k"] > MAX_PARETO_K).sum())
        if not bad:
            return ""
        return (
            f"Pareto k is above {MAX_PARETO_K} for {bad:,} row(s), so its LOO is unreliable and "
            "probably too favourable."
        )

    def __repr__(self) -> str:
        sampled = f", subsampling SE {self.subsampling_se:.2g}" if self.subsampling_se else ""
        check = self.warning or f"Every Pareto k is at most {MAX_PARETO_K}."
        return (
            f"elpd_loo {self.elpd:.1f} (SE {self.se:.1f}{sampled}), p_loo {self.p_loo:.1f}\n"
            f"Left out: {self.left_out}.\n{check}"
        )


def total_se(values: Floats, weights: Floats) -> float:
    """Of the sum over cases, where each value stands for `weights` of them."""
    squares = weights @ (values - np.average(values, weights=weights)) ** 2
    return float(np.sqrt(squares * weights.sum() / max(weights.sum() - 1, 1)))


def cases_of(model: Model) -> Cases:
    if not isinstance(model, Pointwise):
        raise EvidenceError("This model has no pointwise likelihood.")
    return model.cases()


def log_likelihood(posterior: Posterior[Model]) -> Floats:
    """(chains, draws, rows)."""
    parts = []
    for part in posterior.each:
        cases = cases_of(part.model)
        if len(posterior.draws) * len(cases.index) > MAX_CELLS:
            raise LimitError(
                f"draws x rows is over {MAX_CELLS:,}. fit.loo() works in blocks instead."
            )
        table = np.empty((len(part.draws), len(cases.weights)))
        for places, values in cases.blocks(part.draws, np.arange(len(cases.weights))):
            table[:, places] = values
        parts.append(part.by_chain(table[:, cases.case_of]))
    return np.concatenate(parts)


def _representative(table: Floats, count: int) -> Ints:
    """Draws evenly spaced by their distance from the mean, which the total log likelihood follows.
    So they have nearly the mean log likelihood of all. `table` is (chains, draws, parameters)."""
    centred = (table - table.mean(axis=(0, 1))).reshape(-1, table.shape[2])
    distances = (np.linalg.qr(centred)[0] ** 2).sum(axis=1)
    step = max(1, len(centred) // count)
    return np.sort(np.argsort(distances)[step // 2 :: step])


def loo(posterior: Posterior[Model], subsample: int | None = None) -> Loo:
    model, draws = posterior.model, posterior.draws
    if model.prior_only:
        raise EvidenceError("This fit was sampled from its prior alone, and has seen no row.")
    if subsample is not None and not (isinstance(subsample, Integral) and subsample >= 10):
        raise ModelError(f"subsample must be a whole number from 10 up, not {subsample!r}.")
    require_likelihood(posterior)
    cases = cases_of(model)
    weights, size = cases.weights, len(cases.weights)
    subsample = subsample or (SUBSAMPLE if size > MAX_ROWS_IN_FULL else size)
    elpd, fitted, k = np.zeros(size), np.zeros(size), np.full(size, np.nan)
    chosen = np.arange(size)
    copies: np.ndarray = weights
    if subsample < size:
        # A rough value for every row, from a few draws, which the subsample then corrects.
        few = draws.take(slice(None, None, max(1, len(draws) // ROUGH_DRAWS)))
        for places, values in cases.blocks(few, chosen):
            fitted[places] = logsumexp(values, axis=0) - np.log(len(few))
            elpd[places] = np.log(len(few)) - logsumexp(-values, axis=0)
        rng = posterior.options.rng(Stream.LOO_SUBSAMPLE)
        picked = rng.choice(size, subsample, p=copies / copies.sum())
        chosen, copies = np.unique(picked, return_counts=True)
    rough_elpd, rough_fitted = elpd[chosen], fitted[chosen]

    sampled = [row for row in posterior.main_rows if posterior.variable_of[row].role != "derived"]
    relative_ess = float(np.nanmean(mixing.ess_mean(posterior.table(sampled)))) / len(draws)
    passes, left = [draws], chosen
    unknowns = sum(variable.size for variable in model.variables if variable.role != "derived")
    if len(chosen) > MANY_CASES and (cases.is_integrated or unknowns < len(chosen) / 10):
        passes.insert(0, draws.take(_representative(posterior.table(sampled), STEADY_DRAWS)))
    for some in passes:
        share = min(relative_ess * len(draws) / len(some), max(relative_ess, 1))
        for places, values in cases.blocks(some, left):
            shares, k[places] = smoothed(-values.T, share)
            top = values.max(axis=0)
            chances = np.exp(values - top)
            elpd[places] = np.log(np.einsum("cd,dc->c", shares, chances)) + top
            fitted[places] = np.log(chances.mean(axis=0)) + top
        left = left[~(k[left] < STEADY_K) | ~(fitted[left] - elpd[left] < STEADY_INFLUENCE)]
    total, total_fitted, subsampling_se = weights @ elpd, weights @ fitted, 0.0
    if subsample < size:
        errors, per_pick = elpd[chosen] - rough_elpd, weights.sum() / subsample
        remaining = copies * per_pick - weights[chosen]
        total += remaining @ errors
        total_fitted += remaining @ (fitted[chosen] - rough_fitted)
        subsampling_se = total_se(errors, copies) * per_pick
    table = pd.DataFrame({"elpd": elpd[cases.case_of], "pareto_k": k[cases.case_of]}, cases.index)
    se, p_loo = total_se(elpd, weights), float(total_fitted - total)
    return Loo(float(total), se, p_loo, table, cases.left_out, subsampling_se)
