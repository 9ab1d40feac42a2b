"""A model's prior in the form of a posterior, for prior predictive checks and figures."""

from dataclasses import replace
from typing import Generic

from stanmodels.core.capabilities import Generative
from stanmodels.core.options import Options, Stream
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import M
from stanmodels.errors import ModelError


class IndependentDraws(Generic[M]):
    """For a model without its likelihood. No chain could follow a Cauchy prior's tails."""

    def refusal(self, model: M) -> None:
        """A model without its likelihood has proper priors."""

    def sample(self, model: M, options: Options) -> Posterior[M]:
        assert isinstance(model, Generative)
        draws = model.draw_prior(options.rng(Stream.PRIOR), options.chains * options.draws)
        options = replace(options, engine="embedded")
        return Posterior(model, draws, options, {}, "Independent draws")


def prior_of(posterior: Posterior[M]) -> Posterior[M]:
    model = posterior.model
    if not isinstance(model, Generative):
        raise ModelError("This model's prior cannot be told from its likelihood, nor drawn alone.")
    options = replace(posterior.options, method="nuts")
    prior = IndependentDraws[M]().sample(model.without_likelihood(), options)
    return replace(prior, versions=posterior.versions)
