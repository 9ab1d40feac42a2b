"""A table for the terminal, in Markdown and as a DataFrame: one line for each row."""

import re
import textwrap

import pandas as pd

from stanmodels.report.flagging import with_warning
from stanmodels.report.printing import WIDTH
from stanmodels.report.tables.content import Content, Row

_MARKDOWN = re.compile(r"[\\`*_{}|$#~^@]")
# R Markdown would read \[ as the start of a formula.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "[": "&#91;", "]": "&#93;"})


def as_text(content: Content) -> str:
    rows = [content.header, *content.rows]
    indent = max(len(row.label) for row in rows) + 2
    widths = [max(map(len, column)) for column in zip(*map(_joined, rows), strict=True)]

    def line(row: Row, lead: str = "") -> str:
        cells = (cell.rjust(width) for cell, width in zip(_joined(row), widths, strict=True))
        return "  ".join([(lead + row.label).ljust(indent), *cells]).rstrip()

    rule = "-" * (indent + sum(widths) + 2 * len(widths))
    lines = [textwrap.fill(warning, WIDTH) + "\n" for warning in content.warnings]
    lines += [content.caption] * bool(content.caption) + [rule, line(content.header), rule]
    for title, members in content.blocks:
        lines += [title or rule, *(line(row, "  " if title else "") for row in members)]
    notes = textwrap.fill(
        " ".join(content.notes), min(max(len(rule), 60), WIDTH), break_on_hyphens=False
    )
    return "\n".join([*lines, rule, notes])


def as_markdown(content: Content) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(cells)} |"

    width = len(content.header.cells)
    lines = [f"**{_escaped(warning)}**\n" for warning in content.warnings]
    lines += [f"Table: {_escaped(content.caption)}\n"] * bool(content.caption)
    lines += [line(["", *map(_escaped, _joined(content.header))]), line([":--", *["--:"] * width])]
    for title, rows in content.blocks:
        lines += [line([f"*{title}*", *[""] * width])] * bool(title)
        lines += [line([_escaped(row.label), *_joined(row)]) for row in rows]
    return "\n".join([*lines, "", f"*Note:* {_escaped(' '.join(content.notes))}", ""])


def as_frame(content: Content) -> pd.DataFrame:
    rows = [(title or "Fit", row) for title, members in content.blocks for row in members]
    index = pd.MultiIndex.from_tuples([(title, row.label) for title, row in rows])
    frame = pd.DataFrame([_joined(row) for _, row in rows], index, _joined(content.header))
    return with_warning(frame, "\n".join(content.warnings)) if content.warnings else frame


def _joined(row: Row) -> list[str]:
    return [(" " if row.label else ", ").join(cell) for cell in row.cells]


def _escaped(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text).translate(_ENTITIES)
