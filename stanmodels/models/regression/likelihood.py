"""A regression's likelihood in NumPy, for many draws at once."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.data.types import WeightedRows
from stanmodels.models.regression.families.family import Values
from stanmodels.models.regression.terms.effect import Nodes
from stanmodels.waiting import watched

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

# A block of draws by rows that stays in the processor's cache.
DRAWS_AT_ONCE, ROWS_AT_ONCE = 128, 512


def row_log_likelihood(model: Regression, draws: Draws, rows: WeightedRows) -> Floats:
    """Of one case of each row, given its groups' effects: (draws, rows)."""
    return model.family.log_likelihood(rows.y, rows.trials, model.evaluate(draws, rows))


def log_likelihood_at(
    model: Regression, values: Values, rows: WeightedRows, nodes: Nodes
) -> Floats:
    """The same with each node's effect added to `values`: (nodes, draws, rows)."""
    log_likelihood = model.family.log_likelihood
    return np.array([log_likelihood(rows.y, rows.trials, x) for x in nodes.shifting(values)])


def total_log_likelihood(model: Regression, draws: Draws) -> Floats:
    """For a model whose effects, if any, are not summed out."""
    total, rows = np.zeros(len(draws)), model.merged.rows
    if model.prior_only:
        return total
    blocks = [rows.take(slice(i, i + ROWS_AT_ONCE)) for i in range(0, len(rows), ROWS_AT_ONCE)]
    for start in watched(range(0, len(draws), DRAWS_AT_ONCE), "Weighing draws"):
        some = slice(start, start + DRAWS_AT_ONCE)
        chunk = draws.take(some)
        for block in blocks:
            total[some] += row_log_likelihood(model, chunk, block) @ block.weights
    return total
