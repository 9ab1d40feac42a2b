"""A table in LaTeX, with booktabs' rules, sized to fit the page."""

import warnings
from dataclasses import replace
from textwrap import wrap
from typing import NamedTuple

from stanmodels.report.tables.content import Block, Content, Row, is_number
from stanmodels.report.tables.decimal_point import Padding
from stanmodels.report.tables.latex_text import beyond_pdflatex, escaped, number


class Size(NamedTuple):
    """The tightest that the article class has at 10, 11 or 12 points."""

    command: str
    ems: float  # in a line
    leading: float  # in points


SIZES = (Size("", 32.0, 14.5), Size(r"\small", 35.0, 13.6), Size(r"\footnotesize", 38.5, 12.0))
PAGE, RULES = 540.0, 26.0  # points
CAPTION_CHARACTERS, NOTE_CHARACTERS = 60, 78  # in a whole line
CHARACTER, GAP = 0.5, 0.8  # ems
NARROWEST_LABELS = 10.0
HEADER_CHARACTERS = 12
SHORT_NOTES = 300  # characters; longer ones get the whole line


def as_latex(content: Content) -> str:
    """A float cannot break, so a table too wide or too long continues in further ones."""
    _warn_of_scripts(content)
    content = replace(content, header=Row("", tuple(map(_wrapped, content.header.cells))))
    panels = content.panels(_widths(content), SIZES[-1].ems - NARROWEST_LABELS)
    output = [r"% Needs \usepackage{booktabs}."]
    for count, lines in enumerate(lines for panel in panels for lines in _floats(panel)):
        opening = [r"\begin{table}[htbp]", r"\linespread{1}\selectfont", *_caption(content, count)]
        output += [*opening, *lines, r"\end{table}"]
    return "\n".join([*output, ""])


def _widths(content: Content) -> list[float]:
    pairs = zip(content.number_widths(), content.header.cells, strict=True)
    return [max([width, *(0.58 * len(line) for line in head)]) + GAP for width, head in pairs]


def _floats(content: Content) -> list[list[str]]:
    """In the largest size at which the table fits one page."""
    labels = 1 + CHARACTER * max(len(row.label) for row in content.rows)
    taken, notes = sum(_widths(content)), " ".join(content.notes)
    share = 0.75 if labels + taken < 0.7 * SIZES[0].ems and len(notes) < SHORT_NOTES else 1
    for size in SIZES:
        room = max(size.ems - taken, NARROWEST_LABELS)
        wrap_at = room if labels > room else None
        pages = _pages(
            content, wrap_at, size, 8 + 12 * (1 + len(notes) // (share * NOTE_CHARACTERS))
        )
        if len(pages) == 1 and min(labels, 1.5 * NARROWEST_LABELS) + taken <= size.ems:
            break
    first = rf"p{{\dimexpr\linewidth-{size.ems - room:.1f}em\relax}}" if wrap_at else "l"
    width = r"\linewidth" if share == 1 else rf"{share}\linewidth"
    columns = first + "c" * len(content.header.cells)
    opening = [
        rf"\centering{size.command}\setlength{{\tabcolsep}}{{{GAP / 2}em}}",
        *(_paragraph(rf"\textbf{{{escaped(x)}}}", width) + r"\medskip" for x in content.warnings),
        rf"\begin{{tabular*}}{{{width}}}{{@{{\extracolsep{{\fill}}}}{columns}@{{}}}}",
        r"\toprule",
        *(" & ".join(map(escaped, cells)) + r" \\" for cells in content.header.lines()),
        r"\midrule",
    ]
    paddings = content.paddings()
    floats = [
        [*opening, *_body(page, paddings, wrap_at), r"\bottomrule", r"\end{tabular*}"]
        for page in pages
    ]
    if notes:
        paragraph = _paragraph(rf"\emph{{Note:}} {escaped(notes)}", width)
        floats[-1].append(rf"\par\smallskip\footnotesize{paragraph}")
    return floats


def _wraps(row: Row, room: float | None) -> int:
    return int(1.1 * CHARACTER * len(row.label) // (room - 1)) if room else 0


def _pages(content: Content, room: float | None, size: Size, notes: float) -> list[list[Block]]:
    """`room` is the width that labels wrap to, if they do, and `notes` the height of those. The
    foot stays with the notes, and with at least two rows of estimates."""
    above = len(content.header.lines()) + sum(1 + len(x) // 60 for x in content.warnings)
    free = PAGE - RULES - size.leading * above
    free -= 14 + SIZES[0].leading * (1 + (len(content.caption) + 22) // CAPTION_CHARACTERS)
    rows = [(block, row) for block in content.blocks for row in block.rows]
    heights = [
        size.leading * (max(len(row.lines()), 1 + _wraps(row, room)) + 1.5 * (row is block.rows[0]))
        for block, row in rows
    ]
    last = max(sum(not block.is_foot for block, _ in rows) - 2, 0)
    if sum(heights[last:]) + notes > free:  # so many rows of the user's own that they must part
        last = len(rows) - 1
    pages: list[list[Block]] = [[]]
    used = 0.0
    for i, (block, row) in enumerate(rows):
        needed = sum(heights[last:]) + notes if i == last else heights[i]
        if used + needed > free and pages[-1] and i <= last:
            pages, used = [*pages, []], size.leading
        page, used = pages[-1], used + heights[i]
        if not page or row is block.rows[0]:
            page.append(block._replace(rows=()))
        page[-1] = page[-1]._replace(rows=(*page[-1].rows, row))
    return pages


def _body(blocks: list[Block], paddings: list[Padding], room: float | None) -> list[str]:
    lines: list[str] = []
    for block in blocks:
        if lines:
            lines.append(r"\midrule" if block.is_foot else r"\addlinespace")
        if block.title:
            title = rf"\emph{{{escaped(block.title)}}}"
            lines.append(rf"\multicolumn{{{len(paddings) + 1}}}{{@{{}}l}}{{{title}}} \\")
        for row in block.rows:
            label = (r"\quad " if block.title else "") + escaped(row.label)
            label = rf"\raggedright\hangindent=2em {label}" if room else label
            cells = [
                [_entry(x, padding, block) for x, padding in zip(line[1:], paddings, strict=True)]
                for line in row.lines()
            ]
            if _wraps(row, room) and cells[1:]:  # keeps the uncertainty just below its estimate
                stack = r"\begin{{tabular}}[t]{{@{{}}c@{{}}}}{}\end{{tabular}}".format
                cells = [[stack(r"\\".join(cell)) for cell in zip(*cells, strict=True)]]
            lines += [" & ".join(["" if j else label, *x]) + r" \\" for j, x in enumerate(cells)]
    return lines


def _entry(text: str, padding: Padding, block: Block) -> str:
    if not is_number(text):
        return escaped(text)
    around = padding.around(text) if block.aligns(text) else ("", "")
    left, right = (rf"\phantom{{{number(x)}}}" if x else "" for x in around)
    return f"{left}{number(text)}{right}"


def _caption(content: Content, page: int) -> list[str]:
    if not content.caption and not content.label:
        return [r"\centerline{\emph{(continued)}}\smallskip"] if page else []
    caption = escaped(content.caption or "Posterior estimates")
    if page:
        return [r"\addtocounter{table}{-1}", rf"\caption[]{{{caption} (continued)}}\smallskip"]
    label = rf"\label{{{content.label}}}" if content.label else ""
    return [rf"\caption{{{caption}}}{label}\smallskip"]


def _paragraph(text: str, width: str) -> str:
    return rf"\parbox{{{width}}}{{\raggedright {text}}}\par"


def _wrapped(cell: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(x for line in cell for x in wrap(line, HEADER_CHARACTERS, break_long_words=False))


def _warn_of_scripts(content: Content) -> None:
    texts = [content.caption, *content.notes, *content.warnings]
    texts += [x for row in (content.header, *content.rows) for line in row.lines() for x in line]
    if found := beyond_pdflatex("".join(texts)):
        warnings.warn(
            f"pdflatex has no {' '.join(found[:10])}, and will print their code points. Compile "
            "with XeLaTeX or LuaLaTeX and a font that has them, or give other labels.",
            stacklevel=4,
        )
