"""Hit-and-run (Chen and Schmeiser, 1993).

A Metropolis sampler that chooses the direction and the distance of a step separately. In many
dimensions a normal random walk's steps all have nearly the same length. Here short steps stay
common, so the chain keeps moving in corners and along constraints.
"""

from collections.abc import Callable

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.classical.linear import cholesky_factor
from stanmodels.classical.metropolis import Walk, walk

TARGET_ACCEPTANCE = 0.4


def hit_and_run(
    log_density: Callable[[Floats], float],
    start: Floats,
    rng: np.random.Generator,
    *,
    draws: int,
    warmup: int = 0,
    proposal_cov: Floats | None = None,
    thin: int = 1,
    adapt: bool = True,
) -> Walk:
    """Arguments as `random_walk_metropolis`'s. The steps have covariance `proposal_cov`."""
    dim = np.size(start)

    def unit_step() -> Floats:
        direction = rng.standard_normal(dim)
        direction /= np.linalg.norm(direction)  # uniform on the sphere
        distance = np.sqrt(dim) * rng.standard_normal()
        return distance * direction

    shape = cholesky_factor(proposal_cov, dim)
    target = TARGET_ACCEPTANCE if adapt else None
    return walk(
        log_density, start, rng, unit_step, shape, target, draws=draws, warmup=warmup, thin=thin
    )
