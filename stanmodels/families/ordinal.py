"""What the ordered families share: P(y <= r) = F(threshold_r - eta)."""

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.families.base import Family
from stanmodels.parameters import Parameters


class Ordinal(Family):
    kind = "ordinal"

    def expected(self, eta: Floats, given: Parameters, sd: Floats | None = None) -> Floats:
        room = given.thresholds[:, None, :] - eta[..., None]
        up_to = (
            self.link.inverse(room) if sd is None else self.link.average(room, sd[:, None, None])
        )
        return np.maximum(np.diff(up_to, prepend=0.0, append=1.0), 0.0)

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
