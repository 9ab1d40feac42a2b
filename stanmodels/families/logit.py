"""Bernoulli(logistic(eta))."""

from stanmodels.arrays import Floats
from stanmodels.families.bernoulli import Bernoulli
from stanmodels.families.links import LOGIT, log_logistic
from stanmodels.parameters import Parameters


class Logit(Bernoulli):
    name, title, link = "logit", "Logit", LOGIT

    def log_likelihood(self, y: Floats, trials: Floats, eta: Floats, given: Parameters) -> Floats:
        return log_logistic((2 * y - 1) * eta)
