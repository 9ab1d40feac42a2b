"""What the samplers share: their result, the checks on a run, and two tools for a step."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.errors import ModelError


@dataclass(frozen=True)
class Chain:
    """Draws of shape (draws, dim), and the share of proposals accepted after the warm-up.

    A Gibbs sampler that draws from exact conditionals has no acceptance rate.
    """

    draws: Floats
    acceptance: float | None = None


def check_counts(least: int, **counts: int) -> None:
    for name, count in counts.items():
        if not isinstance(count, int | np.integer) or count < least:
            raise ModelError(f"{name} must be a whole number of at least {least}, not {count!r}.")


def check_start(log_density: float) -> None:
    if not math.isfinite(log_density):
        raise ModelError(
            f"The log density is {log_density} where the chain starts. "
            "Give a start at which the posterior density is positive."
        )


def acceptance_probability(log_ratio: float) -> float:
    """min(1, ratio). A proposal whose density is undefined or infinite is rejected."""
    return math.exp(min(log_ratio, 0.0)) if math.isfinite(log_ratio) else 0.0


@dataclass
class StepTuner:
    """Lengthens the step while more than `target` is accepted, and shortens it otherwise.

    The adjustments fade only as their sign alternates (Kesten, 1958), so a first guess may be
    wrong by many orders of magnitude. Tuning breaks detailed balance: use it only in the warm-up.
    """

    size: float
    target: float
    reversals: int = 0
    last_miss: float = 0.0

    def update(self, probability: float) -> None:
        miss = probability - self.target
        self.size *= math.exp(miss / (1 + self.reversals) ** 0.6)
        self.reversals += miss * self.last_miss < 0
        self.last_miss = miss


def slice_step(
    log_density: Callable[[float], float], point: float, width: float, rng: np.random.Generator
) -> float:
    """One update of a scalar by slice sampling (Neal, 2003). A poor `width` costs only time."""
    level = log_density(point) - rng.standard_exponential()
    lower = point - width * rng.random()
    upper = lower + width
    # Sharing a limited number of outward steps at random keeps the update reversible.
    max_steps = 30
    leftward = int(max_steps * rng.random())
    for _ in range(leftward):
        if not log_density(lower) > level:
            break
        lower -= width
    for _ in range(max_steps - 1 - leftward):
        if not log_density(upper) > level:
            break
        upper += width
    while True:
        candidate = lower + (upper - lower) * rng.random()
        if candidate == point or log_density(candidate) > level:
            return candidate
        lower, upper = (candidate, upper) if candidate < point else (lower, candidate)
