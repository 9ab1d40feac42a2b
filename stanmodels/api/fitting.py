"""`stm.fit`."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

from stanmodels.api.arguments import bundled_or_given, chosen_method
from stanmodels.api.regression_fit import RegressionFit
from stanmodels.core.options import Options, checked_seed
from stanmodels.data import DataOptions
from stanmodels.data.preparation import loaded
from stanmodels.data.stacked import unstacked
from stanmodels.formula.parsing import parse_formula
from stanmodels.inference.sampling import sample_imputations, sample_posterior
from stanmodels.models.regression.families import family_named
from stanmodels.models.regression.model import Regression
from stanmodels.models.regression.specification import Specification, specify_imputations
from stanmodels.waiting import shows_progress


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
    reading = DataOptions(
        order,
        missing,
        labels,
        trials,
        frequency_weights,
        survey_weights,
        clusters,
        strata,
        reference,
        choice_set,
        submodels,
    )
    wanted = Specification(formula, family_named(family), reading, priors, prior_only)
    options = Options(
        checked_seed(seed),
        chains,
        draws,
        engine,
        chosen_method(method, engine),
        warmup,
        thin,
        adapt_delta,
        cores,
        shows_progress(progress),
    )
    if not isinstance(data, list | tuple):
        frame = loaded(formula, bundled_or_given(data), wanted.reading())
        parts = unstacked(
            frame, [*parse_formula(formula, ["any other"], submodels).columns, *reading.columns]
        )
        data = parts if len(parts) > 1 else (parts or [frame])[0]
    if isinstance(data, list | tuple):
        models = specify_imputations(Regression, wanted, data)
        return RegressionFit(sample_imputations(models, options, executor))
    return RegressionFit(sample_posterior(Regression.specified(wanted, data), options))
