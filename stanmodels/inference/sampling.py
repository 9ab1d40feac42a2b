"""Sampling a model by the method that the options name."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

from stanmodels import engine
from stanmodels.core.options import Options, Stream
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import M
from stanmodels.errors import LimitError, ModelError, Option, suggestion
from stanmodels.inference.batches import for_workers, run_all
from stanmodels.inference.versions import versions
from stanmodels.waiting import showing

MAX_STORED_NUMBERS = 500_000_000


def sample_posterior(model: M, options: Options) -> Posterior[M]:
    methods = model.methods()
    if not isinstance(options.method, str) or options.method not in methods:
        hint = suggestion(options.method, methods)
        raise ModelError(f"This model has no method {options.method!r}. {hint}")
    method = methods[options.method]
    if refusal := method.refusal(model):
        raise refusal
    size = sum(variable.size for variable in model.variables)
    if options.chains * options.draws * size > MAX_STORED_NUMBERS:
        raise LimitError(
            f"chains x draws x (parameters + effects) is over {MAX_STORED_NUMBERS:,}. Take fewer "
            "draws, with ",
            Option("thin"),
            " for a longer run.",
        )
    with showing(options.progress):
        posterior, fell_back = engine.with_fallback(
            lambda name: method.sample(model, replace(options, engine=name)), options.engine
        )
    if fell_back:
        posterior = replace(
            posterior, strategy=f"{posterior.strategy}, as CmdStan could not compile"
        )
    posterior.versions.update(versions(posterior.options.engine))
    return posterior


def sample_imputations(
    models: Sequence[M], options: Options, executor: Executor | None
) -> Posterior[M]:
    """One model of several imputed data sets, fitted to each and pooled."""
    options = for_workers(options, executor)
    jobs = {
        number: partial(sample_posterior, model, options.branch(Stream.IMPUTATION, number))
        for number, model in enumerate(models, 1)
    }
    parts, failures = run_all(jobs, executor)
    if not parts:
        raise failures[1]
    problems = tuple(f"Imputation {n} failed and is left out: {e}" for n, e in failures.items())
    return replace(Posterior.pooled(list(parts.values()), options), problems=problems)
