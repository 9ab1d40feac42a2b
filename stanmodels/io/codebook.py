"""What is known about a frame's columns: from the columns themselves, and from `DataFrame.attrs`.

`read` also lists the labels in attrs, with a checksum of each entry. An entry that still has its
checksum is only a record of the file, since the column may have been recoded. Any other entry is
the user's, and counts before the column's own labels.
"""

import zlib
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import pandas as pd

from stanmodels.errors import DataError, Option
from stanmodels.io.labelled_array import LabelledArray
from stanmodels.io.labels import Labels

AS_READ = "as_read"


class _Shared(dict[str, Any]):
    """pandas deep-copies attrs at every step, which is slow for a whole survey's labels."""

    def __deepcopy__(self, memo: object) -> "_Shared":
        return _Shared(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


@dataclass(frozen=True)
class Codebook:
    """Each field maps column names to what is known about them."""

    variable_labels: dict[str, str] = field(default_factory=dict)
    value_labels: dict[str, dict[Any, str]] = field(default_factory=dict)
    conflicts: dict[str, Mapping[Any, tuple[str, ...]]] = field(default_factory=dict)
    confirmed: dict[str, bool] = field(default_factory=dict)  # every value is real as it stands
    doubts: dict[str, str] = field(default_factory=dict)  # why its decimal mark is unclear
    unreadable: dict[str, str] = field(default_factory=dict)  # what it holds instead of values
    unclear_na: dict[str, bool] = field(default_factory=dict)  # whether NA is a code or missing
    unlabelled: dict[str, bool] = field(default_factory=dict)  # it has lost the file's labels

    @classmethod
    def of(cls, frame: pd.DataFrame, columns: Iterable[str] | None = None) -> "Codebook":
        names = list(frame.columns if columns is None else columns)
        parts = {}
        for part in fields(cls):
            known = frame.attrs.get(part.name)
            known = known if isinstance(known, Mapping) else {}
            parts[part.name] = {name: known[name] for name in names if known.get(name)}
        book, checksums = cls(**parts), frame.attrs.get(AS_READ, {})
        for name in dict.fromkeys(names):
            if isinstance(column := frame[name], pd.Series):
                book._consult(name, column, checksums.get(name, (None, None)))
        return book

    def _consult(self, name: str, column: pd.Series, checksums: tuple[int | None, ...]) -> None:
        own = column.array._labels if isinstance(column.array, LabelledArray) else Labels()
        title, listed = self.variable_labels.get(name), self.value_labels.pop(name, {})
        if own.variable and (title is None or _checksum(title) == checksums[0]):
            self.variable_labels[name] = own.variable
        if pd.api.types.is_numeric_dtype(column):
            listed = by_number(listed)
        if listed and _checksum(listed) != checksums[1]:
            self.value_labels[name] = dict(listed)
        elif own.values or own.conflicts:
            self.value_labels[name], self.conflicts[name] = dict(own.values), own.conflicts
        elif listed and pd.api.types.is_numeric_dtype(column):
            self.unlabelled[name] = True

    def require_readable(self, name: str) -> None:
        if name in self.doubts:
            comma, point = Option("decimal", ","), Option("decimal", ".")
            raise DataError(f"{self.doubts[name]} Read the file with ", comma, " or ", point, ".")
        if name in self.unreadable:
            raise DataError(f"{name!r} cannot be used, since it holds {self.unreadable[name]}.")

    def attach(self, frame: pd.DataFrame) -> pd.DataFrame:
        """To the frame's attrs alone."""
        frame.attrs.pop(AS_READ, None)
        for part in fields(self):
            frame.attrs.pop(part.name, None)
            known = getattr(self, part.name)
            if known and part.name not in ("conflicts", "unlabelled"):
                frame.attrs[part.name] = _Shared(known)
        return frame

    def attach_as_read(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Its variable labels, which then give way to any that a column gets later."""
        checksums = {name: [_checksum(title), None] for name, title in self.variable_labels.items()}
        self.attach(frame).attrs[AS_READ] = _Shared(checksums)
        return frame

    def applied(self, frame: pd.DataFrame, only: Container[str] | None = None) -> pd.DataFrame:
        """The frame with the labels on its columns of numbers, and all of this in its attrs."""
        columns, checksums = [], _Shared()
        for name, column in frame.items():
            values = self.value_labels.get(name, {})
            is_number = column.dtype.kind in "iuf" and (only is None or name in only)
            if is_number and (values or name in self.variable_labels or self.conflicts.get(name)):
                title = self.variable_labels.get(name, "")
                labels = Labels(by_number(values), title, self.conflicts.get(name, {}))
                columns.append(LabelledArray(column.array, labels).copy())
                checksums[name] = [_checksum(title), _checksum(labels.values)]
                self.value_labels.update({name: dict(labels.values)} if values else {})
            else:
                columns.append(column)
        if not checksums:
            return self.attach(frame)
        made = pd.DataFrame(dict(enumerate(columns)), frame.index, copy=False)
        made = made.set_axis(frame.columns, axis=1)
        made.attrs = frame.attrs
        self.attach(made).attrs[AS_READ] = checksums
        return made


def labelled(column: Any, labels: Mapping[float, str] | None = None, label: str = "") -> pd.Series:
    """A column of numbers with labels, which stay with it through merges and renaming.

    Args:
        column: The numbers.
        labels: Maps codes to their labels.
        label: The label of the variable.

    Examples:
        ```python
        stm.labelled(anes.vote, {0: "Clinton", 1: "Dole"}, "Expected vote")
        ```
    """
    series = pd.Series(column)
    if series.dtype.kind not in "iuf":
        raise DataError(f"Only numbers can be labelled, and this column holds {series.dtype}.")
    if labels is not None and (
        not isinstance(labels, Mapping) or len(by_number(labels)) < len(labels)
    ):
        raise DataError("labels maps codes to their labels, as in {1: 'Yes', 2: 'No'}.")
    own = Labels(by_number(labels or {}), str(label) or getattr(series.array, "label", ""))
    return pd.Series(LabelledArray(series.array, own).copy(), series.index, name=series.name)


def by_number(labels: Mapping[Any, str]) -> dict[Any, str]:
    """Parquet stores attrs as JSON, whose keys are text. Stata labels .a to .z by letter."""
    codes = pd.to_numeric(pd.Index(list(labels), dtype=object), errors="coerce").tolist()
    pairs = zip(codes, labels.values(), strict=True)
    return {int(x) if x % 1 == 0 else x: str(label) for x, label in pairs if not pd.isna(x)}


def _checksum(labels: object) -> int:
    entries = sorted(labels.items()) if isinstance(labels, Mapping) else labels
    return zlib.crc32(ascii(entries).encode())
