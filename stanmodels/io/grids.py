"""From lines of text cells to a table: finds the header and the body, and keeps wanted columns."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter

import numpy as np
import pandas as pd
import pyarrow

from stanmodels.arrays import Ints
from stanmodels.errors import DataError
from stanmodels.formula import limits
from stanmodels.io import cells
from stanmodels.io.request import Request
from stanmodels.io.totals import refuse_totals

Line = Sequence[str]  # a list of its cells; or a tuple of the wanted ones, if it is an ordinary row
HEAD = 250  # lines in which the header is looked for
CELLS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Text:
    """What a text file has beyond its cells."""

    need: Callable[[list[int], int], None]  # tells it the wanted places, and the table's width
    expected_lines: int
    may_end_early: bool  # editors strip the tabs of a line's last empty cells


def table(
    lines: Iterator[Line], request: Request, usual: str | None, text: Text | None = None
) -> pd.DataFrame:
    """`usual` is the format's decimal mark."""
    head = list(islice(lines, HEAD))
    header = _header_row(head, request.source)
    titles, width = cells.tidied(head[header]).tolist(), len(head[header])
    below = {i: row for i, row in enumerate(head) if i > header and any(row)}
    is_longer = all(len(row) == width + 1 and row[0] for row in below.values())
    if is_longer and any(row[-1] for row in below.values()):  # R leaves its row names unnamed
        titles, width = ["", *titles], width + 1
    _require_names(titles, request.source)
    names = [title or f"Unnamed: {place}" for place, title in enumerate(titles)]
    questions = _question_rows(list(below.values()), width)
    start = [*below, len(head)][len(questions)]

    wanted = request.chosen(names)
    places = sorted({0, *wanted})  # the first names a row of totals
    if text:
        limits.check_table(text.expected_lines // 2, len(places), request.source)
        text.need(places, width)
    named = max(place for place, title in enumerate(titles) if title) + 1
    shortest = named if text and not text.may_end_early else 0
    body = _Body(places, shortest, width, request.source)
    numbers, codes, words = body.read(chain(head[start:], lines), start + 1)

    is_filled = words != ""
    kept = [j for j, place in enumerate(places) if titles[place] or is_filled[codes[:, j]].any()]
    columns = [codes[:, j] for j in kept]
    frame = cells.typed([names[places[j]] for j in kept], columns, words, request, usual)
    refuse_totals(frame, numbers, request.source)
    if questions:
        labels = dict(zip(names, cells.tidied(questions[0]), strict=False))
        frame.attrs["variable_labels"] = {x: labels[x] for x in frame.columns if labels.get(x)}
    return frame if 0 in wanted or 0 not in kept else frame.iloc[:, 1:]


def _header_row(rows: list[Line], source: str) -> int:
    """The first row that is about as wide as the table. Titles and notes above are narrower."""
    limits.check_table(len(rows), max(map(len, rows)), source)
    filled = np.zeros((len(rows), max(map(len, rows))), dtype=bool)
    for marks, row in zip(filled, rows, strict=True):
        marks[: len(row)] = list(map(bool, map(str.strip, row)))
    counts = filled.sum(axis=1)
    if np.count_nonzero(counts) < 2:
        raise DataError(f"{source} holds no table: it needs a row of names and rows of data.")
    width = np.sort(counts)[-2]
    wide = np.flatnonzero(counts >= max(min(2, width), 0.6 * width))
    for row in wide[:10]:
        below = filled[row + 1 :].any(axis=0)
        has_row_names = len(rows[row]) == counts[row] == below.sum() - 1 > 1
        unnamed = (below & ~filled[row])[1:].sum() - int(has_row_names)
        if unnamed <= 0.25 * below.sum() and below.any():
            return int(row)
    return int(wide[0])


def _require_names(titles: list[str], source: str) -> None:
    numerals = [name for name in titles if re.fullmatch(r"[-+]?[\d.,]+", name)]
    are_years = all(re.fullmatch(r"\d{4}", name) for name in numerals)
    # As roll calls are numbered.
    are_serial = len(numerals) > 7 and all(map(str.isdecimal, numerals))
    are_serial = are_serial and bool((np.diff(list(map(float, numerals))) > 0).all())
    if len(numerals) > np.count_nonzero(titles) / 2 and not (are_years or are_serial):
        raise DataError(f"{source} starts with numbers, not names. Add a row of column names.")


def _question_rows(rows: list[Line], width: int) -> list[Line]:
    """The further header rows of a survey tool's export: the questions' wording, and their ids."""
    for count, row in enumerate(rows[:2], 1):
        if any(cell.startswith('{"ImportId"') for cell in row):
            return rows[:count]
    # Otherwise: one row that has a different text above each column of numbers.
    is_number = re.compile(r"[-+]?[\d.,]+").fullmatch
    columns = zip(*(row for row in rows[:30] if len(row) >= width), strict=False)
    above = [
        first for first, *rest in columns if any(rest) and all(map(is_number, filter(None, rest)))
    ]
    is_worded = all(len(cell.split()) > 1 and not is_number(cell) for cell in above)
    return rows[:1] if len(rows) > 3 and len(set(above)) == len(above) > 1 and is_worded else []


@dataclass(frozen=True)
class _Body:
    places: list[int]
    shortest: int  # the fewest fields that a line may have
    width: int
    source: str

    def read(self, lines: Iterator[Line], first: int) -> tuple[Ints, Ints, pd.Index]:
        """Each row's line number, its cells' positions among the words, and those words."""
        pick, size = itemgetter(*self.places, 0), self.places[-1] + 1
        chunks, flat, numbers = [], list[str](), list[int]()
        # Lines of one cell are notes, if they follow an empty line and end the file.
        notes, fault = None, ""
        for number, row in enumerate(lines, first):
            if isinstance(row, tuple):
                notes = None
            elif (filled := len(row) - row.count("")) == 0:
                notes = len(numbers) if notes is None and self.width > 2 else notes
                continue
            else:
                notes = None if filled > 1 else notes
                if not fault and (len(row) < self.shortest or any(row[self.width :])):
                    fault = self._ragged(len(row), number)
                row = pick(row if len(row) >= size else [*row, *[""] * size])[:-1]
            if fault and notes is None:
                raise DataError(fault)
            flat += row
            numbers.append(number)
            if len(flat) >= CELLS_AT_ONCE:
                limits.check_table(len(numbers), len(self.places), self.source)
                chunks.append(_encoded(flat))
                flat = []
        whole = pyarrow.chunked_array([*chunks, _encoded(flat)]).combine_chunks()
        merged, words = pd.factorize(cells.tidied(whole.dictionary))
        codes = whole.indices.to_numpy().reshape(-1, len(self.places))[: notes or None]
        return np.array(numbers[: len(codes)]), merged.astype(np.int32)[codes], words

    def _ragged(self, fields: int, number: int) -> str:
        return (
            f"Line {number} of {self.source} has {fields} field(s), but the header has "
            f"{self.width}. Look there for a lost value, or a separator that needs quotes."
        )


def _encoded(flat: list[str]) -> pyarrow.DictionaryArray:
    return pyarrow.array(flat, pyarrow.string()).dictionary_encode()
