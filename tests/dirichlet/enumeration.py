"""Exact Dirichlet-process likelihoods for a few units, by listing every partition."""

from functools import cache

import numpy as np
from scipy.special import gammaln, logsumexp


@cache
def partitions(n):
    """Every partition of n units, as tuples of bit masks."""
    if n == 0:
        return [()]
    bit, found = 1 << (n - 1), []
    for smaller in partitions(n - 1):
        found.append((*smaller, bit))
        found += [(*smaller[:c], smaller[c] | bit, *smaller[c + 1 :]) for c in range(len(smaller))]
    return found


def log_terms(m, tau, unit_log_likelihood, grid):
    """log p(partition, y) for each partition, by the rectangle rule on an even grid."""
    values = unit_log_likelihood(grid)
    n = len(values)
    base = -0.5 * (grid / tau) ** 2 + np.log((grid[1] - grid[0]) / (tau * np.sqrt(2 * np.pi)))
    members = (np.arange(1, 2**n)[:, None] >> np.arange(n)) & 1
    clusters = logsumexp(members @ values + base, axis=1) + gammaln(members.sum(1)) + np.log(m)
    terms = [sum(clusters[mask - 1] for mask in partition) for partition in partitions(n)]
    return np.array(terms) + gammaln(m) - gammaln(m + n)
