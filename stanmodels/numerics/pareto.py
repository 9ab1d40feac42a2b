"""Pareto smoothing of many sets of importance ratios at once (Vehtari and others, 2024).

A test holds it to ArviZ's, which takes the sets one by one and some ten times as long.
"""

import numpy as np
from scipy.special import softmax

from stanmodels.arrays import Floats

SETS_AT_ONCE = 32


def smooth_tails(ratios: Floats, relative_ess: float) -> Floats:
    """In place, for each row of (sets, draws), whose largest ratio is 1. Returns each one's k."""
    draws = ratios.shape[1]
    size = int(3 * np.sqrt(draws / relative_ess) if draws * relative_ess > 225 else draws / 5)
    shapes, levels = np.empty(len(ratios)), np.log1p(-(np.arange(size) + 0.5) / size)
    for first in range(0, len(ratios), SETS_AT_ONCE):
        some = ratios[first : first + SETS_AT_ONCE]
        places = np.argpartition(some, -size - 1, axis=1)[:, -size - 1 :]
        places = np.take_along_axis(places, np.take_along_axis(some, places, 1).argsort(axis=1), 1)
        cutoff, tail = np.split(np.take_along_axis(some, places, 1), [1], axis=1)
        with np.errstate(all="ignore"):
            shape, scale = _generalised_pareto(tail - cutoff)
            smooth = np.minimum(cutoff + scale * np.expm1(-shape * levels) / shape, 1)
        np.put_along_axis(some, places[:, 1:], np.where(np.isfinite(smooth), smooth, tail), 1)
        shapes[first : first + SETS_AT_ONCE] = shape[:, 0]
    return np.nan_to_num(shapes, nan=np.inf)


def _generalised_pareto(excess: Floats) -> tuple[Floats, Floats]:
    """Zhang and Stephens' estimate from each sorted row, with the shape drawn a little to 0.5."""
    size = excess.shape[1]
    nodes = 30 + int(np.sqrt(size))
    quartile = excess[:, [int(size / 4 + 0.5) - 1]]
    rates = 1 / excess[:, -1:] + (1 - np.sqrt(nodes / (np.arange(nodes) + 0.5))) / (3 * quartile)
    shapes = np.log1p(-rates[..., None] * excess[:, None]).mean(axis=2)
    weights = softmax(size * (np.log(-rates / shapes) - shapes), axis=1)
    rate = (weights * rates).sum(axis=1, keepdims=True)
    shape = np.log1p(-rate * excess).mean(axis=1, keepdims=True)
    return (size * shape + 5) / (size + 10), -shape / rate
