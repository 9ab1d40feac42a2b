"""What a file says about its columns, carried along in `DataFrame.attrs`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import pandas as pd


class _Shared(dict[str, Any]):
    """pandas deep-copies attrs at every step, which is slow for a whole survey's labels."""

    def __deepcopy__(self, memo: object) -> "_Shared":
        return _Shared(self)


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

    def attach(self, frame: pd.DataFrame) -> pd.DataFrame:
        for part in fields(self):
            frame.attrs.pop(part.name, None)
            if known := getattr(self, part.name):
                frame.attrs[part.name] = _Shared(known)
        return frame


def _by_number(labels: Mapping[Any, str]) -> dict[Any, str]:
    """Parquet stores attrs as JSON, whose keys are text. Stata labels .a to .z by letter."""
    codes = pd.to_numeric(pd.Index(list(labels), dtype=object), errors="coerce").tolist()
    pairs = zip(codes, labels.values(), strict=True)
    return {code: str(label) for code, label in pairs if not pd.isna(code)}
