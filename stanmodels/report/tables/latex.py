"""A table in LaTeX, with booktabs' rules, sized to fit the page."""

import warnings
from dataclasses import replace
from textwrap import wrap

from stanmodels.report.tables.content import Content, Row
from stanmodels.report.tables.latex_text import beyond_pdflatex, escaped, number

# How many ems of each size go in a line of the article class, and how many lines on its page.
SIZES = {"": (32.0, 43), r"\small": (35.0, 47), r"\footnotesize": (38.5, 54)}
CHARACTER, GAP = 0.5, 0.8
NARROWEST_LABELS = 10.0
HEADER_CHARACTERS = 12


def as_latex(content: Content) -> str:
    """A float cannot break, so a table too wide or too long continues in further ones."""
    _warn_of_scripts(content)
    content = replace(content, header=Row("", tuple(map(_wrapped, content.header.cells))))
    widest = max(room for room, _ in SIZES.values())
    panels = content.panels(_widths(content), widest - NARROWEST_LABELS)
    output = [r"% Needs \usepackage{booktabs}."]
    for count, lines in enumerate(lines for panel in panels for lines in _floats(panel)):
        output += [r"\begin{table}[htbp]", *_caption(content, count), *lines, r"\end{table}"]
    return "\n".join([*output, ""])


def _widths(content: Content) -> list[float]:
    pairs = zip(content.number_widths(), content.header.cells, strict=True)
    return [max([width, *(0.58 * len(line) for line in head)]) + GAP for width, head in pairs]


def _floats(content: Content) -> list[list[str]]:
    """In the largest size at which the table fits one page."""
    labels = 1 + CHARACTER * max(len(row.label) for row in content.rows)
    taken = sum(_widths(content))
    for size in SIZES:
        line, height = SIZES[size]
        room = max(line - taken, NARROWEST_LABELS)
        pages = _pages(content, room if labels > room else None, height)
        if len(pages) == 1 and min(labels, 1.5 * NARROWEST_LABELS) + taken <= line:
            break
    first = "l" if labels <= room else rf"p{{\dimexpr\linewidth-{line - room:.1f}em\relax}}"
    width = r"0.75\linewidth" if labels + taken < 0.7 * SIZES[""][0] else r"\linewidth"
    columns = first + ("c" if content.stacked else "r") * len(content.header.cells)
    opening = [
        rf"\centering{size}\setlength{{\tabcolsep}}{{{GAP / 2}em}}",
        *(_paragraph(rf"\textbf{{{escaped(x)}}}", width) + r"\medskip" for x in content.warnings),
        rf"\begin{{tabular*}}{{{width}}}{{@{{\extracolsep{{\fill}}}}{columns}@{{}}}}",
        r"\toprule",
        *(" & ".join(map(escaped, cells)) + r" \\" for cells in content.header.lines()),
        r"\midrule",
    ]
    floats = [[*opening, *body, r"\bottomrule", r"\end{tabular*}"] for body in pages]
    if content.notes:
        notes = _paragraph(rf"\emph{{Note:}} {escaped(' '.join(content.notes))}", width)
        floats[-1].append(rf"\par\smallskip\footnotesize{notes}")
    return floats


def _pages(content: Content, room: float | None, max_lines: int) -> list[list[str]]:
    """The lines of each float. `room` is the width that labels wrap to, if they do."""
    pages: list[list[str]] = [[]]
    used = top = 3 + len(content.header.lines()) + sum(1 + len(x) // 65 for x in content.warnings)
    for title, rows in content.blocks:
        for i, row in enumerate(rows):
            lines = row.lines()
            wraps = int(CHARACTER * len(row.label) // (room - 1)) if room else 0
            height = len(lines) + wraps + (i == 0)
            if not title and i == 0:  # the foot stays whole, with the notes
                height += len(rows) + len(" ".join(content.notes)) // 80
            if used + height > max_lines and pages[-1] and (title or i == 0):
                pages, used = [*pages, []], top
            page, used = pages[-1], used + height
            if i == 0 and page:
                page.append(r"\addlinespace" if title else r"\midrule")
            if title and (i == 0 or not page):
                page.append(rf"\multicolumn{{{len(lines[0])}}}{{@{{}}l}}{{\emph{{{title}}}}} \\")
            label = (r"\quad " if title else "") + escaped(row.label)
            if room:
                label = rf"\raggedright\hangindent=2em {label}"
            cells = [[number(x) for x in line[1:]] for line in lines]
            if wraps and len(lines) > 1:  # keeps the uncertainty just below its estimate
                stack = r"\begin{{tabular}}[t]{{@{{}}c@{{}}}}{}\end{{tabular}}".format
                cells = [[stack(r"\\".join(cell)) for cell in zip(*cells, strict=True)]]
            page += [" & ".join([label * (j == 0), *x]) + r" \\" for j, x in enumerate(cells)]
    return pages


def _caption(content: Content, page: int) -> list[str]:
    if not content.caption and not content.label:
        return []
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
    texts = [content.caption, *content.notes, *content.warnings, *(x.label for x in content.rows)]
    texts += [line for cell in content.header.cells for line in cell]
    if found := beyond_pdflatex("".join(texts)):
        warnings.warn(
            f"pdflatex has no {' '.join(found[:10])}, and will print their code points. Compile "
            "with XeLaTeX or LuaLaTeX and a font that has them, or give other labels.",
            stacklevel=4,
        )
