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
    """One chain that steps along a random direction at a time.

    Args:
        log_density: A function that gives the log density at a point, up to a constant.
        start: The point at which the chain starts.
        rng: A NumPy random generator.
        draws: The number of draws to keep.
        warmup: The iterations to discard first.
        proposal_cov: The covariance of the steps. By default it is the identity.
        thin: Keep one draw in so many.
        adapt: Whether the warm-up tunes the length of the steps.

    Examples:
        ```python
        stm.samplers.hit_and_run(lambda x: -x @ x / 2, np.zeros(2), rng, draws=500)
        ```
    """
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
