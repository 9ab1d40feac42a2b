"""What the count families share: a mean of exp(eta)."""

from typing import ClassVar

import numpy as np
from scipy.special import logsumexp

from stanmodels.arrays import Floats
from stanmodels.data.types import Sample
from stanmodels.models.regression.families.family import (
    Family,
    Parameter,
)
from stanmodels.models.regression.families.links import LOG
from stanmodels.priors import Normal, Prior


def poisson_draws(rng: np.random.Generator, log_mean: Floats) -> np.ndarray:
    # Draws from a wide prior can ask for more than an integer holds.
    return rng.poisson(np.exp(np.minimum(log_mean, np.log(1e18))))


def _about_the_mean_rate(family: Family, sample: Sample) -> Prior:
    return Normal(family.typical_eta(sample), 2 * family.link.large)


class Count(Family):
    kind = "count"
    parameters: ClassVar[tuple[Parameter, ...]] = (Parameter("eta", LOG, _about_the_mean_rate),)

    def typical_eta(self, sample: Sample) -> float:
        log_exposure = logsumexp(sample.offset, b=sample.weights)
        return float(np.log(sample.weights @ sample.y + 0.5) - log_exposure)
