"""A mixture of priors, such as those of experts who disagree."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from stanmodels.arrays import Floats
from stanmodels.errors import PriorError
from stanmodels.priors.univariate import Prior, Size, short
from stanmodels.priors.validation import shares


@dataclass(frozen=True, init=False)
class Mixture(Prior):
    """A weighted average of priors. The data decide between its components.

    Args:
        components: Proper priors with the same support, which may be of different families.
        weights: Their prior probabilities. They are equal by default, and are scaled to sum to 1.

    Examples:
        ```python
        split = stm.Mixture([stm.Beta(40, 60), stm.Beta(60, 40)], [0.7, 0.3])
        stm.proportion(279, 509, split).posterior.weights
        ```
    """

    components: tuple[Prior, ...]
    weights: tuple[float, ...]

    def __init__(self, components: Iterable[Prior], weights: Iterable[float] | None = None) -> None:
        parts = tuple(components) if isinstance(components, Iterable) else ()
        if not parts or not all(isinstance(x, Prior) and x.proper and x.is_plain for x in parts):
            raise PriorError(
                "A Mixture needs a list of proper priors of the usual families, such as Normal or "
                f"Beta, not {components!r}."
            )
        if len({part.support for part in parts}) > 1:
            listed = ", ".join(map(str, parts))
            raise PriorError(f"A Mixture's components need the same support; got {listed}.")
        object.__setattr__(self, "components", parts)
        object.__setattr__(self, "weights", tuple(shares(weights, len(parts)).tolist()))

    def __str__(self) -> str:
        terms = (f"{short(w)} {x}" for w, x in zip(self.weights, self.components, strict=True))
        return f"Mixture({' + '.join(terms)})"

    is_plain = False

    @property
    def support(self) -> str:  # type: ignore[override]
        return self.components[0].support

    @property
    def mean(self) -> float:
        return float(np.dot(self.weights, [part.mean for part in self.components]))

    @property
    def sd(self) -> float:
        squares = [x.true_sd**2 + (x.mean - self.mean) ** 2 for x in self.components]
        return float(np.sqrt(np.dot(self.weights, squares)))

    def to_dict(self) -> dict[str, Any]:
        parts = [part.to_dict() for part in self.components]
        return {"distribution": "Mixture", "components": parts, "weights": list(self.weights)}

    @classmethod
    def from_quantiles(cls, *_: Any, **__: Any) -> NoReturn:
        raise PriorError("Fit each component of a Mixture to its own quantiles.")

    def _log_average(self, logs: Sequence[Floats]) -> Floats:
        return logsumexp(np.stack(logs, axis=-1), axis=-1, b=np.array(self.weights))

    def _logpdf(self, x: Floats) -> Floats:
        return self._log_average([part.logpdf(x) for part in self.components])

    def _log_survival(self, x: Floats) -> Floats:
        return self._log_average([part.log_survival(x) for part in self.components])

    def _cdf(self, x: Floats) -> Floats:
        return np.stack([part.cdf(x) for part in self.components], axis=-1) @ self.weights

    def _quantile(self, p: Floats) -> Floats:
        each = np.array([part.quantile(p) for part in self.components])
        return _bisected(self._cdf, p, each.min(axis=0), each.max(axis=0))

    def _sample(self, rng: np.random.Generator, size: Size) -> ArrayLike:
        chosen = rng.choice(len(self.weights), size, p=self.weights)
        each = np.array([part.sample(rng, size) for part in self.components])
        return np.take_along_axis(each, np.asarray(chosen)[None], 0)[0]

    def _scaled(self, factor: float) -> Prior:
        return Mixture([part.scaled(factor) for part in self.components], self.weights)


def _bisected(cdf: Callable[[Floats], Floats], p: Floats, low: Floats, high: Floats) -> Floats:
    for _ in range(60):
        middle = (low + high) / 2
        is_below = cdf(middle) < p
        low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
    return (low + high) / 2
