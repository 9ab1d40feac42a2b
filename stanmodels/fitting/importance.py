"""method="laplace": independent normal draws about the mode, corrected by importance weights."""

from dataclasses import replace

import numpy as np

from stanmodels.fitting import nuts
from stanmodels.fitting.start import laplace_start
from stanmodels.model import Model
from stanmodels.model.density import total_log_likelihood
from stanmodels.numerics.importance import Weights
from stanmodels.posterior import Options, Posterior

# Weights that lose more than this belong to a posterior whose tails the normal may miss.
LEAST_EFFICIENCY = 0.85


def sample(model: Model, options: Options) -> Posterior:
    if model.effects.terms:
        return _by_nuts(model, options, "it does not suit group effects")
    start = laplace_start(model)
    if not start.found:
        return _by_nuts(model, options, "no mode was found")
    rng = options.rng(2)
    noise = rng.standard_normal((options.chains * options.draws, len(start.mean)))
    z = start.mean + noise @ np.linalg.cholesky(start.covariance).T
    proposed = start.coordinates.decode(z)
    log_ratios = total_log_likelihood(model, proposed) + model.log_prior(proposed)
    weights = Weights.of(log_ratios + start.coordinates.log_jacobian(z) + (noise**2).sum(1) / 2)
    check = f"Pareto k {weights.pareto_k:.2f}, {weights.efficiency:.0%} efficient"
    if not weights.usable(LEAST_EFFICIENCY):
        return _by_nuts(model, options, check)
    strategy = f"Importance-corrected Laplace approximation ({check})"
    options = replace(options, engine="embedded")
    return Posterior(model, proposed[weights.resampled(rng)], options, {}, strategy)


def _by_nuts(model: Model, options: Options, reason: str) -> Posterior:
    posterior = nuts.sample(model, replace(options, method="nuts"))
    strategy = f"{posterior.strategy}, after the Laplace approximation was set aside ({reason})"
    return replace(posterior, strategy=strategy)
