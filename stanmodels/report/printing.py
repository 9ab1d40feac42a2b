"""A fit as it prints in a terminal and in a notebook."""

import textwrap
from collections.abc import Sequence
from html import escape
from itertools import groupby

import numpy as np
import pandas as pd

from stanmodels.analysis.overview import describe, warning
from stanmodels.analysis.summary import summary_of
from stanmodels.core.description import Description
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.core.variables import Variable

WIDTH, MAX_NAME = 100, 32
MAX_MINOR_ROWS, MAX_PARAMETER_ROWS, ENDS = 3, 60, 5


def formatted(summary: pd.DataFrame) -> pd.DataFrame:
    """The main columns as text, each row with the decimals that show its SD to two digits."""
    shown = [c for c in summary.columns if c in ("mean", "sd") or c.endswith("%")]
    rows = []
    for _, row in summary.iterrows():
        scale = np.ptp(row[shown[2:]]) / 4 if np.isnan(row["sd"]) else row["sd"]
        scale = scale if 0 < scale < np.inf else 1.0
        decimals = int(max(1 - np.floor(np.log10(scale)), 0))
        style = f".{decimals}f" if decimals <= 7 and scale < 1e9 else ".3e"
        cells = [format(row[column], style) for column in shown]
        mixing = ["", ""] if row["sd"] == 0 else [f"{row.ess_bulk:.0f}", f"{row.r_hat:.3f}"]
        rows.append([*cells, f"{row.p_positive:.3f}", *mixing])
    return pd.DataFrame(rows, summary.index, [*shown, "P(>0)", "ess_bulk", "r_hat"])


def as_text(posterior: Posterior[Model]) -> str:
    about, failure = describe(posterior), warning(posterior)
    lines = [*textwrap.wrap(failure, WIDTH), ""] if failure else []
    lines += textwrap.wrap(about.title, WIDTH, subsequent_indent="    ")
    for name, fact in _facts(about):
        lines += _wrapped(f"  {name:<9} ", fact)
    if priors := prior_lines(about.priors):
        lines += ["", "Priors"]
        width = max((len(names) for names, _ in priors if len(names) <= MAX_NAME), default=0)
        for names, prior in priors:
            if len(names) > MAX_NAME:
                lines, names = lines + _wrapped("  ", names), ""
            lines += _wrapped(f"  {names:<{width}}  ", prior)
    lines += ["", *_table_lines(_table(posterior, about)), ""]
    for note in (*about.notes, *_omissions(posterior)):
        lines += _wrapped("Note: ", note)
    if not failure:
        lines += textwrap.wrap(str(posterior.verdict), WIDTH)
    return "\n".join(lines).rstrip()


def as_html(posterior: Posterior[Model]) -> str:
    about, failure = describe(posterior), warning(posterior)

    def listing(pairs: list[tuple[str, str]]) -> str:
        cell = '<td style="text-align:left">{}</td>'.format
        rows = "".join(f"<tr>{cell(escape(a))}{cell(escape(b))}</tr>" for a, b in pairs)
        return f"<table>{rows}</table>"

    parts = [f'<p style="color:#c00"><b>{escape(failure)}</b></p>'] if failure else []
    parts += [f"<p><b>{escape(about.title)}</b></p>", listing(_facts(about))]
    if priors := prior_lines(about.priors):
        parts += ["<p><b>Priors</b></p>", listing(priors)]
    parts.append(_table(posterior, about).to_html(border=0))
    parts += [f"<p>Note: {escape(note)}</p>" for note in (*about.notes, *_omissions(posterior))]
    if not failure:
        parts.append(f"<p>{escape(str(posterior.verdict))}</p>")
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _facts(about: Description) -> list[tuple[str, str]]:
    *first, sampling = about.facts.items()
    return [*first, *([("Ranges", about.ranges)] if about.ranges else []), sampling]


def prior_lines(priors: pd.DataFrame) -> list[tuple[str, str]]:
    """(names, prior) pairs, with a run of parameters under one prior on one line."""
    described = [
        (str(name), ", ".join(filter(None, [prior, on])) + (" (default)" if default else ""))
        for name, prior, on, default in priors.itertuples()
    ]
    lines = []
    for text, run in groupby(described, key=lambda pair: pair[1]):
        names = [name for name, _ in run]
        lines.append((f"{names[0]} to {names[-1]}" if len(names) > 2 else ", ".join(names), text))
    return lines


def _table(posterior: Posterior[Model], about: Description) -> pd.DataFrame:
    variables = [variable for variable in posterior.model.variables if variable.is_summarised]
    names = [row for x in variables for row in _printed(posterior, x)]
    table = formatted(summary_of(posterior, names))
    if not about.is_labelled:
        return table
    labels = [_label(posterior, name) for name in names]
    table["name"] = ["" if x == name else name for x, name in zip(labels, names, strict=True)]
    return table.set_axis(labels)


def _label(posterior: Posterior[Model], name: str) -> str:
    """Thresholds and auxiliary parameters have names that say what they are."""
    is_plain = posterior.variable_of[name].role in ("threshold", "auxiliary")
    return name if is_plain else posterior.labels[name]


def _table_lines(table: pd.DataFrame) -> list[str]:
    """Within the width. A long label wraps, and then has the row's name after it."""
    labels, names = list(table.index), list(table.get("name", []))
    columns = [[head, *own] for head, own in table.items() if head != "name"]
    padded = ([str(x).rjust(max(map(len, column))) for x in column] for column in columns)
    numbers = [" ".join(f" {x}" for x in row) for row in zip(*padded, strict=True)]
    room = max(WIDTH - len(numbers[0]) - 1, 12)
    if any(names) and max(map(len, labels)) + 2 + max(4, *map(len, names)) <= room:
        numbers = [f"{x}  {name}" for x, name in zip(numbers, ["name", *names], strict=True)]
    elif any(names):
        labels = [f"{x} ({name})" if name else x for x, name in zip(labels, names, strict=True)]
    wrapped = [textwrap.wrap(x, room, subsequent_indent="  ") or [""] for x in ["", *labels]]
    width = max(len(line) for label in wrapped for line in label)
    return [
        line.rstrip()
        for (first, *rest), row in zip(wrapped, numbers, strict=True)
        for line in (f"{first:<{width}} {row}", *rest)
    ]


def _is_long(variable: Variable) -> bool:
    if variable.minor:
        return variable.size > MAX_MINOR_ROWS
    return variable.role == "parameter" and variable.size > MAX_PARAMETER_ROWS


def _printed(posterior: Posterior[Model], variable: Variable) -> Sequence[str]:
    """Of a long variable that matters, the rows with the lowest and highest means."""
    if variable.minor or not _is_long(variable):
        return variable.rows[: MAX_MINOR_ROWS if variable.minor else None]
    rows = sorted(variable.rows, key=lambda row: posterior.rows[row].mean())
    return [*rows[:ENDS], *rows[-ENDS:]]


def _omissions(posterior: Posterior[Model]) -> list[str]:
    long = [x for x in posterior.model.variables if x.is_summarised and _is_long(x)]
    listed = ", ".join(f"{variable.name} ({variable.size:,})" for variable in long)
    return [f"The summary has all the rows of {listed}."] if long else []


def _wrapped(lead: str, text: str) -> list[str]:
    hanging = " " * max(len(lead), 4)
    return textwrap.wrap(text, WIDTH, initial_indent=lead, subsequent_indent=hanging)
