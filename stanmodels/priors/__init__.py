"""Prior distributions, and ways to build them from what experts say."""

from stanmodels.priors.correlation import LKJ
from stanmodels.priors.dispersion import Dispersion
from stanmodels.priors.entropy import MaximumEntropy, maximum_entropy
from stanmodels.priors.mixtures import Mixture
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
from stanmodels.priors.reference import LogFlat, reference_prior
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
    "LogFlat",
    "MaximumEntropy",
    "Mixture",
    "MultivariateNormal",
    "Normal",
    "Prior",
    "StudentT",
    "as_known",
    "log_probability_increasing",
    "maximum_entropy",
    "pool",
    "prior_from_dict",
    "reference_prior",
]
