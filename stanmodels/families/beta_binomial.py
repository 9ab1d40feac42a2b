"""A binomial whose probability is Beta(mu phi, (1 - mu) phi), with mu = logistic(eta)."""

import numpy as np
from scipy.special import expit, gammaln

from stanmodels.arrays import Floats
from stanmodels.families.base import Family
from stanmodels.families.binomial import log_choose
from stanmodels.families.links import LOGIT, log_logistic
from stanmodels.parameters import Parameters


def _log_rising(log_a: Floats, n: Floats) -> Floats:
    """log(a (a + 1) ... (a + n - 1)), for an a that may underflow."""
    a = np.exp(log_a)
    return np.minimum(n, 1) * log_a + gammaln(a + np.maximum(n, 1)) - gammaln(a + 1)


class BetaBinomial(Family):
    name, title, link = "beta_binomial", "Beta-binomial regression", LOGIT
    kind = "successes"
    dispersion = "phi"

    def log_likelihood(self, y: Floats, trials: Floats, eta: Floats, given: Parameters) -> Floats:
        log_phi = np.log(given.dispersion[:, None])
        return (
            log_choose(trials, y)
            + _log_rising(log_phi + log_logistic(eta), y)
            + _log_rising(log_phi + log_logistic(-eta), trials - y)
            - _log_rising(log_phi, trials)
        )

    def simulate(
        self, rng: np.random.Generator, trials: Floats, eta: Floats, given: Parameters
    ) -> np.ndarray:
        alpha, beta = (
            np.maximum(given.dispersion[:, None] * expit(x), 1e-300) for x in (eta, -eta)
        )
        return rng.binomial(trials.astype(np.int64), rng.beta(alpha, beta))
