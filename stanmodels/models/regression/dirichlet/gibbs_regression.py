"""Gibbs updates of the latent outcomes, coefficients, atoms and thresholds, given the partition.

`theta` holds the coefficients and then the free thresholds, with the log prior
-theta' precision theta / 2 + linear' theta. Category r lies between cuts[r] and cuts[r + 1].
"""

import math

import numpy as np

from stanmodels.arrays import Floats, Ints
from stanmodels.numerics.compiling import compiled

_ROOT_HALF = math.sqrt(0.5)
_TARGET_ACCEPTANCE = 0.44


@compiled
def truncated_normal(low: float, high: float, rng: np.random.Generator) -> float:
    """A standard normal draw within (low, high), by rejection; exact far into the tails."""
    sign = 1.0
    if low + high < 0:
        sign, low, high = -1.0, -high, -low
    nearest = max(low, 0.0)
    if (high - low) * (1 + nearest) < 2:
        while True:
            x = low + (high - low) * rng.random()
            if rng.standard_exponential() > 0.5 * (x - nearest) * (x + nearest):
                return sign * x
    if low > 0:
        rate = 0.5 * (low + math.sqrt(low * low + 4))
        while True:
            x = low + rng.standard_exponential() / rate
            if x <= high and rng.standard_exponential() > 0.5 * (x - rate) ** 2:
                return sign * x
    while True:
        x = rng.standard_normal()
        if not (x < low or x > high):
            return sign * x


@compiled
def _log_upper_tail(x: float) -> float:
    """log(1 - Phi(x)) for x above 30, by its asymptotic series."""
    r = 1 / (x * x)
    return -0.5 * x * x - math.log(x * math.sqrt(2 * math.pi)) + r * (2.5 * r - 1)


@compiled
def log_interval(low: float, high: float) -> float:
    """log(Phi(high) - Phi(low))."""
    if low + high < 0:
        low, high = -high, -low
    if low > 30:
        tail = _log_upper_tail(low)
        return tail + math.log1p(-math.exp(_log_upper_tail(high) - tail))
    return math.log(0.5 * (math.erfc(low * _ROOT_HALF) - math.erfc(high * _ROOT_HALF)))


@compiled
def _draw_normal(precision: Floats, linear: Floats, rng: np.random.Generator) -> Floats:
    """Draw from N(precision^-1 linear, precision^-1), in place; reads the lower triangle.

    The Cholesky factor is spelled out because numba takes seconds to compile NumPy's.
    """
    size = len(linear)
    for a in range(size):
        for b in range(a + 1):
            for c in range(b):
                precision[a, b] -= precision[a, c] * precision[b, c]
            pivot = precision[b, b]
            precision[a, b] = math.sqrt(pivot) if a == b else precision[a, b] / pivot
        for c in range(a):
            linear[a] -= precision[a, c] * linear[c]
        linear[a] /= precision[a, a]
    for a in range(size - 1, -1, -1):
        linear[a] += rng.standard_normal()
        for c in range(a + 1, size):
            linear[a] -= precision[c, a] * linear[c]
        linear[a] /= precision[a, a]
    return linear


@compiled
def draw_coefficients_and_atoms(
    theta: Floats,
    atoms: Floats,
    residuals: Floats,
    labels: Ints,
    rows: Floats,
    totals: Floats,
    noise: float,
    base: float,
    design: tuple,
    prior: tuple,
    rng: np.random.Generator,
) -> None:
    """Draw a step in the coefficients with the atoms integrated out, and then the atoms.

    With thresholds, the design has a last column of ones, whose step lowers all the thresholds
    and latent outcomes together. `moves` maps a step to the change in theta. So the location
    moves against the atoms, and group-level coefficients with them, in one exact draw.
    """
    X, unit_sums, gram, moves = design
    prior_precision, prior_linear, step_precision = prior
    size, k = X.shape[1], len(rows)
    precision, linear, sums = np.zeros((size, size)), np.zeros(size), np.zeros((k, size))
    for j in range(len(labels)):
        for a in range(size):
            sums[labels[j], a] += unit_sums[j, a]
    for i in range(len(residuals)):
        for a in range(size):
            linear[a] += X[i, a] * (residuals[i] / noise)
    for t in range(len(theta)):
        gradient = prior_linear[t]
        for u in range(len(theta)):
            gradient -= prior_precision[t, u] * theta[u]
        for a in range(size):
            linear[a] += moves[t, a] * gradient
    for a in range(size):
        for b in range(a + 1):
            precision[a, b] = gram[a, b] / noise + step_precision[a, b]
        for c in range(k):
            absorbed = sums[c, a] * base / (noise + rows[c] * base) / noise
            linear[a] -= absorbed * totals[c]
            for b in range(a + 1):
                precision[a, b] -= absorbed * sums[c, b]
    step = _draw_normal(precision, linear, rng)
    for t in range(len(theta)):
        for a in range(size):
            theta[t] += moves[t, a] * step[a]
    for c in range(k):
        total, shrinkage = totals[c], base / (noise + rows[c] * base)
        for a in range(size):
            total -= sums[c, a] * step[a]
        atoms[c] = total * shrinkage + math.sqrt(noise * shrinkage) * rng.standard_normal()


@compiled
def _log_prior(theta: Floats, prior: tuple) -> float:
    density = 0.0
    for t in range(len(theta)):
        density += prior[1][t] * theta[t]
        for u in range(len(theta)):
            density -= 0.5 * theta[t] * prior[0][t, u] * theta[u]
    return density


@compiled
def _category_fit(members: Ints, low: float, high: float, eta: Floats) -> float:
    fit = 0.0
    for i in members:
        fit += log_interval(low - eta[i], high - eta[i])
    return fit


@compiled
def move_thresholds_and_scale(
    theta: Floats,
    atoms: Floats,
    cuts: Floats,
    eta: Floats,
    offset: Floats,
    categories: tuple,
    base: float,
    prior: tuple,
    steps: Floats,
    adaptation: float,
    rng: np.random.Generator,
) -> None:
    """Metropolis with the latent outcomes integrated out: each free threshold, then the scale.

    `categories` is (rows sorted by category, where each category starts). `steps` has one step
    size for each free threshold and a last for the scale; `adaptation` is 0 after warm-up.
    """
    order, starts = categories
    free, count = len(steps) - 1, len(starts) - 1
    fits = np.zeros(count)
    for r in range(count):
        fits[r] = _category_fit(order[starts[r] : starts[r + 1]], cuts[r], cuts[r + 1], eta)
    for r in range(free):
        t, accepted = len(theta) - free + r, False
        cut = cuts[r + 1] + steps[r] * rng.standard_normal()
        if cuts[r] < cut < cuts[r + 2]:
            below = _category_fit(order[starts[r] : starts[r + 1]], cuts[r], cut, eta)
            above = _category_fit(order[starts[r + 1] : starts[r + 2]], cut, cuts[r + 2], eta)
            gain = below + above - fits[r] - fits[r + 1] - _log_prior(theta, prior)
            theta[t] = cut
            accepted = math.log(rng.random()) < gain + _log_prior(theta, prior)
            if accepted:
                cuts[r + 1], fits[r], fits[r + 1] = cut, below, above
            theta[t] = cuts[r + 1]
        steps[r] *= math.exp(adaptation * (accepted - _TARGET_ACCEPTANCE))

    log_factor = steps[free] * rng.standard_normal()
    factor = math.exp(log_factor)
    new_theta, new_eta = np.zeros(len(theta)), np.zeros(len(eta))
    for t in range(len(theta)):
        new_theta[t] = factor * theta[t]
    for i in range(len(eta)):
        new_eta[i] = offset[i] + factor * (eta[i] - offset[i])
    gain = (len(theta) + len(atoms)) * log_factor
    gain += _log_prior(new_theta, prior) - _log_prior(theta, prior)
    for atom in atoms:
        gain -= 0.5 * (factor * factor - 1) * atom * atom / base
    for r in range(count):
        members = order[starts[r] : starts[r + 1]]
        gain += _category_fit(members, factor * cuts[r], factor * cuts[r + 1], new_eta) - fits[r]
    accepted = math.log(rng.random()) < gain
    steps[free] *= math.exp(adaptation * (accepted - _TARGET_ACCEPTANCE))
    if accepted:
        for t in range(len(theta)):
            theta[t] = new_theta[t]
        for c in range(len(atoms)):
            atoms[c] *= factor


@compiled
def move_extreme_atoms(
    atoms: Floats,
    labels: Ints,
    unit: Ints,
    y: Floats,
    fixed: Floats,
    cuts: Floats,
    base_sd: float,
    rng: np.random.Generator,
) -> None:
    """Propose from the base measure for clusters whose rows are all at one end of the scale.

    The data bound such an atom on one side only, and given its latent outcomes it would crawl.
    """
    k = len(atoms)
    lowest, highest, proposals, gains = np.zeros(k), np.zeros(k), np.zeros(k), np.zeros(k)
    for c in range(k):
        lowest[c], proposals[c] = np.inf, base_sd * rng.standard_normal()
    for i in range(len(y)):
        c = labels[unit[i]]
        lowest[c], highest[c] = min(lowest[c], y[i]), max(highest[c], y[i])
    for i in range(len(y)):
        c, r = labels[unit[i]], int(y[i])
        if highest[c] == 0 or lowest[c] == len(cuts) - 2:
            low, high = cuts[r] - fixed[i], cuts[r + 1] - fixed[i]
            gains[c] += log_interval(low - proposals[c], high - proposals[c])
            gains[c] -= log_interval(low - atoms[c], high - atoms[c])
    for c in range(k):
        if (highest[c] == 0 or lowest[c] == len(cuts) - 2) and math.log(rng.random()) < gains[c]:
            atoms[c] = proposals[c]
