"""Files and frames of any kind as a pandas DataFrame."""

import os
from collections.abc import Mapping, Sized
from pathlib import Path
from typing import Any

import pandas as pd

from stanmodels.errors import DataError, Option, StanModelsError, suggestion
from stanmodels.io import cells, readers
from stanmodels.io.codebook import Codebook, remember_codes
from stanmodels.io.columns import Missing, missing_codes, plain_column


def read(
    path: str | os.PathLike[str],
    *,
    missing: Missing = None,
    table: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Reads CSV, TSV, Excel, Stata, SPSS, R data or Parquet, with its labels in `attrs`.

    `missing` maps columns to the codes or labels that mean no answer, or is one list for all
    columns. An empty list says that all of a column's values are real. `table` names a sheet or
    an R data frame. `encoding` and `decimal` are detected unless given.
    """
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"read takes the path of a file, not a {type(path).__name__}.")
    if decimal not in (None, ".", ","):
        raise DataError(Option("decimal"), f" is '.' or ',', not {decimal!r}.")
    file = Path(os.path.expanduser(path))
    if not os.path.isfile(file):
        nearby = os.listdir(file.parent) if os.access(file.parent, os.R_OK | os.X_OK) else []
        hint = suggestion(file.name, nearby)
        raise DataError(f"There is no file {str(file)!r}. {hint if hint.endswith('?') else ''}")
    given = missing.items() if isinstance(missing, Mapping) else ()
    hints = cells.Hints(
        decimal, [x for x, codes in given if isinstance(codes, Sized) and not len(codes)]
    )
    try:
        match file.suffix.lower():
            case ".xlsx" | ".xlsm" | ".xlsb" | ".xls" | ".ods":
                frame = readers.spreadsheet(file, table, hints)
            case ".dta" | ".sav" | ".zsav":
                frame = readers.labelled(file, encoding)
            case ".rds" | ".rda" | ".rdata":
                frame = readers.r_data(file, table, encoding)
            case ".parquet" | ".pq":
                frame = pd.read_parquet(file)
            case _:
                frame = readers.delimited(file, encoding, hints)
    except StanModelsError:
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        raise DataError(
            f"Cannot read {file.name}: {error}. Check that the file is whole and that its "
            "extension matches its format, or give its ",
            Option("encoding"),
            ".",
        ) from error
    return remember_codes(_without_codes(frame, missing))


def _without_codes(frame: pd.DataFrame, missing: Missing) -> pd.DataFrame:
    book = Codebook.of(frame)
    for name, codes in missing_codes(missing, frame).items():
        if not codes:
            book.confirmed[name] = True
        elif isinstance(series := frame[name], pd.Series):
            column = plain_column(name, series)
            column.labels = book.value_labels.pop(name, {})
            values = column.matches(codes)
            column.discard(values)
            if column.labels:
                book.value_labels[name] = column.labels
            if column.origin == "categories":
                frame[name] = column.values
            elif column.origin == "text" and values:
                frame[name] = cells.retyped(series.mask(column.absent))
            else:
                frame[name] = series.mask(column.absent)
    return book.attach(frame)


def as_frame(data: Any) -> pd.DataFrame:
    """A pandas or polars frame, a path, or a mapping of columns and single values."""
    if isinstance(data, str | os.PathLike):
        return read(data)
    if isinstance(data, pd.Series):
        data = data.to_dict()
    if isinstance(data, Mapping):
        single = not any(map(pd.api.types.is_list_like, data.values()))
        try:
            data = pd.DataFrame(dict(data), index=[0] if single else None)
        except (ValueError, TypeError) as error:
            raise DataError(f"The columns do not make a table: {error}.") from None
    elif type(data).__module__.startswith("polars") and hasattr(data, "lazy"):
        table = data.lazy().collect()
        data = table.to_pandas()
        for name, kind in table.schema.items():
            if type(kind).__name__ == "Categorical":  # its levels are in no meaningful order
                data[name] = data[name].astype("str")
    if not isinstance(data, pd.DataFrame):
        raise DataError(
            f"Data must be a pandas or polars DataFrame or a path, not {type(data).__name__}."
        )
    if data.columns.inferred_type != "string":
        data = data.set_axis([str(name) for name in data.columns], axis=1)
    return data
