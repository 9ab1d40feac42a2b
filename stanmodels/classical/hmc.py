"""Hamiltonian Monte Carlo with the leapfrog integrator (Duane et al., 1987; Neal, 2011).

Give the current position a random momentum p and let it glide over the surface -log density. The
energy, -log density + p' inverse_mass p / 2, would stay constant along the exact path. A Metropolis
decision on the change in energy corrects for following the path in discrete steps.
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
from stanmodels.errors import ModelError

TARGET_ACCEPTANCE = 0.8
MAX_RANDOM_STEPS = 15
DIVERGENT_ENERGY_ERROR = 1000


@dataclass(frozen=True)
class HamiltonianChain:
    """Draws of shape (draws, dim), and what happened on the way to each.

    `trajectories`, if kept, has the positions (steps + 1, dim) of each path, accepted or not.
    """

    draws: Floats
    acceptance: float
    step_size: float
    divergent: np.ndarray
    trajectories: list[Floats] | None


def leapfrog(
    gradient: Callable[[Floats], Floats],
    position: Floats,
    momentum: Floats,
    step_size: float,
    steps: int,
    inverse_mass: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Follow one path, and return its positions and momenta, each as (steps + 1, dimensions).

    Once a path overflows, its remaining rows are nan.

    Args:
        gradient: A function that gives the gradient of the log density.
        position: Where the path starts.
        momentum: Its first momentum.
        step_size: The length of a step.
        steps: The number of steps.
        inverse_mass: A matrix or its diagonal. The best one is the posterior covariance.

    Examples:
        ```python
        stm.samplers.leapfrog(lambda x: -x, np.ones(2), np.zeros(2), 0.1, 30)
        ```
    """
    check_counts(1, steps=steps)
    positions, momenta = np.full((2, steps + 1, np.size(position)), np.nan)
    positions[0], momenta[0] = position, momentum
    position, momentum = positions[0].copy(), momenta[0].copy()
    inverse = np.asarray(1.0 if inverse_mass is None else inverse_mass)
    force = gradient(position)
    for step in range(1, steps + 1):
        momentum = momentum + step_size / 2 * force
        velocity = inverse @ momentum if inverse.ndim == 2 else inverse * momentum
        position = position + step_size * velocity
        if not np.isfinite(position).all():
            break
        force = gradient(position)
        momentum = momentum + step_size / 2 * force
        positions[step], momenta[step] = position, momentum
    return positions, momenta


def hamiltonian_monte_carlo(
    log_density_and_gradient: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    rng: np.random.Generator,
    *,
    draws: int,
    warmup: int = 0,
    step_size: float | None = None,
    steps: int | None = None,
    inverse_mass: Floats | None = None,
    keep_trajectories: bool = False,
) -> HamiltonianChain:
    """One chain of Hamiltonian Monte Carlo.

    Args:
        log_density_and_gradient: A function that gives both at a point.
        start: The point at which the chain starts.
        rng: A NumPy random generator.
        draws: The number of draws to keep.
        warmup: The iterations to discard first.
        step_size: The length of a leapfrog step. By default it is tuned in the warm-up.
        steps: The steps in a path. By default their number is drawn anew each time, since paths of
            one length may all end where they began.
        inverse_mass: A matrix or its diagonal. The best one is the posterior covariance.
        keep_trajectories: Whether to keep every path.

    Examples:
        ```python
        stm.samplers.hamiltonian_monte_carlo(lambda x: (-x @ x / 2, -x), [0, 0], rng, draws=50)
        ```
    """
    check_counts(1, draws=draws)
    check_counts(0, warmup=warmup)
    if step_size is not None and not 0 < step_size < np.inf:
        raise ModelError(f"step_size must be a positive number, not {step_size!r}.")
    position = np.array(start, dtype=float, ndmin=1)
    check_start(log_density_and_gradient(position)[0])
    dim = len(position)
    root = cholesky_factor(inverse_mass, dim, "inverse_mass")
    inverse_mass, mass_root = root @ root.T, np.linalg.inv(root).T
    step = StepTuner(size=step_size or 0.5 * dim**-0.25, target=TARGET_ACCEPTANCE)
    log_densities: list[float] = []

    def gradient(point: Floats) -> Floats:
        log_density, at_point = log_density_and_gradient(point)
        log_densities.append(log_density)
        return at_point

    kept, divergent = np.empty((draws, dim)), np.zeros(draws, dtype=bool)
    trajectories: list[Floats] | None = [] if keep_trajectories else None
    accepted = 0
    for iteration in range(-warmup, draws):
        momentum = mass_root @ rng.standard_normal(dim)
        length = int(rng.integers(1, MAX_RANDOM_STEPS + 1)) if steps is None else steps
        log_densities.clear()
        with np.errstate(over="ignore", invalid="ignore"):
            path, momenta = leapfrog(gradient, position, momentum, step.size, length, inverse_mass)
            energy = ((momenta @ root) ** 2).sum(axis=1) / 2
            energy[: len(log_densities)] -= log_densities
        probability = acceptance_probability(energy[0] - energy[-1])
        moved = rng.random() < probability
        if moved:
            position = path[-1]

        if iteration >= 0:
            kept[iteration] = position
            divergent[iteration] = not energy.max() - energy[0] < DIVERGENT_ENERGY_ERROR
            accepted += moved
            if trajectories is not None:
                trajectories.append(path)
        elif step_size is None:
            step.update(probability)
    return HamiltonianChain(kept, accepted / draws, step.size, divergent, trajectories)
