"""A table as a Word document, ruled as booktabs would."""

from collections.abc import Sequence
from io import BytesIO
from math import ceil
from typing import Any

from docx import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Pt, RGBColor

from stanmodels.report.tables.content import Block, Cell, Content, ems, typeset
from stanmodels.report.tables.decimal_point import Padding, halves

PAGE_POINTS, PAGE_HEIGHT = 450, 640  # between the margins, on A4 as on US Letter
HEAVY, LIGHT = 10, 4  # eighths of a point
SIZES, MIN_SIZE_TO_FIT = (11, 10, 9, 8), 9
LEADING, CELL_MARGINS = 1.15, 11
NARROWEST_LABELS = 11  # ems


def as_docx(content: Content) -> bytes:
    document = Document()
    document.core_properties.author = document.core_properties.comments = ""
    section = document.sections[0]
    section.left_margin = section.right_margin = Inches(1)
    columns = _ems(content)
    section.top_margin = section.bottom_margin = Inches(1)
    narrow = [x for x in SIZES if x * (sum(columns) + NARROWEST_LABELS) <= PAGE_POINTS] or [
        SIZES[-1]
    ]
    short = [x for x in narrow if x >= MIN_SIZE_TO_FIT and _height(content, x) <= PAGE_HEIGHT]
    size = (short or narrow)[0]
    normal: Any = document.styles["Normal"]
    normal.font.name, normal.font.size = "Times New Roman", Pt(size)
    normal.paragraph_format.space_before = normal.paragraph_format.space_after = Pt(2)
    normal.paragraph_format.line_spacing = 1
    for warning in content.warnings:
        run = document.add_paragraph().add_run(warning)
        run.bold, run.font.color.rgb = True, RGBColor(0xB0, 0x00, 0x20)
    if content.caption:
        caption = document.add_paragraph(content.caption)
        caption.runs[0].bold = caption.paragraph_format.keep_with_next = True
    for panel in content.panels(columns, PAGE_POINTS / size - NARROWEST_LABELS):
        _add_table(document, panel, size)
    stream = BytesIO()
    document.save(stream)
    return stream.getvalue()


def _add_table(document: Any, content: Content, size: int) -> None:
    widths = _points(content, size)
    table = document.add_table(0, len(widths))
    table.autofit = False
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Pt(width)
    paddings = content.paddings()

    def add(label: str, cells: Sequence[Cell], block: Block | None = None) -> Any:
        row = table.add_row()
        row._tr.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
        first, *others = row.cells
        first.text = label
        for cell, lines, width, padding in zip(others, cells, widths[1:], paddings, strict=False):
            for i, line in enumerate(lines):
                paragraph = cell.add_paragraph() if i else cell.paragraphs[0]
                paragraph.add_run(typeset(line))
                style = paragraph.paragraph_format
                style.space_before = Pt(0) if i else None
                style.space_after = Pt(0) if lines[i + 1 :] else None
                if block and block.aligns(line):
                    point = Pt((width - CELL_MARGINS + size * _lean(line, padding)) / 2)
                    style.tab_stops.add_tab_stop(point, WD_TAB_ALIGNMENT.DECIMAL)
                else:
                    style.alignment = WD_ALIGN_PARAGRAPH.CENTER
        return row

    head = add("", content.header.cells)
    head._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
    _rule(head, top=HEAVY, bottom=LIGHT)
    _keep_with_next(head)
    estimates = [row for block in content.blocks if not block.is_foot for row in block.rows]
    for block in content.blocks:
        if block.title:
            heading = add(block.title, [])
            heading.cells[0].paragraphs[0].runs[0].italic = True
            _keep_with_next(heading)
        for own in block.rows:
            row = add(own.label, own.cells, block)
            if block.title:
                row.cells[0].paragraphs[0].paragraph_format.left_indent = Pt(size)
            # If the table must continue, its foot and note take the last estimates with them.
            if block.is_foot or any(own is last for last in estimates[-2:]):
                _keep_with_next(row)
            starts_foot = block.is_foot and own is block.rows[0]
            _rule(row, top=LIGHT * starts_foot, bottom=HEAVY * (own is content.rows[-1]))
    notes = document.add_paragraph()
    notes.paragraph_format.keep_together = True
    notes.paragraph_format.right_indent = Pt(PAGE_POINTS + 18 - sum(widths))
    notes.add_run("Note: " if content.notes else "").italic = True
    notes.add_run(" ".join(content.notes))
    for run in notes.runs:
        run.font.size = Pt(min(size, 9))


def _keep_with_next(row: Any) -> None:
    for cell in row.cells:
        for paragraph in cell.paragraphs:
            paragraph.paragraph_format.keep_with_next = True


def _lean(line: str, padding: Padding) -> float:
    """By how many ems the column's numbers reach further left of the point than right of it."""
    (before, after), (left, right) = padding.around(line), halves(line) or ("", "")
    return ems(before + left) - ems(right + after)


def _height(content: Content, size: int) -> float:
    """In points, with a little to spare."""
    first, *others = _points(content, size)

    def lines(text: str, width: float, size: float) -> int:
        return ceil(0.48 * size * len(text) / width)

    counts = [
        max(len(row.lines()), lines(row.label, first - 2 * size, size)) for row in content.rows
    ]
    counts += [1 for block in content.blocks if block.title]
    counts += [1 + len(content.header.lines())]
    counts += [lines(text, PAGE_POINTS, size) for text in (content.caption, *content.warnings)]
    notes = 9 * LEADING * lines(" ".join(content.notes), first + sum(others), 9)
    return size * LEADING * sum(counts) + 4 * len(counts) + notes


def _ems(content: Content) -> list[float]:
    """With the cells' margins, and room for a wider font: a number must never wrap."""
    words = (max(map(len, " ".join(cell).split()), default=0) for cell in content.header.cells)
    pairs = zip(content.number_widths(), words, strict=True)
    return [max(1.3 * number, 0.55 * min(word, 14)) + 1.5 for number, word in pairs]


def _points(content: Content, size: int) -> list[float]:
    """The width of each column, the labels' first."""
    widths = [size * own for own in _ems(content)]
    labels = size * (0.55 * max(len(row.label) for row in content.rows) + 2.5)
    first = min(labels, PAGE_POINTS - sum(widths))
    spare = min((PAGE_POINTS - first - sum(widths)) / len(widths), 90)
    return [first, *(width + spare for width in widths)]


def _rule(row: Any, **weights: int) -> None:
    for cell in row.cells if any(weights.values()) else ():
        borders = OxmlElement("w:tcBorders")
        for side, weight in weights.items():
            if weight:
                attributes = {qn("w:val"): "single", qn("w:sz"): str(weight)}
                borders.append(OxmlElement(f"w:{side}", attributes))
        cell._tc.get_or_add_tcPr().append(borders)
