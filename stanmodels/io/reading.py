"""Files and frames of any kind as a pandas DataFrame."""

import os
from collections.abc import Collection, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from stanmodels.errors import DataError, LimitError, Option, StanModelsError, suggestion
from stanmodels.io import cells, readers
from stanmodels.io.codebook import Codebook
from stanmodels.io.columns import Missing, missing_codes, plain_column
from stanmodels.io.request import Request
from stanmodels.io.text_type import TEXT


def read(
    path: str | os.PathLike[str],
    *,
    columns: Sequence[str] | None = None,
    missing: Missing = None,
    table: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Reads CSV, TSV, Excel, Stata, SPSS, SAS, R data or Parquet, with the columns' labels.

    Args:
        path: The file, which may be compressed.
        columns: The only columns to read.
        missing: The codes or labels that mean no answer, as one list or by column. An empty list
            says that all of a column's values are real.
        table: The name of a sheet, of an R data frame or of a file in a zip archive.
        encoding: The encoding of a text file. By default it is detected.
        decimal: "." or ",". By default it is detected.

    Examples:
        ```python
        anes.to_csv("wave.csv", index=False)
        stm.read("wave.csv", columns=["vote", "age"], missing={"age": 99})
        ```
    """
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"read takes the path of a file, not a {type(path).__name__}.")
    file = File(path, table, encoding, decimal)
    if columns is None:
        return _without_codes(file.read(missing=missing), missing)
    names = list(dict.fromkeys(columns)) if pd.api.types.is_list_like(columns) else [columns]
    if not names or not all(isinstance(name, str) for name in names):
        raise DataError(Option("columns"), f" lists the names of columns, not {columns!r}.")
    return _without_codes(file.read(names, missing=missing), missing)[names]


@dataclass(frozen=True)
class File:
    """A data file, and how it is to be read once the columns are known."""

    path: str | os.PathLike[str]
    table: str | None = None
    encoding: str | None = None
    decimal: str | None = None

    def read(
        self,
        columns: Sequence[Any] | None = None,
        optional: Collection[str] = (),
        missing: Missing = None,
    ) -> pd.DataFrame:
        """With the labels in attrs. Of the `missing` codes, only words among numbers are gone."""
        if self.decimal not in (None, ".", ","):
            raise DataError(Option("decimal"), f" is '.' or ',', not {self.decimal!r}.")
        file = Path(os.path.expanduser(self.path))
        if not os.path.isfile(file):
            nearby = os.listdir(file.parent) if os.access(file.parent, os.R_OK | os.X_OK) else []
            hint = suggestion(file.name, nearby)
            raise DataError(f"There is no file {str(file)!r}. {hint if hint.endswith('?') else ''}")
        given = missing if isinstance(missing, Mapping) else {}
        verbatim = [x for x, codes in given.items() if isinstance(codes, Sized) and not len(codes)]
        request = Request(file.name, self.table, self.encoding, self.decimal, verbatim)
        if columns is not None:
            request = replace(request, columns=[*columns, *given], optional=optional)
        try:
            return _with_numbers(readers.any_format(file, request), missing)
        except StanModelsError:
            raise
        except MemoryError:
            raise LimitError(
                f"{file.name} does not fit in memory. Read only the columns that you need, as a "
                "fit does when it is given the file's path."
            ) from None
        except Exception as error:  # each library has errors of its own for a damaged file
            raise DataError(
                f"Cannot read {file.name}: {error}. Check that the file is whole and that its "
                "extension matches its format, or give its ",
                Option("encoding"),
                ".",
            ) from error


def _with_numbers(frame: pd.DataFrame, missing: Missing) -> pd.DataFrame:
    """Text becomes numbers, where missing codes were all that kept it from being so."""
    doubts = frame.attrs.get("doubts", {})
    for name, codes in missing_codes(missing, frame).items():
        if codes and getattr(frame[name], "dtype", None) == TEXT and name not in doubts:
            column = plain_column(name, frame[name])
            if values := column.matches(codes):
                column.discard(values)
                numbers = cells.retyped(frame[name].mask(column.absent))
                frame[name] = numbers if numbers.dtype.kind in "if" else frame[name]
    return frame


def _without_codes(frame: pd.DataFrame, missing: Missing) -> pd.DataFrame:
    book = Codebook.of(frame)
    for name, codes in missing_codes(missing, frame).items():
        if not codes:
            book.confirmed[name] = True
        elif isinstance(series := frame[name], pd.Series) and name not in book.unreadable:
            column = plain_column(name, series)
            column.labels = book.value_labels.pop(name, {})
            values = column.matches(codes)
            column.discard(values)
            if column.labels:
                book.value_labels[name] = column.labels
            is_factor = column.origin == "categories"
            frame[name] = column.values if is_factor else series.mask(column.absent)
    return book.applied(frame)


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
                data[name] = data[name].astype(TEXT)
            elif type(kind).__name__ == "Enum":
                data[name] = data[name].cat.as_ordered()
    if not isinstance(data, pd.DataFrame):
        raise DataError(
            f"Data must be a pandas or polars DataFrame or a path, not {type(data).__name__}."
        )
    if data.columns.inferred_type != "string":
        data = data.set_axis([str(name) for name in data.columns], axis=1)
    return data
