"""The distinct values of a factor, a grouping or a scale, and the names that they go by."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.arrays import Ints
from stanmodels.errors import DataError, suggestion


def show(value: object) -> str:
    """A value as text. Whole numbers have no decimals."""
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 1e16:
        return str(int(value))
    return str(value)


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def folded(value: object) -> str:
    """What is left of a value without its case, spacing, full stop and style of letter."""
    text = unicodedata.normalize("NFKC", tidy(show(value))).casefold().replace("\u2019", "'")
    return text.removesuffix(".") or text


def listing(items: Iterable[object], limit: int = 8) -> str:
    words = [repr(item) if isinstance(item, str) else show(item) for item in items]
    return ", ".join(words[:limit]) + (f" and {len(words) - limit} more" if words[limit:] else "")


def row_words(frame: pd.DataFrame, names: list[str], position: int) -> str:
    """A row by its label and its values in some columns, which is how a table's cell is known."""
    values = ", ".join(f"{name} = {show(frame[name].iloc[position])}" for name in names[:8])
    return f"row {frame.index[position]}" + (f" ({values})" if values else "")


def factorize(values: Any) -> tuple[Ints, list[Any]]:
    """Each row's position among the distinct values that occur, and those values in order."""
    if isinstance(values, pd.Categorical):
        occurs = np.bincount(values.codes, minlength=len(values.categories)) > 0
        return (np.cumsum(occurs) - 1)[values.codes], values.categories[occurs].tolist()
    codes, distinct = pd.factorize(values, sort=True, use_na_sentinel=False)
    return codes, distinct.tolist()


@dataclass(frozen=True)
class Levels:
    values: tuple[Any, ...]  # as they stand in the data
    names: tuple[str, ...]  # distinct

    @classmethod
    def of(cls, values: Iterable[Any], labels: Mapping[Any, str]) -> "Levels":
        """Codes that share a label stay apart, as "Label (2)" and "Label (3)"."""
        values = tuple(values)
        names = [labels.get(value) or show(value) for value in values]
        uses = Counter(names)
        pairs = zip(names, values, strict=True)
        return cls(values, tuple(f"{n} ({show(v)})" if uses[n] > 1 else n for n, v in pairs))

    @classmethod
    def observed(cls, column: Any, labels: Mapping[Any, str]) -> "Levels":
        return cls.of(factorize(column)[1], labels)

    @property
    def are_words(self) -> bool:
        return bool(self.values) and isinstance(self.values[0], str)

    @cached_property
    def _exact(self) -> dict[Any, int]:
        return {key: i for keys in (self.names, self.values) for i, key in enumerate(keys)}

    @cached_property
    def _loose(self) -> dict[str, int]:
        """Empty where levels differ only in case, which must then count."""
        values = {folded(value): i for i, value in enumerate(self.values)}
        if len(values) < len(self.values):
            return {}
        return {folded(key): i for key, i in self._exact.items()} | values

    def find(self, value: Any) -> int:
        """The position of a code or a name, or -1."""
        if isinstance(value, list | dict | set):
            return -1
        position = self._exact.get(value)
        return self._loose.get(folded(value), -1) if position is None else position

    def positions(self, column: Any, name: str, row: Callable[[int], str] | None = None) -> Ints:
        """`row` puts a position in the column into words."""
        codes, distinct = factorize(column)
        found = [self.find(value) for value in distinct]
        if -1 in found:
            value = distinct[found.index(-1)]
            where = f" It is in {row(int((codes == found.index(-1)).argmax()))}." if row else ""
            raise DataError(
                f"{name!r} has the value {listing([value])}, which is not among the model's "
                f"levels.{where} {suggestion(show(value), self.names)}"
            )
        return np.array(found, dtype=np.int64)[codes]
