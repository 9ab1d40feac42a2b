"""Bernoulli(1 - exp(-exp(eta)))."""

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.models.regression.families.bernoulli import Bernoulli
from stanmodels.models.regression.families.family import Parameter, Values, centred_on_zero
from stanmodels.models.regression.families.links import CLOGLOG


class Cloglog(Bernoulli):
    name, title = "cloglog", "Complementary log-log"
    parameters = (Parameter("eta", CLOGLOG, centred_on_zero),)

    def log_likelihood(self, y: Floats, trials: Floats, values: Values) -> Floats:
        eta = values["eta"]
        hazard = np.exp(np.clip(eta, -700, 700))
        return np.where(y == 1, np.log(-np.expm1(-hazard)) + np.minimum(eta + 700, 0), -hazard)


FAMILY = Cloglog()
