"""Counts with mean mu = exp(eta) and variance mu + mu^2 / phi."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln

from stanmodels.arrays import Floats
from stanmodels.data.types import WeightedRows
from stanmodels.models.regression.families.count import Count, poisson_draws
from stanmodels.models.regression.families.family import PHI, Values
from stanmodels.models.regression.families.links import log_logistic


class NegativeBinomial(Count):
    name, title = "negative_binomial", "Negative binomial regression"
    parameters = (*Count.parameters, PHI)

    def log_likelihood(self, y: Floats, trials: Floats, values: Values) -> Floats:
        eta = values["eta"]
        phi = values["phi"]
        counts, which = np.unique(y, return_inverse=True) if phi.shape[1] == 1 else (y, slice(None))
        log_choose = -np.log(counts + phi) - betaln(counts + 1, phi)
        log_odds = eta - np.log(phi)
        return log_choose[:, which] + y * log_odds + (y + phi) * log_logistic(-log_odds)

    def simulate(self, rng: np.random.Generator, trials: Floats, values: Values) -> np.ndarray:
        eta = values["eta"]
        phi = values["phi"]
        with np.errstate(divide="ignore"):
            return poisson_draws(rng, eta + np.log(rng.gamma(phi, 1 / phi, eta.shape)))

    def stan_data(self, rows: WeightedRows, categories: int) -> dict[str, ArrayLike]:
        counts, which = np.unique(rows.y, return_inverse=True)
        return {"y": rows.y, "L": len(counts), "counts": counts, "which_count": which + 1}


FAMILY = NegativeBinomial()
