"""What a table says, before any format's markup."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import NamedTuple

from stanmodels.report.tables.decimal_point import Padding, halves

# Control codes, and what XML or a reader's display cannot take as text.
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)
_EMS = dict.fromkeys(".,[] ", 0.28) | dict.fromkeys("()", 0.39) | {"-": 0.78, "<": 0.78, "e": 2.0}
_ONE = r"<?-?\d[\d,]*(?:\.\d+)?(?:e-?\d+)?"
_NUMBER = re.compile(rf"{_ONE}|\({_ONE}\)|\[{_ONE}, {_ONE}\]")

Cell = tuple[str, ...]  # its lines: an estimate and its uncertainty, or nothing


class Row(NamedTuple):
    label: str
    cells: tuple[Cell, ...]

    def lines(self) -> list[list[str]]:
        """The label and the cells, with a line for each of the deepest cell's."""
        depth = max(1, *map(len, self.cells))
        columns = [(self.label,), *self.cells]
        return [[cell[i] if i < len(cell) else "" for cell in columns] for i in range(depth)]


class Block(NamedTuple):
    title: str
    rows: tuple[Row, ...]
    is_foot: bool = False

    def aligns(self, line: str) -> bool:
        """Whether a line of a cell stands at the decimal point. Counts at the foot are centred."""
        return halves(line) is not None and ("." in line or not self.is_foot)


@dataclass(frozen=True)
class Content:
    header: Row
    blocks: tuple[Block, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]  # go above all else
    parts: tuple[str, ...]  # of a cell: what each of its numbers adds to the column's heading
    caption: str = ""
    label: str = ""  # for cross-references

    @property
    def rows(self) -> list[Row]:
        return [row for block in self.blocks for row in block.rows]

    def _columns(self) -> list[list[tuple[Block, str]]]:
        """Every line of each."""
        return [
            [(block, x) for block in self.blocks for row in block.rows for x in row.cells[column]]
            for column in range(len(self.header.cells))
        ]

    def paddings(self) -> list[Padding]:
        return [Padding(x for block, x in own if block.aligns(x)) for own in self._columns()]

    def number_widths(self) -> list[float]:
        """Of each column's widest entry, in ems."""

        def width(block: Block, line: str, padding: Padding) -> float:
            if not is_number(line):
                return 0.55 * len(line)
            return ems(line.join(padding.around(line)) if block.aligns(line) else line)

        pairs = zip(self._columns(), self.paddings(), strict=True)
        return [max([2.0, *(width(*x, padding) for x in own)]) for own, padding in pairs]

    def panels(self, widths: Sequence[float], room: float) -> list["Content"]:
        """The table, split if its columns' `widths` pass `room`. The last part has the notes."""
        count = len(widths)
        size = count if sum(widths) <= room else max(1, int(room // max(widths)))
        size = ceil(count / ceil(count / size))

        def cut(row: Row, start: int) -> Row:
            return Row(row.label, row.cells[start : start + size])

        def block(whole: Block, start: int) -> Block:
            rows = (cut(row, start) for row in whole.rows)
            return whole._replace(rows=tuple(row for row in rows if any(row.cells)))

        return [
            replace(
                self,
                header=cut(self.header, start),
                blocks=tuple(part for x in self.blocks if (part := block(x, start)).rows),
                notes=self.notes if start + size >= count else (),
            )
            for start in range(0, count, size)
        ]


def printable(text: object) -> str:
    """One line of plain text."""
    return unicodedata.normalize("NFC", " ".join(_UNPRINTABLE.sub(" ", str(text)).split()))


def is_number(line: str) -> bool:
    """Whether a line of a cell is a number, an SD or an interval, and not the user's words."""
    return bool(_NUMBER.fullmatch(line))


def typeset(line: str) -> str:
    """A number with true minus signs."""
    return line.replace("-", "\u2212") if is_number(line) else line


def ems(line: str) -> float:
    """Its width in an ordinary serif font."""
    return sum(_EMS.get(x, 0.5) for x in line)
