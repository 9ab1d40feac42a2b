"""What the ordered families share: P(y <= r) = F((threshold_r - eta) / scale).

The model is relaxed if it has a scale, or thresholds for each row as (draws, rows, thresholds).
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats
from stanmodels.data.types import Sample, WeightedRows
from stanmodels.models.regression.families.family import (
    Family,
    Parameter,
    Values,
    centred_on_zero,
)
from stanmodels.models.regression.families.links import IDENTITY, LOG, LOGIT, Link
from stanmodels.priors import Normal, Prior

MAX_LOG_ODDS = 600  # exp of it is finite


def _about_the_offset(family: Family, sample: Sample) -> Prior:
    """For one threshold. See `Thresholds.default_priors`."""
    eta = centred_on_zero(family, sample)
    return Normal(0.0 - eta.mean, eta.sd)


def ordinal_parameters(link: Link) -> tuple[Parameter, ...]:
    thresholds = Parameter("thresholds", IDENTITY, _about_the_offset, width="thresholds")
    scale = Parameter("scale", LOG, centred_on_zero, submodel="only")
    return Parameter("eta", link, centred_on_zero), thresholds, scale


def is_relaxed(values: Values) -> bool:
    return "scale" in values or values["thresholds"].ndim == 3


def _each(thresholds: Floats) -> Floats:
    """As (thresholds, draws, rows or 1)."""
    return np.moveaxis(thresholds if thresholds.ndim == 3 else thresholds[:, None], 2, 0)


class Ordinal(Family):
    kind = "ordinal"

    def cumulative(self, values: Values) -> Iterator[Floats]:
        """P(y <= r) for each threshold in turn. The next one may overwrite the last."""
        eta, thresholds = values["eta"], np.ascontiguousarray(_each(values["thresholds"]))
        if is_relaxed(values):
            yield from (self.link.inverse((x - eta) / values.get("scale", 1)) for x in thresholds)
            return
        middle = (thresholds[0] + thresholds[-1]) / 2
        if self.link is not LOGIT or (thresholds[-1] - middle).max() > MAX_LOG_ODDS / 2:
            yield from (self.link.inverse(threshold - eta) for threshold in thresholds)
            return
        # One exp serves every threshold. With the draws contiguous, NumPy's inner loops are long.
        odds = np.subtract(eta, middle, order="F")
        np.exp(np.clip(odds, -MAX_LOG_ODDS, MAX_LOG_ODDS, out=odds), out=odds)
        up_to = np.empty_like(odds)
        for level in np.exp(thresholds - middle):
            yield np.divide(level, np.add(odds, level, out=up_to), out=up_to)

    def expected(self, values: Values, sd: Floats | None = None) -> Floats:
        eta, thresholds = values["eta"], _each(values["thresholds"])
        curves: Iterable[Floats] = self.cumulative(values)
        if sd is not None:
            scale = values.get("scale", 1)
            curves = (self.link.average((x - eta) / scale, sd / scale) for x in thresholds)
        shape = np.broadcast_shapes(eta.shape, thresholds.shape[1:])
        chances = np.empty((*shape, len(thresholds) + 1), order="F")
        chances[..., 0] = 0
        for r, up_to in enumerate(curves):
            chances[..., r] += up_to
            np.negative(up_to, out=chances[..., r + 1])
        chances[..., -1] += 1
        return np.maximum(chances, 0, out=chances)

    def summed(
        self, values: Values, total: Callable[[Floats], Floats], whole: Floats | float
    ) -> Floats:
        up_to = [total(layer) for layer in self.cumulative(values)]
        ends = np.stack([*up_to, np.broadcast_to(whole, up_to[0].shape)], axis=-1)
        return np.maximum(np.diff(ends, prepend=0.0), 0.0)

    def stan_data(self, rows: WeightedRows, categories: int) -> dict[str, ArrayLike]:
        y = rows.y.astype(int)
        ends = {"open_below": 1e100 * (y == 0), "open_above": 1e100 * (y == categories - 1)}
        return {"y": y + 1, "y_next": y + 2, **ends}

    def simulate(self, rng: np.random.Generator, trials: Floats, values: Values) -> np.ndarray:
        eta = values["eta"]
        latent = eta + values.get("scale", 1) * self.link.forward(rng.random(eta.shape))
        category = np.zeros(eta.shape, dtype=np.int64)
        for threshold in _each(values["thresholds"]):
            category += latent > threshold
        return category

    def distances(self, y: Floats, values: Values) -> tuple[Floats, Floats]:
        """From eta up to each row's upper threshold and down to its lower, in the error's scale."""
        eta, k = values["eta"], y.astype(np.intp)
        if values["thresholds"].ndim == 2:
            low, high = (ends[:, k] for ends in self.bounds(values))
        else:
            ends = np.pad(
                values["thresholds"], ((0, 0), (0, 0), (1, 1)), constant_values=(-np.inf, np.inf)
            )
            low, high = ends[:, np.arange(len(k)), k], ends[:, np.arange(len(k)), k + 1]
        if "scale" in values:
            return (high - eta) / values["scale"], (eta - low) / values["scale"]
        return high - eta, eta - low

    @staticmethod
    def bounds(values: Values) -> tuple[Floats, Floats]:
        """Each category's lower and upper threshold, as (draws, categories)."""
        end = np.full((len(values["thresholds"]), 1), np.inf)
        return np.hstack([-end, values["thresholds"]]), np.hstack([values["thresholds"], end])
