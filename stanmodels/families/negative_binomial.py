"""Counts with mean mu = exp(eta) and variance mu + mu^2 / phi."""

import numpy as np
from scipy.special import betaln

from stanmodels.arrays import Floats
from stanmodels.families.count import Count, poisson_draws
from stanmodels.families.links import log_logistic
from stanmodels.parameters import Parameters


class NegativeBinomial(Count):
    name, title = "negative_binomial", "Negative binomial regression"
    dispersion = "phi"

    def log_likelihood(self, y: Floats, trials: Floats, eta: Floats, given: Parameters) -> Floats:
        phi = given.dispersion[:, None]
        counts, which = np.unique(y, return_inverse=True)
        log_choose = -np.log(counts + phi) - betaln(counts + 1, phi)
        log_odds = eta - np.log(phi)
        return log_choose[:, which] + y * log_odds + (y + phi) * log_logistic(-log_odds)

    def simulate(
        self, rng: np.random.Generator, trials: Floats, eta: Floats, given: Parameters
    ) -> np.ndarray:
        phi = given.dispersion[:, None]
        with np.errstate(divide="ignore"):
            return poisson_draws(rng, eta + np.log(rng.gamma(phi, 1 / phi, eta.shape)))
