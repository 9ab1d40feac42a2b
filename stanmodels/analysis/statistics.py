"""The test statistics of a predictive check."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.core.observations import Observations, as_coded
from stanmodels.errors import ModelError, suggestion

Statistic = str | Callable[..., Any]
OfDraws = Callable[[np.ndarray, Floats], Floats]  # (draws, cases) and weights, to (draws,)


def _mean(y: np.ndarray, weights: Floats) -> Floats:
    return np.average(y, axis=1, weights=weights)


def _median(y: np.ndarray, weights: Floats) -> Floats:
    if not np.ptp(weights):
        return np.median(y, axis=1)
    return np.quantile(y, 0.5, axis=1, weights=weights, method="inverted_cdf")


NAMED: dict[str, OfDraws] = {
    "mean": _mean,
    "sd": lambda y, weights: np.sqrt(_mean((y - _mean(y, weights)[:, None]) ** 2, weights)),
    "median": _median,
    "min": lambda y, weights: y.min(axis=1),
    "max": lambda y, weights: y.max(axis=1),
    "zeros": lambda y, weights: _mean(y == 0, weights),
}


def of_draws(observed: Observations, statistic: Statistic) -> OfDraws:
    """A named statistic or a user's function, for outcomes as the family simulates them."""
    if callable(statistic):
        return _of_function(observed, statistic)
    if not isinstance(statistic, str) or statistic not in NAMED:
        raise ModelError(
            f"There is no statistic {statistic!r}. {suggestion(statistic, NAMED)} A function of "
            "the outcomes also serves."
        )
    if observed.kind == "nominal":
        raise ModelError(
            f"Unordered categories have no {statistic}. Pass a function, such as lambda y: "
            f"np.mean(y == {observed.codes[0]!r})."
        )
    # Words have no arithmetic, so they count by their place in the scale, as a binary outcome does.
    worded = as_coded(np.zeros(1, dtype=int), observed.codes).dtype == object
    if worded or observed.kind == "binary":
        return lambda y, weights: NAMED[statistic](y.astype(float), weights)
    return lambda y, weights: NAMED[statistic](as_coded(y, observed.codes).astype(float), weights)


def _of_function(observed: Observations, function: Callable[..., Any]) -> OfDraws:
    try:
        takes_weights = "weights" in inspect.signature(function).parameters
    except ValueError:  # a built-in, such as max
        takes_weights = False
    if observed.weight_kind == "survey" and not takes_weights:
        raise ModelError(
            "This fit has survey weights, so the statistic must take them, as in lambda y, "
            "weights: np.average(y > 3, weights=weights). Named ones, such as 'mean', do."
        )

    def compute(y: np.ndarray, weights: Floats) -> Floats:
        extra = {"weights": weights} if takes_weights else {}
        try:
            return np.array(
                [float(function(one, **extra)) for one in as_coded(y.copy(), observed.codes)]
            )
        except (TypeError, ValueError) as error:
            raise ModelError(
                "The statistic must turn an array of outcomes, coded as in the data, into one "
                f"number. It failed with: {error}"
            ) from error

    return compute
