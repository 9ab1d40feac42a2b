"""The default prior of a dispersion parameter."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from stanmodels.arrays import Floats
from stanmodels.priors.univariate import Prior, Size, short


@dataclass(frozen=True)
class Dispersion(Prior):
    """phi, where 1 / sqrt(phi) is Exponential(1), cut off at `upper`.

    Without the cut, data that show no overdispersion would leave phi with no posterior mean.
    """

    upper: float
    support = "positive"
    stan_kind = "dispersion"
    stan_density = "frechet_lpdf({} | 0.5, 1) + inv_sqrt({upper})"

    def __str__(self) -> str:
        return f"1 / sqrt(phi) ~ Exponential(1), phi < {short(self.upper)}"

    @property
    def ceiling(self) -> float:
        return self.upper

    @property
    def mean(self) -> float:
        return self._moment(1)

    @property
    def sd(self) -> float:
        return math.sqrt(self._moment(2) - self._moment(1) ** 2)

    def _moment(self, power: int) -> float:
        least = self.upper**-0.5
        return float(math.exp(least) * least ** (1 - 2 * power) * special.expn(2 * power, least))

    def _logpdf(self, x: Floats) -> Floats:
        inside = self.upper**-0.5 - x**-0.5 - 1.5 * np.log(x) - math.log(2)
        return np.where((x > 0) & (x <= self.upper), inside, -np.inf)

    def _cdf(self, x: Floats) -> Floats:
        return np.exp(np.minimum(self.upper**-0.5 - x**-0.5, 0))

    def _log_survival(self, x: Floats) -> Floats:
        return np.log(-np.expm1(np.minimum(self.upper**-0.5 - x**-0.5, 0)))

    def _quantile(self, p: Floats) -> Floats:
        return (self.upper**-0.5 - np.log(p)) ** -2.0

    def _sample(self, rng: np.random.Generator, size: Size) -> ArrayLike:
        return (self.upper**-0.5 + rng.standard_exponential(size)) ** -2.0

    def _scaled(self, factor: float) -> Prior:
        return self
