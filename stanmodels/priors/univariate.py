"""What every one-dimensional prior offers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from stanmodels.arrays import Floats
from stanmodels.errors import PriorError
from stanmodels.priors.validation import finite, fraction, positive

Support = Literal["real", "positive", "unit"]
Size = int | tuple[int, ...] | None

BOUNDS = {"real": (-math.inf, math.inf), "positive": (0.0, math.inf), "unit": (0.0, 1.0)}
# How far a fitted quantile may miss, in normal scores: a stated 5% may become 2.6% to 8.9%.
QUANTILE_TOLERANCE = 0.3


def short(number: float) -> str:
    """Four significant digits, without an exponent for numbers of everyday size."""
    return f"{float(f'{number:.4g}') + 0.0:g}"


@dataclass(frozen=True)
class Prior(ABC):
    """A distribution for one parameter. Its functions take a number or an array.

    `mean` and `sd` are nan where the moment is undefined, and inf where it is infinite.
    """

    support: ClassVar[Support]
    proper: ClassVar[bool] = True
    is_plain: ClassVar[bool] = True  # a family with a few numbers and one of the three supports
    # Its density in Stan, of {} and `stan_numbers`; what that lacks; and a word for its data.
    stan_density: ClassVar[str] = ""
    stan_constant: ClassVar[float] = 0.0
    stan_kind: ClassVar[str] = ""
    _locations: ClassVar[tuple[str, ...]] = ()  # every other parameter must be positive

    if TYPE_CHECKING:  # fields in some families, properties in others

        @property
        def mean(self) -> float: ...
        @property
        def sd(self) -> float: ...

    def __post_init__(self) -> None:
        for field in fields(self):
            check = finite if field.name in self._locations else positive
            value = check(getattr(self, field.name), f"{type(self).__name__}'s {field.name}")
            object.__setattr__(self, field.name, value)

    def __str__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(short, self.parameters))})"

    @property
    def parameters(self) -> tuple[float, ...]:
        """The constructor's arguments, in order."""
        return tuple(getattr(self, field.name) for field in fields(self))

    @property
    def stan_numbers(self) -> dict[str, float]:
        return asdict(self)

    @property
    def true_sd(self) -> float:
        """`sd`, unless that names a parameter which is not its SD."""
        return self.sd

    @property
    def bounds(self) -> tuple[float, float]:
        return BOUNDS[self.support]

    @property
    def placement(self) -> tuple[float, float]:
        """The shift and the factor that carry its `support` to its `bounds`."""
        return 0.0, 1.0

    @property
    def ceiling(self) -> float:
        """The upper end of its support."""
        return BOUNDS[self.support][1]

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON data, which `prior_from_dict` reads back."""
        return {"distribution": type(self).__name__, **asdict(self)}

    def logpdf(self, x: ArrayLike) -> Floats:
        """The log density, with its constant; -inf outside the support."""
        values = np.asarray(x, dtype=float)
        low, high = self.bounds
        outside = (values < low) | (values > high) | np.isinf(values)
        return np.where(outside, -np.inf, self._on_support(self._logpdf, values))[()]

    def pdf(self, x: ArrayLike) -> Floats:
        """The density."""
        return np.exp(self.logpdf(x))

    def cdf(self, x: ArrayLike) -> Floats:
        """P(X <= x)."""
        return self._on_support(self._cdf, x)

    def log_survival(self, x: ArrayLike) -> Floats:
        """log P(X > x), accurate far into the upper tail."""
        return self._on_support(self._log_survival, x)

    def quantile(self, probability: ArrayLike) -> Floats:
        """The inverse of `cdf`."""
        p = np.asarray(probability, dtype=float)
        if not np.all((p >= 0) & (p <= 1)):
            raise PriorError(f"Quantiles of {self} need probabilities from 0 to 1, not {p}.")
        low, high = self.bounds
        with np.errstate(all="ignore"):
            return np.select([p == 0, p == 1], [low, high], self._quantile(p))[()]

    def sample(self, rng: np.random.Generator, size: Size = None) -> Floats:
        """Independent draws."""
        return np.asarray(self._sample(rng, size))[()]

    def scaled(self, factor: float) -> "Prior":
        """The same family, `factor` times as spread out."""
        return self._scaled(positive(factor, f"The factor that scales {self}"))

    @classmethod
    def from_quantiles(cls, quantiles: Mapping[float, float], **fixed: float) -> Self:
        """The member that fits `{probability: value}`, by least squares if none is exact.

        Args:
            quantiles: Maps probabilities to the values that have them below.
            **fixed: `df=`, which a StudentT needs.

        Examples:
            ```python
            stm.Gamma.from_quantiles({0.05: 1, 0.95: 6})
            ```
        """
        p, values = cls._ordered_quantiles(quantiles)
        with np.errstate(all="ignore"):
            prior = cls._fit_quantiles(p, values, **fixed)
        reached = prior.cdf(values)
        miss = np.abs(special.ndtri(reached) - special.ndtri(p))
        if not np.all(miss <= QUANTILE_TOLERANCE):
            worst = np.argmax(miss)
            raise PriorError(
                f"No {cls.__name__} fits these quantiles: the closest, {prior}, has "
                f"{reached[worst]:.1%} below {values[worst]:g}, where {p[worst]:.1%} was stated. "
                "Give fewer quantiles or choose another family."
            )
        return prior

    @classmethod
    def from_interval(
        cls, low: float, high: float, probability: float = 0.95, **fixed: float
    ) -> Self:
        """The member that has `probability` between `low` and `high`, with equal tails.

        Args:
            low: The interval's lower end.
            high: Its upper end.
            probability: The probability between them.
            **fixed: `df=`, which a StudentT needs.

        Examples:
            ```python
            stm.StudentT.from_interval(-1, 1, df=4)
            ```
        """
        tail = (1 - fraction(probability, "The interval's probability")) / 2
        return cls.from_quantiles({tail: low, 1 - tail: high}, **fixed)

    @classmethod
    def _ordered_quantiles(cls, quantiles: Mapping[float, float]) -> tuple[Floats, Floats]:
        needed = min(len(fields(cls)), 2) or 1
        if not isinstance(quantiles, Mapping) or len(quantiles) < needed:
            raise PriorError(
                f"{cls.__name__} needs {needed} or more quantiles, as in {{0.05: a, 0.95: b}}; "
                f"got {quantiles!r}."
            )
        p, values = np.transpose(
            sorted(
                (fraction(key, "A quantile's probability"), finite(value, "A quantile"))
                for key, value in quantiles.items()
            )
        )
        if np.any(np.diff(values) <= 0):
            raise PriorError(f"Quantiles must rise with their probabilities; got {quantiles!r}.")
        low, high = BOUNDS[cls.support]
        if values[0] <= low or values[-1] >= high:
            raise PriorError(
                f"Quantiles of a {cls.__name__} must lie strictly between {low:g} and {high:g}; "
                f"got {quantiles!r}."
            )
        return p, values

    @classmethod
    def _fit_quantiles(cls, p: Floats, values: Floats) -> Self:
        raise PriorError(f"{cls.__name__} has no quantiles to fit. Choose a proper family.")

    def _on_support(self, function: Callable[[Floats], Floats], x: ArrayLike) -> Floats:
        values = np.clip(np.asarray(x, dtype=float), *self.bounds) + 0.0  # no -0.0
        with np.errstate(all="ignore"):
            return np.asarray(function(values))[()]

    @abstractmethod
    def _logpdf(self, x: Floats) -> Floats: ...
    @abstractmethod
    def _cdf(self, x: Floats) -> Floats: ...
    @abstractmethod
    def _log_survival(self, x: Floats) -> Floats: ...
    @abstractmethod
    def _quantile(self, p: Floats) -> Floats: ...
    @abstractmethod
    def _sample(self, rng: np.random.Generator, size: Size) -> ArrayLike: ...
    @abstractmethod
    def _scaled(self, factor: float) -> "Prior": ...
