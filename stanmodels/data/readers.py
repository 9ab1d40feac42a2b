"""One reader for each kind of file. Each imports its library when it is called."""

import csv
import io
import re
import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from stanmodels.data import cells
from stanmodels.data.codebook import Codebook
from stanmodels.data.levels import listing, show
from stanmodels.errors import DataError, suggestion

_SEPARATORS = [",", ";", "\t", "|", " "]


def delimited(path: Path, encoding: str | None, decimal: str | None) -> pd.DataFrame:
    import chardet
    from clevercsv import Detector

    raw = path.read_bytes()
    text = raw.decode(
        encoding or chardet.detect(raw, max_bytes=len(raw) + 1)["encoding"] or "utf-8"
    )
    text = re.sub(r"\r+\n?", "\n", text).lstrip("\ufeff").rstrip("\x1a")
    if hint := re.match(r'"?sep=(.)"?.*\n', text):  # Excel's own way to name the separator
        separator, quote, text = hint[1], '"', text[hint.end() :]
    else:
        sample = text if len(text) < 20_000 else text[: text.find("\n", 20_000)]
        dialect = Detector().detect(sample, delimiters=_SEPARATORS)
        separator = (dialect and dialect.delimiter) or ","
        quote = (dialect and dialect.quotechar) or '"'
    lines = csv.reader(
        io.StringIO(text), delimiter=separator, quotechar=quote, skipinitialspace=True, strict=False
    )
    rows = list(lines)
    if not any(rows):
        raise DataError(f"{path.name} is empty.")
    usual = "." if separator == "," else None
    return cells.table(pd.DataFrame(rows, dtype="str"), path.name, decimal, usual)


def spreadsheet(path: Path, sheet: str | int | None, decimal: str | None) -> pd.DataFrame:
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(path) as book:
        names = book.sheet_names
        if sheet is None:
            grids = {name: book.get_sheet_by_name(name) for name in names}
            names = [
                name for name in names if grids[name].height > 1 and grids[name].width > 1
            ] or names[:1]
        rows = book.get_sheet_by_name(_choose(names, sheet, path, "sheets")).to_python()
    if not rows:
        raise DataError(f"{path.name} is empty.")
    grid = pd.DataFrame([[show(cell) for cell in row] for row in rows], dtype="str")
    return cells.table(grid, path.name, decimal, usual=".")


def _choose(names: list[str], wanted: str | int | None, path: Path, what: str) -> str:
    if wanted is None and len(names) == 1:
        return names[0]
    if wanted is None:
        raise DataError(
            f"{path.name} has {len(names)} {what}: {listing(names)}. "
            "Read it with table= to name the one to use."
        )
    if wanted not in names:
        raise DataError(f"{path.name} has no table {wanted!r}. {suggestion(wanted, names)}")
    return str(wanted)


def labelled(path: Path, encoding: str | None) -> pd.DataFrame:
    """Stata and SPSS. Declared missing values become missing, and lose their labels."""
    import pyreadstat

    reader: Any = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    spss = reader is pyreadstat.read_sav
    frame, meta = reader(str(path), encoding=encoding, user_missing=spss)
    value_labels = dict(meta.variable_value_labels)
    for name, ranges in meta.missing_ranges.items():
        for span in ranges:
            frame[name] = frame[name].mask(frame[name].between(span["lo"], span["hi"]))
            known = value_labels.get(name, {}).items()
            value_labels[name] = {c: x for c, x in known if not span["lo"] <= c <= span["hi"]}
    for name in frame.columns[frame.dtypes == object]:
        if pd.api.types.infer_dtype(frame[name]) in ("integer", "integer-na", "floating", "empty"):
            frame[name] = frame[name].astype(float)
    variable_labels = {name: text for name, text in meta.column_names_to_labels.items() if text}
    return Codebook(variable_labels, value_labels).attach(frame)


def r_data(path: Path, table: str | int | None, encoding: str | None) -> pd.DataFrame:
    import rdata

    found: list[tuple[Any, Any]] = []

    def haven_column(values: Any, attributes: Any) -> Any:
        series = pd.Series(values)
        series.attrs = dict(attributes)
        found.append((series, attributes))
        return series

    with warnings.catch_warnings(action="ignore"):
        parsed = rdata.parser.parse_file(path)
        content = rdata.conversion.convert(parsed, default_encoding=encoding or "utf-8")
    objects = content if isinstance(content, dict) else {path.stem: content}
    frames = {str(name): x for name, x in objects.items() if isinstance(x, pd.DataFrame)}
    if not frames:
        raise DataError(f"{path.name} holds no data frame. Save one with saveRDS().")
    return frames[_choose(list(frames), table, path, "data frames")].rename(columns=str)
