"""What the ordered families share: P(y <= r) = F(threshold_r - eta)."""

from collections.abc import Iterable, Iterator

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.families.base import Family
from stanmodels.families.links import LOGIT
from stanmodels.parameters import Parameters

MOST_LOG_ODDS = 600  # exp of it is finite


class Ordinal(Family):
    kind = "ordinal"

    def cumulative(self, eta: Floats, given: Parameters) -> Iterator[Floats]:
        """P(y <= r) for each threshold in turn. The next one may overwrite the last."""
        thresholds = np.ascontiguousarray(given.thresholds.T)[:, :, None]
        middle = (thresholds[0] + thresholds[-1]) / 2
        if self.link is not LOGIT or (thresholds[-1] - middle).max() > MOST_LOG_ODDS / 2:
            yield from (self.link.inverse(threshold - eta) for threshold in thresholds)
            return
        # One exp serves every threshold. With the draws contiguous, NumPy's inner loops are long.
        odds = np.subtract(eta, middle, order="F")
        np.exp(np.clip(odds, -MOST_LOG_ODDS, MOST_LOG_ODDS, out=odds), out=odds)
        up_to = np.empty_like(odds)
        for level in np.exp(thresholds - middle):
            yield np.divide(level, np.add(odds, level, out=up_to), out=up_to)

    def expected(self, eta: Floats, given: Parameters, sd: Floats | None = None) -> Floats:
        curves: Iterable[Floats] = self.cumulative(eta, given)
        if sd is not None:
            curves = (self.link.average(t[:, None] - eta, sd[:, None]) for t in given.thresholds.T)
        shape = np.broadcast_shapes(eta.shape, (len(given), 1))
        chances = np.empty((*shape, given.thresholds.shape[1] + 1), order="F")
        chances[..., 0] = 0
        for r, up_to in enumerate(curves):
            chances[..., r] += up_to
            np.negative(up_to, out=chances[..., r + 1])
        chances[..., -1] += 1
        return np.maximum(chances, 0, out=chances)

    def simulate(
        self, rng: np.random.Generator, trials: Floats, eta: Floats, given: Parameters
    ) -> np.ndarray:
        latent = eta + self.link.forward(rng.random(eta.shape))
        category = np.zeros(eta.shape, dtype=np.int64)
        for threshold in given.thresholds.T:
            category += latent > threshold[:, None]
        return category

    @staticmethod
    def bounds(given: Parameters) -> tuple[Floats, Floats]:
        """Each category's lower and upper threshold, as (draws, categories)."""
        end = np.full((len(given), 1), np.inf)
        return np.hstack([-end, given.thresholds]), np.hstack([given.thresholds, end])
