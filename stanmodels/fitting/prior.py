"""A model's prior in the form of a posterior, for prior predictive checks and figures."""

from dataclasses import replace

from stanmodels.fitting.clusters import with_clusters
from stanmodels.model.prior_draws import draw_from_prior
from stanmodels.posterior import Posterior


def prior_of(posterior: Posterior) -> Posterior:
    model = posterior.model.without_likelihood()
    options = replace(posterior.options, engine="embedded", method="nuts")
    rng = options.rng(4)
    draws = draw_from_prior(model, rng, options.chains * options.draws)
    if model.effects.kind == "dp":
        draws = with_clusters(model, draws, rng)
    return Posterior(model, draws, options, {}, "Independent draws", versions=posterior.versions)
