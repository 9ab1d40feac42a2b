"""Poisson(exp(eta))."""

import numpy as np
from scipy.special import gammaln

from stanmodels.arrays import Floats
from stanmodels.families.count import Count, poisson_draws
from stanmodels.parameters import Parameters


class Poisson(Count):
    name, title = "poisson", "Poisson regression"

    def log_likelihood(self, y: Floats, trials: Floats, eta: Floats, given: Parameters) -> Floats:
        return y * eta - np.exp(eta) - gammaln(y + 1)

    def simulate(
        self, rng: np.random.Generator, trials: Floats, eta: Floats, given: Parameters
    ) -> np.ndarray:
        return poisson_draws(rng, eta)
