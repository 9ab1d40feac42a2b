"""Binomial(trials, logistic(eta))."""

import numpy as np
from scipy.special import expit, gammaln

from stanmodels.arrays import Floats
from stanmodels.models.regression.families.family import (
    Family,
    Parameter,
    Values,
    centred_on_zero,
)
from stanmodels.models.regression.families.links import LOGIT, log_logistic


def log_choose(n: Floats, k: Floats) -> Floats:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


class Binomial(Family):
    name, title = "binomial", "Binomial regression"
    parameters = (Parameter("eta", LOGIT, centred_on_zero),)
    kind = "successes"

    def log_likelihood(self, y: Floats, trials: Floats, values: Values) -> Floats:
        eta = values["eta"]
        return log_choose(trials, y) + trials * log_logistic(eta) - (trials - y) * eta

    def simulate(self, rng: np.random.Generator, trials: Floats, values: Values) -> np.ndarray:
        eta = values["eta"]
        return rng.binomial(trials.astype(np.int64), expit(eta))


FAMILY = Binomial()
