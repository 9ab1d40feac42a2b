"""One reader for each kind of file. Each imports its library when it is called."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.errors import DataError
from stanmodels.io import archives, cells, grids
from stanmodels.io.codebook import Codebook
from stanmodels.io.columns import without_spans
from stanmodels.io.r_files import r_data
from stanmodels.io.request import Request
from stanmodels.io.text_files import delimited


def any_format(path: Path, request: Request) -> pd.DataFrame:
    if path.suffix.lower() in archives.SUFFIXES:
        with TemporaryDirectory(prefix="stanmodels-") as folder:
            path, request = archives.unpacked(path, request, Path(folder), READERS)
            return READERS.get(path.suffix.lower(), delimited)(path, request)
    return READERS.get(path.suffix.lower(), delimited)(path, request)


def spreadsheet(path: Path, request: Request) -> pd.DataFrame:
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(path) as book:
        names, load = book.sheet_names, book.get_sheet_by_name
        if request.table is None and len(names) > 1:  # empty sheets and notes are no candidates
            names = [x for x in names if load(x, load_merged_cells=False).width > 1] or names
        sheet = load(
            request.table_among(names, "sheets"), load_merged_cells=path.suffix.lower() != ".ods"
        )
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
        first = sheet.start[1] if sheet.start else 0
    if not rows:
        raise DataError(f"{request.source} is empty.")
    spell = partial(cells.spelt, decimal=request.decimal)
    lines = (list(map(spell, row[first:])) for row in rows)
    return grids.table(lines, request, usual=".")


def statistical(path: Path, request: Request, kind: str) -> pd.DataFrame:
    """Stata, SPSS and SAS."""
    import pyreadstat

    options: dict[str, Any] = {} if kind == "por" else {"encoding": request.encoding}
    reader = partial(getattr(pyreadstat, f"read_{kind}"), str(path), **options)
    if request.columns is not None:
        names = reader(metadataonly=True)[1].column_names
        reader = partial(reader, usecols=[names[place] for place in request.chosen(names)])
    frame, meta = reader(user_missing=True) if kind == "sav" else reader()
    value_labels = dict(meta.variable_value_labels)
    for name, ranges in meta.missing_ranges.items():
        spans = [(span["lo"], span["hi"]) for span in ranges]
        frame[name], value_labels[name] = without_spans(
            frame[name], value_labels.get(name, {}), spans
        )
    for name, column in frame.loc[:, frame.dtypes == np.dtype(object)].items():
        if pd.api.types.infer_dtype(column) in ("integer", "integer-na", "floating", "empty"):
            frame[name] = frame[name].astype(float)
    variable_labels = {name: text for name, text in meta.column_names_to_labels.items() if text}
    return Codebook(variable_labels, value_labels).attach(frame)


def parquet(path: Path, request: Request) -> pd.DataFrame:
    from pyarrow.parquet import read_schema

    if request.columns is None:
        return pd.read_parquet(path)
    names = read_schema(path).names
    return pd.read_parquet(path, columns=[names[place] for place in request.chosen(names)])


READERS: dict[str, Callable[[Path, Request], pd.DataFrame]] = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), delimited),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), spreadsheet),
    **{f".{kind}": partial(statistical, kind=kind) for kind in ("dta", "sav", "por", "sas7bdat")},
    ".zsav": partial(statistical, kind="sav"),
    ".xpt": partial(statistical, kind="xport"),
    **dict.fromkeys((".rds", ".rda", ".rdata"), r_data),
    **dict.fromkeys((".parquet", ".pq"), parquet),
}
