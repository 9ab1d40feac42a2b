"""Poisson(exp(eta))."""

import numpy as np
from scipy.special import gammaln

from stanmodels.arrays import Floats
from stanmodels.models.regression.families.count import Count, poisson_draws
from stanmodels.models.regression.families.family import Values


class Poisson(Count):
    name, title = "poisson", "Poisson regression"
    is_eponym = True

    def log_likelihood(self, y: Floats, trials: Floats, values: Values) -> Floats:
        eta = values["eta"]
        return y * eta - np.exp(eta) - gammaln(y + 1)

    def simulate(self, rng: np.random.Generator, trials: Floats, values: Values) -> np.ndarray:
        eta = values["eta"]
        return poisson_draws(rng, eta)


FAMILY = Poisson()
