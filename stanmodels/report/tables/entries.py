"""Estimates as a table's cells, with the same decimals along each row."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

import numpy as np
import pandas as pd

from stanmodels.errors import ModelError, suggestion
from stanmodels.report.tables.content import Cell
from stanmodels.report.tables.numbers import MAX_DECIMALS, decimals_for, decimals_to_show, rounded

UNCERTAINTIES = ("sd", "interval", "hpd")


class Estimate(NamedTuple):
    numbers: tuple[float, ...]  # a point, and then its SD or the ends of its interval
    precision: float  # about its SD


@dataclass(frozen=True)
class Style:
    """What a table says of each estimate. The fields are arguments of `stm.table`."""

    quantiles: Sequence[float] | None = None
    uncertainty: str = "sd"
    probability: float = 0.95
    digits: int | None = None

    def __post_init__(self) -> None:
        if self.quantiles is not None and not np.size(self.quantiles):
            raise ModelError("quantiles= takes one or more levels, for one fit at a time.")
        if self.uncertainty not in UNCERTAINTIES:
            hint = suggestion(self.uncertainty, UNCERTAINTIES)
            raise ModelError(f"There is no uncertainty {self.uncertainty!r}. {hint}")
        digits = self.digits
        if digits is not None and not (isinstance(digits, Integral) and 0 <= int(digits) <= 7):
            raise ModelError(f"digits= is a whole number from 0 to 7, not {digits!r}.")

    @property
    def parts(self) -> tuple[str, ...]:
        """What each of a cell's numbers adds to its column's heading in a spreadsheet."""
        if self.quantiles is not None:
            return ("",)
        return ("", " (SD)") if self.uncertainty == "sd" else ("", " (lower)", " (upper)")

    def entries(self, point: str = "means") -> str:
        level = f"{100 * self.probability:g}%"
        if self.quantiles is not None:
            return "Entries are posterior quantiles."
        below = {
            "sd": "standard deviations in parentheses",
            "interval": f"{level} credible intervals in brackets",
            "hpd": f"{level} HPD intervals in brackets",
        }
        return f"Entries are posterior {point}, with {below[self.uncertainty]}."

    def estimates(self, row: pd.Series, point: str = "mean") -> dict[str, Estimate]:
        """From a row of a summary: one for each quantile, or else a single one under ""."""
        levels = [column for column in row.index if column.endswith("%")]
        precision = row["sd"]
        if levels[1:] and (point != "mean" or math.isnan(precision)):
            precision = np.ptp(row[levels]) / 4
        if self.quantiles is not None:
            return {level: Estimate((row[level],), precision) for level in levels}
        below = {"sd": ["sd"], "interval": levels[::2], "hpd": ["hpd_lower", "hpd_upper"]}
        return {"": Estimate(tuple(row[[point, *below[self.uncertainty]]]), precision)}


def cells(estimates: Sequence[Estimate | None], digits: int | None) -> tuple[Cell, ...]:
    """One row's. Only numbers so small that they need an exponent keep decimals of their own."""

    def needed(estimate: Estimate) -> int:
        own = decimals_for(estimate.precision, digits)
        return max(decimals_to_show(number, own) for number in estimate.numbers)

    def cell(estimate: Estimate) -> Cell:
        decimals = shared if shared <= MAX_DECIMALS else decimals_for(estimate.precision, digits)
        point, *rest = (rounded(float(number), decimals) for number in estimate.numbers)
        if not rest:
            return (point,)
        return point, f"[{', '.join(rest)}]" if rest[1:] else f"({rest[0]})"

    shared = max((needed(estimate) for estimate in estimates if estimate), default=0)
    return tuple(cell(estimate) if estimate else () for estimate in estimates)
