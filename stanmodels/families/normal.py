"""N(eta, sigma^2)."""

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.data.types import Sample
from stanmodels.families.base import Family
from stanmodels.families.links import IDENTITY
from stanmodels.parameters import Parameters
from stanmodels.priors import Exponential, Prior


class Normal(Family):
    name, title, link = "normal", "Normal regression", IDENTITY
    kind = "continuous"
    dispersion = "sigma"

    def log_likelihood(self, y: Floats, trials: Floats, eta: Floats, given: Parameters) -> Floats:
        sigma = given.dispersion[:, None]
        return -0.5 * ((y - eta) / sigma) ** 2 - np.log(sigma * np.sqrt(2 * np.pi))

    def simulate(
        self, rng: np.random.Generator, trials: Floats, eta: Floats, given: Parameters
    ) -> np.ndarray:
        return eta + given.dispersion[:, None] * rng.standard_normal(eta.shape)

    def typical_eta(self, sample: Sample) -> float:
        return float(np.average(sample.y - sample.offset, weights=sample.weights))

    def unit(self, sample: Sample) -> float:
        deviation = sample.y - sample.offset - self.typical_eta(sample)
        return float(np.sqrt(np.average(deviation**2, weights=sample.weights))) or 1.0

    def intercept_prior(self, sample: Sample) -> tuple[float, float]:
        return self.typical_eta(sample), self.link.large * self.unit(sample)

    def dispersion_prior(self, sample: Sample) -> Prior:
        return Exponential(1 / self.unit(sample))
