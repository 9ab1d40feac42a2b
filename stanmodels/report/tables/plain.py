"""A table for the terminal, in Markdown and as a DataFrame: one line for each row."""

import re
import textwrap
from collections.abc import Iterable

import pandas as pd

from stanmodels.report.flagging import with_warning
from stanmodels.report.printing import WIDTH
from stanmodels.report.tables.content import Cell, Content, Row, is_number
from stanmodels.report.tables.decimal_point import halves

_MARKDOWN = re.compile(r"[\\`*_{}|$#~^@]")
# R Markdown would read \[ as the start of a formula.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "[": "&#91;", "]": "&#93;"})


def as_text(content: Content) -> str:
    indent = max(len(row.label) for row in content.rows) + 2
    columns = [_aligned(content, column) for column in range(len(content.header.cells))]
    heads = _joined(content.header)
    widths = [max(map(len, [head, *own])) for head, own in zip(heads, columns, strict=True)]
    texts = zip(*columns, strict=True)

    def line(label: str, cells: Iterable[str]) -> str:
        padded = (cell.rjust(width) for cell, width in zip(cells, widths, strict=True))
        return "  ".join([label.ljust(indent), *padded]).rstrip()

    rule = "-" * (indent + sum(widths) + 2 * len(widths))
    lines = [textwrap.fill(warning, WIDTH) + "\n" for warning in content.warnings]
    lines += [content.caption] * bool(content.caption) + [rule, line("", heads), rule]
    for title, members, is_foot in content.blocks:
        lines += [title or rule] if title or is_foot else []
        lines += [line(("  " if title else "") + row.label, next(texts)) for row in members]
    notes = textwrap.fill(
        " ".join(content.notes), min(max(len(rule), 60), WIDTH), break_on_hyphens=False
    )
    return "\n".join([*lines, rule, notes])


def _aligned(content: Content, column: int) -> list[str]:
    """Each row's cell, with the estimates lined up at the point, and so their SDs."""
    cells = [(*row.cells[column], "", "")[:2] for row in content.rows]
    sides = []
    for lines in zip(*cells, strict=True):
        has_intervals = any(line.startswith("[") and is_number(line) for line in lines)
        split = [("", x) if has_intervals else halves(x) or (x, "") for x in lines]
        left, right = (max(map(len, half)) for half in zip(*split, strict=True))
        sides.append([a.rjust(left) + b.ljust(right) for a, b in split])
    return [f"{a} {b}" if b else a for a, b in zip(*sides, strict=True)]


def as_markdown(content: Content) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(cells)} |"

    width = len(content.header.cells)
    lines = [f"**{_escaped(warning)}**\n" for warning in content.warnings]
    lines += [f"Table: {_escaped(content.caption)}\n"] * bool(content.caption)
    lines += [line(["", *map(_escaped, _joined(content.header))]), line([":--", *["--:"] * width])]
    for title, rows, _ in content.blocks:
        lines += [line([f"*{title}*", *[""] * width])] * bool(title)
        lines += [line([_escaped(row.label), *map(_entry, row.cells)]) for row in rows]
    return "\n".join([*lines, "", f"*Note:* {_escaped(' '.join(content.notes))}", ""])


def as_frame(content: Content) -> pd.DataFrame:
    rows = [
        (x.title or ("Fit" if x.is_foot else ""), row) for x in content.blocks for row in x.rows
    ]
    index = pd.MultiIndex.from_tuples([(title, row.label) for title, row in rows])
    index = index if any(title for title, _ in rows) else index.droplevel(0)
    frame = pd.DataFrame([_joined(row) for _, row in rows], index, _joined(content.header))
    return with_warning(frame, "\n".join(content.warnings)) if content.warnings else frame


def _joined(row: Row) -> list[str]:
    return [(" " if row.label else ", ").join(cell) for cell in row.cells]


def _entry(cell: Cell) -> str:
    return " ".join(x.replace("<", "&lt;") if is_number(x) else _escaped(x) for x in cell)


def _escaped(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text).translate(_ENTITIES)
