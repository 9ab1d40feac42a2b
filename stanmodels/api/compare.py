"""`stm.bayes_factor`, `stm.compare` and `stm.common_rows`."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from functools import partial

import pandas as pd

from stanmodels.analysis.evidence import comparison
from stanmodels.analysis.evidence.common_rows import on_common_rows
from stanmodels.analysis.evidence.marginal import marginal_likelihood
from stanmodels.api.arguments import Fits, named_posteriors
from stanmodels.api.kinds import fit_of
from stanmodels.api.result import Fit


def bayes_factor(
    fit: Fit,
    other: Fit,
    *,
    method: str = "bridge",
    target_se: float | None = None,
    sensitivity: bool = True,
) -> comparison.BayesFactor:
    """The Bayes factor for one model against another. It has `.value`, its `.log` and that log's
    Monte Carlo error `.se`.

    Args:
        fit: The model that a value above 1 favours.
        other: The model that it is set against.
        method: The estimator, as in `Fit.marginal_likelihood`.
        target_se: The Monte Carlo error to aim for. More draws are taken while it is higher.
        sensitivity: Whether to compute it also with the slopes' prior scales halved and doubled.

    Examples:
        ```python
        stm.bayes_factor(fit, fit.update(". ~ . - age"))
        ```
    """
    first, second = named_posteriors([fit, other]).values()
    estimate = partial(marginal_likelihood, method=method, target_se=target_se)
    return comparison.bayes_factor(first, second, estimate, sensitivity)


def compare(
    fits: Fits,
    *,
    prior_odds: Mapping[str, float] | Sequence[float] | None = None,
    method: str = "bridge",
    target_se: float | None = None,
    evidence: bool = True,
    loo: bool = True,
    sensitivity: bool = True,
) -> pd.DataFrame:
    """A row for each model, with Bayes factors and LOO differences against the first.

    Args:
        fits: A list of fits, or a dict of them by name.
        prior_odds: The models' relative prior probabilities. They are equal by default.
        method: The estimator, as in `Fit.marginal_likelihood`.
        target_se: The Monte Carlo error to aim for. More draws are taken while it is higher.
        evidence: False compares by LOO alone, as models without a marginal likelihood need.
        loo: Whether to add leave-one-out cross-validation.
        sensitivity: Whether to add the Bayes factors with the slopes' prior scales halved and
            doubled.

    Examples:
        ```python
        stm.compare({"With age": fit, "Without": fit.update(". ~ . - age")})
        ```
    """
    if not evidence:
        return comparison.compare_by_loo(named_posteriors(fits))
    estimate = partial(marginal_likelihood, method=method, target_se=target_se)
    return comparison.compare(named_posteriors(fits), prior_odds, estimate, loo, sensitivity)


def common_rows(fits: Fits, *, executor: Executor | None = None) -> dict[str, Fit]:
    """The same models, refitted where needed on the rows that all of them could use.

    Args:
        fits: A list of fits, or a dict of them by name.
        executor: A `concurrent.futures.Executor` that runs the separate fits side by side.

    Examples:
        ```python
        stm.compare(stm.common_rows([fit, fit.update(". ~ . - age", data=anes.head(900))]))
        ```
    """
    refitted = on_common_rows(named_posteriors(fits), executor)
    return {name: fit_of(posterior) for name, posterior in refitted.items()}
