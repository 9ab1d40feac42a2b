"""Finding a quantity's rows by their labels, which are compared as text."""

from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats, Ints
from stanmodels.errors import ModelError, suggestion
from stanmodels.formula.levels import show


def keys(index: pd.Index) -> list[tuple[str, ...]]:
    return [tuple(map(show, x if isinstance(x, tuple) else (x,))) for x in index]


def level_words(index: pd.Index) -> str:
    return f"the levels are {', '.join(map(str, index.names))}."


def picked(index: pd.Index, labels: Any) -> tuple[Ints, pd.Index, str]:
    """The rows, their index, and the choice in words.

    A tuple has an entry for each level from the first: a label, a list of them or `:`.
    """
    wanted = labels if isinstance(labels, tuple) else (labels,)
    if len(wanted) > index.nlevels:
        raise ModelError(f"There is no row {labels!r}: {level_words(index)}")
    table, rows, dropped, words = np.array(keys(index)), np.arange(len(index)), [], []
    for level, choice in enumerate(wanted):
        if isinstance(choice, slice):
            if choice != slice(None):
                raise ModelError("Rows are picked by label. For several, give a list.")
            continue
        is_list = pd.api.types.is_list_like(choice)
        texts = list(map(show, choice if is_list else [choice]))
        for text in texts or [""]:
            if text not in table[rows, level]:
                raise ModelError(f"There is no row {labels!r}. {_hint(index, table, text, level)}")
        rows = rows[np.isin(table[rows, level], texts)]
        dropped += [] if is_list else [level]
        words.append(" or ".join(texts))
    kept = index[rows].droplevel(dropped) if len(dropped) < index.nlevels else index[rows]
    return rows, kept, ", ".join(words)


def _hint(index: pd.Index, table: np.ndarray, text: str, level: int) -> str:
    for other, name in enumerate(index.names):
        if text in table[:, other] and text not in table[:, level]:
            return f"That is in the level {name}: write q[{':, ' * other}{text!r}]."
    return suggestion(text, table[:, level])


def matched(index: pd.Index, series: pd.Series) -> tuple[Floats, list[str]]:
    """The Series' number for each row, by the levels that it has; and its unused labels."""
    values = pd.to_numeric(series, errors="coerce").to_numpy(float, na_value=np.nan)
    numbers, table = dict(zip(keys(series.index), values, strict=True)), np.array(keys(index))
    if len(numbers) < len(series):
        raise ModelError("The Series has a label twice. Give one number for each.")
    choices = list(map(list, permutations(range(index.nlevels), series.index.nlevels)))
    named = [x for x in choices if [index.names[i] for i in x] == list(series.index.names)]
    each = [list(map(tuple, table[:, levels].tolist())) for levels in named or choices]
    found = [np.array([numbers.get(key, np.nan) for key in own]) for own in each]
    shares = [np.isfinite(own).mean() for own in found]
    if not found or shares.count(1) > 1:
        raise ModelError(f"Name the Series' index after its level: {level_words(index)}")
    best = int(np.argmax(shares))
    if shares[best] < 1:
        lacking = ", ".join(each[best][np.isfinite(found[best]).argmin()])
        raise ModelError(f"The Series has no number for {lacking!r}. Index it by the rows' labels.")
    return found[best], [", ".join(key) for key in sorted(set(numbers) - set(each[best]))]
