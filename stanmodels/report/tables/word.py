"""A table as a Word document, ruled as booktabs would."""

from io import BytesIO
from typing import Any

from docx import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Pt, RGBColor

from stanmodels.report.tables.content import Content, typeset

PAGE_POINTS = 450  # between the margins, on A4 as on US Letter
HEAVY, LIGHT = 10, 4  # eighths of a point
SIZES = (11, 10, 9, 8)
NARROWEST_LABELS = 11  # ems


def as_docx(content: Content) -> bytes:
    document = Document()
    document.core_properties.author = document.core_properties.comments = ""
    section = document.sections[0]
    section.left_margin = section.right_margin = Inches(1)
    ems = _ems(content)
    size = next((x for x in SIZES if x * (sum(ems) + NARROWEST_LABELS) <= PAGE_POINTS), SIZES[-1])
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
    for panel in content.panels(ems, PAGE_POINTS / size - NARROWEST_LABELS):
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
    alignment = WD_ALIGN_PARAGRAPH.CENTER if content.stacked else WD_ALIGN_PARAGRAPH.RIGHT

    def add(label: str, values: list[str]) -> Any:
        row = table.add_row()
        row._tr.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
        first, *others = row.cells
        first.text = label
        for cell, value in zip(others, values, strict=False):
            cell.text = value
            cell.paragraphs[0].alignment = alignment
        return row

    head = add("", ["\n".join(cell) for cell in content.header.cells])
    head._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
    _rule(head, top=HEAVY, bottom=LIGHT)
    for title, rows in content.blocks:
        if title:
            heading = add(title, []).cells[0].paragraphs[0]
            heading.runs[0].italic = heading.paragraph_format.keep_with_next = True
        for i, (label, cells) in enumerate(rows):
            row = add(label, [typeset("\n".join(cell)) for cell in cells])
            if title:
                row.cells[0].paragraphs[0].paragraph_format.left_indent = Pt(size)
            else:
                _rule(row, top=LIGHT * (i == 0), bottom=HEAVY * (i == len(rows) - 1))
    notes = document.add_paragraph()
    notes.paragraph_format.right_indent = Pt(PAGE_POINTS + 18 - sum(widths))
    notes.add_run("Note: " if content.notes else "").italic = True
    notes.add_run(" ".join(content.notes))
    for run in notes.runs:
        run.font.size = Pt(min(size, 9))


def _ems(content: Content) -> list[float]:
    """With the cells' margins, and room for a wider font: a number must never wrap."""
    words = (max(map(len, " ".join(cell).split()), default=0) for cell in content.header.cells)
    pairs = zip(content.number_widths(), words, strict=True)
    return [max(1.3 * number, 0.55 * min(word, 14)) + 1.5 for number, word in pairs]


def _points(content: Content, size: int) -> list[float]:
    """The width of each column, the labels' first."""
    widths = [size * ems for ems in _ems(content)]
    labels = size * (0.55 * max(len(row.label) for row in content.rows) + 2.5)
    first = min(labels, PAGE_POINTS - sum(widths))
    spare = min((PAGE_POINTS - first - sum(widths)) / len(widths), 60)
    return [first, *(width + spare for width in widths)]


def _rule(row: Any, **weights: int) -> None:
    for cell in row.cells:
        borders = OxmlElement("w:tcBorders")
        for side, weight in weights.items():
            if weight:
                attributes = {qn("w:val"): "single", qn("w:sz"): str(weight)}
                borders.append(OxmlElement(f"w:{side}", attributes))
        cell._tc.get_or_add_tcPr().append(borders)
