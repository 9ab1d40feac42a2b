"""Bernoulli(Phi(eta))."""

from scipy.special import log_ndtr

from stanmodels.arrays import Floats
from stanmodels.families.bernoulli import Bernoulli
from stanmodels.families.links import PROBIT
from stanmodels.parameters import Parameters


class Probit(Bernoulli):
    name, title, link = "probit", "Probit", PROBIT

    def log_likelihood(self, y: Floats, trials: Floats, eta: Floats, given: Parameters) -> Floats:
        return log_ndtr((2 * y - 1) * eta)
