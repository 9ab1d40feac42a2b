"""Rubin's (1987) rules, for draws that pool a finite number of imputations."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from stanmodels.arrays import Floats

Bounds = tuple[Floats | float, Floats | float]
STABLE_TO = 0.05  # the wanted relative error of an SD, over repeated imputing


@dataclass(frozen=True, eq=False)
class Rubin:
    parts: Floats  # (imputations, draws, ...)
    within: Floats
    between: Floats

    @classmethod
    def of(cls, values: Floats, imputations: int) -> "Rubin":
        """`values` is (draws, ...), with the imputations one after another."""
        parts = values.reshape(imputations, -1, *values.shape[1:])
        within = parts.var(axis=1, ddof=1).mean(axis=0)
        return cls(parts, within, parts.mean(axis=1).var(axis=0, ddof=1))

    @property
    def variance(self) -> Floats:
        return self.within + (1 + 1 / len(self.parts)) * self.between

    @property
    def missing_share(self) -> Floats:
        """Of the variance."""
        return 1 - (self.within + 1e-300) / (self.variance + 1e-300)

    @property
    def needed(self) -> Floats:
        """How many imputations make the SD stable (von Hippel, 2020)."""
        return np.ceil(1 + (self.missing_share / STABLE_TO) ** 2 / 2)

    def widened(self) -> Floats:
        """The draws in the order of their sizes, with the quantiles of Rubin's t distribution.

        As far as the imputations agree, they keep the shape that the draws have within each.
        """
        parts, share = self.parts, self.missing_share
        values = parts.reshape(-1, *parts.shape[2:])
        levels = ((np.arange(len(values)) + 0.5) / len(values)).reshape(-1, *[1] * share.ndim)
        df = (len(parts) - 1) / np.maximum(share, 1e-4) ** 2
        residuals = np.sort((parts - parts.mean(axis=1, keepdims=True)).reshape(values.shape), 0)
        shape = residuals / np.sqrt(self.within + 1e-300) - special.ndtri(levels)
        standard = special.stdtrit(df, levels) + (1 - share) ** 1.5 * shape
        widened = np.empty_like(values)
        quantiles = values.mean(axis=0) + np.sqrt(self.variance) * standard
        np.put_along_axis(widened, np.argsort(values, axis=0), quantiles, axis=0)
        return widened


def for_intervals(values: Floats, imputations: int, bounds: Bounds | None = None) -> Floats:
    """Draws whose quantiles allow for the number of imputations. Whole numbers stay as they are."""
    if imputations == 1:
        return values
    with np.errstate(invalid="ignore"):
        kept = (values % 1 == 0).all(axis=0) | ~np.isfinite(values).all(axis=0)
        widened = np.where(kept, values, Rubin.of(values, imputations).widened())
    return widened if bounds is None else np.clip(widened, *bounds)


def compared(operation: Callable[..., Any], left: Floats, right: Floats, imputations: int) -> Any:
    """A comparison draw by draw, whose probability allows for the number of imputations."""
    if imputations == 1 or not (np.ndim(left) or np.ndim(right)):
        return operation(left, right)
    if any(np.ndim(side) and (side % 1 == 0).all() for side in (left, right)):
        return operation(left, right)
    return operation(for_intervals(left - right, imputations), 0)
