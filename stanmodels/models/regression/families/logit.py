"""Bernoulli(logistic(eta))."""

from stanmodels.arrays import Floats
from stanmodels.models.regression.families.bernoulli import Bernoulli
from stanmodels.models.regression.families.family import Parameter, Values, centred_on_zero
from stanmodels.models.regression.families.links import LOGIT, log_logistic


class Logit(Bernoulli):
    name, title = "logit", "Logit"
    parameters = (Parameter("eta", LOGIT, centred_on_zero),)
    has_rarity = True

    def log_likelihood(self, y: Floats, trials: Floats, values: Values) -> Floats:
        eta = values["eta"]
        return log_logistic((2 * y - 1) * eta)


FAMILY = Logit()
