"""The estimators that need only a model's Stan program."""

from functools import partial

import numpy as np

from stanmodels.classical.chib_jeliazkov import chib_jeliazkov
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Estimator, Model, Parameterisation
from stanmodels.numerics.bridge import bridge_sample
from stanmodels.numerics.evidence import Evidence

# Draws that enter a first try. Many rows make a density dear, but also nearly normal.
FIRST_EVALUATED, FIRST_EVALUATED_DEAR = 800, 200


def stan_estimators(
    model: Model,
    target_se: float,
    is_dear: bool = False,
    in_numpy: Parameterisation[Model] | None = None,
) -> dict[str, Estimator]:
    """in_numpy: one whose `log_density` is quicker than Stan's, and needs no copy of the data."""
    first = FIRST_EVALUATED_DEAR if is_dear else FIRST_EVALUATED
    refusal = "" if model.geometry == "regular" else "is for models without effects"
    bridge = partial(_bridge, first=first, in_numpy=in_numpy)
    return {
        "bridge": Estimator(partial(bridge, warp=True), target_se),
        "bridge_normal": Estimator(partial(bridge, warp=False), target_se),
        "chib_jeliazkov": Estimator(_ordinate, 2 * target_se, "metropolis", refusal=refusal),
    }


def _bridge(
    posterior: Posterior[Model],
    rng: np.random.Generator,
    target_se: float,
    warp: bool,
    first: int,
    in_numpy: Parameterisation[Model] | None,
) -> Evidence:
    stan = in_numpy or posterior.model.stan_target(posterior.draws)
    estimate = partial(
        bridge_sample,
        (lambda x: stan.log_density(x, stan.decode(x))) if in_numpy else stan.target.log_density,
        posterior.by_chain(stan.encode(posterior.draws)),
        rng,
        vectorised=in_numpy is not None,
        warp=warp,
        dense=stan.correlated,
    )
    if posterior.model.geometry == "regular" or first == FIRST_EVALUATED_DEAR:
        evidence = estimate(max_evaluated=first)
        if evidence.se <= target_se:
            return evidence
    return estimate()


def _ordinate(posterior: Posterior[Model], rng: np.random.Generator, _: float) -> Evidence:
    stan = posterior.model.stan_target(posterior.draws)
    points = posterior.by_chain(stan.encode(posterior.draws))
    return chib_jeliazkov(stan.target.log_density, points, rng)
