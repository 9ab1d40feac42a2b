"""A table of answers or counts, as the models hold it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from stanmodels.arrays import Ints
from stanmodels.core.observations import Observations, OutcomeKind, Source
from stanmodels.core.protocol import Arrays, Record
from stanmodels.errors import LimitError, ModelError, Option
from stanmodels.formula.levels import show

MAX_CELLS = 2_000_000


def check_size(rows: int, columns: int, limit: int = MAX_CELLS) -> None:
    if rows * columns > limit:
        raise LimitError(
            f"The table has {rows:,} rows and {columns:,} columns, and the limit is {limit:,} "
            "cells. Keep fewer columns, or fit the rows in parts."
        )


@dataclass(frozen=True, eq=False)
class Grid:
    rows: pd.Index  # empty in a fit that was saved without them
    columns: pd.Index
    size: int  # of the rows
    stored: Ints | None  # counts, or places in each column's scale with -1 for a missing answer
    scales: list[list[str]] = field(default_factory=list)  # none for counts
    party: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    @property
    def values(self) -> Ints:
        if self.stored is None:
            raise ModelError(
                "This needs the model's data, and the fit was saved without them. Use a copy that "
                "was not saved with ",
                Option("data", False),
                ".",
            )
        return self.stored

    @cached_property
    def widths(self) -> Ints:
        return np.array([len(scale) for scale in self.scales])

    @cached_property
    def cells(self) -> tuple[Ints, Ints]:
        """The row and column of each answer or count."""
        rows, columns = np.nonzero(self.values >= 0)
        return rows, columns

    @cached_property
    def categories(self) -> list[str]:
        """Of all columns together."""
        return list(dict.fromkeys(x for own in sorted(self.scales, key=len)[::-1] for x in own))

    def in_categories(self, places: Ints) -> Ints:
        """From each cell's place in its own scale, along the last axis. Counts stay as they are."""
        if all(scale == self.categories for scale in self.scales):
            return places
        flat = np.array([self.categories.index(x) for scale in self.scales for x in scale])
        return flat[places + (np.cumsum(self.widths) - self.widths)[self.cells[1]]]

    def observations(self) -> Observations:
        (rows, columns), name = self.cells, "answers" if self.scales else "counts"
        frame = pd.DataFrame(
            {
                "row": pd.Categorical.from_codes(rows, self.rows),
                "item" if self.scales else "word": pd.Categorical.from_codes(columns, self.columns),
            }
        )
        kind: OutcomeKind = "binary" if len(self.categories) == 2 else "nominal"
        y, ones = self.in_categories(self.values[rows, columns]), np.ones(len(rows))
        source = Source(frame, np.arange(len(y)), len(y), (), {}, dict.fromkeys(frame, True))
        return Observations(
            name,
            kind if self.scales else "count",
            y.astype(float),
            ones,
            ones,
            label=f"the {name}",
            categories=tuple(self.categories),
            codes=tuple(self.categories),
            source=source,
        )

    def keeping(self, rows: np.ndarray, columns: np.ndarray, *notices: str) -> Self:
        """By two masks."""
        return type(self)(
            self.rows[rows],
            self.columns[columns],
            int(rows.sum()),
            self.values[rows][:, columns],
            [x for x, kept in zip(self.scales, columns, strict=False) if kept],
            [x for x, kept in zip(self.party, rows, strict=False) if kept],
            [*self.notices, *notices],
        )

    def without_rows(self) -> Self:
        """A notice names rows only after its colon."""
        notices = [f"{x.split(': ')[0].rstrip('.')}." for x in self.notices]
        return replace(self, rows=pd.Index([]), stored=None, party=[], notices=notices)

    def to_record(self) -> tuple[Record, Arrays]:
        rows = self.rows.tolist() if self.rows.dtype.kind in "if" else list(map(show, self.rows))
        record = {"rows": rows, "columns": self.columns.tolist(), "size": self.size}
        record |= {"scales": self.scales, "party": self.party, "notices": self.notices}
        name = None if self.rows.name is None else str(self.rows.name)
        return record | {"name": name}, {} if self.stored is None else {"values": self.stored}

    @classmethod
    def from_record(cls, record: Record, arrays: Arrays) -> Self:
        return cls(
            pd.Index(record["rows"], name=record["name"]),
            pd.Index(record["columns"]),
            record["size"],
            arrays.get("values"),
            *(record[key] for key in ("scales", "party", "notices")),
        )
