"""Poisson counts with extra zeros."""

from stanmodels.models.regression.families import poisson
from stanmodels.models.regression.families.zero_inflated import ZERO, ZeroInflated


class ZeroInflatedPoisson(ZeroInflated):
    name, title = "zero_inflated_poisson", "Zero-inflated Poisson regression"
    counts, is_eponym = poisson.FAMILY, True
    parameters = (*counts.parameters, ZERO)


FAMILY = ZeroInflatedPoisson()
