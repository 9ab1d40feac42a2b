"""An ordered outcome with a normal latent error."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, ndtr

from stanmodels.arrays import Floats
from stanmodels.data.types import WeightedRows
from stanmodels.models.regression.families.family import Values
from stanmodels.models.regression.families.links import PROBIT
from stanmodels.models.regression.families.ordinal import Ordinal, ordinal_parameters


class OrderedProbit(Ordinal):
    name, title = "ordered_probit", "Ordered probit"
    parameters = ordinal_parameters(PROBIT)
    cost = 2

    def log_likelihood(self, y: Floats, trials: Floats, values: Values) -> Floats:
        below, above = self.distances(y, values)
        # Mirrored into the lower tail, where the difference keeps its digits.
        near, far = np.minimum(below, above), -np.maximum(below, above)
        with np.errstate(divide="ignore"):
            log_p = np.log(np.maximum(ndtr(near) - ndtr(far), 0))
            deep = near < -30
            log_near = log_ndtr(near[deep])
            log_p[deep] = log_near + np.log(-np.expm1(log_ndtr(far[deep]) - log_near))
        return log_p

    def stan_data(self, rows: WeightedRows, categories: int) -> dict[str, ArrayLike]:
        ends = {"is_lowest": rows.y == 0, "is_highest": rows.y == categories - 1}
        return super().stan_data(rows, categories) | {k: x.astype(int) for k, x in ends.items()}


FAMILY = OrderedProbit()
