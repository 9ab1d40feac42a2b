"""The array-level estimators, applied to a posterior."""

from dataclasses import replace
from functools import partial

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.effects import DirichletEffects
from stanmodels.effects.dirichlet import Truncation
from stanmodels.engine import Target
from stanmodels.errors import EvidenceError
from stanmodels.fitting.group_start import group_start
from stanmodels.fitting.start import target_for
from stanmodels.model import Model
from stanmodels.model.conditionals import regression, variance_prior
from stanmodels.model.coordinates import initial_coordinates
from stanmodels.numerics.bridge import bridge_sample
from stanmodels.numerics.chib import chib_normal, chib_probit
from stanmodels.numerics.chib_jeliazkov import chib_jeliazkov
from stanmodels.numerics.evidence import Evidence
from stanmodels.posterior import Posterior

# Draws that enter a first try. Many rows make a density dear, but also nearly normal.
FIRST_EVALUATED, FIRST_EVALUATED_LARGE, LARGE = 800, 200, 20_000
MOST_DENSE = 60


def require_support(model: Model, method: str) -> None:
    if method.startswith("chib") and model.effects.terms:
        raise EvidenceError(f"method={method!r} is for models without effects. Use 'bridge'.")
    if method == "chib" and model.family.name not in ("normal", "probit"):
        raise EvidenceError(
            "method='chib' needs the Gibbs sampler of the normal or probit family. Use 'bridge' or "
            "'chib_jeliazkov'."
        )


def uses_urn(model: Model) -> bool:
    effects = model.effects
    return isinstance(effects, DirichletEffects) and not effects.rescaled and not model.prior_only


def in_stan_terms(posterior: Posterior) -> tuple[Target, Floats]:
    """The Stan program with its data, and the draws as its parameters: (chains, draws, size)."""
    model, draws = posterior.model, posterior.parameters
    coordinates = initial_coordinates(model)
    if isinstance(model.effects, DirichletEffects):
        sticks = Truncation(model.effects, draws.latent["dp_atoms"].shape[1])
        coordinates = replace(coordinates, latent=sticks)
    elif model.effects.terms:
        coordinates = group_start(model).coordinates
    return target_for(coordinates), posterior.by_chain(coordinates.encode(draws))


def _bridge(
    posterior: Posterior, rng: np.random.Generator, target_se: float, warp: bool
) -> Evidence:
    model = posterior.model
    if uses_urn(model):
        from stanmodels.analysis.evidence.urn import partitions_summed_out

        return partitions_summed_out(posterior, rng, target_se)
    target, points = in_stan_terms(posterior)
    dense = target.blocks["z"] if model.effects.terms and points.shape[2] > MOST_DENSE else None
    estimate = partial(bridge_sample, target.log_density, points, rng, warp=warp, dense=dense)
    if not model.effects.terms:
        first = FIRST_EVALUATED_LARGE if len(model.merged.rows.y) > LARGE else FIRST_EVALUATED
        if (evidence := estimate(max_evaluated=first)).se <= target_se:
            return evidence
    return estimate()


warp_bridge, normal_bridge = partial(_bridge, warp=True), partial(_bridge, warp=False)


def metropolis_ordinate(posterior: Posterior, rng: np.random.Generator, _: float) -> Evidence:
    target, points = in_stan_terms(posterior)
    return chib_jeliazkov(target.log_density, points, rng)


def chib(posterior: Posterior, rng: np.random.Generator, _: float) -> Evidence:
    r, draws = regression(posterior.model), posterior.parameters
    prior = (r.prior_mean, r.prior_precision)
    if r.model.family.name == "probit":
        coefficients = posterior.by_chain(r.coefficients(draws))
        return chib_probit(r.X, r.y, r.offset, *prior, coefficients, rng)
    variances = posterior.by_chain(draws.dispersion**2)
    return chib_normal(r.X, r.y - r.offset, r.weights, *prior, variance_prior(r.model), variances)
