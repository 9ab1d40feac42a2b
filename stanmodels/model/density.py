"""A model's density in NumPy, for many draws at once. The Stan programs compute the same."""

import numpy as np

from stanmodels.arrays import Floats, Ints
from stanmodels.data.types import Sample
from stanmodels.model.merging import WeightedRows
from stanmodels.model.specification import Model
from stanmodels.parameters import Parameters

# A block of draws by rows that stays in the processor's cache.
DRAWS_AT_ONCE, ROWS_AT_ONCE = 128, 512


def some_rows(rows: Sample | WeightedRows, which: slice | Ints) -> WeightedRows:
    groups = tuple(group[which] for group in rows.groups)
    return WeightedRows(
        rows.X[which],
        rows.offset[which],
        rows.trials[which],
        groups,
        rows.y[which],
        rows.weights[which],
    )


def row_log_likelihood(model: Model, draws: Parameters, rows: Sample | WeightedRows) -> Floats:
    """Of one case of each row, given its groups' effects: (draws, rows)."""
    eta, given = model.effects.predictor(draws, rows)
    if model.effects.terms:
        eta += model.effects.of_rows(given, rows, seed=0)
    return model.family.log_likelihood(rows.y, rows.trials, eta, given)


def total_log_likelihood(model: Model, draws: Parameters) -> Floats:
    """For a model without Dirichlet-process effects."""
    total, rows = np.zeros(len(draws)), model.merged.rows
    starts = range(0, len(rows.y) * (not model.prior_only), ROWS_AT_ONCE)
    blocks = [some_rows(rows, slice(start, start + ROWS_AT_ONCE)) for start in starts]
    for start in range(0, len(draws), DRAWS_AT_ONCE):
        some = slice(start, start + DRAWS_AT_ONCE)
        given = draws[some]
        for block in blocks:
            total[some] += row_log_likelihood(model, given, block) @ block.weights
    return total
