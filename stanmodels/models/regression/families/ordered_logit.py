"""An ordered outcome with a logistic latent error."""

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.models.regression.families.family import Values
from stanmodels.models.regression.families.links import LOGIT, log_logistic
from stanmodels.models.regression.families.ordinal import Ordinal, is_relaxed, ordinal_parameters

ORDINARY = 150  # log odds whose products of exponentials stay finite


class OrderedLogit(Ordinal):
    name, title = "ordered_logit", "Ordered logit"
    parameters = ordinal_parameters(LOGIT)
    cost = 1.5
    has_rarity = True

    def log_likelihood(self, y: Floats, trials: Floats, values: Values) -> Floats:
        if is_relaxed(values):
            below, above = self.distances(y, values)
            with np.errstate(divide="ignore"):
                return np.log(-np.expm1(-below - above)) + log_logistic(below) + log_logistic(above)
        eta = values["eta"]
        low, high = self.bounds(values)
        k = y.astype(np.intp)
        with np.errstate(divide="ignore"):
            log_gap = np.log(-np.expm1(low - high))
        first = values["thresholds"][:, :1]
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


FAMILY = OrderedLogit()
