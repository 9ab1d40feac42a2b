"""Links between the linear predictor and the outcome's mean."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from stanmodels.arrays import Floats


def normal_nodes(largest_sd: float) -> tuple[Floats, Floats]:
    """Standard normal nodes and weights that integrate a logistic curve to about 1e-6."""
    step = min(0.8, 1.1 / max(largest_sd, 1e-9))
    half = min(int(np.ceil(5.5 / step)), 200)
    nodes = np.linspace(-5.5, 5.5, 2 * half + 1)
    weights = np.exp(-0.5 * nodes**2)
    return nodes, weights / weights.sum()


def logistic(x: Floats) -> Floats:
    # Several times faster than scipy's expit, since NumPy's exp is vectorised.
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-x))


def _averaged(
    curve: Callable[[Floats], Floats], steepness: float, eta: Floats, sd: Floats
) -> Floats:
    """`steepness` is against a logistic curve's."""
    total = 0 * (eta + sd)
    for node, weight in zip(*normal_nodes(steepness * float(sd.max())), strict=True):
        total += weight * curve(eta + sd * node)
    return total


def _hazard_to_chance(x: Floats) -> Floats:
    return -np.expm1(-np.exp(np.minimum(x, 40)))


def log_logistic(x: Floats) -> Floats:
    # Several times faster than scipy's log_expit, since NumPy's exp and log1p are vectorised.
    return np.minimum(x, 0) - np.log1p(np.exp(-np.abs(x)))


@dataclass(frozen=True)
class Link:
    name: str
    forward: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    average: Callable[[Floats, Floats], Floats]  # the mean of inverse(eta + u), u ~ N(0, sd^2)
    large: float = 2.5  # a large change in eta: the scale of default priors
    error_variance: float = 0.0  # of the latent error, where the inverse is its distribution


IDENTITY = Link("identity", np.asarray, np.asarray, lambda eta, sd: eta)
LOG = Link("log", np.log, np.exp, lambda eta, sd: np.exp(eta + sd**2 / 2))
LOGIT = Link("logit", special.logit, logistic, partial(_averaged, logistic, 1), 2.5, np.pi**2 / 3)
PROBIT = Link(
    "probit",
    special.ndtri,
    special.ndtr,
    lambda eta, sd: special.ndtr(eta / np.hypot(1, sd)),
    1.5,
    1.0,
)
CLOGLOG = Link(
    "cloglog",
    lambda chance: np.log(-np.log1p(-chance)),
    _hazard_to_chance,
    partial(_averaged, _hazard_to_chance, 2),
    2.0,
    np.pi**2 / 6,
)
