"""What the values in a table of answers mean: yeas and nays, a scale, or categories."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.arrays import Ints
from stanmodels.data.codes import is_non_answer, suspects
from stanmodels.errors import DataError, LimitError, Option
from stanmodels.formula.levels import factorize, folded, listing, show
from stanmodels.io.columns import Column, Missing

VOTES = ["nay", "yea"]
WORDS = {
    **dict.fromkeys(("nay", "no", "n", "against", "false"), 0),
    **dict.fromkeys(("yea", "yes", "y", "aye", "for", "true"), 1),
    **dict.fromkeys(("?", "absent", "not voting", "did not vote", "present"), -1),
}
CAST_CODES = dict(enumerate([-1, 1, 1, 1, 0, 0, 0, -1, -1, -1]))
DOMINANT = 0.9  # where two values make up this share, any others are no steps of a scale
MAX_CATEGORIES = 20


@dataclass(frozen=True)
class Coding:
    is_ordered: bool  # whether the model needs the answers in an order
    order: Sequence[Any] | None = None
    missing: Missing = None
    is_voteview: bool = False


def has_answers(column: pd.Series, coding: Coding) -> bool:
    """Of a column of text. A stray word among votes must be refused, and not hide their column."""
    if column.dtype == "category" and column.cat.ordered:
        return True
    known = {*map(folded, coding.order or WORDS), *(() if coding.order else "0123456789")}
    return bool(column.dropna().map(folded).isin(known).mean() > 0.2)


def coded(
    columns: list[Column], coding: Coding, rows: pd.Index
) -> tuple[Ints, list[list[str]], list[str]]:
    """Places in each column's scale, those scales, and notices."""
    found = [factorize(x.values[~x.absent]) for x in columns]
    tally: Counter[Any] = Counter()
    for codes, distinct in found:
        tally.update(dict(zip(map(_plain, distinct), np.bincount(codes).tolist(), strict=True)))
    meanings, names, notices = _shared_meanings(tally, coding, columns)
    values, scales = np.full((len(rows), len(columns)), -1, np.int32), []
    for place, (column, (codes, distinct)) in enumerate(zip(columns, found, strict=True)):
        if meanings is None:
            odd, own = _odd_values(column, distinct, coding), list(range(len(distinct)))
        else:
            odd = [x for x in distinct if _plain(x) not in meanings]
            own = [meanings.get(_plain(x), -1) for x in distinct]
        if odd:
            row = rows[~column.absent][codes == distinct.index(odd[0])][0]
            raise DataError(
                f"{column.name!r} has the unknown code {listing(odd, 4)}, first in row {row}. If "
                "it means no answer, list it in ",
                Option("missing"),
                ". If it is a step of a scale, list all steps in ",
                Option("order"),
                ". If the column holds no answers, list it in ",
                Option("ignore"),
                ".",
            )
        used = range(2) if len(names) == 2 else sorted(set(own) - {-1})
        if len(used) > MAX_CATEGORIES:
            raise LimitError(
                f"{column.name!r} has {len(used):,} different answers, and the limit is "
                f"{MAX_CATEGORIES}. Group them, or list the column in ",
                Option("ignore"),
                ".",
            )
        labels = names or [show(column.labels.get(x, x)) for x in distinct]
        scales.append([labels[k] for k in used])
        places = np.array([used.index(k) if k >= 0 else -1 for k in own], int)
        values[~column.absent, place] = places[codes]
    return values, scales, notices


def _plain(value: Any) -> Any:
    """A number, even if it was read as text, or a word."""
    word = folded(int(value) if isinstance(value, bool) else value)
    return int(word) if word.removeprefix("-").isdecimal() else word


def _shared_meanings(
    tally: Counter[Any], coding: Coding, columns: list[Column]
) -> tuple[dict[Any, int] | None, list[str], list[str]]:
    """What each value means in all columns, unless each has a scale of its own."""
    total = max(tally.total(), 1)
    if coding.order is not None:
        meanings = {_plain(x): k for k, x in enumerate(coding.order)}
        labels = ((code, _plain(text)) for x in columns for code, text in x.labels.items())
        by_label = {code: meanings[text] for code, text in labels if text in meanings}
        return by_label | meanings, list(map(show, coding.order)), []
    cast = sum(tally[code] for code in range(1, 7))
    if coding.is_voteview or min(tally[1], tally[6]) > 0 <= tally[1] + tally[6] - DOMINANT * cast:
        said = "The values are Voteview's cast codes, in which 1 to 3 are yea and 4 to 6 nay."
        return CAST_CODES, VOTES, [said]
    if sum(tally[word] for word in WORDS) > (0.5 if coding.is_ordered else DOMINANT) * total:
        return WORDS, VOTES, []
    top = tally.most_common(2)
    if len(top) < 2 or sum(n for _, n in top) <= DOMINANT * total:
        if len(tally) != 3 or not coding.is_ordered or any(x.is_categorical for x in columns):
            return None, [], []
        steps = " < ".join(map(str, sorted(tally, key=str)))
        return None, [], [f"The values are taken as a scale, {steps}, of which none is an absence."]
    pair = [x for x, _ in top]
    if any(x.labels or x.is_categorical for x in columns) and set(pair) != {0, 1}:
        return None, [], []
    pair = sorted(pair, key=str)
    return dict(zip(pair, (0, 1), strict=True)), VOTES if pair == [0, 1] else [*map(show, pair)], []


def _odd_values(column: Column, distinct: list[Any], coding: Coding) -> list[Any]:
    """In a column with a scale of its own."""
    if column.is_categorical:
        if coding.is_ordered and not column.values.ordered:
            return distinct
        return [] if column.confirmed else [x for x in distinct if is_non_answer(x)]
    odd = [x for x in distinct if x % 1 != 0]
    return odd or suspects(column, column.values[~column.absent], "scale")
