"""`stm.fit`."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

from stanmodels.api.calls import fitted, remembered
from stanmodels.api.regression_fit import RegressionFit


def fit(
    formula: str,
    data: Any,
    family: str,
    *,
    priors: Mapping[str, Any] | None = None,
    order: Sequence[Any] | None = None,
    missing: Any = None,
    labels: Mapping[str, str] | None = None,
    trials: str | None = None,
    frequency_weights: str | None = None,
    survey_weights: str | None = None,
    clusters: str | None = None,
    strata: str | None = None,
    reference: Any = None,
    choice_set: str | Sequence[str] | None = None,
    submodels: Mapping[str, str] | None = None,
    prior_only: bool = False,
    chains: int = 4,
    draws: int = 1000,
    seed: int | None = None,
    engine: str = "auto",
    method: str = "auto",
    warmup: int | None = None,
    thin: int | None = None,
    adapt_delta: float | None = None,
    cores: int | None = None,
    progress: bool | None = None,
    executor: Executor | None = None,
) -> RegressionFit:
    """Fit a model.

    formula: such as "PID ~ selfLR + C(educ) + offset(log(size)) + (1 | state)".
    data: a pandas or polars frame, a path, or a list of those that are imputations of one data set.
    family: ordered_logit, ordered_probit, multinomial_logit, multinomial_probit, conditional_logit,
        logit, probit, cloglog, binomial, beta_binomial, normal, student_t, beta, poisson,
        negative_binomial, zero_inflated_poisson or zero_inflated_negative_binomial.
    priors: maps a summary row's name, "coefficients" or "thresholds" to a distribution.
    order: an ordinal or binary outcome's labels, lowest first.
    missing: maps a column to the codes that mean missing. labels: maps it to a label to show.
    trials, frequency_weights, survey_weights: names of columns.
    clusters, strata: the columns with a survey's primary sampling units and strata.
    reference: a multinomial outcome's category whose utility is 0; by default the first.
    choice_set: the column or columns that say which rows are one conditional logit's alternatives.
    submodels: maps "zero", "sigma", "phi" or "scale" to its own predictors, such as "~ age".
    prior_only: leave out the likelihood.
    draws: for each chain. seed: drawn and recorded if not given.
    engine: "auto" (CmdStan where it is installed), "cmdstan" or "embedded".
    method: "auto" takes NUTS where that is quick, and otherwise a route that checks itself. The
        others are "nuts", "laplace", "short_hmc", "urn", "gibbs", "metropolis", "hit_and_run" and
        "hmc".
    warmup, thin, adapt_delta: chosen by the method unless given.
    cores: how many to use; with more than chains, a large model shares each chain among them.
    progress: by default, shown in a terminal or notebook.
    executor: runs the imputations.
    """
    call = dict(locals())
    return RegressionFit(fitted(call), remembered(call))
