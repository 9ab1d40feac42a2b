"""Rounding that follows each estimate's precision."""

import math

MAX_DECIMALS = 7
MAX_PLAIN = 1e10


def decimals_for(sd: float, digits: int | None) -> int:
    """By default, two decimals, or more where the SD needs them for two digits of its own."""
    if not 0 < sd < math.inf:
        return 2 if digits is None else digits
    if digits is not None:
        return max(digits, -_exponent(sd)) if sd < 10.0**-digits else digits
    return max(1 - _exponent(sd), 2) if sd < 10 else int(sd < 100)


def decimals_to_show(value: float, decimals: int) -> int:
    """At least `decimals`, and enough that only zero is shown as zero."""
    hidden = math.isfinite(value) and value != 0 and round(value, decimals) == 0
    return -_exponent(value) if hidden else decimals


def rounded(value: float, decimals: int) -> str:
    """Only zero is shown as zero: anything else keeps its first digit."""
    if not math.isfinite(value):
        return str(value)
    if value == 0:
        return f"{0:.{min(decimals, MAX_DECIMALS)}f}"
    decimals = decimals_to_show(value, decimals)
    if decimals <= MAX_DECIMALS and abs(value) < MAX_PLAIN:
        return f"{value:.{decimals}f}"
    shown = min(max(_exponent(value) + decimals, 0), 4)
    mantissa, exponent = f"{value:.{shown}e}".split("e")
    return f"{mantissa}e{int(exponent)}"


def _exponent(value: float) -> int:
    return math.floor(math.log10(abs(value)))
