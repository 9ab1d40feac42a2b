"""The prior for a proportion."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from stanmodels.arrays import Floats
from stanmodels.errors import PriorError
from stanmodels.priors.tails import log_beta_lower
from stanmodels.priors.univariate import Prior, Size
from stanmodels.priors.validation import fraction, positive


@dataclass(frozen=True)
class Beta(Prior):
    """The beta distribution, worth `alpha` successes and `beta` failures.

    Args:
        alpha: The successes that it is worth.
        beta: The failures that it is worth.

    Examples:
        ```python
        stm.Beta.from_moments(mean=0.49, sd=0.02)
        ```
    """

    alpha: float
    beta: float
    support = "unit"
    stan_kind, stan_density = "beta", "beta_lpdf({} | {alpha}, {beta})"

    @property
    def mean(self) -> float:
        return self.alpha / (self.alpha + self.beta)

    @property
    def sd(self) -> float:
        n = self.alpha + self.beta
        return math.sqrt(self.mean * (self.beta / n) / (n + 1))

    @classmethod
    def jeffreys(cls) -> Self:
        """Jeffreys' prior for a proportion, Beta(1/2, 1/2), which is the same on any scale."""
        return cls(0.5, 0.5)

    @classmethod
    def from_moments(cls, mean: float, sd: float) -> Self:
        """The member with this mean and SD."""
        mean, sd = fraction(mean, "A Beta's mean"), positive(sd, "The SD")
        widest = math.sqrt(mean * (1 - mean))
        if sd >= widest:
            raise PriorError(
                f"No Beta has mean {mean:g} and SD {sd:g}: give an SD below {widest:.4g}."
            )
        return cls.from_sample_size(mean, (widest / sd) ** 2 - 1)

    @classmethod
    def from_sample_size(cls, mean: float, n: float) -> Self:
        """Worth `n` trials, of which the share `mean` were successes."""
        mean, n = fraction(mean, "A Beta's mean"), positive(n, "The sample size")
        return cls(mean * n, (1 - mean) * n)

    @classmethod
    def _fit_quantiles(cls, p: Floats, values: Floats) -> Self:
        from scipy.optimize import least_squares

        logits = special.logit(values)
        sd, centre = np.polyfit(special.ndtri(p), logits, 1)

        def misfit(log_parameters: Floats) -> Floats:
            a, b = np.exp(log_parameters)
            odds = special.betaincinv(a, b, p) / special.betainccinv(b, a, p)
            return (np.log(odds) - logits) / sd

        # The logit is roughly normal, with mean log(a / b) and variance 1 / a + 1 / b.
        shares = special.expit([-centre, centre])
        start = np.log(0.5 + 1 / (sd**2 * shares))
        return cls(*np.exp(least_squares(misfit, start, jac="3-point", gtol=1e-14).x))

    def _logpdf(self, x: Floats) -> Floats:
        kernel = special.xlogy(self.alpha - 1, x) + special.xlog1py(self.beta - 1, -x)
        return kernel - special.betaln(self.alpha, self.beta)

    def _cdf(self, x: Floats) -> Floats:
        return special.betainc(self.alpha, self.beta, x)

    def _log_survival(self, x: Floats) -> Floats:
        return log_beta_lower(self.beta, self.alpha, 1 - x, x)

    def _quantile(self, p: Floats) -> Floats:
        return special.betaincinv(self.alpha, self.beta, p)

    def _sample(self, rng: np.random.Generator, size: Size) -> ArrayLike:
        return rng.beta(self.alpha, self.beta, size)

    def _scaled(self, factor: float) -> Prior:
        return Beta(self.alpha / factor**2, self.beta / factor**2)
