"""From a model to its posterior, by any method."""

from dataclasses import replace
from importlib import import_module

from stanmodels import engine
from stanmodels.errors import LimitError, ModelError
from stanmodels.fitting.versions import versions
from stanmodels.model import Model
from stanmodels.posterior import Options, Posterior

__all__ = ["sample_posterior"]

# Each has sample(model, options), and is imported only when it is used.
MODULES = {
    "nuts": "nuts",
    "laplace": "importance",
    "gibbs": "gibbs",
    "metropolis": "classical",
    "hit_and_run": "classical",
    "hmc": "classical",
}
MOST_STORED_NUMBERS = 500_000_000


def sample_posterior(model: Model, options: Options) -> Posterior:
    if not any(not model.priors.is_fixed(i) for i in range(model.layout.size)):
        raise ModelError("This model has nothing to estimate. Add an intercept or a predictor.")
    units = sum(len(term.levels) or len(model.sample.y) for term in model.effects.terms)
    if options.chains * options.draws * (model.layout.size + units) > MOST_STORED_NUMBERS:
        raise LimitError(
            f"chains x draws x (parameters + effects) is over {MOST_STORED_NUMBERS:,}. Take fewer "
            "draws, with thin= for a longer run."
        )
    options = replace(options, engine=engine.choose(options.engine))
    method = import_module(f"stanmodels.fitting.{MODULES[options.method]}")
    posterior: Posterior = method.sample(model, options)
    if model.design.weight_kind == "survey" and not model.prior_only:
        from stanmodels.fitting.survey import allow_for_weighting

        posterior = allow_for_weighting(posterior)
    posterior.versions.update(versions(posterior.options.engine))
    return posterior
