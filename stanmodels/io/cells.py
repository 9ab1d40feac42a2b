"""From a grid of text cells to a table: finds the header, and reads the numbers."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.errors import DataError
from stanmodels.formula.levels import show, tidy
from stanmodels.io.codebook import Codebook

_BLANKS = ("", "NA", "NaN", "nan", "<NA>", "#N/A", "#NV", "NULL", ".")
# These may be answers among words, but not among numbers.
_BLANKS_AMONG_NUMBERS = r"(?i)n/a|na|nan|null|\.[a-z]|#null!|\\N|[-\x{2013}\x{2014}]|\.\."
_TRUTH = {"true": True, "wahr": True, "vrai": True, "false": False, "falsch": False, "faux": False}
_NUMBER = {
    mark: rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{others} '\x{{2019}}]\d{{3}})+)(?:[{mark}]\d*)?"
    rf"|[{mark}]\d+)(?:[eE][-+]?\d+)?|[-+]?[iI]nf"
    for mark, others in ((".", ","), (",", "."))
}
_EITHER_WAY = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"


@dataclass(frozen=True)
class Hints:
    """What the user says about the cells."""

    decimal: str | None
    verbatim: Collection[str]  # columns in which a word such as NA is an answer


def table(
    grid: pd.DataFrame, source: str, hints: Hints, usual: str | None, widths: Any = None
) -> pd.DataFrame:
    """`usual` is the format's decimal mark. `widths` counts each line's fields in a text file."""
    decimal = hints.decimal
    cells = [_distinct(grid[position]) for position in grid.columns]
    filled = np.column_stack([np.asarray(words != "")[rows] for rows, words in cells])
    counts = filled.sum(axis=1)
    if np.count_nonzero(counts) < 2:
        raise DataError(f"{source} holds no table: it needs a row of names and rows of data.")
    header = _header_row(counts, filled)
    body = np.flatnonzero(counts[header + 1 :]) + header + 1
    body = _without_notes(body, counts, filled)
    titles = [words[rows[header]] for rows, words in cells]
    if widths is not None and _has_row_names(widths, filled, header, body, source):
        titles = ["", *titles[:-1]]
    names, columns = [], []
    for position, (name, (rows, words)) in enumerate(zip(titles, cells, strict=True)):
        if name or filled[body, position].any():
            names.append(name or f"Unnamed: {position}")
            codes, used = pd.factorize(rows[body])
            columns.append((codes, words[used]))
    _check_shape(names, columns, source)
    marks = [_marks(words) for _, words in columns]
    evidence = {next(iter(possible)) for possible in marks if len(possible) == 1}
    mark = decimal or (evidence.pop() if len(evidence) == 1 else None)
    data, doubts = {}, {}
    for position, (name, (codes, words)) in enumerate(zip(names, columns, strict=True)):
        possible = marks[position] & {decimal} if decimal else marks[position]
        unclear = words[words.str.fullmatch(_EITHER_WAY)] if len(possible) == 2 else words[:0]
        if not unclear.str.contains(",").any() and usual == "." and mark != ",":
            unclear = unclear[:0]
        if len(unclear) and mark is None:
            doubts[name] = (
                f"In {source}, {unclear[0]!r} in column {name!r} may have a decimal mark or a "
                "thousands separator."
            )
            possible = set()
        own = next(iter(possible), None) if len(possible) < 2 else mark or "."
        cells_read = _typed(words, own)
        if own is None and name in hints.verbatim:
            cells_read = pd.Series(words).mask(words == "")
        data[position] = cells_read.take(codes).reset_index(drop=True)
    frame = pd.DataFrame(data).set_axis(names, axis=1)
    return Codebook(doubts=doubts).attach(frame)


def _distinct(column: pd.Series) -> tuple[Any, pd.Index]:
    """Each row's position among the column's distinct cells, and those cells tidied."""
    rows, words = pd.factorize(column.fillna(""))
    words = pd.Index(words, dtype="str").str.strip()
    if words.str.contains(r"[^ -~]|  ").any():
        words = pd.Index([tidy(w.replace("\ufeff", "").replace("\u200b", "")) for w in words])
    return rows, words.astype("str")


def _header_row(counts: Any, filled: Any) -> int:
    """The first row that is about as wide as the table. Titles and notes above are narrower."""
    width = np.sort(counts[counts > 0][:200])[::-1][1]
    wide = np.flatnonzero(counts >= max(min(2, width), 0.6 * width))
    for row in wide[:10]:
        below = filled[row + 1 : row + 200].any(axis=0)
        if (below & ~filled[row])[1:].sum() <= 0.25 * below.sum() and counts[row + 1 :].any():
            return int(row)
    return int(wide[0])


def _has_row_names(widths: Any, filled: Any, header: int, body: Any, source: str) -> bool:
    """Whether R's write.table left the first column unnamed. Other ragged lines are refused."""
    width = widths[header]
    beyond = filled[body, width:].any(axis=1)
    if beyond.any() and (widths[body] == width + 1).all() and filled[body, 0].all():
        return True
    short = widths[body] <= np.flatnonzero(filled[header])[-1]
    if (ragged := body[beyond | short]).size:
        raise DataError(
            f"Line {ragged[0] + 1} of {source} has {widths[ragged[0]]} field(s), but the header "
            f"has {width}. Look there for a lost value, or a separator that needs quotes."
        )
    return False


def spelt(cell: object, decimal: str | None) -> str:
    """A spreadsheet's cell as text. A number is spelt so that it can be read only one way."""
    text = show(cell)
    if isinstance(cell, float):
        padding = "0" if re.fullmatch(_EITHER_WAY, text) else ""
        text = text.replace(".", decimal or ".") + padding
    return text


def _without_notes(body: Any, counts: Any, filled: Any) -> Any:
    """Drops lines of one cell that follow the table after an empty row."""
    if not len(body) or counts.max() < 3:
        return body
    wide = body[counts[body] > 1]
    last = wide[-1] if len(wide) else body[-1]
    gaps = np.flatnonzero(counts[last:] == 0)
    return body[body < last + gaps[0]] if len(gaps) else body


def _check_shape(names: list[str], columns: list[tuple[Any, pd.Index]], source: str) -> None:
    numerals = [name for name in names if re.fullmatch(r"[-+]?[\d.,]+", name)]
    if len(numerals) > len(names) / 2 and not all(re.fullmatch(r"\d{4}", x) for x in numerals):
        raise DataError(f"{source} starts with numbers, not names. Add a row of column names.")
    codes, words = columns[0]
    totals = len(codes) > 2 and words[codes[-1]].casefold() in ("total", "totals", "sum", "summe")
    if totals and (codes == codes[-1]).sum() == 1:
        raise DataError(
            f"The last row of {source} starts with {words[codes[-1]]!r}, so it looks like a row "
            "of totals. Remove it."
        )


def _numerals(words: pd.Index) -> pd.Index:
    return words.str.replace("\u2212", "-")


def _marks(words: pd.Index) -> set[str]:
    """The decimal marks under which every filled cell is a number."""
    filled = _numerals(words[~(words.isin(_BLANKS) | words.str.fullmatch(_BLANKS_AMONG_NUMBERS))])
    return {mark for mark, pattern in _NUMBER.items() if filled.str.fullmatch(pattern).all()}


def _typed(words: pd.Index, mark: str | None) -> pd.Series:
    cells = pd.Series(words).mask(words.isin(_BLANKS))
    if mark is None:
        lowered = cells.str.lower()
        if lowered.dropna().isin(list(_TRUTH)).all():
            return lowered.map(_TRUTH).astype("boolean" if cells.hasnans else bool)
        return cells
    cells = pd.Series(_numerals(words)).mask(
        cells.isna() | cells.str.fullmatch(_BLANKS_AMONG_NUMBERS)
    )
    thousands = "," if mark == "." else "."
    cells = cells.str.replace(rf"[{thousands} '+\x{{2019}}]", "", regex=True).str.replace(",", ".")
    if cells.str.fullmatch(r"-?\d{1,18}").all():
        return cells.astype("int64[pyarrow]").astype(np.int64)
    if cells.str.fullmatch(r"\d{16,}").any():  # identifiers, which floats would run together
        return cells
    return cells.astype("float64[pyarrow]").astype(np.float64)


def retyped(column: pd.Series) -> pd.Series:
    """A text column as numbers, if that is all it holds now that its missing codes are gone."""
    rows, words = _distinct(column.astype("str"))
    possible = _marks(words)
    if not possible or (len(possible) == 2 and words.str.fullmatch(_EITHER_WAY).any()):
        return column
    return _typed(words, possible.pop()).take(rows).set_axis(column.index)
