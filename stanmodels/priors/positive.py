"""Priors on positive numbers."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from stanmodels.arrays import Floats
from stanmodels.errors import PriorError
from stanmodels.priors.expected_clusters import rate_for_clusters
from stanmodels.priors.tails import log_gamma_lower, log_gamma_upper
from stanmodels.priors.univariate import Prior, Size
from stanmodels.priors.validation import positive


def _scale(standard: Prior, p: Floats, values: Floats) -> float:
    """The multiple of `standard` that fits the quantiles best on the log scale."""
    return float(np.exp(np.mean(np.log(values / standard.quantile(p)))))


def _gamma_shape_and_rate(p: Floats, values: Floats) -> tuple[float, float]:
    """Least squares on log quantiles: the shape sets their spacing, the rate only shifts them."""
    from scipy.optimize import least_squares

    def misfit(log_shape: Floats) -> Floats:
        gaps = np.log(special.gammaincinv(np.exp(log_shape[0]), p) / values)
        return (gaps - gaps.mean()) / np.ptp(np.log(values))

    log_sd = np.ptp(np.log(values)) / np.ptp(special.ndtri(p))
    start = math.log(1 / log_sd + 1 / log_sd**2)
    shape = math.exp(least_squares(misfit, [start], jac="3-point", gtol=1e-14).x[0])
    return shape, 1 / _scale(Gamma(shape, 1), p, values)


@dataclass(frozen=True)
class HalfNormal(Prior):
    """The absolute value of a Normal(0, sd).

    Args:
        sd: That normal's SD, as in Stan. The half-normal's own is `sd * sqrt(1 - 2 / pi)`.

    Examples:
        ```python
        stm.HalfNormal(1).mean
        ```
    """

    sd: float
    support = "positive"
    stan_kind, stan_density = "half_normal", "normal_lpdf({} | 0, {sd})"
    stan_constant = math.log(2)

    @property
    def mean(self) -> float:
        return self.sd * math.sqrt(2 / math.pi)

    @property
    def true_sd(self) -> float:
        return self.sd * math.sqrt(1 - 2 / math.pi)

    @classmethod
    def _fit_quantiles(cls, p: Floats, values: Floats) -> Self:
        return cls(_scale(cls(1), p, values))

    def _logpdf(self, x: Floats) -> Floats:
        return (math.log(2 / math.pi) - (x / self.sd) ** 2) / 2 - math.log(self.sd)

    def _cdf(self, x: Floats) -> Floats:
        return special.erf(x / self.sd / math.sqrt(2))

    def _log_survival(self, x: Floats) -> Floats:
        return math.log(2) + special.log_ndtr(-x / self.sd)

    def _quantile(self, p: Floats) -> Floats:
        return self.sd * math.sqrt(2) * special.erfinv(p)

    def _sample(self, rng: np.random.Generator, size: Size) -> ArrayLike:
        return np.abs(rng.normal(0, self.sd, size))

    def _scaled(self, factor: float) -> Prior:
        return HalfNormal(self.sd * factor)


@dataclass(frozen=True)
class Exponential(Prior):
    """The exponential distribution, whose mean is `1 / rate`.

    Args:
        rate: One over the mean.

    Examples:
        ```python
        stm.Exponential(0.5).quantile(0.95)
        ```
    """

    rate: float
    support = "positive"
    stan_kind, stan_density = "exponential", "exponential_lpdf({} | {rate})"

    @property
    def mean(self) -> float:
        return 1 / self.rate

    @property
    def sd(self) -> float:
        return 1 / self.rate

    @classmethod
    def _fit_quantiles(cls, p: Floats, values: Floats) -> Self:
        return cls(1 / _scale(cls(1), p, values))

    def _logpdf(self, x: Floats) -> Floats:
        return math.log(self.rate) - self.rate * x

    def _cdf(self, x: Floats) -> Floats:
        return -np.expm1(-self.rate * x)

    def _log_survival(self, x: Floats) -> Floats:
        return -self.rate * x

    def _quantile(self, p: Floats) -> Floats:
        return -np.log1p(-p) / self.rate

    def _sample(self, rng: np.random.Generator, size: Size) -> ArrayLike:
        return rng.exponential(1 / self.rate, size)

    def _scaled(self, factor: float) -> Prior:
        return Exponential(self.rate / factor)


@dataclass(frozen=True)
class Gamma(Prior):
    """The gamma distribution, whose mean is `shape / rate`.

    Args:
        shape: A larger one is more symmetric.
        rate: One over the scale.

    Examples:
        ```python
        stm.Gamma.from_moments(mean=2, sd=1)
        ```
    """

    shape: float
    rate: float
    support = "positive"
    stan_kind, stan_density = "gamma", "gamma_lpdf({} | {shape}, {rate})"

    @property
    def mean(self) -> float:
        return self.shape / self.rate

    @property
    def sd(self) -> float:
        return math.sqrt(self.shape) / self.rate

    @classmethod
    def from_moments(cls, mean: float, sd: float) -> Self:
        """The member with this mean and SD."""
        shape = (positive(mean, "A Gamma's mean") / positive(sd, "The SD")) ** 2
        return cls(shape, shape / mean)

    @classmethod
    def from_sample_size(cls, mean: float, n: float) -> Self:
        """For a Poisson rate: worth `n` counts that average `mean`."""
        return cls(positive(mean, "A Gamma's mean") * positive(n, "The sample size"), n)

    @classmethod
    def from_expected_clusters(cls, clusters: float, n_units: int, shape: float = 2) -> Self:
        """For a Dirichlet-process precision: `n_units` form `clusters` clusters on average."""
        return cls(shape, rate_for_clusters(clusters, n_units, shape))

    @classmethod
    def _fit_quantiles(cls, p: Floats, values: Floats) -> Self:
        return cls(*_gamma_shape_and_rate(p, values))

    def _logpdf(self, x: Floats) -> Floats:
        constant = math.log(self.rate) - special.gammaln(self.shape)
        return constant + special.xlogy(self.shape - 1, self.rate * x) - self.rate * x

    def _cdf(self, x: Floats) -> Floats:
        return special.gammainc(self.shape, self.rate * x)

    def _log_survival(self, x: Floats) -> Floats:
        return log_gamma_upper(self.shape, self.rate * x)

    def _quantile(self, p: Floats) -> Floats:
        return special.gammaincinv(self.shape, p) / self.rate

    def _sample(self, rng: np.random.Generator, size: Size) -> ArrayLike:
        return rng.gamma(self.shape, 1 / self.rate, size)

    def _scaled(self, factor: float) -> Prior:
        return Gamma(self.shape, self.rate / factor)


@dataclass(frozen=True)
class InverseGamma(Prior):
    """The distribution of 1 / X, where X is Gamma(shape, rate=scale).

    Args:
        shape: Half the number of observations that it is worth.
        scale: Half their sum of squares.

    Examples:
        ```python
        stm.InverseGamma.from_sample_size(variance=4, n=10)
        ```
    """

    shape: float
    scale: float
    support = "positive"
    stan_kind, stan_density = "inv_gamma", "inv_gamma_lpdf({} | {shape}, {scale})"

    @property
    def mean(self) -> float:
        return self.scale / (self.shape - 1) if self.shape > 1 else math.inf

    @property
    def sd(self) -> float:
        return self.mean / math.sqrt(self.shape - 2) if self.shape > 2 else math.inf

    @classmethod
    def from_moments(cls, mean: float, sd: float) -> Self:
        """The member with this mean and SD."""
        shape = 2 + (positive(mean, "An InverseGamma's mean") / positive(sd, "The SD")) ** 2
        return cls(shape, mean * (shape - 1))

    @classmethod
    def from_sample_size(cls, variance: float, n: float) -> Self:
        """For a normal variance: worth `n` residuals whose mean square is `variance`.

        This is InverseGamma(c0 / 2, d0 / 2) with c0 = n and d0 = n * variance.
        """
        return cls(positive(n, "The sample size") / 2, n * positive(variance, "The variance") / 2)

    @classmethod
    def _fit_quantiles(cls, p: Floats, values: Floats) -> Self:
        return cls(*_gamma_shape_and_rate(1 - p, 1 / values))

    def _logpdf(self, x: Floats) -> Floats:
        constant = self.shape * math.log(self.scale) - special.gammaln(self.shape)
        return np.where(x == 0, -np.inf, constant - (self.shape + 1) * np.log(x) - self.scale / x)

    def _cdf(self, x: Floats) -> Floats:
        return special.gammaincc(self.shape, self.scale / x)

    def _log_survival(self, x: Floats) -> Floats:
        return log_gamma_lower(self.shape, self.scale / x)

    def _quantile(self, p: Floats) -> Floats:
        return self.scale / special.gammainccinv(self.shape, p)

    def _sample(self, rng: np.random.Generator, size: Size) -> ArrayLike:
        with np.errstate(divide="ignore", over="ignore"):  # tiny shapes reach past the floats
            return np.divide(self.scale, rng.standard_gamma(self.shape, size))

    def _scaled(self, factor: float) -> Prior:
        return InverseGamma(self.shape, self.scale * factor)


@dataclass(frozen=True)
class ExpectedClusters:
    """A prior for `dp_precision`, stated as the number of clusters expected before seeing data.

    Args:
        clusters: The expected number, above 1.
        shape: That of the Gamma prior which it becomes. A larger one is more certain.

    Examples:
        ```python
        priors = {"dp_precision": stm.ExpectedClusters(5)}
        ```
    """

    clusters: float
    shape: float = 2

    def __post_init__(self) -> None:
        for name in ("clusters", "shape"):
            value = positive(getattr(self, name), f"ExpectedClusters' {name}")
            object.__setattr__(self, name, value)
        if self.clusters <= 1:
            raise PriorError(f"{self} is impossible: expect more than 1 cluster.")

    def __str__(self) -> str:
        return f"ExpectedClusters({self.clusters:g}, shape={self.shape:g})"

    def for_units(self, n: int) -> Gamma:
        """The Gamma prior that this means when `n` groups or rows are clustered."""
        return Gamma.from_expected_clusters(self.clusters, n, self.shape)

    def to_dict(self) -> dict[str, str | float]:
        """Plain JSON data, which `prior_from_dict` reads back."""
        return {"distribution": "ExpectedClusters", "clusters": self.clusters, "shape": self.shape}
