"""A table in HTML. Its styles are inline, so that they survive pasting and notebooks."""

from html import escape

from stanmodels.report.tables.content import Block, Content, Row, typeset
from stanmodels.report.tables.decimal_point import Padding

_HEAVY, _LIGHT = "2px solid", "1px solid"
_CELL = "padding:.2em .7em;vertical-align:top;"
_LEFT = f"{_CELL}text-align:left;font-weight:normal;"


def as_html(content: Content) -> str:
    value, paddings = f"{_CELL}text-align:center;", content.paddings()
    span = len(content.header.cells) + 1

    def entry(text: str, padding: Padding, block: Block) -> str:
        if not block.aligns(text):
            return escape(typeset(text))
        # Every number's box is equally wide, and what it lacks after the point is left blank.
        left, right = padding.around(text)
        width, blank = len(left + text + right), _width(right)
        box = f"display:inline-block;text-align:right;box-sizing:border-box;width:{width}ch"
        return f'<span style="{box};padding-right:{blank:g}ch">{escape(typeset(text))}</span>'

    def line(row: Row, block: Block) -> str:
        cells = "".join(
            f'<td style="{value}white-space:nowrap">'
            f"{'<br>'.join(entry(x, padding, block) for x in cell)}</td>"
            for cell, padding in zip(row.cells, paddings, strict=True)
        )
        style = _LEFT + ("padding-left:1.6em" if block.title else "")
        return f'<tr><th scope="row" style="{style}">{escape(row.label)}</th>{cells}</tr>'

    parts = [f'<p style="color:#b00020"><b>{escape(x)}</b></p>' for x in content.warnings]
    key = f' id="{content.label}"' if content.label else ""
    parts.append(f'<table{key} style="border-collapse:collapse;font-variant-numeric:tabular-nums">')
    if content.caption:
        parts.append(
            f'<caption style="{_LEFT}caption-side:top">{escape(content.caption)}</caption>'
        )
    heads = "".join(
        f'<th scope="col" style="{value}">{"<br>".join(map(escape, cell))}</th>'
        for cell in content.header.cells
    )
    rules = f"border-top:{_HEAVY};border-bottom:{_LIGHT}"
    parts.append(f'<thead style="{rules}"><tr><td></td>{heads}</tr></thead>')
    for block in content.blocks:
        above = f"border-top:{_LIGHT};" if block.is_foot else ""
        below = f"border-bottom:{_HEAVY}" if block is content.blocks[-1] else ""
        parts.append(f'<tbody style="{above}{below}">')
        if block.title:
            heading = f'colspan="{span}" scope="rowgroup" style="{_LEFT}"'
            parts.append(f"<tr><th {heading}><i>{escape(block.title)}</i></th></tr>")
        parts += [*(line(row, block) for row in block.rows), "</tbody>"]
    # With no width of their own, the notes wrap to the table's.
    notes = f'<div style="width:24em;min-width:100%">{escape(" ".join(content.notes))}</div>'
    parts.append(f'<tfoot><tr><td colspan="{span}" style="{_LEFT}font-size:85%">{notes}</td></tr>')
    return "\n".join([*parts, "</tfoot></table>"])


def _width(signs: str) -> float:
    """In digits."""
    return sum({".": 0.5, ")": 0.6}.get(sign, 1) for sign in signs)


def page(table: str, title: str) -> str:
    head = f'<meta charset="utf-8">\n<title>{escape(title)}</title>'
    return f'<!doctype html>\n<html lang="en">\n{head}\n{table}\n</html>\n'
