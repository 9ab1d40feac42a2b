"""The columns of choice() and available(), of which each category of the outcome has its own."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats
from stanmodels.errors import DataError, Option
from stanmodels.formula.levels import Levels, folded, listing, show
from stanmodels.formula.parsing import Formula


@dataclass(frozen=True)
class Alternatives:
    choices: dict[str, list[str]]  # by stem
    ballot: list[str]

    @property
    def columns(self) -> list[str]:
        return [*(name for names in self.choices.values() for name in names), *self.ballot]

    def matrix(self, columns: Mapping[str, np.ndarray], index: pd.Index) -> Floats:
        """Each stem's columns side by side, and then 1 for each category that is on the ballot."""

        def table(names: list[str]) -> Floats:
            return np.column_stack([_numbers(name, columns[name]) for name in names])

        tables = list(map(table, self.choices.values()))
        on_ballot = np.isfinite(tables).all(axis=0) if tables else True
        if self.ballot:
            if not np.isin(marks := table(self.ballot), [0, 1]).all():
                row, k = np.argwhere(~np.isin(marks, [0, 1]))[0]
                raise DataError(
                    f"{self.ballot[k]!r} must be 1 where that is on the ballot and 0 elsewhere, "
                    f"but is {show(marks[row, k])} in row {index[row]}."
                )
            on_ballot = on_ballot & (marks == 1)
        if (empty := ~np.any(on_ballot, axis=1)).any():
            raise DataError(f"Nothing is on the ballot in row {index[empty.argmax()]}. Drop it.")
        filled = (np.where(on_ballot, x, np.mean(x, 1, where=on_ballot)[:, None]) for x in tables)
        return np.hstack([*filled, on_ballot])

    def check_chosen(
        self, on_ballot: Floats, y: Floats, index: pd.Index, scale: Levels
    ) -> list[str]:
        """Refuses a choice that was not on the ballot, and tells which others were not."""
        chosen = y.astype(np.intp)
        if (off := on_ballot[np.arange(len(y)), chosen] == 0).any():
            k = chosen[off.argmax()]
            own = [names[k] for names in (*self.choices.values(), self.ballot) if names]
            raise DataError(
                f"Row {index[off.argmax()]} chose {scale.names[k]!r}, which {listing(own)} leaves "
                "off its ballot. An empty cell in a column of choice() means that. If such cells "
                "are missing answers, drop every row that has one."
            )
        absent = len(y) - on_ballot.sum(axis=0)
        listed = [f"{x} in {n:,.0f} rows" for x, n in zip(scale.names, absent, strict=True) if n]
        return [f"Not on the ballot: {', '.join(listed)}."] if listed else []


def find_alternatives(parsed: Formula, scale: Levels, names: Iterable[str]) -> Alternatives | None:
    if not parsed.choices and not parsed.ballot:
        return None
    names = [name for name in names if isinstance(name, str)]
    choices = {stem: _columns(stem, scale, names) for stem in parsed.choices}
    return Alternatives(choices, _columns(parsed.ballot, scale, names) if parsed.ballot else [])


def _columns(stem: str, scale: Levels, names: list[str]) -> list[str]:
    """The stem is followed by a category's label or code, in any case and with any separators."""

    def plain(text: object) -> str:
        return "".join(filter(str.isalnum, folded(text)))

    ends = {name: plain(name[len(stem) :]) for name in names if name.startswith(stem)}
    found = []
    for value, label in zip(scale.values, scale.names, strict=True):
        own = [name for name, end in ends.items() if end in (plain(label), plain(value))]
        if len(own) != 1 or own[0] in found:
            there = f"{listing(own)} fit" if own else f"there are {listing(ends) or 'none'}"
            raise DataError(
                f"The category {label!r} needs one column of its own, such as "
                f"{stem + '_' + label!r}, but {there}. To leave the category out, list it in ",
                Option("missing"),
                ".",
            )
        found += own
    return found


def _numbers(name: str, values: np.ndarray) -> Floats:
    try:
        return np.array(pd.Series(values).astype(float))
    except ValueError:
        raise DataError(f"{name!r} must hold numbers. For a factor, make 0/1 columns.") from None
