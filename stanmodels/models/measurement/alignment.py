"""The labels of a mixture's components mean nothing. They are matched from draw to draw."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import linear_sum_assignment

from stanmodels.arrays import Floats, Ints
from stanmodels.core.draws import Draws

Features = Callable[[Draws], Floats]  # (draws, components, features)


def matching(features: Floats, reference: Floats) -> Ints:
    """For each draw, its component that stands for each of the reference's."""
    scores = reference @ features.mT
    return np.array([linear_sum_assignment(x, maximize=True)[1] for x in scores])


def permuted(draws: Draws, orders: Ints) -> Draws:
    """`share` has the components last, and `profile` has them first."""
    share = draws["share"]
    places = orders.reshape(len(orders), *[1] * (share.ndim - 2), -1)
    profile = draws["profile"][np.arange(len(orders))[:, None], orders]
    return draws | {"share": np.take_along_axis(share, places, -1), "profile": profile}


def aligned(draws: Draws, features: Features) -> Draws:
    """To the mean of some of them, with the largest component first."""
    some = features(draws.take(slice(None, None, -(-len(draws) // 100))))
    reference = some[-1]
    for _ in range(3):
        reference = some[np.arange(len(some))[:, None], matching(some, reference)].mean(axis=0)
    orders = np.vstack([matching(features(x), reference) for x in draws.chunks(reference.size)])
    sizes = draws["share"].reshape(len(draws), -1, len(reference)).mean(axis=1)
    return permuted(draws, orders[:, np.argsort(-np.take_along_axis(sizes, orders, 1).mean(0))])
