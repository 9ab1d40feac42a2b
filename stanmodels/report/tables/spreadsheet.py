"""A table for a spreadsheet: a number in each cell, and text that stays text."""

import csv
import io
import re

from stanmodels.report.tables.content import Content, is_number

CREATOR = "stanmodels"
_NUMBER = re.compile(r"-?\d[\d,]*(\.\d+)?(e[-+]?\d+)?")


def _rows(content: Content) -> list[tuple[str, list[str]]]:
    """A label and cells. An SD or an interval's ends get columns of their own, since a spreadsheet
    reads a number in brackets as negative."""
    split = {
        row: [[x for line in cell for x in _numbers(line)] for cell in row.cells]
        for row in content.rows
    }
    parts = content.parts
    header = [f"{', '.join(cell)}{part}" for cell in content.header.cells for part in parts]
    rows: list[tuple[str, list[str]]] = [(warning, []) for warning in content.warnings]
    rows += [(content.caption, [])] if content.caption else []
    rows.append(("", header))
    for title, members, _ in content.blocks:
        rows += [(title, [])] if title else []
        for row in members:
            cells = [x for cell in split[row] for x in [*cell, *[""] * len(parts)][: len(parts)]]
            rows.append((row.label, cells))
    return [*rows, ("", []), *((note, []) for note in content.notes)]


def _numbers(line: str) -> list[str]:
    return line.strip("()[]").split(", ") if is_number(line) else [line]


def as_csv(content: Content) -> str:
    def guarded(text: str) -> str:
        return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text

    def cell(text: str) -> str:
        return text.replace(",", "") if _NUMBER.fullmatch(text) else guarded(text)

    rows, out = _rows(content), io.StringIO()
    width = max(len(cells) for _, cells in rows)
    writer = csv.writer(out, quoting=csv.QUOTE_ALL, lineterminator="\n")
    for label, cells in rows:
        writer.writerow([guarded(label), *map(cell, cells), *[""] * (width - len(cells))])
    return out.getvalue()


def as_xlsx(content: Content) -> bytes:
    from xlsxwriter import Workbook

    out, rows = io.BytesIO(), _rows(content)
    with Workbook(out, {"in_memory": True}) as book:
        book.set_properties({"author": CREATOR})
        sheet = book.add_worksheet("Table")
        heading = book.add_format({"bold": True, "bottom": 1, "align": "right"})
        for i, (label, cells) in enumerate(rows):
            sheet.write_string(i, 0, label, None if cells else book.add_format({"italic": True}))
            for j, text in enumerate(cells, 1):
                if not label:
                    sheet.write_string(i, j, text, heading)
                    sheet.set_column(j, j, max(len(text) + 2, 10))
                elif number := _NUMBER.fullmatch(text):
                    digits = re.sub(r"\d", "0", number[1] or "")
                    style = f"0{digits}E+00" if number[2] else f"#,##0{digits}"
                    value = float(text.replace(",", ""))
                    sheet.write_number(i, j, value, book.add_format({"num_format": style}))
                elif text:
                    sheet.write_string(i, j, text, book.add_format({"align": "right"}))
        sheet.set_column(0, 0, min(max(len(label) for label, cells in rows if cells) + 2, 60))
    return out.getvalue()
