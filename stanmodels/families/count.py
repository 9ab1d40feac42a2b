"""What the count families share: a mean of exp(eta)."""

import numpy as np
from scipy.special import logsumexp

from stanmodels.arrays import Floats
from stanmodels.data.types import Sample
from stanmodels.families.base import Family
from stanmodels.families.links import LOG


def poisson_draws(rng: np.random.Generator, log_mean: Floats) -> np.ndarray:
    # Draws from a wide prior can ask for more than an integer holds.
    return rng.poisson(np.exp(np.minimum(log_mean, np.log(1e18))))


class Count(Family):
    kind = "count"
    link = LOG

    def typical_eta(self, sample: Sample) -> float:
        log_exposure = logsumexp(sample.offset, b=sample.weights)
        return float(np.log(sample.weights @ sample.y + 0.5) - log_exposure)

    def intercept_prior(self, sample: Sample) -> tuple[float, float]:
        return self.typical_eta(sample), 2 * self.link.large
