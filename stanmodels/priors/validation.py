"""Checks on the numbers that describe a prior."""

import math
from numbers import Real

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
