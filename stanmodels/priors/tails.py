"""Logarithms of incomplete beta and gamma functions that survive underflow."""

import numpy as np
from scipy import special

from stanmodels.arrays import Floats

# Below this a tail probability is about to underflow, and a continued fraction takes over.
_TINY = 1e-280
_TERMS = 60  # so far out, the fractions converge within a few terms


def _log_tail(tail: Floats, rest: Floats) -> Floats:
    return np.where(rest < 0.5, np.log1p(-rest), np.log(tail))


def log_beta_lower(a: float, b: float, x: Floats, complement: Floats) -> Floats:
    """log I_x(a, b), given x and 1 - x separately, so that neither loses digits."""
    rest = special.betainc(b, a, complement)
    tail = np.where(x < 0.5, special.betainc(a, b, x), special.betaincc(b, a, complement))
    if not np.any(tail < _TINY):
        return _log_tail(tail, rest)
    fraction = np.ones_like(x)
    for m in range(_TERMS, -1, -1):
        even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        fraction = 1 + odd / (1 + even / fraction)
    far = a * np.log(x) + b * np.log(complement) - special.betaln(a, b) - np.log(a * fraction)
    return np.where(tail < _TINY, far, _log_tail(tail, rest))


def log_gamma_upper(a: float, x: Floats) -> Floats:
    """log Q(a, x), the upper tail of a unit-rate gamma distribution."""
    tail = special.gammaincc(a, x)
    near = _log_tail(tail, special.gammainc(a, x))
    if not np.any(tail < _TINY):
        return near
    fraction = x + 2 * _TERMS + 1 - a
    for m in range(_TERMS, 0, -1):
        fraction = x + 2 * m - 1 - a + m * (a - m) / fraction
    far = a * np.log(x) - x - special.gammaln(a) - np.log(fraction)
    return np.where((tail < _TINY) & np.isfinite(x), far, near)


def log_gamma_lower(a: float, x: Floats) -> Floats:
    """log P(a, x), the lower tail of a unit-rate gamma distribution."""
    tail = special.gammainc(a, x)
    series = special.hyp1f1(1, a + 1, np.where(tail < _TINY, x, 0))
    far = a * np.log(x) - x - special.gammaln(a + 1) + np.log(series)
    return np.where(tail < _TINY, far, _log_tail(tail, special.gammaincc(a, x)))
