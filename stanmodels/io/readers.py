"""One reader for each kind of file. Each imports its library when it is called."""

import csv
import io
import re
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.errors import DataError, Option, suggestion
from stanmodels.formula import limits
from stanmodels.formula.levels import listing
from stanmodels.io import cells
from stanmodels.io.codebook import Codebook

_SEPARATORS = [",", ";", "\t", "|", " "]


def delimited(path: Path, encoding: str | None, hints: cells.Hints) -> pd.DataFrame:
    import chardet
    from clevercsv import Detector

    raw = path.read_bytes()
    text = raw.decode(
        encoding or chardet.detect(raw, max_bytes=len(raw) + 1)["encoding"] or "utf-8"
    )
    text = re.sub(r"\r+\n?", "\n", text).lstrip("\ufeff").rstrip("\x1a")
    if hint := re.match(r'"?sep=(.)"?.*\n', text):  # Excel's own way to name the separator
        separator, text = hint[1], text[hint.end() :]
    else:
        sample = text if len(text) < 10_000 else text[: text.find("\n", 10_000)]
        dialect = Detector().detect(sample, delimiters=_SEPARATORS)
        separator = (dialect and dialect.delimiter) or ","
    if not text.strip():
        raise DataError(f"{path.name} is empty.")
    if separator == " ":
        text = re.sub(r"(?m) +$", "", text)
    lines = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        widths = np.fromiter(map(len, lines), dtype=int)
    except csv.Error as error:
        raise DataError(
            f"Cannot read {path.name} at line {lines.line_num}: {error}. Look for an unmatched "
            "quotation mark there or above."
        ) from None
    limits.check_table(len(widths), int(widths.max()), path.name)
    grid = pd.read_csv(
        io.StringIO(text),
        sep=separator,
        names=range(widths.max()),
        dtype="str",
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    if separator == "\t":  # editors strip the tabs of a line's last empty cells
        widths[1:] = np.maximum(widths[1:], np.maximum.accumulate(widths)[:-1])
    return cells.table(grid, path.name, hints, "." if separator in ", " else None, widths)


def spreadsheet(path: Path, sheet: str | None, hints: cells.Hints) -> pd.DataFrame:
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(path) as book:
        names = book.sheet_names
        load = partial(book.get_sheet_by_name, load_merged_cells=False)
        if sheet is None and len(names) > 1:  # empty sheets and notes are no candidates
            names = [name for name in names if load(name).width > 1] or names
        rows = load(_choose(names, sheet, path, "sheets")).to_python()
    if not rows:
        raise DataError(f"{path.name} is empty.")
    grid = pd.DataFrame(
        [[cells.spelt(cell, hints.decimal) for cell in row] for row in rows], dtype="str"
    )
    return cells.table(grid, path.name, hints, usual=".")


def _choose(names: list[str], wanted: str | None, path: Path, what: str) -> str:
    if wanted is None and len(names) == 1:
        return names[0]
    if wanted is None:
        raise DataError(
            f"{path.name} has {len(names)} {what}: {listing(names)}. Read it with ",
            Option("table"),
            " to name the one to use.",
        )
    if wanted not in names:
        raise DataError(f"{path.name} has no table {wanted!r}. {suggestion(wanted, names)}")
    return str(wanted)


def labelled(path: Path, encoding: str | None) -> pd.DataFrame:
    """Stata and SPSS."""
    import pyreadstat

    reader: Any = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    spss = reader is pyreadstat.read_sav
    frame, meta = reader(str(path), encoding=encoding, user_missing=spss)
    value_labels = dict(meta.variable_value_labels)
    for name, ranges in meta.missing_ranges.items():
        spans = [(span["lo"], span["hi"]) for span in ranges]
        frame[name], value_labels[name] = _without_spans(
            frame[name], value_labels.get(name, {}), spans
        )
    for name, column in frame.select_dtypes(include=object, exclude="str").items():
        if pd.api.types.infer_dtype(column) in ("integer", "integer-na", "floating", "empty"):
            frame[name] = frame[name].astype(float)
    variable_labels = {name: text for name, text in meta.column_names_to_labels.items() if text}
    return Codebook(variable_labels, value_labels).attach(frame)


def r_data(path: Path, table: str | None, encoding: str | None) -> pd.DataFrame:
    import rdata

    def haven_column(values: Any, attributes: Any) -> pd.Series:
        """A column that R's haven read from Stata or SPSS, with its labels in attrs."""
        column = pd.Series(values)
        labels = attributes.get("labels")
        words = (
            {}
            if labels is None
            else dict(
                zip(labels.values.tolist(), labels[labels.dims[0]].values.tolist(), strict=True)
            )
        )
        spans = [(code, code) for code in attributes.get("na_values", ())]
        spans += [tuple(attributes["na_range"])] if "na_range" in attributes else []
        column, words = _without_spans(column, words, spans)
        column.attrs = {"label": "".join(attributes.get("label", ())), "labels": words}
        return column

    def data_frame(columns: Any, attributes: Any) -> pd.DataFrame:
        haven = {str(name): x.attrs for name, x in columns.items() if isinstance(x, pd.Series)}
        plain = {name: x.array if isinstance(x, pd.Series) else x for name, x in columns.items()}
        frame = classes["data.frame"](plain, attributes).rename(columns=str)
        variable_labels = {name: known["label"] for name, known in haven.items()}
        value_labels = {name: known["labels"] for name, known in haven.items()}
        return Codebook(variable_labels, value_labels).attach(frame)

    classes: Any = rdata.conversion.DEFAULT_CLASS_MAP
    constructors = {**classes, "haven_labelled": haven_column, "data.frame": data_frame}
    with warnings.catch_warnings(action="ignore"):  # one for each class that has no constructor
        parsed = rdata.parser.parse_file(path)
        content = rdata.conversion.convert(
            parsed, constructors, default_encoding=encoding or "utf-8"
        )
    objects = content if isinstance(content, dict) else {path.stem: content}
    frames = {str(name): x for name, x in objects.items() if isinstance(x, pd.DataFrame)}
    if not frames:
        raise DataError(f"{path.name} holds no data frame. Save one with saveRDS().")
    return frames[_choose(list(frames), table, path, "data frames")]


def _without_spans(
    column: pd.Series, labels: dict[Any, str], spans: list[Any]
) -> tuple[pd.Series, dict[Any, str]]:
    """Values declared missing become missing, and lose their labels."""
    for low, high in spans:
        column = column.mask(column.between(low, high))
        labels = {code: label for code, label in labels.items() if not low <= code <= high}
    return column, labels
