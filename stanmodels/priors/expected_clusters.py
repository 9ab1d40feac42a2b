"""The prior number of clusters in a Dirichlet process whose precision has a gamma prior."""

import math

import numpy as np
from scipy import special

from stanmodels.arrays import Floats
from stanmodels.errors import PriorError
from stanmodels.priors.validation import finite, positive

_LOG_RATE_LIMIT = 200.0


def _clusters_given(precision: Floats, n: float) -> Floats:
    """m (digamma(m + n) - digamma(m)), arranged to stay accurate as m nears 0 or infinity."""
    m = np.maximum(precision, 1e-200)
    direct = special.digamma(m + n) - special.digamma(m + 1)
    asymptotic = np.log1p((n - 1) / (m + 0.5))
    return 1 + m * np.where(m < 1e4, direct, asymptotic)


def rate_for_clusters(clusters: float, n_units: int, shape: float) -> float:
    """The rate under which a Gamma(shape, rate) precision gives `clusters` clusters on average."""
    from scipy.optimize import brentq

    clusters = finite(clusters, "The expected number of clusters")
    n = positive(n_units, "The number of units")
    shape = positive(shape, "The Gamma's shape")
    if not n.is_integer():
        raise PriorError(f"The number of units must be a whole number, not {n:g}.")
    if not 1 < clusters < n:
        raise PriorError(
            f"The expected number of clusters must be more than 1 and fewer than the {n:.0f} "
            f"units, not {clusters:g}."
        )
    # The trapezoid rule over the normal score of the precision's quantile.
    scores = np.linspace(-7.5, 7.5, 1501)
    weights = special.softmax(-(scores**2) / 2)
    unit_rate = special.gammainccinv(shape, special.ndtr(scores))

    def excess(log_rate: float) -> float:
        return float(weights @ _clusters_given(unit_rate / math.exp(log_rate), n)) - clusters

    if not excess(-_LOG_RATE_LIMIT) > 0 > excess(_LOG_RATE_LIMIT):
        raise PriorError(
            f"No Gamma with shape {shape:g} expects {clusters:g} clusters among {n:.0f} units. "
            "Use a larger shape, such as 2."
        )
    return math.exp(brentq(excess, -_LOG_RATE_LIMIT, _LOG_RATE_LIMIT))
