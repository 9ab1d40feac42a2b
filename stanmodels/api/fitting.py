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
    """Fit a regression.

    Args:
        formula: The model, such as "PID ~ selfLR + C(educ) + (1 | state)".
        data: A pandas or polars frame, a path or a bundled data set's name. A list of those is
            taken for imputations of one data set.
        family: One of ordered_logit, ordered_probit, multinomial_logit, multinomial_probit,
            conditional_logit, logit, probit, cloglog, binomial, beta_binomial, normal, student_t,
            beta, poisson, negative_binomial, zero_inflated_poisson and
            zero_inflated_negative_binomial.
        priors: Maps a summary row's name, "coefficients" or "thresholds" to a distribution.
        order: The labels or codes of an ordinal or binary outcome, from lowest to highest.
        missing: The codes or labels that mean no answer, as one list or by column.
        labels: Maps a column to the label to show for it.
        trials: The column with each row's number of trials.
        frequency_weights: The column with the number of cases that each row stands for.
        survey_weights: The column with the sampling weights.
        clusters: The column with a survey's primary sampling units.
        strata: The column with a survey's strata.
        reference: The category of a multinomial outcome whose utility is 0. By default it is the
            first.
        choice_set: The column or columns that say which rows were the alternatives of one choice.
        submodels: Maps "zero", "sigma", "phi" or "scale" to its own predictors, such as "~ age".
        prior_only: Draw from the prior alone, without the likelihood.
        chains: The number of Markov chains.
        draws: The draws to keep from each chain.
        seed: Fixes the random numbers. By default one is drawn and recorded.
        engine: "cmdstan", "embedded", or "auto", which takes CmdStan where it is installed.
        method: "auto" takes NUTS where that is quick, and otherwise a route that checks itself. The
            others are "nuts", "laplace", "short_hmc", "urn", "gibbs", "metropolis", "hit_and_run"
            and "hmc".
        warmup: The iterations that each chain discards first. By default the method chooses.
        thin: Keep one draw in so many. By default the method chooses.
        adapt_delta: The acceptance rate that NUTS aims for. A higher one avoids divergences.
        cores: How many cores to use. With more than `chains`, NUTS shares each chain of a large
            model among them.
        progress: Whether to show a bar. By default it is shown in a terminal or notebook.
        executor: A `concurrent.futures.Executor` that fits the imputations side by side.

    Examples:
        ```python
        print(stm.fit("PID ~ selfLR + age", anes, "ordered_logit", seed=1))
        ```
    """
    call = dict(locals())
    return RegressionFit(fitted(call), remembered(call))
