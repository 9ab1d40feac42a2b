"""Multivariate normal probabilities by Plackett's (1954) identity. The Stan twin is
stan/shared/orthant.stan."""

from functools import cache

import numpy as np
from scipy.special import ndtr

from stanmodels.arrays import Floats

BEND = 1.3  # crowds the nodes towards the full covariance, where the integrand is steepest


def differences(size: int, base: int) -> Floats:
    """The matrix that takes one of some values from each of the others."""
    return np.delete(np.eye(size) - np.eye(size)[base], base, axis=0)


@cache
def path_nodes(dimension: int) -> tuple[Floats, Floats]:
    """With their weights. They hold a log likelihood of 300 rows to about 0.01, or far better."""
    x, weights = np.polynomial.legendre.leggauss({2: 5, 3: 4}.get(dimension, 3))
    angles = BEND * (x + 1) / 2
    return np.sin(angles) / np.sin(BEND), weights / 2 * BEND * np.cos(angles) / np.sin(BEND)


def orthant(limits: Floats, covariance: Floats, nodes: tuple[Floats, Floats]) -> Floats:
    """P(x < limits), for x with mean zero. The dimensions come first in both, and their other axes
    broadcast."""
    first, variance, size = limits[0], covariance[0, 0], len(limits)
    alone = ndtr(first / np.sqrt(variance))
    if size == 1:
        return alone
    change = np.zeros(first.shape)
    for node, weight in zip(*nodes, strict=True):
        shared = node * covariance[0, 1:]
        G, V = _given(limits[1:], covariance[1:, 1:], shared, first, variance)
        for j in range(size - 1):
            density = np.exp(G[j] ** 2 * (-0.5 / V[j, j]))
            if rest := [other for other in range(size - 1) if other != j]:
                density *= orthant(
                    *_given(G[rest], V[rest][:, rest], V[j, rest], G[j], V[j, j]), nodes
                )
            change += density * (weight * covariance[0, j + 1] / np.sqrt(V[j, j]))
    change *= np.exp(first**2 * (-0.5 / variance)) / (2 * np.pi * np.sqrt(variance))
    return alone * orthant(limits[1:], covariance[1:, 1:], nodes) + change


def _given(
    limits: Floats, covariance: Floats, shared: Floats, value: Floats, variance: Floats
) -> tuple[Floats, Floats]:
    """Given the `value` of another normal, with which these have the covariances `shared`."""
    slope = shared / variance
    return limits - slope * value, covariance - slope * shared[:, None]
