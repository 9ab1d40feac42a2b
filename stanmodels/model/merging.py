"""The fewest weighted rows that have the sample's likelihood, sorted by outcome."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from stanmodels.arrays import Floats, Ints
from stanmodels.data.types import Rows, Sample
from stanmodels.effects import DirichletEffects, Effects

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class WeightedRows(Rows):
    y: Floats
    weights: Floats


@dataclass(frozen=True)
class Merged:
    rows: WeightedRows
    row_of: Ints  # the merged row of each given one, unless those were summarised first
    membership: "csr_array | None"  # for a Dirichlet process: how often each unit has each row


def merge(sample: Sample, effects: Effects, summarise: bool = False) -> Merged:
    """`summarise` is for a normal outcome, where only the total likelihood is wanted."""
    per_row = isinstance(effects, DirichletEffects) and effects.per_row
    given = _sufficient_rows(sample) if summarise and not per_row else sample
    rows, row_of = _equal_rows_as_one(given, across_groups=effects.kind == "dp")
    if effects.kind != "dp":
        return Merged(rows, row_of, None)
    from scipy import sparse

    if per_row:
        return Merged(rows, row_of, sparse.eye_array(len(rows.y), format="csr"))
    return Merged(rows, row_of, sparse.csr_array((given.weights, (given.groups[0], row_of))))


def _sufficient_rows(sample: Sample) -> WeightedRows:
    """For a normal outcome: in each large cell of groups, 2 (slopes + 1) rows with the cell's
    weight, means and cross-products, which are all that its likelihood depends on."""
    table = np.column_stack([sample.X, sample.y - sample.offset])
    width = table.shape[1]
    cell = _distinct(np.column_stack([np.zeros(len(table)), *sample.groups]))[1]
    sizes = np.bincount(cell)
    kept = np.flatnonzero(sizes[cell] <= 2 * width)
    tables, weights, sources = [table[kept]], [sample.weights[kept]], [kept]
    for members in np.split(np.argsort(cell, kind="stable"), np.cumsum(sizes)[:-1]):
        if len(members) > 2 * width:
            shares = sample.weights[members] / sample.weights[members].sum()
            mean = shares @ table[members]
            root = np.linalg.qr((table[members] - mean) * np.sqrt(width * shares)[:, None], "r")
            tables.append(np.vstack([mean + root, mean - root]))
            weights.append(np.full(2 * width, sample.weights[members].sum() / (2 * width)))
            sources.append(np.full(2 * width, members[0]))
    table, source = np.vstack(tables), np.concatenate(sources)
    groups = tuple(group[source] for group in sample.groups)
    zeros = np.zeros(len(table))
    return WeightedRows(table[:, :-1], zeros, zeros + 1, groups, table[:, -1], np.hstack(weights))


def _equal_rows_as_one(
    rows: Sample | WeightedRows, across_groups: bool
) -> tuple[WeightedRows, Ints]:
    """Equal rows as one, and where each of the given rows went."""
    groups = () if across_groups else rows.groups
    first, merged = _distinct(np.column_stack([rows.y, rows.X, rows.offset, rows.trials, *groups]))
    by_outcome = np.lexsort((first, rows.y[first]))
    first, merged = first[by_outcome], np.argsort(by_outcome)[merged]
    return WeightedRows(
        rows.X[first],
        rows.offset[first],
        rows.trials[first],
        tuple(group[first] for group in groups),
        rows.y[first],
        np.bincount(merged, rows.weights).astype(float),
    ), merged


def _distinct(table: Floats) -> tuple[Ints, Ints]:
    """The first row of each kind, and each row's kind."""
    as_bytes = np.ascontiguousarray(table).view(f"V{table.itemsize * table.shape[1]}").ravel()
    _, first, kind = np.unique(as_bytes, return_index=True, return_inverse=True)
    return first, kind
