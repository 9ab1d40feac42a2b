"""What a reader is asked for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from stanmodels.errors import DataError, Option, suggestion
from stanmodels.formula.levels import listing


@dataclass(frozen=True)
class Request:
    source: str  # the file's name, for messages
    table: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    verbatim: Collection[str] = ()  # columns in which a word such as NA is an answer
    columns: Sequence[str] | None = None  # None is all
    optional: Collection[str] = ()  # further columns, to be read if they are there

    def chosen(self, names: Sequence[str]) -> list[int]:
        """The places of the wanted columns among the file's."""
        if self.columns is None:
            return list(range(len(names)))
        for name in self.columns:
            if name not in names:
                raise DataError(f"{self.source} has no column {name!r}. {suggestion(name, names)}")
        wanted = {*self.columns, *self.optional}
        return [place for place, name in enumerate(names) if name in wanted]

    def table_among(self, names: Sequence[str], what: str) -> str:
        if self.table is None and len(names) == 1:
            return names[0]
        if self.table is None:
            raise DataError(
                f"{self.source} has {len(names)} {what}: {listing(names)}. Read it with ",
                Option("table"),
                " to name the one to use.",
            )
        if self.table not in names:
            hint = suggestion(self.table, names)
            raise DataError(f"{self.source} has no table {self.table!r}. {hint}")
        return str(self.table)
