"""Shortest intervals, from draws or from a quantile function."""

from collections.abc import Callable
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats
from stanmodels.errors import DataError, ModelError


def check_probability(value: float, name: str = "probability") -> None:
    """Refuse anything but a number strictly between 0 and 1."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise ModelError(
            f"{name} must lie strictly between 0 and 1 (write 0.95 for 95%), not {value!r}."
        )


def hpd(draws: ArrayLike, probability: float = 0.95) -> Floats:
    """The shortest interval that holds `probability` of the draws along axis 0.

    The result's first axis is (lower, upper). Both are nan for a column that holds a nan.
    """
    check_probability(probability)
    ordered = np.sort(np.atleast_1d(np.asarray(draws, dtype=float)), axis=0)
    n = len(ordered)
    if n < 2:
        raise DataError(f"An HPD interval needs at least 2 draws, not {n}.")
    span = min(max(round(n * probability), 1), n - 1)
    lower, upper = ordered[: n - span], ordered[span:]
    widths = np.subtract(upper, lower, out=np.zeros_like(lower), where=upper != lower)
    start = np.argmin(widths, axis=0, keepdims=True)
    ends = np.take_along_axis(ordered, np.concatenate([start, start + span]), axis=0)
    return np.where(np.isnan(ordered[-1]), np.nan, ends)


def hpd_from_quantile(
    quantile_function: Callable[[float], float | Floats], probability: float = 0.95
) -> tuple[float, float]:
    """The shortest interval; central if the density is flat."""
    from scipy.optimize import minimize_scalar

    check_probability(probability)
    outside = 1 - probability

    def ends(share_below: float) -> tuple[float, float]:
        lower, upper = outside * share_below, 1 - outside * (1 - share_below)
        return float(quantile_function(lower)), float(quantile_function(upper))

    def width(share_below: float) -> float:
        lower, upper = ends(share_below)
        return upper - lower

    grid = np.linspace(0, 1, 21)  # a mixture's width may dip more than once
    near = grid[np.argmin([width(share) for share in grid[1:-1]]) :][[0, 2]]
    inner = minimize_scalar(width, bounds=tuple(near), method="bounded", options={"xatol": 1e-10}).x
    # The search never reaches its bounds, and rounding alone should not break a tie.
    candidates = [0.5, 0.0, 1.0, inner]
    widths = np.array([width(share) for share in candidates])
    return ends(candidates[np.argmax(widths <= np.nanmin(widths) * (1 + 1e-13))])
