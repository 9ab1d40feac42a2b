"""An ordered outcome with a normal latent error."""

import numpy as np
from scipy.special import log_ndtr, ndtr

from stanmodels.arrays import Floats
from stanmodels.families.links import PROBIT
from stanmodels.families.ordinal import Ordinal
from stanmodels.parameters import Parameters


class OrderedProbit(Ordinal):
    name, title, link = "ordered_probit", "Ordered probit", PROBIT

    def log_likelihood(self, y: Floats, trials: Floats, eta: Floats, given: Parameters) -> Floats:
        low, high = self.bounds(given)
        k = y.astype(np.intp)
        below, above = high[:, k] - eta, eta - low[:, k]
        # Mirrored into the lower tail, where the difference keeps its digits.
        near, far = np.minimum(below, above), -np.maximum(below, above)
        with np.errstate(divide="ignore"):
            log_p = np.log(np.maximum(ndtr(near) - ndtr(far), 0))
            deep = near < -30
            log_near = log_ndtr(near[deep])
            log_p[deep] = log_near + np.log(-np.expm1(log_ndtr(far[deep]) - log_near))
        return log_p
