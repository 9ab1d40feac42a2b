"""The cases that a quantity is averaged over: their weights, and their subgroups."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from stanmodels.analysis.subgroups import aligned
from stanmodels.arrays import Floats, Ints
from stanmodels.errors import DataError, ModelError, suggestion
from stanmodels.formula.levels import Levels, factorize, row_words, show
from stanmodels.io.codebook import Codebook
from stanmodels.io.columns import plain_column
from stanmodels.io.reading import as_frame
from stanmodels.models.regression.quantities import cases
from stanmodels.models.regression.quantities.scenarios import numbers, typical_case

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

Column: TypeAlias = str | pd.Series
By: TypeAlias = Column | Sequence[Column] | None


@dataclass(frozen=True, eq=False)
class Population:
    frame: pd.DataFrame
    weights: Floats  # they sum to one in each subgroup
    subgroup: Ints
    subgroups: pd.MultiIndex | None
    words: str  # the sentence that says all this; none for the typical case

    @property
    def size(self) -> int:
        """The number of subgroups."""
        return 1 if self.subgroups is None else len(self.subgroups)


def populations(
    models: Sequence[Regression], over: Any, weights: Column | None = None, by: By = None
) -> list[Population]:
    """One for each imputed data set. They have the same subgroups."""
    if isinstance(over, str) and over == "typical":
        if weights is not None or by is not None:
            raise ModelError("The typical case is one case, so it takes neither weights= nor by=.")
        frames = [pd.DataFrame(typical_case(model), index=[0]) for model in models]
        return [Population(x, np.ones(1), np.zeros(1, dtype=np.int64), None, "") for x in frames]
    if isinstance(over, str) and over != "observed":
        raise ModelError(f"over is 'observed', 'typical' or a DataFrame, not {over!r}.")
    model, is_given = models[0], not isinstance(over, str)
    frames = [as_frame(over)] if is_given else [one.sample.frame for one in models]
    if not len(frames[0]):
        raise DataError("over= has no rows. Check any filter that made it.")
    if weights is None and model.design.weights in frames[0].columns:
        weights = model.design.weights
    keys = [] if by is None else list(by) if isinstance(by, list | tuple) else [by]
    columns = [[_column(frame, key, "by", is_given) for frame in frames] for key in keys]
    subgroup, labels = _subgroups(model, columns, sum(map(len, frames)))

    size = f"{len(frames[0]):,} given row(s)" if is_given else f"{model.n:,} observed cases"
    words = f"Averaged over the {size}"
    if labels is not None:
        words += f", within each {' and '.join(model.design.label(str(x)) for x in labels.names)}"
    if weights is not None:
        words += (
            f", weighted by {weights if isinstance(weights, str) else weights.name or 'weights='}"
        )
    elif is_given:
        words += ", with equal weights"
    found = []
    for frame, own in zip(frames, np.split(subgroup, len(frames)), strict=True):
        counts = _weights(model, frame, weights, is_given)
        totals = np.bincount(own, counts, 1 if labels is None else len(labels))
        if not totals.all():
            where = "" if labels is None else f" in {', '.join(map(show, labels[totals.argmin()]))}"
            raise DataError(f"The rows{where} have no weight, and so no average. Leave them out.")
        found.append(Population(frame, counts / totals[own], own, labels, f"{words}."))
    return found * len(models) if is_given else found


def _column(frame: pd.DataFrame, key: Column, option: str, is_given: bool) -> pd.Series:
    if isinstance(key, pd.Series):
        return aligned(key, frame.index, option)
    if not isinstance(key, str):
        raise ModelError(f"{option}= takes a column's name, or a Series under the rows' index.")
    if key not in frame.columns:
        advice = (
            "" if is_given else f" The fit holds only what it used: pass {option}=data[{key!r}]."
        )
        raise DataError(f"There is no column {key!r}. {suggestion(key, frame.columns)}{advice}")
    return frame[key]


def _weights(model: Regression, frame: pd.DataFrame, key: Column | None, is_given: bool) -> Floats:
    if key is None:
        return np.ones(len(frame))
    column = _column(frame, key, "weights", is_given)
    counts = numbers(column)
    if (wrong := ~(np.isfinite(counts) & (counts >= 0))).any():
        row, names = int(wrong.argmax()), cases.used_columns(model, frame)
        value = "missing" if pd.isna(column.iloc[row]) else show(column.iloc[row])
        raise DataError(
            f"The weights {column.name!r} must be numbers from zero up, but that of "
            f"{row_words(frame, names, row)} is {value}. Correct it; an empty cell counts 0."
        )
    return counts


def _subgroups(
    model: Regression, columns: list[list[pd.Series]], size: int
) -> tuple[Ints, pd.MultiIndex | None]:
    """The combinations that occur, in the order of each column's levels."""
    if not columns:
        return np.zeros(size, dtype=np.int64), None
    names = [str(parts[0].name or "subgroup") for parts in columns]
    if len(set(names)) < len(names):
        raise ModelError("by= names a column twice.")
    coded = [_coded(model, name, pd.concat(x)) for name, x in zip(names, columns, strict=True)]
    table = pd.DataFrame({name: codes for name, (codes, _) in zip(names, coded, strict=True)})
    subgroup = table.groupby(names).ngroup().to_numpy()
    first = np.unique(subgroup, return_index=True)[1]
    return subgroup, pd.MultiIndex([x for _, x in coded], [x[first] for x, _ in coded], names=names)


def _coded(model: Regression, name: str, series: pd.Series) -> tuple[Ints, list[Any]]:
    """Each row's position among the labels. Two spellings of a fitted level are one."""
    column = plain_column(name, series)
    if column.absent.any():
        raise DataError(f"{name!r} is missing in row {series.index[column.absent.argmax()]}.")
    codes, values = factorize(column.values)
    labels = Codebook.of(series.to_frame(name)).value_labels.get(name)
    labels = labels or model.design.value_labels.get(name, {})
    names = Levels.of(values, labels).names
    shown = [text if value in labels else value for value, text in zip(values, names, strict=True)]
    if known := model.design.column_levels.get(name):
        places = np.array([known.find(value) for value in values])
        for i in np.flatnonzero(places >= 0):
            value = known.values[places[i]]
            shown[i] = value if known.names[places[i]] == show(value) else known.names[places[i]]
        if (places >= 0).all():
            order = np.argsort(places, kind="stable")
            codes, shown = np.argsort(order)[codes], [shown[i] for i in order]
    merged, distinct = pd.factorize(pd.Series(shown, dtype=object))
    return merged[codes], list(distinct)
