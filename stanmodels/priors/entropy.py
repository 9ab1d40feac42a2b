"""Maximum-entropy priors: the flattest that have the stated bounds and moments."""

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from stanmodels.arrays import Floats
from stanmodels.errors import PriorError
from stanmodels.priors.positive import Exponential
from stanmodels.priors.real import Normal
from stanmodels.priors.unit import Beta
from stanmodels.priors.univariate import Prior, Size, short
from stanmodels.priors.validation import finite, positive

NODES, NODE_WEIGHTS = np.polynomial.legendre.leggauss(6)
REACH = 60  # SDs, beyond which an open side has no mass


def maximum_entropy(
    *,
    lower: float | None = None,
    upper: float | None = None,
    mean: float | None = None,
    sd: float | None = None,
) -> Prior:
    """The prior that assumes nothing but the stated bounds and moments.

    Two bounds give a uniform distribution, and a mean with an SD gives a normal one. A bound and a
    mean give an exponential one. With more than that, the density is exp(a x + b x^2) within the
    bounds.

    Args:
        lower: The smallest possible value.
        upper: The largest possible value.
        mean: The expected value.
        sd: The standard deviation, which needs `mean`.

    Examples:
        ```python
        stm.maximum_entropy(lower=0, mean=2)  # Exponential(0.5)
        stm.maximum_entropy(lower=-1, upper=3, mean=0.5).quantile([0.05, 0.95])
        ```
    """
    lower, upper = (None if x in (-math.inf, math.inf) else x for x in (lower, upper))
    if lower is None and upper is None and mean is not None and sd is not None:
        return Normal(mean, sd)
    prior = MaximumEntropy(lower, upper, mean, sd)
    if (lower, upper, sd) == (0, None, None):
        return Exponential(1 / prior.mean)
    return Beta(1, 1) if (lower, upper, mean) == (0, 1, None) else prior


@dataclass(frozen=True)
class MaximumEntropy(Prior):
    """With at least one bound. None leaves a bound or a moment free."""

    lower: float | None = None
    upper: float | None = None
    stated_mean: float | None = None
    stated_sd: float | None = None
    is_plain = False
    stan_kind = "entropy"
    stan_density = "{linear} .* ({0} - {centre}) + {quadratic} .* square({0} - {centre})"

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if value is not None:
                check = positive if name == "stated_sd" else finite
                object.__setattr__(self, name, check(value, name.removeprefix("stated_")))
        (low, high), mean, sd = self.bounds, self.stated_mean, self.stated_sd
        if mean is None and sd is not None:
            raise PriorError("An SD needs its mean. Give mean= too.")
        if math.isinf(high - low) and (mean is None or (self.lower, self.upper) == (None, None)):
            raise PriorError(
                "No proper prior has the most entropy here. Give both bounds, a bound and a mean, "
                "or a mean and an SD."
            )
        if not low < high or (mean is not None and not low < mean < high):
            raise PriorError("lower must be below upper, and any mean between them.")
        if mean is not None and sd is not None:
            sides = mean - low, high - mean
            is_open = math.isinf(high - low)
            widest = min(sides) if is_open else math.sqrt(math.prod(sides))
            if sd > widest or (sd == widest and not is_open):
                raise PriorError(
                    f"With these bounds and this mean, a maximum-entropy prior has an SD below "
                    f"{widest:.4g}. Give a smaller one."
                )
        _ = self._coefficients

    def __str__(self) -> str:
        given = ((x.removeprefix("stated_"), v) for x, v in asdict(self).items() if v is not None)
        return f"MaximumEntropy({', '.join(f'{name}={short(x)}' for name, x in given)})"

    @property
    def bounds(self) -> tuple[float, float]:
        low, high = self.lower, self.upper
        return -math.inf if low is None else low, math.inf if high is None else high

    @property
    def support(self) -> str:  # type: ignore[override]
        """Of the standard range that `placement` carries to its own."""
        return "positive" if None in (self.lower, self.upper) else "unit"

    @property
    def placement(self) -> tuple[float, float]:
        low, high = self.bounds
        if self.support == "unit":
            return low, high - low
        return (high, -1.0) if self.lower is None else (low, 1.0)

    @property
    def mean(self) -> float:
        return sum(self.bounds) / 2 if self.stated_mean is None else self.stated_mean

    @property
    def sd(self) -> float:
        x, weights = _quadrature(self._edges[:-1], self._edges[1:])
        return math.sqrt((weights * self.pdf(x) * (x - self.mean) ** 2).sum())

    @property
    def stan_numbers(self) -> dict[str, float]:
        linear, quadratic, _ = self._coefficients
        return {"centre": self.mean, "linear": linear, "quadratic": quadratic}

    @property
    def stan_constant(self) -> float:  # type: ignore[override]
        return self._coefficients[2]

    @classmethod
    def from_quantiles(cls, *_: Any, **__: Any) -> NoReturn:
        raise PriorError("A maximum-entropy prior is given by its bounds and moments.")

    @cached_property
    def _unit(self) -> float:
        return self.stated_sd or min(self.mean - self.bounds[0], self.bounds[1] - self.mean)

    @cached_property
    def _edges(self) -> Floats:
        """Of panels that are fine about the mean and next to each bound, where mass may gather."""
        near = self.mean + self._unit * np.linspace(-REACH, REACH, 1201)
        low = near[0] if self.lower is None else self.lower
        high = near[-1] if self.upper is None else self.upper
        steps = np.geomspace(1e-9, 1, 300) * (high - low)
        return np.unique(np.clip(np.r_[low, high, near, low + steps, high - steps], low, high))

    @cached_property
    def _coefficients(self) -> tuple[float, float, float]:
        """a, b and c in the log density a d + b d^2 + c, with d the distance from the mean. They
        minimise a convex function, whose gradient is the gap to the stated moments."""
        x, weights = map(np.ravel, _quadrature(self._edges[:-1], self._edges[1:]))
        z, count = (x - self.mean) / self._unit, 1 + (self.stated_sd is not None)
        gaps = np.column_stack([z, z**2 - 1])[:, :count]
        toward = 1.0 if self.mean - self.bounds[0] > self.bounds[1] - self.mean else -1.0
        point = np.array([0.0, -0.5] if count == 2 else [toward])

        def objective(point: Floats) -> float:
            return float(logsumexp(gaps @ point, b=weights))

        for _ in range(500):
            level = objective(point)
            shares = weights * np.exp(gaps @ point - level)
            gradient = shares @ gaps
            if np.abs(gradient).max() < 1e-7:
                a, b = np.append(point * (np.abs(point) > 1e-7), 0.0)[:2].tolist()
                b = min(b, 0.0) if self.support == "positive" else b
                constant = -float(logsumexp(a * z + b * z**2, b=weights))
                return a / self._unit, b / self._unit**2, constant
            centred = gaps - gradient
            step = np.linalg.lstsq(centred.T * shares @ centred, gradient)[0]
            while objective(point - step) > level + 1e-13 and np.abs(step).max() > 1e-14:
                step /= 2
            point = point - step
        raise PriorError(f"{self} is too close to impossible. Give a smaller SD or nearer bounds.")

    def _logpdf(self, x: Floats) -> Floats:
        linear, quadratic, constant = self._coefficients
        return constant + (linear + quadratic * (x - self.mean)) * (x - self.mean)

    def _mass(self, low: Floats, high: Floats) -> Floats:
        x, weights = _quadrature(low, high)
        return (weights * np.exp(self._logpdf(x))).sum(axis=-1)

    @cached_property
    def _reached(self) -> Floats:
        return np.r_[0, np.cumsum(self._mass(self._edges[:-1], self._edges[1:]))]

    def _cdf(self, x: Floats) -> Floats:
        x = np.clip(x, self._edges[0], self._edges[-1])
        panel = np.searchsorted(self._edges, x, side="right") - 1
        return np.minimum(self._reached[panel] + self._mass(self._edges[panel], x), 1)

    def _log_survival(self, x: Floats) -> Floats:
        return np.log1p(-self._cdf(x))

    def _quantile(self, p: Floats) -> Floats:
        x = np.interp(p, self._reached, self._edges)
        for _ in range(2):
            step = (self._cdf(x) - p) / np.maximum(np.exp(self._logpdf(x)), 1e-9 / self._unit)
            x = np.clip(x - step, *self.bounds)
        return x

    def _sample(self, rng: np.random.Generator, size: Size) -> ArrayLike:
        return self._quantile(np.asarray(rng.random(size)))

    def _scaled(self, factor: float) -> Prior:
        """Stretched about its mean, or about zero where that is a bound."""
        centre = 0.0 if 0 in self.bounds else self.mean
        low, high, mean = (
            None if x is None else centre + factor * (x - centre)
            for x in (self.lower, self.upper, self.stated_mean)
        )
        return MaximumEntropy(low, high, mean, self.stated_sd and factor * self.stated_sd)


def _quadrature(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Gauss's nodes and weights for each interval, along a further axis."""
    half = np.subtract(high, low)[..., None] / 2
    return np.asarray(low)[..., None] + half * (1 + NODES), half * NODE_WEIGHTS
