"""Any column as plain numbers, booleans or a Categorical, with its missing cells marked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stanmodels.errors import DataError, suggestion
from stanmodels.formula.levels import folded, listing, show, tidy
from stanmodels.io.labelled_array import LabelledArray

Missing = Mapping[str, Any] | Iterable[Any] | None
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")
_DATES = ("datetime64", "datetime", "date", "timedelta64", "timedelta", "time", "period")


@dataclass
class Column:
    name: str
    values: Any  # float64, int64, bool or Categorical; arbitrary where `absent`
    absent: NDArray[np.bool_]
    labels: dict[Any, str] = field(default_factory=dict)
    confirmed: bool = False  # the user says that every value is real
    origin: str = "numbers"  # or "text", "categories", "dates"
    discarded: list[Any] = field(default_factory=list)

    @property
    def is_categorical(self) -> bool:
        return isinstance(self.values, pd.Categorical)

    def matches(self, codes: Iterable[Any]) -> list[Any]:
        """The values, present or only labelled, that these codes or labels stand for."""
        wanted = {folded(code) for code in codes}
        found = [code for code, label in self.labels.items() if folded(label) in wanted]
        if self.is_categorical:
            return found + [value for value in self.values.categories if folded(value) in wanted]
        numbers = pd.to_numeric(pd.Index(sorted(wanted), dtype=object), errors="coerce")
        stated = numbers.dropna().tolist()
        # Stata's float holds 99.9 as 99.90000153.
        with np.errstate(over="ignore"):
            single = [float(np.float32(code)) for code in stated]
        return found + stated + [x for x in single if x not in stated and (self.values == x).any()]

    def discard(self, values: list[Any]) -> None:
        """Treat these values as missing, and as no part of the scale."""
        self.discarded += values
        self.labels = {code: label for code, label in self.labels.items() if code not in values}
        if self.is_categorical:
            present = [value for value in self.values.categories if value in values]
            self.values = self.values.remove_categories(present)
            self.absent = self.absent | (self.values.codes < 0)
        else:
            self.absent = self.absent | np.isin(self.values, values)

    def merge_spellings(self, names_groups: bool) -> str | None:
        """Give answers that differ only in case or spacing their commonest spelling. Groups keep
        theirs, since the case of an identifier counts."""
        if not self.is_categorical or self.confirmed:
            return None
        levels = self.values.categories.tolist()
        keys = [folded(level) for level in levels]
        if len(set(keys)) == len(keys):
            return None
        if names_groups:
            alike = [
                x
                for x, again in zip(levels, pd.Index(keys).duplicated(False), strict=True)
                if again
            ]
            return (
                f"In {self.name}, groups that differ only in case or a full stop are kept apart: "
                f"{listing(sorted(alike, key=folded), 4)}. If they are the same, respell them."
            )
        counts = np.bincount(self.values.codes + 1, minlength=len(levels) + 1)[1:]
        best = {keys[i]: levels[i] for i in np.argsort(-counts, kind="stable")[::-1]}
        self.values = _renamed(self.values, [best[key] for key in keys], self.origin == "text")
        merged = [level for level, key in zip(levels, keys, strict=True) if level != best[key]]
        return (
            f"In {self.name}, answers that differ only in case or spacing were merged: "
            f"{listing(merged)} into {listing(dict.fromkeys(best[folded(x)] for x in merged))}."
        )


def require_columns(frame: pd.DataFrame, names: Iterable[str], where: str = "The data") -> None:
    for name in names:
        if not isinstance(name, str) or name not in frame.columns:
            raise DataError(f"{where} has no column {name!r}. {suggestion(name, frame.columns)}")
        if not frame.columns.is_unique and (frame.columns == name).sum() > 1:
            raise DataError(f"{where} has several columns named {name!r}. Rename all but one.")


def missing_codes(missing: Missing, frame: pd.DataFrame) -> dict[str, list[Any]]:
    """The `missing=` option as a list of codes for each column that it covers."""

    def as_list(codes: Any) -> list[Any]:
        return list(codes) if pd.api.types.is_list_like(codes) else [codes]

    if isinstance(missing, Mapping):
        require_columns(frame, missing)
        return {name: as_list(codes) for name, codes in missing.items()}
    codes = [] if missing is None else as_list(missing)
    return dict.fromkeys(frame.columns, codes) if codes else {}


def plain_column(name: str, series: pd.Series) -> Column:
    if isinstance(series.array, LabelledArray):
        series = pd.Series(np.asarray(series), copy=False)
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "fib":
        kind = {"f": np.float64, "i": np.int64, "b": np.bool_}[series.dtype.kind]
        values = series.to_numpy(dtype=kind)
        return Column(name, values, pd.isna(values))
    if isinstance(series.dtype, pd.ArrowDtype) and hasattr(series.dtype.pyarrow_dtype, "ordered"):
        import pyarrow

        series = pyarrow.array(series.array).to_pandas()
    if isinstance(series.dtype, pd.CategoricalDtype):
        return _categories(name, series.array, "categories")
    absent = series.isna().to_numpy()
    content = pd.api.types.infer_dtype(series[~absent] if absent.any() else series)
    if content in ("boolean", *_NUMBERS):
        kind = {"boolean": np.bool_, "integer": np.int64}.get(content, np.float64)
        values = np.zeros(len(series), dtype=kind)
        try:
            values[~absent] = series[~absent].to_numpy(dtype=kind)
        except OverflowError:
            raise DataError(f"{name!r} holds a number that is too large. Rescale it.") from None
        return Column(name, values, absent | pd.isna(values))
    try:
        if content == "complex":
            raise TypeError
        codes, distinct = pd.factorize(series)
    except (TypeError, NotImplementedError):
        raise DataError(f"{name!r} must hold one real number or word in each cell.") from None
    coded = pd.Categorical.from_codes(codes, pd.Index(distinct.tolist(), dtype=object))
    return _categories(name, coded, "dates" if content in _DATES else "text")


def _categories(name: str, values: Any, origin: str) -> Column:
    levels = values.categories.tolist()
    if origin != "categories" or values.categories.inferred_type not in (*_NUMBERS[:3], "boolean"):
        levels = [tidy(show(level)) or None for level in levels]
    values = _renamed(values, levels, sort=origin != "categories")
    return Column(name, values, values.codes < 0, origin=origin)


def _renamed(values: Any, levels: list[Any], sort: bool) -> pd.Categorical:
    """Rename the categories. Equal names merge, and None means missing."""
    distinct = [level for level in dict.fromkeys(levels) if level is not None]
    position = {level: i for i, level in enumerate(sorted(distinct) if sort else distinct)}
    recode = np.array([position.get(level, -1) for level in levels] + [-1])
    return pd.Categorical.from_codes(recode[values.codes], list(position), ordered=values.ordered)


def check_finite(name: str, values: Any, index: pd.Index) -> None:
    if values.dtype.kind == "f" and not (finite := np.isfinite(values)).all():
        bad = ~finite if finite.ndim == 1 else ~finite.all(axis=1)
        raise DataError(
            f"{name!r} is infinite or undefined in {bad.sum():,} row(s), first in row "
            f"{index[bad.argmax()]}. Correct or remove those rows; a logarithm needs values "
            "above zero."
        )


def without_spans(
    column: pd.Series, labels: dict[Any, str], spans: list[Any]
) -> tuple[pd.Series, dict[Any, str]]:
    """Values declared missing become missing, and lose their labels."""
    for low, high in spans:
        column = column.mask(column.between(low, high).fillna(False))
        labels = {code: label for code, label in labels.items() if not low <= code <= high}
    return column, labels
