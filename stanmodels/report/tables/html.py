"""A table in HTML. Its styles are inline, so that they survive pasting and notebooks."""

from html import escape

from stanmodels.report.tables.content import Content, Row, typeset

_HEAVY, _LIGHT = "2px solid", "1px solid"
_CELL = "padding:.2em .7em;vertical-align:top;"
_LEFT = f"{_CELL}text-align:left;font-weight:normal;"


def as_html(content: Content) -> str:
    value = f"{_CELL}text-align:{'center' if content.stacked else 'right'};"
    span = len(content.header.cells) + 1

    def line(row: Row, indented: bool) -> str:
        cells = "".join(
            f'<td style="{value}white-space:nowrap">{"<br>".join(escape(typeset(x)) for x in cell)}'
            "</td>"
            for cell in row.cells
        )
        style = _LEFT + ("padding-left:1.6em" if indented else "")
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
    for title, rows in content.blocks:
        if title:
            heading = f'<th colspan="{span}" scope="rowgroup" style="{_LEFT}"><i>{title}</i></th>'
            parts.append(f"<tbody><tr>{heading}</tr>")
        else:
            parts.append(f'<tbody style="border-top:{_LIGHT};border-bottom:{_HEAVY}">')
        parts += [*(line(row, bool(title)) for row in rows), "</tbody>"]
    # With no width of their own, the notes wrap to the table's.
    notes = f'<div style="width:24em;min-width:100%">{escape(" ".join(content.notes))}</div>'
    parts.append(f'<tfoot><tr><td colspan="{span}" style="{_LEFT}font-size:85%">{notes}</td></tr>')
    return "\n".join([*parts, "</tfoot></table>"])


def page(table: str, title: str) -> str:
    head = f'<meta charset="utf-8">\n<title>{escape(title)}</title>'
    return f'<!doctype html>\n<html lang="en">\n{head}\n{table}\n</html>\n'
