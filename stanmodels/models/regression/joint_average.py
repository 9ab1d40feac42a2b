"""Averages over normal effects that move several utilities at once, by quasi-Monte Carlo."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtri

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.data.types import Rows
from stanmodels.models.regression.terms.varying import Varying

if TYPE_CHECKING:
    from stanmodels.models.regression.structure import Structure

PAIRS = 64


@cache
def _nodes(dimension: int) -> Floats:
    """Standard normal points whose first three moments are exact."""
    from scipy.stats import qmc

    half = ndtri(qmc.Sobol(dimension, seed=0).random(max(PAIRS, 1 << (4 * dimension).bit_length())))
    half = half @ np.linalg.inv(np.linalg.cholesky(half.T @ half / len(half))).T
    return np.vstack([half, -half])


def jointly_averaged(model: Structure, draws: Draws, rows: Rows) -> Floats:
    (term,) = model.effects
    assert isinstance(term, Varying)
    roots = [one.to_reported @ one.root(draws) for one in term.grouped]
    ends = np.cumsum([one.each for one in term.grouped])
    total, nodes = np.zeros(()), _nodes(int(ends[-1]))
    for node in nodes:
        effects = [root @ own for root, own in zip(roots, np.split(node, ends[:-1]), strict=True)]

        def added(rows: Rows, effects: list[Floats] = effects) -> Floats:
            pairs, group = zip(term.grouped, effects, strict=True), np.zeros(len(rows), dtype=int)
            return sum((one.added(own[:, None], group, rows) for one, own in pairs), np.zeros(()))

        total = total + model.family.expected(model.evaluate(draws, rows, 0, [term], added))
    return total / len(nodes)
