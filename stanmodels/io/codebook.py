"""What a file says about its columns, carried along in `DataFrame.attrs`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.errors import DataError, Option


class _Shared(dict[str, Any]):
    """pandas deep-copies attrs at every step, which is slow for a whole survey's labels."""

    as_read: pd.DataFrame | None = None  # the labelled columns, as the file had them

    def __deepcopy__(self, memo: object) -> "_Shared":
        copied = _Shared(self)
        copied.as_read = self.as_read
        return copied

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)  # a pickled subset must not carry the other rows


@dataclass(frozen=True)
class Codebook:
    """Each field maps column names to what is known about them."""

    variable_labels: dict[str, str] = field(default_factory=dict)
    value_labels: dict[str, dict[Any, str]] = field(default_factory=dict)
    confirmed: dict[str, bool] = field(default_factory=dict)  # every value is real as it stands
    doubts: dict[str, str] = field(default_factory=dict)  # why a column cannot be used as read

    @classmethod
    def of(cls, frame: pd.DataFrame, columns: Iterable[str] | None = None) -> "Codebook":
        names = list(frame.columns if columns is None else columns)
        parts = {}
        for part in fields(cls):
            known = frame.attrs.get(part.name)
            known = known if isinstance(known, Mapping) else {}
            parts[part.name] = {name: known[name] for name in names if known.get(name)}
        for name, labels in parts["value_labels"].items():
            numeric = all(pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes[[name]])
            parts["value_labels"][name] = _by_number(labels) if numeric else dict(labels)
        return cls(**parts)

    def require_settled(self, name: str) -> None:
        if name in self.doubts:
            comma, point = Option("decimal", ","), Option("decimal", ".")
            raise DataError(f"{self.doubts[name]} Read the file with ", comma, " or ", point, ".")

    def attach(self, frame: pd.DataFrame) -> pd.DataFrame:
        for part in fields(self):
            frame.attrs.pop(part.name, None)
            if known := getattr(self, part.name):
                frame.attrs[part.name] = _Shared(known)
        return frame


def remember_codes(frame: pd.DataFrame) -> pd.DataFrame:
    """Keeps the codes that the value labels were written for."""
    labels = frame.attrs.get("value_labels")
    if isinstance(labels, _Shared) and frame.index.is_unique and frame.columns.is_unique:
        labels.as_read = pd.DataFrame({name: frame[name].array for name in labels}, frame.index)
    return frame


def was_recoded(frame: pd.DataFrame, name: str) -> bool:
    """Whether most codes have changed since reading, as in `6 - x`, making the labels wrong."""
    as_read = getattr(frame.attrs.get("value_labels"), "as_read", None)
    if as_read is None or name not in as_read or frame.index.nlevels != as_read.index.nlevels:
        return False
    rows = as_read.index.get_indexer(frame.index)
    renumbered = len(frame) < len(as_read) and np.array_equal(rows, np.arange(len(frame)))
    if renumbered or (rows < 0).any():
        return False
    pairs = pd.DataFrame({"old": as_read[name].array[rows], "new": frame[name].array}).dropna()
    changes = pairs.drop_duplicates().astype(object)
    # Rows that were merely reordered give no single new code for each old one.
    if not changes["old"].is_unique or len(pairs) < 3 * len(changes):
        return False
    reordered = pairs["old"].is_monotonic_increasing and pairs["new"].is_monotonic_decreasing
    return not reordered and bool((changes["old"] != changes["new"]).mean() > 0.5)


def _by_number(labels: Mapping[Any, str]) -> dict[Any, str]:
    """Parquet stores attrs as JSON, whose keys are text. Stata labels .a to .z by letter."""
    codes = pd.to_numeric(pd.Index(list(labels), dtype=object), errors="coerce").tolist()
    pairs = zip(codes, labels.values(), strict=True)
    return {code: str(label) for code, label in pairs if not pd.isna(code)}
