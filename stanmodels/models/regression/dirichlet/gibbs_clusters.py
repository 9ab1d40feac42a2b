"""Gibbs updates of the partition and of sigma, m and tau, with the atoms integrated out.

Given normal (or latent normal) outcomes, a unit or a cluster is summed up by its number of rows
and the total of its residuals. Labels are always 0, ..., k - 1.
"""

import math

import numpy as np

from stanmodels.arrays import Floats, Ints
from stanmodels.numerics.compiling import compiled

SIGMA, PRECISION, BASE_SD = 0, 1, 2  # positions in `scales`


@compiled
def _log_marginal(rows: float, total: float, noise: float, base: float) -> float:
    """A cluster's log likelihood, less that with its atom at 0. The last two are variances."""
    spread = noise + rows * base
    return 0.5 * (total * total * (base / spread) / noise - math.log(spread / noise))


@compiled
def cluster_sums(labels: Ints, values: Floats, length: int) -> Floats:
    sums = np.zeros(length)
    for j in range(len(labels)):
        sums[labels[j]] += values[j]
    return sums


@compiled
def _close_gap(labels: Ints, gap: int, last: int) -> None:
    for j in range(len(labels)):
        if labels[j] == last:
            labels[j] = gap


@compiled
def reassign(
    labels: Ints, k: int, rows: Floats, totals: Floats, scales: Floats, rng: np.random.Generator
) -> int:
    """Draw each unit's cluster from the urn given all the others. Returns the new k."""
    n = len(labels)
    noise, base = scales[SIGMA] ** 2, scales[BASE_SD] ** 2
    size, held, total = np.zeros(n + 1), np.zeros(n + 1), np.zeros(n + 1)
    for j in range(n):
        size[labels[j]] += 1
        held[labels[j]] += rows[j]
        total[labels[j]] += totals[j]
    exponent, weight = np.zeros(n + 1), np.zeros(n + 1)
    for j in range(n):
        c = labels[j]
        size[c] -= 1
        held[c] -= rows[j]
        total[c] -= totals[j]
        if size[c] == 0:
            k -= 1
            _close_gap(labels, c, k)
            size[c], held[c], total[c] = size[k], held[k], total[k]
            size[k], held[k], total[k] = 0.0, 0.0, 0.0
        # Slot k is empty, so its predictive distribution is the base measure's.
        mean, error, largest = totals[j] / rows[j], noise / rows[j], -np.inf
        for c in range(k + 1):
            shrinkage = base / (noise + held[c] * base)
            inverse_variance = 1 / (error + noise * shrinkage)
            exponent[c] = -0.5 * (mean - total[c] * shrinkage) ** 2 * inverse_variance
            weight[c] = (size[c] if c < k else scales[PRECISION]) * math.sqrt(inverse_variance)
            largest = max(largest, exponent[c])
        cumulative = 0.0
        for c in range(k + 1):
            cumulative += weight[c] * math.exp(exponent[c] - largest)
            weight[c] = cumulative
        target, c = rng.random() * cumulative, 0
        while c < k and weight[c] <= target:
            c += 1
        if c == k:
            k += 1
        labels[j] = c
        size[c] += 1
        held[c] += rows[j]
        total[c] += totals[j]
    return k


@compiled
def split_or_merge(
    labels: Ints, k: int, rows: Floats, totals: Floats, scales: Floats, rng: np.random.Generator
) -> int:
    """Pick two units, and propose to split their cluster or merge their two. Returns the new k.

    A split deals the other members out one by one in random order, each in proportion to its
    predictive probability; a merge works out the probability of the split that would undo it.
    """
    n = len(labels)
    first, second = int(rng.random() * n), int(rng.random() * n)
    if first == second:
        return k
    noise, base = scales[SIGMA] ** 2, scales[BASE_SD] ** 2
    a, b = labels[first], labels[second]
    members, count = np.zeros(n, np.int64), 0
    for j in range(n):
        if j != first and j != second and (labels[j] == a or labels[j] == b):
            place = int(rng.random() * (count + 1))
            members[count] = members[place]
            members[place] = j
            count += 1
    size_a, rows_a, total_a = 1.0, rows[first], totals[first]
    size_b, rows_b, total_b = 1.0, rows[second], totals[second]
    fit_a = _log_marginal(rows_a, total_a, noise, base)
    fit_b = _log_marginal(rows_b, total_b, noise, base)
    # The split's posterior over its proposal probability is the product of the normalisers.
    log_split = math.log(scales[PRECISION]) + fit_a + fit_b
    leavers, leaving = np.zeros(n, np.int64), 1
    leavers[0] = second
    for j in members[:count]:
        with_a = _log_marginal(rows_a + rows[j], total_a + totals[j], noise, base)
        with_b = _log_marginal(rows_b + rows[j], total_b + totals[j], noise, base)
        largest = max(with_a - fit_a, with_b - fit_b)
        odds_a = size_a * math.exp(with_a - fit_a - largest)
        odds_b = size_b * math.exp(with_b - fit_b - largest)
        log_split += largest + math.log(odds_a + odds_b)
        if rng.random() * (odds_a + odds_b) < odds_a if a == b else labels[j] == a:
            size_a, rows_a, total_a = size_a + 1, rows_a + rows[j], total_a + totals[j]
            fit_a = with_a
        else:
            size_b, rows_b, total_b = size_b + 1, rows_b + rows[j], total_b + totals[j]
            fit_b = with_b
            leavers[leaving] = j
            leaving += 1
    log_merged = math.lgamma(size_a + size_b)
    log_merged += _log_marginal(rows_a + rows_b, total_a + total_b, noise, base)
    log_uniform = math.log(rng.random())
    if a == b and log_uniform < log_split - log_merged:
        for j in leavers[:leaving]:
            labels[j] = k
        return k + 1
    if a != b and log_uniform < log_merged - log_split:
        _close_gap(labels, a, b)
        _close_gap(labels, b, k - 1)
        return k - 1
    return k


@compiled
def _log_conditional(which: int, log_value: float, scales: Floats, given: tuple) -> float:
    grid, log_priors, units, rows, totals, within, tilt = given
    if not grid[0] < log_value < grid[-1]:
        return -np.inf
    low, high = 0, len(grid) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if grid[middle] <= log_value else (low, middle)
    share = (log_value - grid[low]) / (grid[high] - grid[low])
    density = (1 - share) * log_priors[which, low] + share * log_priors[which, high]
    value = math.exp(log_value)
    if which == PRECISION:
        density += len(rows) * log_value
        if value > 1e9:  # where the difference of log gammas would lose its digits
            return density - units * math.log(value + (units - 1) / 2)
        return density + math.lgamma(value) - math.lgamma(value + units)
    noise = (value if which == SIGMA else scales[SIGMA]) ** 2
    base = (value if which == BASE_SD else scales[BASE_SD]) ** 2
    density += tilt[0] * math.log(noise + base) - tilt[1] * (noise + base)
    for c in range(len(rows)):
        spread = noise + rows[c] * base
        density -= 0.5 * (math.log(spread) + totals[c] ** 2 / (rows[c] * spread))
        if which == SIGMA:
            density -= (rows[c] - 1) * log_value
    return density - 0.5 * within / noise if which == SIGMA else density


@compiled
def draw_scale(which: int, scales: Floats, given: tuple, rng: np.random.Generator) -> None:
    """Slice-sample the log of sigma, m or tau.

    `given` is (grid, tabulated log priors, number of units, each cluster's rows, each cluster's
    residual total, the residual sum of squares within clusters, tilt). The coefficients' prior adds
    tilt[0] log(v) - tilt[1] v to the log density, where v = sigma^2 + tau^2.
    """
    current = math.log(scales[which])
    level = _log_conditional(which, current, scales, given) + math.log(rng.random())
    left = current - rng.random()
    right = left + 1
    while _log_conditional(which, left, scales, given) > level:
        left -= 1
    while _log_conditional(which, right, scales, given) > level:
        right += 1
    while right - left > 1e-12:
        proposal = left + rng.random() * (right - left)
        if _log_conditional(which, proposal, scales, given) > level:
            scales[which] = math.exp(proposal)
            return
        left, right = (proposal, right) if proposal < current else (left, proposal)
