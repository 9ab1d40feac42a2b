"""Pareto-smoothed importance weights."""

from dataclasses import dataclass

import numpy as np

from stanmodels.arrays import Floats, Ints
from stanmodels.numerics.pareto import smooth_tails

MAX_PARETO_K = 0.5
# Ratios this close together cannot mislead, and leave no tail to fit.
NEGLIGIBLE_RANGE = 0.25
MIN_DRAWS = 100  # with fewer, the tail cannot be judged


def smoothed(log_ratios: Floats, relative_ess: float = 1.0) -> tuple[Floats, Floats]:
    """Normalised weights and Pareto k, for each row of (cases, draws)."""
    ratios = np.subtract(log_ratios, log_ratios.max(axis=1, keepdims=True), order="C")
    uneven = ratios.min(axis=1) < -NEGLIGIBLE_RANGE * min(ratios.shape[1] / MIN_DRAWS, 1)
    ratios, k = np.exp(ratios, out=ratios), np.zeros(len(ratios))
    if ratios.shape[1] < MIN_DRAWS:
        k[uneven] = np.inf
    elif uneven.any():
        some = ratios[uneven]
        k[uneven], ratios[uneven] = smooth_tails(some, relative_ess), some
    ratios /= ratios.sum(axis=1, keepdims=True)
    return ratios, k


@dataclass(frozen=True, eq=False)
class Weights:
    weights: Floats
    pareto_k: float

    @classmethod
    def of(cls, log_ratios: Floats) -> "Weights":
        if not np.isfinite(log_ratios).all():
            return cls(np.full(len(log_ratios), 1 / len(log_ratios)), np.inf)
        weights, k = smoothed(log_ratios[None])
        return cls(weights[0], float(k[0]))

    @property
    def efficiency(self) -> float:
        """The share of the draws that the weights leave effective."""
        return float(1 / (len(self.weights) * self.weights @ self.weights))

    def usable(self, min_efficiency: float) -> bool:
        return self.pareto_k < MAX_PARETO_K and self.efficiency >= min_efficiency


def independence_chains(
    pilot: Floats, log_ratios: Floats, chains: int, rng: np.random.Generator
) -> Ints:
    """Each Metropolis chain has its share of the proposals, and starts at one of the pilot's, which
    is picked by its weight. Returns places among both, the pilot's first: (chains, steps)."""
    both = np.concatenate([pilot, log_ratios]).tolist()
    starts = (pilot + rng.gumbel(size=(chains, len(pilot)))).argmax(axis=1)
    visited = len(pilot) + np.arange(len(log_ratios)).reshape(chains, -1)
    for chain, current in zip(visited, starts.tolist(), strict=True):
        for step, allowance in enumerate(rng.standard_exponential(len(chain)).tolist()):
            if both[chain[step]] + allowance > both[current]:
                current = chain[step]
            chain[step] = current
    return visited
