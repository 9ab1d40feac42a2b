"""Negative binomial counts with extra zeros."""

from stanmodels.models.regression.families import negative_binomial
from stanmodels.models.regression.families.family import PHI
from stanmodels.models.regression.families.zero_inflated import ZERO, ZeroInflated


class ZeroInflatedNegativeBinomial(ZeroInflated):
    name, title = "zero_inflated_negative_binomial", "Zero-inflated negative binomial regression"
    counts = negative_binomial.FAMILY
    parameters = (counts.parameters[0], ZERO, PHI)


FAMILY = ZeroInflatedNegativeBinomial()
