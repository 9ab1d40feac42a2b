"""Rows of a table that are sums of other rows."""

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats, Ints
from stanmodels.errors import DataError

# Small whole numbers add up to one another by chance, so a match needs more than that.
MIN_PARTS = 8
MIN_DISTINCT = 4
MIN_SUM = 100


def refuse_totals(frame: pd.DataFrame, lines: Ints, source: str) -> None:
    """`lines` has each row's number in the file."""
    first = frame.iloc[:, 0]
    is_named = len(first) > 2 and str(first.iloc[-1]).casefold() in (
        "total",
        "totals",
        "sum",
        "summe",
    )
    if is_named and (first == first.iloc[-1]).sum() == 1:
        _refuse(lines[-1], source, f"it starts with {first.iloc[-1]!r}")
    columns = [(name, x.to_numpy(float)) for name, x in frame.items() if x.dtype.kind in "if"]
    filled, sums = np.zeros(len(frame)), np.zeros((3, len(frame)))
    for name, values in columns if len(frame) > 2 else ():
        filled += ~np.isnan(values)
        matches = _sums(np.where(np.isfinite(values), values, 0))
        sums += matches & (np.abs(values) >= MIN_SUM)
        if matches[0].any():
            parts = values[(values != 0) & ~np.isnan(values) & ~matches[0]]
            if len(parts) >= MIN_PARTS and len(np.unique(parts)) >= MIN_DISTINCT:
                _refuse(lines[matches[0].argmax()], source, f"its {name!r} is the others' sum")
    found = ((sums >= 2) & (sums >= 0.6 * filled)).any(axis=0)
    if found.any():
        _refuse(lines[found.argmax()], source, "its numbers are the sums of other rows'")


def _sums(values: Floats) -> np.ndarray:
    """Whether each value is the sum of all others, of those above it, and of those below it."""
    sizes, found = np.abs(values), np.zeros((3, len(values)), dtype=bool)
    rounding = 0.0 if not (values % 1).any() else 1e-4
    above = np.cumsum(values) - values
    largest_above = np.r_[0, np.maximum.accumulate(sizes)[:-1]]
    largest_below = np.r_[np.maximum.accumulate(sizes[::-1])[-2::-1], 0]
    others = (values.sum() - values, above, values.sum() - values - above)
    largest = (np.maximum(largest_above, largest_below), largest_above, largest_below)
    for matches, total, most in zip(found, others, largest, strict=True):
        matches[:] = (np.abs(values - total) <= rounding * sizes) & (sizes > most)
    return found


def _refuse(line: int, source: str, reason: str) -> None:
    raise DataError(
        f"Line {line} of {source} looks like a row of totals: {reason}. Remove it, or, if it is a "
        "case, read the file with pandas."
    )
