"""Bernoulli(Phi(eta))."""

from scipy.special import log_ndtr

from stanmodels.arrays import Floats
from stanmodels.models.regression.families.bernoulli import Bernoulli
from stanmodels.models.regression.families.family import Parameter, Values, centred_on_zero
from stanmodels.models.regression.families.links import PROBIT


class Probit(Bernoulli):
    name, title = "probit", "Probit"
    parameters = (Parameter("eta", PROBIT, centred_on_zero),)

    def log_likelihood(self, y: Floats, trials: Floats, values: Values) -> Floats:
        eta = values["eta"]
        return log_ndtr((2 * y - 1) * eta)


FAMILY = Probit()
