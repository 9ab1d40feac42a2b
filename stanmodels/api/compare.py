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
    """For `fit` against `other`: `.log`, `.se`, `.value`, and `.sensitivity` to the priors."""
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

    `prior_odds` are the models' relative prior probabilities, equal by default.
    `evidence=False` compares by LOO alone, as models without a marginal likelihood need.
    """
    if not evidence:
        return comparison.compare_by_loo(named_posteriors(fits))
    estimate = partial(marginal_likelihood, method=method, target_se=target_se)
    return comparison.compare(named_posteriors(fits), prior_odds, estimate, loo, sensitivity)


def common_rows(fits: Fits, *, executor: Executor | None = None) -> dict[str, Fit]:
    """The same models, refitted where needed on the rows that all of them could use."""
    refitted = on_common_rows(named_posteriors(fits), executor)
    return {name: fit_of(posterior) for name, posterior in refitted.items()}
