"""An ordered outcome with a logistic latent error."""

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.families.links import LOGIT, log_logistic
from stanmodels.families.ordinal import Ordinal
from stanmodels.parameters import Parameters


class OrderedLogit(Ordinal):
    name, title, link = "ordered_logit", "Ordered logit", LOGIT

    def log_likelihood(self, y: Floats, trials: Floats, eta: Floats, given: Parameters) -> Floats:
        low, high = self.bounds(given)
        k = y.astype(np.intp)
        with np.errstate(divide="ignore"):
            log_gap = np.log(-np.expm1(low - high))
        return log_gap[:, k] + log_logistic(high[:, k] - eta) + log_logistic(eta - low[:, k])
