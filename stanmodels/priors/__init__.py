"""Prior distributions, and ways to build them from what experts say."""

from stanmodels.priors.correlation import LKJ
from stanmodels.priors.dispersion import Dispersion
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
from stanmodels.priors.serial import as_known, prior_from_dict
from stanmodels.priors.unit import Beta
from stanmodels.priors.univariate import Prior

__all__ = [
    "LKJ",
    "Beta",
    "Cauchy",
    "Dispersion",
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
    "as_known",
    "log_probability_increasing",
    "pool",
    "prior_from_dict",
]
