"""How the estimates move under other priors."""

import textwrap
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from stanmodels.analysis.summary import summary_of
from stanmodels.arrays import Floats
from stanmodels.core.capabilities import VariablePrior
from stanmodels.core.options import Options, Stream
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.errors import ModelError, PriorError
from stanmodels.inference.batches import for_workers, run_all
from stanmodels.inference.sampling import sample_posterior
from stanmodels.numerics.importance import Weights

AS_FITTED = "as fitted"
MIN_EFFICIENCY = 0.5

Alternatives = Mapping[str, Mapping[str, object]]


@dataclass(frozen=True, repr=False, eq=False)
class Sensitivity:
    table: pd.DataFrame  # by (parameter, prior); `shift` is in posterior SDs as fitted
    _posterior: Posterior[Model]
    problems: tuple[str, ...]  # the priors that are left out, and why

    def summary(self) -> pd.DataFrame:
        return self.table.copy()

    def __repr__(self) -> str:
        shifts = self.table["shift"].abs()
        parameter, prior = shifts.idxmax()
        largest = f"The largest shift is {shifts.max():.2f} posterior SDs: {parameter}, {prior}."
        problems = [textwrap.fill(problem, 100) for problem in self.problems]
        return "\n".join([*problems, self.table.to_string(float_format="{:.3g}".format), largest])


def sensitivity(
    posterior: Posterior[Model],
    priors: Alternatives | None,
    scales: Sequence[float],
    executor: Executor | None,
) -> Sensitivity:
    if not posterior.verdict.converged:
        raise ModelError(f"The fit did not converge. {' '.join(posterior.verdict.problems)}")
    changes = _changes(posterior.model, priors, scales)
    tables = {AS_FITTED: _table(posterior, None, "")}
    options = for_workers(replace(posterior.options, engine="embedded"), executor)
    jobs = {}
    for name, changed in changes.items():
        weights = _weights(posterior, changed) if priors is None else None
        if weights is not None:
            tables[name] = _table(posterior, weights, "reweighted")
        else:
            jobs[name] = partial(_refit, [part.model for part in posterior.each], changed, options)
    refits, failures = run_all(jobs, executor)
    problems = [f"{name!r} is left out: {error}" for name, error in failures.items()]
    for name, refit in refits.items():
        if refit.verdict.converged:
            tables[name] = _table(refit, None, "refitted")
        else:
            problems.append(f"{name!r} is left out. {refit.verdict}")
    base = tables[AS_FITTED]
    for table in tables.values():
        table.insert(4, "shift", (table["mean"] - base["mean"]) / base["sd"])
    ordered = {name: tables[name] for name in (AS_FITTED, *changes) if name in tables}
    joined = pd.concat(ordered, names=["prior", "parameter"]).swaplevel()
    joined = joined.loc[
        [(row, name) for row in base.index for name in ordered if row in ordered[name].index]
    ]
    return Sensitivity(joined, posterior, tuple(problems))


def _changes(
    model: Model, priors: Alternatives | None, scales: Sequence[float]
) -> dict[str, Model]:
    if not isinstance(model, VariablePrior):
        raise ModelError("This model's priors cannot be changed here. Fit it again with others.")
    if priors is None:
        return {f"scales x {_factor(by):g}": model.with_prior_scaled(by) for by in scales}
    if not isinstance(priors, Mapping) or not all(isinstance(p, Mapping) for p in priors.values()):
        raise PriorError(
            "Name each alternative, as in {'sceptic': {'coefficients': stm.Normal(0, 0.1)}}."
        )
    return {str(name): model.with_priors(stated) for name, stated in priors.items()}


def _factor(scale: object) -> float:
    if not isinstance(scale, int | float) or not 0 < scale < np.inf:
        raise ModelError(f"scales must be positive numbers, not {scale!r}.")
    return scale


def log_prior_ratios(posterior: Posterior[Model], changed: Model) -> Floats:
    model, draws = posterior.model, posterior.draws
    assert isinstance(model, VariablePrior) and isinstance(changed, VariablePrior)
    return changed.log_prior(draws) - model.log_prior(draws)


def _weights(posterior: Posterior[Model], changed: Model) -> Floats | None:
    """None where reweighting would not give what a refit does."""
    if posterior.imputations or posterior.model.why_no_likelihood():
        return None
    if isinstance(changed, VariablePrior) and not changed.shares_draws_with(posterior.model):  # type: ignore[arg-type]
        return None
    weights = Weights.of(log_prior_ratios(posterior, changed))
    return weights.weights if weights.usable(MIN_EFFICIENCY) else None


def _refit(models: list[Model], changed: Model, options: Options) -> Posterior[Model]:
    parts = []
    for i, model in enumerate(models):
        assert isinstance(model, VariablePrior) and isinstance(changed, VariablePrior)
        parts.append(
            sample_posterior(model.with_priors_of(changed), options.branch(Stream.SENSITIVITY, i))
        )
    return parts[0] if len(parts) == 1 else Posterior.pooled(parts, options)


def _table(posterior: Posterior[Model], weights: Floats | None, how: str) -> pd.DataFrame:
    if posterior.imputations:
        pooled = summary_of(posterior, list(posterior.rows))
        return pooled[["mean", "sd", "2.5%", "97.5%"]].assign(how=how)
    draws = np.column_stack(list(posterior.rows.values()))
    mean = np.average(draws, axis=0, weights=weights)
    sd = np.sqrt(np.average((draws - mean) ** 2, axis=0, weights=weights))
    low, high = np.quantile(draws, [0.025, 0.975], axis=0, weights=weights, method="inverted_cdf")
    columns = {"mean": mean, "sd": sd, "2.5%": low, "97.5%": high, "how": how}
    return pd.DataFrame(columns, index=list(posterior.rows))
