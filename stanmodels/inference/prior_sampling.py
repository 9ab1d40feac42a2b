"""A model's prior in the form of a posterior, for prior predictive checks and figures."""

from dataclasses import replace

from stanmodels.core.capabilities import Generative
from stanmodels.core.options import Stream
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import M
from stanmodels.errors import ModelError


def prior_of(posterior: Posterior[M]) -> Posterior[M]:
    model = posterior.model
    if not isinstance(model, Generative):
        raise ModelError("This model's prior cannot be told from its likelihood, nor drawn alone.")
    options = replace(posterior.options, engine="embedded", method="nuts")
    draws = model.draw_prior(options.rng(Stream.PRIOR), options.chains * options.draws)
    prior = model.without_likelihood()
    return Posterior(prior, draws, options, {}, "Independent draws", versions=posterior.versions)
