"""The Polya urn and what it implies: equations 41 and 42 of Gill and Heuberger's chapter."""

from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, gammaln, logsumexp

from stanmodels.arrays import Floats, Ints
from stanmodels.errors import LimitError, ModelError

MAX_UNITS = 10_000_000
MAX_UNITS_FOR_DISTRIBUTION = 50_000  # the recursion is quadratic


class UrnDraw(NamedTuple):
    """Each unit's effect, and its cluster, numbered from 0 in order of appearance."""

    effects: Floats
    labels: Ints


def polya_urn(
    n: int, precision: float, base_sd: float = 1.0, seed: int | np.random.Generator | None = None
) -> UrnDraw:
    """Draw effects from a Dirichlet process with a normal base distribution.

    Unit i takes a fresh value with probability precision / (precision + i - 1), and otherwise
    copies one of the earlier units.

    Args:
        n: The number of units.
        precision: The precision of the process. A higher one gives more clusters.
        base_sd: The SD of the base distribution.
        seed: Fixes the random numbers.

    Examples:
        ```python
        stm.polya_urn(20, 1.5, seed=1)
        ```
    """
    n = _count("n", n, MAX_UNITS)
    precision, base_sd = _positive("precision", precision), _positive("base_sd", base_sd)
    try:
        rng = np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ModelError(f"seed must be a whole number of at least 0, not {seed!r}.") from None
    earlier = np.arange(n)
    fresh = rng.random(n) < precision / (precision + earlier)
    source = np.where(fresh, earlier, rng.integers(np.maximum(earlier, 1)))
    while not fresh[source].all():
        source = source[source]
    labels = (np.cumsum(fresh) - 1)[source]
    return UrnDraw(rng.normal(0.0, base_sd, fresh.sum())[labels], labels)


def expected_clusters(n: int, precision: float) -> float:
    """The prior mean of the number of clusters among `n` units.

    Args:
        n: The number of units.
        precision: The precision of the process. A higher one gives more clusters.

    Examples:
        ```python
        stm.expected_clusters(50, 1.5)
        ```
    """
    n, precision = _count("n", n, MAX_UNITS), _positive("precision", precision)
    return float(np.sum(precision / (precision + np.arange(n))))


def cluster_count_distribution(n: int, precision: float) -> Floats:
    """The prior probabilities of 1, 2, ..., n clusters: entry k - 1 is that of k clusters.

    Args:
        n: The number of units.
        precision: The precision of the process. A higher one gives more clusters.

    Examples:
        ```python
        stm.cluster_count_distribution(10, 1.5)
        ```
    """
    n, precision = _count("n", n, MAX_UNITS_FOR_DISTRIBUTION), _positive("precision", precision)
    probabilities = np.ones(1)
    for earlier in range(1, n):
        join_or_open = np.array([earlier, precision]) / (precision + earlier)
        probabilities = np.convolve(probabilities, join_or_open)
    return probabilities


def precision_log_likelihood(
    precision: ArrayLike,
    n: int,
    clusters: int | None = None,
    log_components: ArrayLike | None = None,
) -> Floats:
    """The log likelihood of a Dirichlet process's precision m, which is the log of Gamma(m) /
    Gamma(m + n) * sum_k m^k c_k.

    Give either `clusters` or `log_components`. Depending on the components, the curve has a
    maximum, a minimum or a ridge.

    Args:
        precision: One or more values of m. The result has their shape.
        n: The number of units.
        clusters: An observed number of clusters k, which stands for c_k = 1 and no other term. That
            gives log P(k | m) up to a constant.
        log_components: The logs of c_1 to c_n, with -inf for a zero. Each c_k sums, over the
            partitions into k clusters, the product of every cluster's Gamma(size) and marginal
            likelihood.

    Examples:
        ```python
        stm.precision_log_likelihood([0.5, 1, 2], 50, clusters=5)
        ```
    """
    n = _count("n", n, MAX_UNITS)
    m = _numbers("precision", precision)
    if not np.all(np.isfinite(m) & (m > 0)):
        raise ModelError("Every precision must be a finite number above 0.")
    if (clusters is None) == (log_components is None):
        raise ModelError("Give either clusters or log_components, and not both.")
    normaliser = betaln(m, n) - gammaln(n)
    if clusters is not None:
        if _count("clusters", clusters, MAX_UNITS) > n:
            raise ModelError(f"clusters is {clusters}, but {n} units form at most {n} clusters.")
        return normaliser + clusters * np.log(m)
    components = _numbers("log_components", log_components)
    if components.shape != (n,) or not np.isfinite(components.max()):
        raise ModelError(
            f"log_components must hold {n} numbers, one for each count of clusters from 1 to {n}, "
            "at least one of them finite. Use -inf for a count that is impossible."
        )
    counts = np.arange(1, n + 1)
    sums = [logsumexp(components + counts * np.log(value)) for value in m.flat]
    return normaliser + np.reshape(sums, m.shape)


def _count(name: str, value: object, limit: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise ModelError(f"{name} must be a whole number of at least 1, not {value!r}.")
    if int(value) > limit:
        raise LimitError(f"{name} is {int(value):,}; use at most {limit:,}.")
    return int(value)


def _numbers(name: str, values: object) -> Floats:
    try:
        return np.asarray(values).astype(float, casting="same_kind")
    except (TypeError, ValueError):
        raise ModelError(f"{name} must be numeric, not {values!r}.") from None


def _positive(name: str, value: object) -> float:
    number = _numbers(name, value)
    if number.ndim or not 0 < number < np.inf:
        raise ModelError(f"{name} must be one finite number above 0, not {value!r}.")
    return float(number)
