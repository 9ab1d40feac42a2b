"""What a table says, before any format's markup."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import NamedTuple

# Control codes, and what XML or a reader's display cannot take as text.
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)
_EMS = dict.fromkeys(".,[] ", 0.28) | dict.fromkeys("()", 0.39) | {"-": 0.78, "<": 1.3, "e": 2.0}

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
    title: str  # empty for the facts at the foot
    rows: tuple[Row, ...]


@dataclass(frozen=True)
class Content:
    header: Row
    blocks: tuple[Block, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]  # go above all else
    caption: str
    label: str  # for cross-references
    parts: tuple[str, ...]  # of a cell: what each of its numbers adds to the column's heading

    @property
    def stacked(self) -> bool:
        """Whether estimates have their uncertainty below them."""
        return len(self.parts) > 1

    @property
    def rows(self) -> list[Row]:
        return [row for block in self.blocks for row in block.rows]

    def number_widths(self) -> list[float]:
        """Of each column's widest number, in ems of an ordinary serif font."""
        return [
            max(sum(_EMS.get(x, 0.5) for x in line) for cell in cells for line in (*cell, "0000"))
            for cells in zip(*(row.cells for row in self.rows), strict=True)
        ]

    def panels(self, widths: Sequence[float], room: float) -> list["Content"]:
        """The table, split if its columns' `widths` pass `room`. The last part has the notes."""
        count = len(widths)
        size = count if sum(widths) <= room else max(1, int(room // max(widths)))
        size = ceil(count / ceil(count / size))

        def cut(row: Row, start: int) -> Row:
            return Row(row.label, row.cells[start : start + size])

        def block(whole: Block, start: int) -> Block:
            rows = (cut(row, start) for row in whole.rows)
            return Block(whole.title, tuple(row for row in rows if any(row.cells)))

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


def typeset(number: str) -> str:
    """With true minus signs."""
    return number.replace("-", "\u2212")
