"""What the logit and probit families share."""

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.families.base import Family
from stanmodels.parameters import Parameters


class Bernoulli(Family):
    kind = "binary"

    def simulate(
        self, rng: np.random.Generator, trials: Floats, eta: Floats, given: Parameters
    ) -> np.ndarray:
        return (rng.random(eta.shape) < self.link.inverse(eta)).astype(np.int64)
