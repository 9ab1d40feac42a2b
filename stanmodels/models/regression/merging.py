"""Equal rows as one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stanmodels.arrays import Ints
from stanmodels.data.types import WeightedRows


@dataclass(frozen=True)
class Merged:
    rows: WeightedRows  # distinct and sorted by outcome, each with its copies' total weight
    source: WeightedRows
    row_of: Ints  # the merged row of each of the source's


def distinct(columns: Iterable[np.ndarray], size: int) -> tuple[Ints, Ints]:
    """The first row of each kind, and each row's kind, numbered in order of appearance."""
    kind = np.zeros(size, dtype=np.int64)
    for column in columns:
        codes, values = pd.factorize(column)
        kind, seen = pd.factorize(kind * len(values) + codes)
        if len(seen) == size:
            return kind, kind
    return np.unique(kind, return_index=True)[1], kind


def merge(source: WeightedRows, across_groups: bool = False) -> Merged:
    groups = () if across_groups else source.groups
    columns = [*source.X.T, source.y, source.offset, source.trials, *groups]
    columns += [source.rivals.own] if source.rivals else []
    first, kind = distinct(columns, len(source))
    by_outcome = np.argsort(source.y[first], kind="stable")
    row_of = np.argsort(by_outcome)[kind]
    weights = np.bincount(row_of, source.weights).astype(float)
    return Merged(replace(source.take(first[by_outcome]), weights=weights), source, row_of)
