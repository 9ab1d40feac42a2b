"""Prior distributions, and ways to build them from what experts say."""

from stanmodels.priors.multivariate import MultivariateNormal
from stanmodels.priors.ordering import log_probability_increasing
from stanmodels.priors.pooling import pool
from stanmodels.priors.positive import (
    ExpectedClusters,
    Exponential,
    Gamma,
    HalfNormal,
    InverseGamma,
)
from stanmodels.priors.real import Cauchy, Flat, Normal, StudentT
from stanmodels.priors.serial import prior_from_dict
from stanmodels.priors.unit import Beta
from stanmodels.priors.univariate import Prior

__all__ = [
    "Beta",
    "Cauchy",
    "ExpectedClusters",
    "Exponential",
    "Flat",
    "Gamma",
    "HalfNormal",
    "InverseGamma",
    "MultivariateNormal",
    "Normal",
    "Prior",
    "StudentT",
    "log_probability_increasing",
    "pool",
    "prior_from_dict",
]
