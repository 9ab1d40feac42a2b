"""A binomial whose probability is Beta(mu phi, (1 - mu) phi), with mu = logistic(eta)."""

import numpy as np
from scipy.special import expit, gammaln

from stanmodels.arrays import Floats
from stanmodels.models.regression.families.binomial import log_choose
from stanmodels.models.regression.families.family import (
    PHI,
    Family,
    Parameter,
    Values,
    centred_on_zero,
)
from stanmodels.models.regression.families.links import LOGIT, log_logistic


def _log_rising(log_a: Floats, n: Floats) -> Floats:
    """log(a (a + 1) ... (a + n - 1)), for an a that may underflow."""
    a = np.exp(log_a)
    return np.minimum(n, 1) * log_a + gammaln(a + np.maximum(n, 1)) - gammaln(a + 1)


class BetaBinomial(Family):
    name, title = "beta_binomial", "Beta-binomial regression"
    parameters = (Parameter("eta", LOGIT, centred_on_zero), PHI)
    kind = "successes"
    cost = 7

    def log_likelihood(self, y: Floats, trials: Floats, values: Values) -> Floats:
        eta = values["eta"]
        log_phi = np.log(values["phi"])
        # With one phi, its part is needed only for each distinct number of trials.
        sizes, which = np.unique(trials, return_inverse=True)
        is_one = log_phi.shape[1] == 1
        total = _log_rising(log_phi, sizes)[:, which] if is_one else _log_rising(log_phi, trials)
        return (
            log_choose(trials, y)
            + _log_rising(log_phi + log_logistic(eta), y)
            + _log_rising(log_phi + log_logistic(-eta), trials - y)
            - total
        )

    def simulate(self, rng: np.random.Generator, trials: Floats, values: Values) -> np.ndarray:
        eta = values["eta"]
        alpha, beta = (np.maximum(values["phi"] * expit(x), 1e-300) for x in (eta, -eta))
        return rng.binomial(trials.astype(np.int64), rng.beta(alpha, beta))


FAMILY = BetaBinomial()
