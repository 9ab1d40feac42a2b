"""Student-t intervals, for draws whose variance is itself an estimate."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from stanmodels.arrays import Floats
from stanmodels.numerics.rubin import Rubin

Bounds = tuple[Floats | float, Floats | float]


@dataclass(frozen=True)
class Widening:
    imputations: int = 1  # that the draws pool, one after another
    design_df: float = np.inf  # a survey's clusters less its strata

    @property
    def is_needed(self) -> bool:
        return self.imputations > 1 or self.design_df < np.inf

    def for_intervals(self, values: Floats, bounds: Bounds | None = None) -> Floats:
        """Draws in the same order of size, with wider tails. Whole numbers stay as they are."""
        if not self.is_needed:
            return values
        with np.errstate(invalid="ignore"):
            kept = (values % 1 == 0).all(axis=0) | ~np.isfinite(values).all(axis=0)
            widened = np.where(kept, values, self._widened(values))
        return widened if bounds is None else np.clip(widened, *bounds)

    def compared(self, operation: Callable[..., Any], left: Floats, right: Floats) -> Any:
        """A comparison draw by draw, whose probability agrees with the intervals."""
        if not self.is_needed or not (np.ndim(left) or np.ndim(right)):
            return operation(left, right)
        if any(np.ndim(side) and (side % 1 == 0).all() for side in (left, right)):
            return operation(left, right)
        return operation(self.for_intervals(left - right), 0)

    def _widened(self, values: Floats) -> Floats:
        levels = (np.arange(len(values)) + 0.5) / len(values)
        quantiles = (self._pooled if self.imputations > 1 else self._alone)(values, levels)
        widened = np.empty_like(values)
        np.put_along_axis(widened, np.argsort(values, axis=0), quantiles, axis=0)
        return widened

    def _alone(self, values: Floats, levels: Floats) -> Floats:
        """Each quantile is read off where a normal would be as far out as the t is."""
        t, reach = special.stdtrit(self.design_df, levels), special.ndtri(levels[-1])
        within = np.clip(t, -reach, reach)
        places = np.rint(special.ndtr(within) * len(values) - 0.5).astype(np.intp)
        return np.sort(values, axis=0)[places] + np.multiply.outer(t - within, values.std(axis=0))

    def _pooled(self, values: Floats, levels: Floats) -> Floats:
        """Rubin's t. As far as the imputations agree, it keeps the shape that each of them has."""
        rubin = Rubin.of(values, self.imputations)
        parts, share = rubin.parts, rubin.missing_share
        levels = levels.reshape(-1, *[1] * share.ndim)
        # Satterthwaite's, for the sum of two estimated variances.
        df = 1 / ((1 - share) ** 2 / self.design_df + share**2 / (self.imputations - 1) + 1e-9)
        residuals = np.sort((parts - parts.mean(axis=1, keepdims=True)).reshape(values.shape), 0)
        shape = residuals / np.sqrt(rubin.within + 1e-300) - special.ndtri(levels)
        standard = special.stdtrit(df, levels) + (1 - share) ** 1.5 * shape
        return values.mean(axis=0) + np.sqrt(rubin.variance) * standard


NO_WIDENING = Widening()
