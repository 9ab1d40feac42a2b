"""An unbiased estimate of the likelihood summed over all partitions (the chapter's equation 42).

Units enter the Polya urn one by one. Each particle is a partition of the units so far, and holds
for each cluster its size and its atom's posterior on a grid.
"""

import math
from functools import partial

import numpy as np

from stanmodels.arrays import Floats, Ints
from stanmodels.errors import EvidenceError
from stanmodels.models.regression.dirichlet.quadrature import (
    Quadrature,
    UnitLogLikelihood,
    quadrature,
)
from stanmodels.numerics.compiling import compiled

_MAX_CELLS = 100_000_000
_TINY = 1e-280  # smaller numbers become 0, because subnormal arithmetic is slow


def log_likelihood(
    precision: float,
    base_sd: float,
    unit_log_likelihood: UnitLogLikelihood,
    rng: np.random.Generator,
    particles: int = 64,
) -> float:
    """The log of an unbiased estimate of the likelihood, with effects and partition summed out.

    `unit_log_likelihood` maps Q values of the effect to each unit's log likelihood, (units, Q).
    """
    grid = quadrature(base_sd, unit_log_likelihood)
    if grid is None:
        return -np.inf
    if not grid.resolved:
        raise EvidenceError(
            f"The effects cannot be integrated out accurately with dp_sd = {base_sd:.3g}. "
            "Choose a dp_sd nearer to the spread of the groups."
        )
    return run_filter(precision, grid, rng, particles)


def run_filter(
    precision: float, grid: Quadrature, rng: np.random.Generator, particles: int
) -> float:
    """One pass over the units, in random order, on a given grid."""
    values = rng.permutation(grid.log_likelihood)
    joint = values + grid.log_base
    peak = joint.max(axis=1, keepdims=True)
    alone = np.exp(np.maximum(joint - peak, -600))
    total = alone.sum(axis=1, keepdims=True)
    log_alone = peak + np.log(total)
    # Each unit's likelihood relative to what it would be in a cluster of its own.
    relative = np.exp(np.clip(values - log_alone, -600, 600))
    units, nodes = values.shape
    uniforms = rng.random((units, particles + 1))
    capacity = min(units, 16 + int(2 * precision * math.log1p(units / precision)))
    while particles * capacity * nodes <= _MAX_CELLS:
        posteriors = np.empty((particles, capacity, nodes))
        estimate = _filter(float(precision), relative, alone / total, uniforms, posteriors)
        if estimate != np.inf:
            return estimate + float(log_alone.sum())
        capacity = min(units, 2 * capacity)
    raise EvidenceError(
        "There are too many clusters to sum over. Give dp_precision a prior on smaller values, "
        "or use normal effects."
    )


@partial(compiled, fastmath=True)
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for q in range(len(first)):
        total += first[q] * second[q]
    return total


@compiled
def _copy(source: Floats, target: Floats) -> None:
    for q in range(len(source)):
        target[q] = source[q]


@compiled
def _resample(
    weights: Floats, uniform: float, counts: Ints, sizes: Floats, posteriors: Floats
) -> None:
    """Systematic resampling in place: extra offspring overwrite the particles that have none."""
    particles = len(weights)
    offspring, cumulative, source = np.zeros(particles, np.int64), weights[0], 0
    for position in range(particles):
        while cumulative < (position + uniform) / particles and source < particles - 1:
            source += 1
            cumulative += weights[source]
        offspring[source] += 1
    source = 0
    for target in range(particles):
        weights[target] = 1 / particles
        if offspring[target] == 0:
            while offspring[source] < 2:
                source += 1
            offspring[source] -= 1
            counts[target] = counts[source]
            for c in range(counts[source]):
                sizes[target, c] = sizes[source, c]
                _copy(posteriors[source, c], posteriors[target, c])


@compiled
def _filter(
    precision: float, relative: Floats, alone: Floats, uniforms: Floats, posteriors: Floats
) -> float:
    """The log estimate, or infinity if a particle needs more clusters than `posteriors` holds."""
    particles, capacity, nodes = posteriors.shape
    counts, sizes = np.zeros(particles, np.int64), np.zeros((particles, capacity))
    weights, fits = np.full(particles, 1 / particles), np.zeros(capacity)
    estimate = 0.0
    for j in range(len(relative)):
        likelihood, evidence = relative[j], 0.0
        for s in range(particles):
            k, total = counts[s], precision
            for c in range(k):
                fits[c] = _dot(posteriors[s, c], likelihood)
                total += sizes[s, c] * fits[c]
            weights[s] *= total / (precision + j)
            evidence += weights[s]
            remaining, c = uniforms[j, s] * total, 0
            while c < k and remaining >= sizes[s, c] * fits[c]:
                remaining -= sizes[s, c] * fits[c]
                c += 1
            if c == capacity:
                return np.inf
            posterior = posteriors[s, c]
            if c == k:
                counts[s], sizes[s, c] = k + 1, 1.0
                _copy(alone[j], posterior)
            else:
                sizes[s, c] += 1
                normaliser = 1 / fits[c]
                for q in range(nodes):
                    value = posterior[q] * likelihood[q] * normaliser
                    posterior[q] = value if value > _TINY else 0.0
        estimate += math.log(evidence)
        for s in range(particles):
            weights[s] /= evidence
        if _dot(weights, weights) * particles > 2:
            _resample(weights, uniforms[j, particles], counts, sizes, posteriors)
    return estimate
