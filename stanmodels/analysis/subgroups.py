"""The subgroups of cases within which a predictive check compares observed and simulated data."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import pandas as pd

from stanmodels.arrays import Ints
from stanmodels.core.observations import Observations
from stanmodels.errors import DataError, ModelError, suggestion
from stanmodels.formula.levels import show

By: TypeAlias = str | pd.Series | None
RANGES = 5
MAX_VALUES = 8  # a number with no more values than this is not cut into ranges
MAX_GROUPS = 500  # of one column: the largest


@dataclass(frozen=True, eq=False)
class Subgroups:
    labels: pd.Index  # named after the column
    of_rows: tuple[Ints, ...]  # for each imputed data set; -1 for a row in none


def stated_subgroups(samples: Sequence[Observations], by: By) -> Subgroups:
    """One for each value of `by`."""
    keys = pd.concat([_column(sample, by) for sample in samples])
    codes, labels = pd.factorize(keys, sort=True)
    if isinstance(by, str) and samples[0].source:
        known = samples[0].source.value_labels.get(by, {})
        named = labels.map(lambda value: known.get(value, value))
        labels = named if named.is_unique else labels
    return Subgroups(labels.rename(keys.name), _by_sample(codes, samples))


def default_subgroups(samples: Sequence[Observations]) -> list[Subgroups]:
    """Each factor's levels, each grouping's groups and each numeric predictor's ranges."""
    source, found = samples[0].source, []
    for name, is_categorical in source.explanatory.items() if source else ():
        values = pd.concat([_column(sample, name) for sample in samples])
        if is_categorical or values.dtype.kind not in "iuf" or values.nunique() <= MAX_VALUES:
            found.append(_largest(stated_subgroups(samples, name)))
            continue
        weights = np.concatenate([sample.weights for sample in samples])
        levels = np.arange(1, RANGES) / RANGES
        cuts = np.unique(np.quantile(values, levels, weights=weights, method="inverted_cdf"))
        cuts = cuts[cuts < values.max()] if cuts[0] < values.max() else np.unique(values)[[-2]]
        ends = [show(cut) if cut % 1 == 0 else f"{cut:.4g}" for cut in cuts.astype(float)]
        inner = [f"over {low} up to {high}" for low, high in pairwise(ends)]
        labels = pd.Index([f"up to {ends[0]}", *inner, f"over {ends[-1]}"], name=name)
        found.append(Subgroups(labels, _by_sample(np.searchsorted(cuts, values), samples)))
    return found


def _largest(groups: Subgroups) -> Subgroups:
    if len(groups.labels) <= MAX_GROUPS:
        return groups
    sizes = np.bincount(np.concatenate(groups.of_rows))
    kept = np.sort(np.argsort(-sizes, kind="stable")[:MAX_GROUPS])
    place = np.full(len(sizes), -1)
    place[kept] = np.arange(len(kept))
    return Subgroups(groups.labels[kept], tuple(place[codes] for codes in groups.of_rows))


def _by_sample(codes: Ints, samples: Sequence[Observations]) -> tuple[Ints, ...]:
    return tuple(np.split(codes, np.cumsum([len(sample.y) for sample in samples])[:-1]))


def _column(observed: Observations, by: By) -> pd.Series:
    frame = observed.source.frame if observed.source else pd.DataFrame(index=range(len(observed.y)))
    if by is None:
        return pd.Series(np.zeros(len(frame), dtype=int))
    if isinstance(by, str):
        if by not in frame.columns:
            raise DataError(
                f"The fit holds only the columns that it used, and {by!r} is not one. "
                f"{suggestion(by, frame.columns)} For another, pass the column: by=data[{by!r}]."
            )
        return frame[by]
    if not isinstance(by, pd.Series):
        raise ModelError("by= takes a column's name, or a pandas Series under the data's index.")
    return aligned(by, frame.index, "by")


def aligned(values: pd.Series, index: pd.Index, option: str) -> pd.Series:
    """A column that was passed beside the rows, in their order."""
    if not values.index.equals(index):
        if not (values.index.is_unique and index.is_unique):
            raise DataError(
                f"{option}= cannot be matched to the rows, since the index has repeats."
            )
        values = values.reindex(index)
    if (lacking := values.isna()).any():
        raise DataError(f"{option}= has no value for row {values.index[lacking][0]}. Give it one.")
    return values
