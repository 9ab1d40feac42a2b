"""How the estimates move under other priors."""

import textwrap
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats
from stanmodels.errors import ModelError, PriorError
from stanmodels.fitting import sample_posterior
from stanmodels.fitting.batches import for_workers, run_all
from stanmodels.model import Model
from stanmodels.numerics.importance import Weights
from stanmodels.posterior import Posterior

AS_FITTED = "as fitted"
LEAST_EFFICIENCY = 0.5


@dataclass(frozen=True, repr=False, eq=False)
class Sensitivity:
    table: pd.DataFrame  # by (parameter, prior); `shift` is in posterior SDs as fitted
    _posterior: Posterior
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
    posterior: Posterior,
    priors: Mapping[str, Mapping[str, Any]] | None,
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
            models = [replace(part.model, priors=changed.priors) for part in posterior.each]
            jobs[name] = partial(_refit, models, options)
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


def _changes(model: Model, priors: Any, scales: Sequence[float]) -> dict[str, Model]:
    if priors is None:
        return {
            f"scales x {by:g}": replace(model, priors=model.priors.with_slopes_scaled(_factor(by)))
            for by in scales
        }
    if not isinstance(priors, Mapping) or not all(isinstance(p, Mapping) for p in priors.values()):
        raise PriorError(
            "Name each alternative, as in {'sceptic': {'coefficients': stm.Normal(0, 0.1)}}."
        )
    changes = {}
    for name, stated in priors.items():
        # What an alternative does not mention stays as it was fitted.
        restated = {"sigma", "sigma2"} if {"sigma", "sigma2"} & set(stated) else set()
        restated |= set(model.design.columns) if "coefficients" in stated else set()
        restated |= set(model.threshold_names) if "thresholds" in stated else set()
        kept = {key: prior for key, prior in model.given_priors.items() if key not in restated}
        changes[str(name)] = model.with_priors(kept | dict(stated))
    return changes


def _factor(scale: Any) -> float:
    if not isinstance(scale, int | float) or not 0 < scale < np.inf:
        raise ModelError(f"scales must be positive numbers, not {scale!r}.")
    return scale


def _weights(posterior: Posterior, changed: Model) -> Floats | None:
    """None where reweighting would not give what a refit does."""
    if posterior.imputations or posterior.model.design.weight_kind == "survey":
        return None
    draws = posterior.parameters
    weights = Weights.of(changed.log_prior(draws) - posterior.model.log_prior(draws))
    return weights.weights if weights.usable(LEAST_EFFICIENCY) else None


def _refit(models: list[Model], options: Any) -> Posterior:
    parts = [sample_posterior(model, options.branch(9, i)) for i, model in enumerate(models)]
    return parts[0] if len(parts) == 1 else Posterior.pooled(parts, options)


def _table(posterior: Posterior, weights: Floats | None, how: str) -> pd.DataFrame:
    draws = np.column_stack(list(posterior.rows.values()))
    mean = np.average(draws, axis=0, weights=weights)
    sd = np.sqrt(np.average((draws - mean) ** 2, axis=0, weights=weights))
    low, high = np.quantile(draws, [0.025, 0.975], axis=0, weights=weights, method="inverted_cdf")
    columns = {"mean": mean, "sd": sd, "2.5%": low, "97.5%": high, "how": how}
    return pd.DataFrame(columns, index=list(posterior.rows))
