"""The rows of a table: their names, and the columns that describe them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.analysis.subgroups import aligned
from stanmodels.errors import DataError, ModelError, Option, suggestion
from stanmodels.formula.levels import folded, listing, show
from stanmodels.io.columns import require_columns

PARTY = ("party", "party_code")


@dataclass(frozen=True)
class Layout:
    """Which columns are not answers or counts."""

    names: str | None = None
    party: Any = None  # a column's name, or a Series
    ignore: Sequence[str] = ()

    @property
    def columns(self) -> list[str]:
        named = [x for x in (self.names, self.party) if isinstance(x, str)]
        return [*named, *([self.ignore] if isinstance(self.ignore, str) else self.ignore)]


def is_text(column: pd.Series) -> bool:
    values = column.cat.categories if column.dtype == "category" else column
    return pd.api.types.infer_dtype(values) in ("string", "mixed", "mixed-integer")


def named(frame: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Indexed by the rows' names. Unless stated, those are the first column of distinct words."""
    require_unique(frame.columns, "column")
    require_columns(frame, layout.columns)
    if frame.empty:
        raise DataError("The data have no rows, or no columns.")
    name = layout.names
    if name is None and frame.index.name is None and frame.index.dtype.kind == "i":
        words = (x for x in frame if x not in layout.columns and is_text(frame[x]))
        name = next((x for x in words if frame[x].nunique() > max(4, len(frame) * 0.8)), None)
    if name is not None:
        if frame[name].isna().any():
            raise DataError(f"{name!r} names the rows, but one of its cells is empty.")
        frame = frame.set_index(pd.Index(frame[name].tolist(), name=name)).drop(columns=name)
    if isinstance(frame.index, pd.MultiIndex):
        frame = frame.set_axis([" ".join(map(show, key)) for key in frame.index])
    require_unique(frame.index, "row")
    return frame


def require_unique(labels: pd.Index, what: str) -> None:
    if not labels.is_unique:
        twice = listing(labels[labels.duplicated()].unique().tolist())
        raise DataError(f"Several {what}s are named {twice}. Give each a name of its own.")


def parties(about: pd.DataFrame, party: Any) -> list[str]:
    """Of each row, or none. An empty one is unknown."""
    if party is None:
        party = next((x for x in about if folded(x).lstrip("_") in PARTY), None)
    if party is None:
        return []
    if isinstance(party, str):
        require_columns(about, [party])
    elif not isinstance(party, pd.Series):
        raise ModelError(Option("party"), " is a column's name, or a Series under the rows' names.")
    column = about[party] if isinstance(party, str) else aligned(party, about.index, "party")
    labels = getattr(column.array, "labels", {})
    return ["" if pd.isna(x) else show(labels.get(x, x)) for x in column]


def chosen_rows(wanted: Any, rows: pd.Index, party: Sequence[str], option: str) -> np.ndarray:
    """A mask, from a row's label, a party, a list of those or a boolean Series."""
    if isinstance(wanted, pd.Series) and pd.api.types.is_bool_dtype(wanted):
        return aligned(wanted, rows, option).to_numpy(bool)
    names, mask = np.array([show(x) for x in rows]), np.zeros(len(rows), bool)
    for label in wanted if pd.api.types.is_list_like(wanted) else [wanted]:
        if isinstance(label, bool | np.bool_):
            raise ModelError(Option(option), " takes booleans as a Series under the rows' names.")
        found = names == show(label)
        found = found if found.any() or not party else np.array(party) == show(label)
        if not found.any():
            hint = suggestion(label, [*names, *party])
            raise DataError(f"No fitted row or party is named {label!r}. {hint}")
        mask |= found
    return mask
