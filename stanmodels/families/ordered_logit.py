"""An ordered outcome with a logistic latent error."""

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.families.links import LOGIT, log_logistic
from stanmodels.families.ordinal import Ordinal
from stanmodels.parameters import Parameters

ORDINARY = 150  # log odds whose products of exponentials stay finite


class OrderedLogit(Ordinal):
    name, title, link = "ordered_logit", "Ordered logit", LOGIT

    def log_likelihood(self, y: Floats, trials: Floats, eta: Floats, given: Parameters) -> Floats:
        low, high = self.bounds(given)
        k = y.astype(np.intp)
        with np.errstate(divide="ignore"):
            log_gap = np.log(-np.expm1(low - high))
        first = given.thresholds[:, :1]
        odds = eta - first
        if not max(odds.max(), -odds.min(), (high[:, -2:-1] - first).max()) < ORDINARY:
            return log_gap[:, k] + log_logistic(high[:, k] - eta) + log_logistic(eta - low[:, k])
        # The same with one exp and one log, in place: method="laplace" spends its time here.
        np.exp(odds, out=odds)
        product = odds * np.exp(first - high).take(k, axis=1)
        product += 1
        np.divide(np.exp(low - first).take(k, axis=1), odds, out=odds)
        odds += 1
        product *= odds
        return np.subtract(log_gap.take(k, axis=1), np.log(product, out=product), out=product)
