"""Random-walk Metropolis (Metropolis, Rosenbluth, Rosenbluth, Teller and Teller, 1953).

Propose a random step from the current point, and take it with probability
min(1, density there / density here). After a rejection the current point counts again.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.classical.chain import (
    StepTuner,
    acceptance_probability,
    check_counts,
    check_start,
)
from stanmodels.classical.linear import cholesky_factor


@dataclass(frozen=True)
class Walk:
    """Draws of shape (draws, dim); the acceptance rate and steps' covariance after the warm-up."""

    draws: Floats
    acceptance: float
    proposal_cov: Floats


def random_walk_metropolis(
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
    """One chain of the Metropolis algorithm with normal steps.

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
        stm.samplers.random_walk_metropolis(lambda x: -x @ x / 2, np.zeros(2), rng, draws=500)
        ```
    """
    dim = np.size(start)
    # The best acceptance rate falls from 0.44 in one dimension to 0.234 in many.
    target = 0.234 + 0.206 / dim
    return walk(
        log_density,
        start,
        rng,
        lambda: rng.standard_normal(dim),
        cholesky_factor(proposal_cov, dim),
        target if adapt else None,
        draws=draws,
        warmup=warmup,
        thin=thin,
    )


def walk(
    log_density: Callable[[Floats], float],
    start: Floats,
    rng: np.random.Generator,
    unit_step: Callable[[], Floats],
    shape: Floats,
    target_acceptance: float | None,
    *,
    draws: int,
    warmup: int,
    thin: int,
) -> Walk:
    """Metropolis with steps `shape @ unit_step()`: symmetric about 0, with identity covariance."""
    check_counts(1, draws=draws, thin=thin)
    check_counts(0, warmup=warmup)
    position = np.array(start, dtype=float, ndmin=1)
    log_p = float(log_density(position))
    check_start(log_p)
    step = StepTuner(size=1.0, target=target_acceptance or 0.0)
    kept = np.empty((draws, len(position)))
    accepted = 0

    for iteration in range(-warmup, draws * thin):
        proposal = position + step.size * (shape @ unit_step())
        proposed_log_p = float(log_density(proposal))
        probability = acceptance_probability(proposed_log_p - log_p)
        moved = rng.random() < probability
        if moved:
            position, log_p = proposal, proposed_log_p

        if iteration >= 0:
            kept[iteration // thin] = position
            accepted += moved
        elif target_acceptance is not None:
            step.update(probability)
    return Walk(kept, accepted / (draws * thin), step.size**2 * shape @ shape.T)
