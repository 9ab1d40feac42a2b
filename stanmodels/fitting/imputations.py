"""Multiply imputed data sets: one model, fitted to each and pooled."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any

from stanmodels.data import Accounting, Design, Sample
from stanmodels.errors import DataError
from stanmodels.families import Family
from stanmodels.fitting import sample_posterior
from stanmodels.fitting.batches import for_workers, run_all
from stanmodels.model import specify
from stanmodels.posterior import Options, Posterior


def sample_imputations(
    prepared: Sequence[tuple[Design, Sample, Accounting]],
    family: Family,
    priors: Mapping[str, Any] | None,
    prior_only: bool,
    options: Options,
    executor: Executor | None,
) -> Posterior:
    if not prepared:
        raise DataError("The list of imputed data sets is empty.")
    first = specify(*prepared[0], family, priors, prior_only)
    options = for_workers(options, executor)
    jobs = {}
    for number, (design, sample, accounting) in enumerate(prepared, 1):
        _require_same_model(number, design, sample, *prepared[0][:2])
        # The first's knots, centres and default priors serve all, or the draws could not be pooled.
        rows = first.design.sample(sample.frame, sample.positions)
        model = specify(first.design, rows, accounting, family, priors, prior_only)
        model = replace(model, priors=first.priors, x_mean=first.x_mean)
        jobs[number] = partial(sample_posterior, model, options.branch(3, number))
    parts, failures = run_all(jobs, executor)
    if not parts:
        raise failures[1]
    problems = tuple(f"Imputation {n} failed and is left out: {e}" for n, e in failures.items())
    return replace(Posterior.pooled(list(parts.values()), options), problems=problems)


def _require_same_model(
    number: int, design: Design, sample: Sample, first: Design, first_sample: Sample
) -> None:
    aspects = {
        "number of complete rows": (len(sample.y), len(first_sample.y)),
        "outcome categories": (design.outcome.categories, first.outcome.categories),
        "coefficients": (design.columns, first.columns),
        "factor levels": (design.levels, first.levels),
        "groups": (design.effects, first.effects),
    }
    for aspect, (own, expected) in aspects.items():
        if own != expected:
            raise DataError(
                f"Imputation {number} differs from the first in its {aspect}: {str(own)[:200]} "
                f"against {str(expected)[:200]}. A list must hold imputations of one data set, "
                "with the same rows, levels and groups; order= declares an outcome's scale."
            )
