"""Binomial(trials, logistic(eta))."""

import numpy as np
from scipy.special import expit, gammaln

from stanmodels.arrays import Floats
from stanmodels.families.base import Family
from stanmodels.families.links import LOGIT, log_logistic
from stanmodels.parameters import Parameters


def log_choose(n: Floats, k: Floats) -> Floats:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


class Binomial(Family):
    name, title, link = "binomial", "Binomial regression", LOGIT
    kind = "successes"

    def log_likelihood(self, y: Floats, trials: Floats, eta: Floats, given: Parameters) -> Floats:
        return log_choose(trials, y) + trials * log_logistic(eta) - (trials - y) * eta

    def simulate(
        self, rng: np.random.Generator, trials: Floats, eta: Floats, given: Parameters
    ) -> np.ndarray:
        return rng.binomial(trials.astype(np.int64), expit(eta))
