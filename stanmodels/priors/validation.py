"""Checks on the numbers that describe a prior."""

import math
from collections.abc import Iterable
from numbers import Real

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.errors import PriorError


def finite(value: object, what: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise PriorError(f"{what} must be one finite number, not {value!r}.")
    return float(value)


def positive(value: object, what: str) -> float:
    number = finite(value, what)
    if number <= 0:
        raise PriorError(f"{what} must be greater than 0, not {number:g}.")
    return number


def fraction(value: object, what: str) -> float:
    number = finite(value, what)
    if not 0 < number < 1:
        raise PriorError(
            f"{what} must lie strictly between 0 and 1 (write 0.95 for 95%), not {number:g}."
        )
    return number


def shares(weights: Iterable[float] | None, count: int) -> Floats:
    if weights is None:
        return np.full(count, 1 / count)
    listed = weights if isinstance(weights, Iterable) else [weights]
    values = np.array([finite(weight, "A weight") for weight in listed])
    if len(values) != count or values.min() < 0 or not values.any():
        raise PriorError(
            f"Give {count} weights, one for each prior, none negative and not all zero; "
            f"got {values.tolist()}."
        )
    return values / values.sum()
