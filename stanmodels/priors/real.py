"""Priors on the whole real line."""

import math
from dataclasses import dataclass
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from stanmodels.arrays import Floats
from stanmodels.errors import PriorError
from stanmodels.priors.tails import log_beta_lower
from stanmodels.priors.univariate import Prior, Size
from stanmodels.priors.validation import finite, positive


def _location_and_scale(standard: Prior, p: Floats, values: Floats) -> tuple[float, float]:
    """Regress the stated quantiles on those of the family's standard member."""
    scores = standard.quantile(p)
    centred = scores - scores.mean()
    scale = centred @ (values - values.mean()) / (centred @ centred)
    return values.mean() - scale * scores.mean(), scale


@dataclass(frozen=True)
class Normal(Prior):
    """The normal distribution, by its mean and standard deviation (not variance or precision).

    Args:
        mean: The mean.
        sd: The standard deviation, which is above 0.

    Examples:
        ```python
        stm.Normal(0, 2.5), stm.Normal.from_interval(2, 10, probability=0.9)
        ```
    """

    mean: float
    sd: float
    support = "real"
    stan_kind, stan_density = "normal", "normal_lpdf({} | {mean}, {sd})"
    _locations = ("mean",)

    @classmethod
    def from_moments(cls, mean: float, sd: float) -> Self:
        """The member with this mean and SD."""
        return cls(mean, sd)

    @classmethod
    def from_sample_size(cls, mean: float, unit_sd: float, n: float) -> Self:
        """Worth `n` observations that average `mean`, each with SD `unit_sd`."""
        return cls(mean, positive(unit_sd, "unit_sd") / math.sqrt(positive(n, "The sample size")))

    @classmethod
    def _fit_quantiles(cls, p: Floats, values: Floats) -> Self:
        return cls(*_location_and_scale(cls(0, 1), p, values))

    def _logpdf(self, x: Floats) -> Floats:
        return -(((x - self.mean) / self.sd) ** 2 + math.log(2 * math.pi)) / 2 - math.log(self.sd)

    def _cdf(self, x: Floats) -> Floats:
        return special.ndtr((x - self.mean) / self.sd)

    def _log_survival(self, x: Floats) -> Floats:
        return special.log_ndtr((self.mean - x) / self.sd)

    def _quantile(self, p: Floats) -> Floats:
        return self.mean + self.sd * special.ndtri(p)

    def _sample(self, rng: np.random.Generator, size: Size) -> ArrayLike:
        return rng.normal(self.mean, self.sd, size)

    def _scaled(self, factor: float) -> Prior:
        return Normal(self.mean, self.sd * factor)


@dataclass(frozen=True)
class StudentT(Prior):
    """Student's t with `df` degrees of freedom, moved to `loc` and stretched by `scale`.

    Args:
        df: The degrees of freedom. Fewer give heavier tails.
        loc: The centre.
        scale: The spread.

    Examples:
        ```python
        stm.StudentT(3, 0, 2.5).quantile(0.975)
        ```
    """

    df: float
    loc: float
    scale: float
    support = "real"
    stan_kind, stan_density = "student_t", "student_t_lpdf({} | {df}, {loc}, {scale})"
    _locations = ("loc",)

    @property
    def mean(self) -> float:
        return self.loc if self.df > 1 else math.nan

    @property
    def sd(self) -> float:
        if self.df > 2:
            return self.scale * math.sqrt(self.df / (self.df - 2))
        return math.inf if self.df > 1 else math.nan

    @classmethod
    def from_moments(cls, mean: float, sd: float, df: float | None = None) -> Self:
        """The member with this mean and SD; `df` must be given, and exceed 2."""
        df = finite(df, "StudentT's df (give it as df=)")
        if df <= 2:
            raise PriorError(f"A StudentT with df={df:g} has no SD. Use from_quantiles, or df > 2.")
        return cls(df, mean, positive(sd, "The SD") * math.sqrt((df - 2) / df))

    @classmethod
    def _fit_quantiles(cls, p: Floats, values: Floats, df: float | None = None) -> Self:
        df = positive(df, "StudentT's df (give it as df=)")
        return cls(df, *_location_and_scale(cls(df, 0, 1), p, values))

    def _logpdf(self, x: Floats) -> Floats:
        constant = special.betaln(self.df / 2, 0.5) + math.log(self.scale * math.sqrt(self.df))
        return (
            -(self.df + 1) / 2 * np.log1p(((x - self.loc) / self.scale) ** 2 / self.df) - constant
        )

    def _cdf(self, x: Floats) -> Floats:
        return special.stdtr(self.df, (x - self.loc) / self.scale)

    def _log_survival(self, x: Floats) -> Floats:
        ratio = ((x - self.loc) / self.scale) ** 2 / self.df
        beyond = log_beta_lower(self.df / 2, 0.5, 1 / (1 + ratio), 1 / (1 + 1 / ratio))
        return np.where(x > self.loc, beyond - math.log(2), np.log1p(-np.exp(beyond) / 2))

    def _quantile(self, p: Floats) -> Floats:
        return self.loc + self.scale * special.stdtrit(self.df, p)

    def _sample(self, rng: np.random.Generator, size: Size) -> ArrayLike:
        return self.loc + self.scale * rng.standard_t(self.df, size)

    def _scaled(self, factor: float) -> Prior:
        return StudentT(self.df, self.loc, self.scale * factor)


@dataclass(frozen=True)
class Cauchy(Prior):
    """The Cauchy distribution: half of it lies within `scale` of `loc`.

    Args:
        loc: The centre.
        scale: The spread.

    Examples:
        ```python
        stm.Cauchy(0, 2.5).cdf(10)
        ```
    """

    loc: float
    scale: float
    support = "real"
    stan_kind, stan_density = "cauchy", "cauchy_lpdf({} | {loc}, {scale})"
    _locations = ("loc",)
    mean = math.nan
    sd = math.nan

    @classmethod
    def _fit_quantiles(cls, p: Floats, values: Floats) -> Self:
        return cls(*_location_and_scale(cls(0, 1), p, values))

    def _logpdf(self, x: Floats) -> Floats:
        return math.log(self.scale / math.pi) - 2 * np.log(np.hypot(self.scale, x - self.loc))

    def _cdf(self, x: Floats) -> Floats:
        return np.arctan2(self.scale, self.loc - x) / math.pi

    def _log_survival(self, x: Floats) -> Floats:
        beyond = np.arctan2(self.scale, np.abs(x - self.loc)) / math.pi
        return np.where(x > self.loc, np.log(beyond), np.log1p(-beyond))

    def _quantile(self, p: Floats) -> Floats:
        return self.loc + np.sign(p - 0.5) * self.scale / np.tan(math.pi * np.minimum(p, 1 - p))

    def _sample(self, rng: np.random.Generator, size: Size) -> ArrayLike:
        return self.loc + self.scale * rng.standard_cauchy(size)

    def _scaled(self, factor: float) -> Prior:
        return Cauchy(self.loc, self.scale * factor)


@dataclass(frozen=True)
class Flat(Prior):
    """The improper prior whose density is 1 everywhere.

    Examples:
        ```python
        stm.fit("vote ~ age", anes, "logit", priors={"coefficients": stm.Flat()}, seed=1)
        ```
    """

    support = "real"
    proper = False
    mean = math.nan
    sd = math.nan

    def _logpdf(self, x: Floats) -> Floats:
        return 0 * np.abs(x)

    def _scaled(self, factor: float) -> Prior:
        return self

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise PriorError(
            f"{self} is improper: it has no probabilities, quantiles or draws. "
            "Use a proper prior, such as a wide Normal."
        )

    _cdf = _log_survival = _quantile = _sample = _refuse
