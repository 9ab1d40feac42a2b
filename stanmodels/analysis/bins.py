"""Any outcome cut into a few labelled classes, so that one check serves every family."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.core.observations import Observations

_ABOUT = 10


@dataclass(frozen=True, eq=False)
class Bins:
    edges: Floats  # each belongs to the class above it, and both ends are open
    labels: tuple[str, ...]

    def of(self, values: np.ndarray) -> np.ndarray:
        classes = np.zeros(values.shape, np.int16)
        for edge in self.edges:  # with so few, several times as fast as searchsorted
            classes += values >= edge
        return classes


def bins_for(observed: Observations) -> Bins:
    """For a binomial outcome, the classes are of the share of successes."""
    categories = observed.categories
    if categories:
        return Bins(np.arange(1.0, len(categories)), categories)
    values = observed.y / observed.trials

    def quantiles(levels: Floats | list[float]) -> Floats:
        return np.quantile(values, levels, weights=observed.weights, method="inverted_cdf")

    low, high = quantiles([0.01, 0.99])
    if observed.kind == "count":
        inner = np.arange(1, high + 2) if high <= _ABOUT else quantiles(np.arange(1, 10) / 10)
        edges = np.unique(np.r_[1, inner[inner > 0], high + 1])
        starts = [int(edge) for edge in (0, *edges)]
        names = [f"{a}" if b == a + 1 else f"{a} to {b - 1}" for a, b in pairwise(starts)]
        return Bins(edges, (*names, f"{starts[-1]} or more"))
    if low == high:
        low, high = values.min(), values.max()
    edges, texts = _round_edges(low, high if high > low else low + 1)
    names = [f"{a} to {b}" for a, b in pairwise(texts)]
    return Bins(edges, (f"under {texts[0]}", *names, f"{texts[-1]} or more"))


def _round_edges(low: float, high: float) -> tuple[Floats, list[str]]:
    power = int(np.floor(np.log10((high - low) / _ABOUT)))
    step = next(
        m * 10.0**power for m in (1, 2, 5, 10) if high - low <= 1.2 * _ABOUT * m * 10.0**power
    )
    decimals = max(-int(np.floor(np.log10(step) + 1e-9)), 0)
    multiples = np.arange(np.floor(low / step + 1e-9) + 1, np.ceil(high / step - 1e-9))
    edges = np.round(multiples * step, decimals) + 0.0
    return edges, [f"{edge:,.{decimals}f}" for edge in edges]
