"""Classical convergence diagnostics on arrays, with the conventions of R's coda.

Geweke (1992), Gelman and Rubin (1992) with Brooks and Gelman's (1998) correction,
Heidelberger and Welch (1983), and Raftery and Lewis (1992).
"""

import math
from numbers import Real
from typing import NamedTuple

import numpy as np
from scipy import special

from stanmodels.arrays import Floats, Ints
from stanmodels.errors import DataError, ModelError
from stanmodels.numerics.intervals import check_probability

MIN_DRAWS = 10  # in any stretch of a chain whose variance is estimated


class GelmanRubin(NamedTuple):
    point: Floats
    upper: Floats
    multivariate: float


class HeidelbergerWelch(NamedTuple):
    """Without stationarity, `discard`, `mean` and `halfwidth` are nan."""

    stationary: bool
    discard: float
    p_value: float
    precise: bool
    mean: float
    halfwidth: float


class RafteryLewis(NamedTuple):
    burn_in: int
    total: int
    minimum: int
    dependence: float


def _require_draws(available: int, needed: int, test: str) -> None:
    if available < needed:
        raise DataError(
            f"{test} needs at least {needed} draws in each chain, and there are {available}. "
            "Run longer chains."
        )


def spectrum_at_zero(draws: Floats) -> float:
    """One chain's spectral density at zero, which is n times the variance of its mean.

    It is that of the Yule-Walker autoregression with the lowest AIC.
    """
    n = len(draws)
    _require_draws(n, MIN_DRAWS, "The spectral density")
    if not np.ptp(draws):
        return 0.0
    centred = draws - draws.mean()
    max_lag = min(n - 2, int(10 * math.log10(n)))
    covariances = np.array([centred[k:] @ centred[: n - k] for k in range(max_lag + 1)]) / n
    weights, noise = np.empty(0), covariances[0]
    fits = [(n * math.log(noise), noise * n / (n - 1))]
    for order in range(1, max_lag + 1):  # Durbin's recursion
        partial = (covariances[order] - weights @ covariances[order - 1 : 0 : -1]) / noise
        weights = np.append(weights - partial * weights[::-1], partial)
        noise *= 1 - partial**2
        density = noise * n / (n - order - 1) / (1 - weights.sum()) ** 2
        fits.append((n * math.log(noise) + 2 * order, density))
    return float(min(fits)[1])


def geweke(draws: Floats, first: float = 0.1, last: float = 0.5) -> float:
    """The z score for equal means in the `first` and `last` shares of one chain."""
    check_probability(first, "first")
    check_probability(last, "last")
    if first + last > 1:
        raise ModelError(f"first={first:g} and last={last:g} overlap: keep their sum at most 1.")
    n = len(draws)
    _require_draws(n, math.ceil(MIN_DRAWS / min(first, last)), "Geweke's test")
    early = draws[: math.ceil(1 + first * (n - 1))]
    late = draws[math.floor(n - last * (n - 1)) - 1 :]
    variance = sum(spectrum_at_zero(part) / len(part) for part in (early, late))
    if not variance:
        raise DataError("The chain never moves in either of the parts that Geweke's test compares.")
    return float(early.mean() - late.mean()) / math.sqrt(variance)


def gelman_rubin(draws: Floats, confidence: float = 0.95) -> GelmanRubin:
    """Scale reduction factors of (chains, draws, parameters). No draws are discarded."""
    check_probability(confidence, "confidence")
    m, n, _ = draws.shape
    if m < 2:
        raise DataError(
            "The Gelman-Rubin diagnostic needs at least 2 chains. For a single one, use geweke."
        )
    _require_draws(n, MIN_DRAWS, "The Gelman-Rubin diagnostic")
    # In these units the mean variance within chains is 1.
    scaled = (draws - draws.mean(axis=(0, 1))) / np.sqrt(draws.var(axis=1, ddof=1).mean(axis=0))
    means, variances = scaled.mean(axis=1), scaled.var(axis=1, ddof=1)
    kept, added = (n - 1) / n, (1 + 1 / m) * means.var(axis=0, ddof=1)
    within_error = variances.var(axis=0, ddof=1) / m
    covariance = np.sum((variances - 1) * means**2, axis=0) / (m - 1)
    pooled = kept + added
    pooled_error = (
        kept**2 * within_error + 2 * added**2 / (m - 1) + 2 * kept * (m + 1) / m**2 * covariance
    )
    correction = 1 + 2 * pooled_error / (2 * pooled**2 + pooled_error)  # (df + 3) / (df + 1)
    within_df = 2 / np.maximum(within_error, 1e-8)
    f_quantile = special.fdtri(m - 1, within_df, (1 + confidence) / 2)
    return GelmanRubin(
        np.sqrt(correction * pooled),
        np.sqrt(correction * (kept + f_quantile * added)),
        _multivariate_factor(scaled),
    )


def _multivariate_factor(draws: Floats) -> float:
    """The factor of the worst linear combination; nan for a single parameter."""
    m, n, p = draws.shape
    if p == 1:
        return math.nan
    means = draws.mean(axis=1)
    residuals = (draws - means[:, None]).reshape(-1, p)
    values, vectors = np.linalg.eigh(residuals.T @ residuals / (m * (n - 1)))
    varying = values > 1e-12 * values[-1]  # a parameter may be a sum of others
    whitened = (means - means.mean(axis=0)) @ vectors[:, varying] / np.sqrt(values[varying])
    largest = np.linalg.norm(whitened, 2) ** 2 / (m - 1)
    # coda's weight, 1 + 1/p; Brooks and Gelman's paper has 1 + 1/m.
    return math.sqrt((n - 1) / n + (1 + 1 / p) * largest)


def _cramer_von_mises_tail(statistic: float) -> float:
    """P(a squared Brownian bridge's integral > statistic), by Anderson and Darling's series."""
    if statistic > 7:  # the tail is below rounding error
        return 0.0
    k = np.arange(20)
    u = (4 * k + 1) ** 2 / (16 * statistic)
    terms = np.abs(special.binom(-0.5, k)) * np.sqrt(4 * k + 1) * np.exp(-u) * special.kv(0.25, u)
    return max(1 - float(terms.sum()) / (math.pi * math.sqrt(statistic)), 0.0)


def heidelberger_welch(
    draws: Floats, tolerance: float = 0.1, level: float = 0.05
) -> HeidelbergerWelch:
    """Test one chain for stationarity, dropping up to four tenths from its start until it passes.

    The rest is `precise` if its mean's 95% half-width is within `tolerance` times that mean.
    """
    check_probability(level, "level")
    if not isinstance(tolerance, Real) or not tolerance > 0:
        raise ModelError(f"tolerance must be a number greater than 0, not {tolerance!r}.")
    n = len(draws)
    _require_draws(n, 2 * MIN_DRAWS, "The Heidelberger-Welch test")
    density = spectrum_at_zero(draws[math.ceil(n / 2) - 1 :])
    if not density:
        raise DataError("The chain never moves in its second half: the sampler is stuck.")
    for tenths in range(5):
        discard = math.ceil(tenths * n / 10)
        rest = draws[discard:]
        mean = float(rest.mean())
        bridge = np.cumsum(rest - mean)
        p_value = _cramer_von_mises_tail(float(bridge @ bridge) / (len(rest) ** 2 * density))
        if p_value > level:
            halfwidth = 1.96 * math.sqrt(spectrum_at_zero(rest) / len(rest))
            precise = halfwidth <= tolerance * abs(mean)
            return HeidelbergerWelch(True, discard, p_value, precise, mean, halfwidth)
    return HeidelbergerWelch(False, math.nan, p_value, False, math.nan, math.nan)


def raftery_lewis(
    draws: Floats,
    quantile: float = 0.025,
    accuracy: float = 0.005,
    probability: float = 0.95,
    tolerance: float = 0.001,
) -> RafteryLewis:
    """The run that places `quantile` within `accuracy` of its level, with `probability`.

    Burn-in ends when the chance of being below the quantile is within `tolerance` of its limit.
    """
    check_probability(quantile, "quantile")
    check_probability(accuracy, "accuracy")
    check_probability(probability, "probability")
    check_probability(tolerance, "tolerance")
    per_variance = (special.ndtri((1 + probability) / 2) / accuracy) ** 2
    minimum = math.ceil(quantile * (1 - quantile) * per_variance)
    _require_draws(len(draws), MIN_DRAWS, "The Raftery-Lewis diagnostic")
    if len(draws) < minimum:
        possible = math.ceil(1000 * accuracy * math.sqrt(minimum / len(draws))) / 1000
        raise DataError(
            f"The Raftery-Lewis diagnostic needs {minimum} draws in each chain for "
            f"accuracy={accuracy:g}, and there are {len(draws)}. Run longer chains, or ask for "
            f"accuracy={possible:g}."
        )
    below = (draws <= np.quantile(draws, quantile)).astype(int)
    thin = 1
    while not _is_first_order(below[::thin]):
        thin += 1
    moves = _count_runs(below[::thin], 2)
    if not (moves[0, 1] and moves[1, 0] and moves.trace()):
        raise DataError(
            f"The chain does not cross its {quantile:g} quantile freely in both directions, so "
            "its run length cannot be estimated. It is discrete, stuck or still drifting."
        )
    down, up = moves[0, 1] / moves[0].sum(), moves[1, 0] / moves[1].sum()
    memory = abs(1 - down - up)
    steps = math.log(tolerance * (down + up) / max(down, up)) / math.log(memory) if memory else 0
    burn_in = thin * max(math.ceil(steps), 0)
    variance = down * up * (2 - down - up) / (down + up) ** 3
    total = burn_in + thin * math.ceil(variance * per_variance)
    return RafteryLewis(burn_in, total, minimum, total / minimum)


def _count_runs(states: Ints, length: int) -> Ints:
    """How often each pattern of `length` consecutive zeros and ones occurs."""
    codes = np.convolve(states, 2 ** np.arange(length), mode="valid")
    return np.bincount(codes, minlength=2**length).reshape((2,) * length)


def _is_first_order(states: Ints) -> bool:
    """Whether BIC prefers a first-order Markov chain to a second-order one."""
    if len(states) < 4:
        raise DataError("No thinning makes this chain Markov. Run longer chains.")
    triples = _count_runs(states, 3)
    tables = (triples, triples.sum(axis=(0, 2)), triples.sum(axis=0), triples.sum(axis=2))
    full, middle, later, earlier = (special.xlogy(table, table).sum() for table in tables)
    return bool(full + middle - later - earlier < math.log(len(states) - 2))
