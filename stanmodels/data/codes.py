"""Finds values that are probably not what they seem: Refused as 99, a word among numbers."""

import re
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats, Ints
from stanmodels.errors import DataError, Option
from stanmodels.formula.levels import factorize, folded, listing, show
from stanmodels.io.columns import Column

Use = Literal["scale", "number", "count", "factor"]

_NON_ANSWER = re.compile(
    r"\b(refus(ed|al|é|e to \w+)|(do ?n'?t|do not|does ?n'?t) know|no (answer|response)"
    r"|not (applicable|asked|answered|ascertained|available|stated)|inap(plicable)?"
    r"|(can'?t|cannot) (choose|say)|(prefer|rather) not|declined to|item non-?response"
    r"|weiss (ich )?nicht|keine (angabe|antwort)|verweigert|trifft nicht zu \(filter\)"
    r"|ne sai[st] pas|sans réponse|no sabe|no contesta|não sabe|non sa|weet niet|vet (ej|ikke))\b"
    r"|^[-\d.:) ]*(dk|na|n/a|dk/na|dk/ref|ns/nc|nsp|k\.a|refus|missing|skipped|no opinion)$"
)
_LONG_CODE = re.compile(r"9+[5-9]|6{2,}|7{2,}|8{2,}|9{2,}\.9+")


def is_non_answer(label: object) -> bool:
    return isinstance(label, str) and bool(_NON_ANSWER.search(folded(label)))


def suspects(column: Column, values: Any, use: Use, weights: Floats | None = None) -> list[Any]:
    """Those of `values` that look like codes for a missing answer."""
    if column.confirmed or values.dtype == bool:
        return []
    if column.is_categorical:
        if use == "factor" or values.categories.dtype.kind not in "if":
            return [x for x in factorize(values)[1] if is_non_answer(column.labels.get(x, x))]
        values = np.asarray(values)
    labelled = [code for code, label in column.labels.items() if is_non_answer(label)]
    found = [code for code in labelled if (values == code).any()]
    if use == "factor" or not len(values):
        return found
    # Every code is at an end of the range, so most columns need no sorting.
    low, high = values.min(), values.max()
    if found or use == "scale" or _may_be_code(low) or _may_be_code(high):
        distinct, counts = np.unique(values, return_counts=True)
        if weights is not None:
            counts = np.bincount(np.searchsorted(distinct, values), weights)
        rest = ~np.isin(distinct, found)
        found += outlying_codes(distinct[rest], counts[rest], use)
    return sorted(found)


def _is_long_code(value: float) -> bool:
    return bool(_LONG_CODE.fullmatch(show(abs(value))))


def _may_be_code(value: float) -> bool:
    return value in (7, 8, 9) or value in range(-9, 0) or _is_long_code(value)


def outlying_codes(values: Floats, counts: Ints, use: Use) -> list[Any]:
    """Peels codes off both ends of the sorted values for as long as some stand apart."""
    for size in range(min(6, len(values) - 2), 0, -1):
        top, bottom = slice(-size, None), slice(size)
        for end, body in ((top, slice(-size)), (bottom, slice(size, None))):
            if _stand_apart(values[end], counts[end].sum(), values[body], counts[body], use):
                return values[end].tolist() + outlying_codes(values[body], counts[body], use)
    return []


def _stand_apart(codes: Floats, rows: int, body: Floats, counts: Ints, use: Use) -> bool:
    above = codes[0] > body[-1]
    gap = float(codes[0]) - float(body[-1]) if above else float(body[0]) - float(codes[-1])
    core = [value for value in body[[0, -1]] if not _is_long_code(value)]
    # Codes at the far end of the body must not hide these.
    inner = body if len(core) == 2 else body[[not _is_long_code(v) for v in body]]
    if len(inner) < 2:
        return False
    span = float(inner[-1]) - float(inner[0])
    whole = bool((inner % 1 == 0).all())
    dense = whole and len(inner) > 0.75 * span
    edge = counts[-1] if above else counts[0]
    # A rating scale stops short. A count or a measurement thins out.
    stops_short = edge >= max(5, 0.02 * counts.sum())
    if use == "scale" and dense and len(inner) >= 3 and gap > max(span, 3) and rows < counts.sum():
        return True
    if all(_is_long_code(code) for code in codes):
        if not above and codes[-1] < 0 <= inner[0] and rows >= 2:
            return True
        far = gap > 1.5 * span and abs(codes).min() > 2.5 * abs(inner).max()
        if use == "count":
            return far and rows >= 3
        return far and (rows >= 2 or gap > 7 * span or (dense and stops_short))
    if use == "count" or gap < 2:
        return False
    if above:
        if not (set(codes) <= {7, 8, 9} and dense and inner[0] <= 1 <= inner[-1]):
            return False
        if use == "scale" and gap >= 3:
            return True
        minority = rows < 0.4 * (rows + counts.sum())
        return minority and codes[-1] > 7 and (stops_short or rows >= max(5, 2 * edge))
    if inner[0] < 0 or not all(_may_be_code(code) and code < 0 for code in codes):
        return False
    two_sided = codes[0] == -inner[-1] and (len(codes) == len(inner[inner > 0]))
    if two_sided or rows > 0.4 * (rows + counts.sum()):
        return False
    if whole and not dense and inner[-1] <= 10:  # a sparse stretch of a scale from -10 to 10
        return False
    return use == "scale" or stops_short or rows >= max(3, edge) or gap >= 8


def refuse_suspects(column: Column, found: list[Any], is_scale: bool) -> None:
    if not found:
        return
    named = [
        f"{show(code)} ({column.labels[code]})" if code in column.labels else listing([code])
        for code in found
    ]
    by_order = (", or list the real answers in ", Option("order")) if is_scale else ()
    plain = [int(x) if isinstance(x, float) and x.is_integer() else x for x in found]
    raise DataError(
        f"{column.name!r} holds {', '.join(named)}, which "
        f"{'look like codes' if found[1:] else 'looks like a code'} for a missing answer. To drop "
        "those rows, pass ",
        Option("missing", {column.name: plain}),
        *by_order,
        ". If the values are real, pass ",
        Option("missing", {column.name: []}),
        ".",
    )


def is_nominal(values: Any, labels: Mapping[Any, str]) -> bool:
    """Whether labels make a factor of the codes. Labels at the ends or the middle do not."""
    worded = {
        code for code, label in labels.items() if label.strip("+.() ") not in ("", show(code))
    }
    if not worded:
        return False
    distinct = pd.unique(values)
    count = np.isin(distinct, list(worded)).sum()
    return bool(count == len(distinct) or (count >= 3 and count > 0.6 * len(distinct)))


def numbers_in_text(column: Column, values: pd.Categorical, index: pd.Index) -> Floats | None:
    """The numbers if every cell spells one, and None if it is text. A stray word is refused."""
    levels = values.categories.astype(str)
    numbers = pd.to_numeric(levels, errors="coerce").to_numpy(dtype=float)
    words = np.isnan(numbers)[values.codes]
    if not words.any():
        return numbers[values.codes]
    numeral = np.asarray(levels.str.fullmatch(r"[-+\u2212$€£]? ?[\d.,' ]*\d ?[%€]?"))
    numeral = numeral | ~np.isnan(numbers)
    share = numeral[values.codes].mean()
    if column.confirmed or not (share >= 0.8 or numeral.sum() > max(4, 2 * (~numeral).sum())):
        return None
    if not numeral[values.codes].all():
        words = ~numeral[values.codes]
    strays = factorize(values[words])[1]
    raise DataError(
        f"{column.name!r} looks numeric, but row {index[words.argmax()]} holds "
        f"{values[words.argmax()]!r}. Correct the cells that are not plain numbers "
        f"({listing(strays, 5)}), or list them in ",
        Option("missing"),
        f". If the column is a set of categories, write C({column.name}).",
    )
