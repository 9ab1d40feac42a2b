"""What the logit and probit families share."""

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.models.regression.families.family import (
    Family,
    Values,
)


class Bernoulli(Family):
    kind = "binary"

    def simulate(self, rng: np.random.Generator, trials: Floats, values: Values) -> np.ndarray:
        eta = values["eta"]
        return (rng.random(eta.shape) < self.link.inverse(eta)).astype(np.int64)
