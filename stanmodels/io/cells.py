"""Columns of text cells as numbers, truth values or words."""

import re
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats, Ints
from stanmodels.formula.levels import show, tidy
from stanmodels.io.codebook import Codebook
from stanmodels.io.request import Request
from stanmodels.io.text_type import TEXT

_BLANKS = ("", "NA", "NaN", "nan", "<NA>", "#N/A", "#NV", "NULL", ".")
# These may be answers among words, but not among numbers.
_APOSTROPHE, _DASHES = "\u2019", "-\u2013\u2014"
_BLANKS_AMONG_NUMBERS = rf"(?i:n/a|na|nan|null|\.[a-z]|#null!|\\N|[{_DASHES}]|\.\.)"
_TRUTH = {"true": True, "wahr": True, "vrai": True, "false": False, "falsch": False, "faux": False}
_NUMBER = {
    mark: rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{others} '{_APOSTROPHE}]\d{{3}})+)(?:[{mark}]\d*)?"
    rf"|[{mark}]\d+)(?:[eE][-+]?\d+)?|[-+]?[iI]nf"
    for mark, others in ((".", ","), (",", "."))
}
_EITHER_WAY = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_UNITS = "%$€£¥"
# Ticked boxes such as 1,3 and numbering such as 2.14 say nothing about the decimal mark.
_LIST = r"[12]?\d(?:[.,][1-9]|[.,][12]\d)*"
# Numbers that would lose a part of their spelling.
_IDENTIFIER = r"0\d+|\d{16,}"
_NUMBERING = r"[1-9]\d*\.[1-9]\d*"


def tidied(words: Any) -> pd.Index:
    words = pd.Series(words, dtype=TEXT).fillna("").str.strip()
    odd = words.str.contains(r"[^ -~]|  ")
    words[odd] = [tidy(word.replace("\ufeff", "").replace("\u200b", "")) for word in words[odd]]
    return pd.Index(words)


def spelt(cell: object, decimal: str | None) -> str:
    """A spreadsheet's cell as text. A number is spelt so that it can be read only one way."""
    text = show(cell)
    if isinstance(cell, float):
        padding = "0" if re.fullmatch(_EITHER_WAY, text) else ""
        text = text.replace(".", decimal or ".") + padding
    return text.strip()


class _Words:
    """A table's distinct cells. Each pattern is tried once on all of them."""

    def __init__(self, words: pd.Index) -> None:
        self.text, self.is_blank = words, words.isin(_BLANKS)
        self.bare = words.str.replace("\u2212", "-")  # without a unit
        self.unit = np.zeros(len(words), dtype=np.int8)
        for number, sign in enumerate(_UNITS, 1):
            if (has := words.str.contains(sign, regex=False)).any():
                self.unit[has] = number
                either = rf"^([-+(]?) ?[{sign}] ?(.*)$|^(.*?) ?[{sign}]$"
                self.bare = self.bare.str.replace(either, r"\1\2\3", regex=True)
        if self.unit.any():  # accountants put a loss in brackets
            signed = self.bare.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
            self.bare = self.bare.where(self.unit == 0, signed)
        self.match = cache(lambda pattern: np.asarray(self.bare.str.fullmatch(f"(?:{pattern})")))
        self.values = cache(self._values)

    @cached_property
    def is_no_number(self) -> np.ndarray:
        return self.is_blank | self.match(_BLANKS_AMONG_NUMBERS)

    def _values(self, mark: str) -> Floats:
        digits = self.bare.where(self.match(_NUMBER[mark]) & ~self.is_no_number)
        ignored = rf"[{',' if mark == '.' else '.'} '+{_APOSTROPHE}]"
        digits = digits.str.replace(ignored, "", regex=True).str.replace(",", ".")
        return digits.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)

    def marks(self, used: Ints) -> set[str]:
        """The decimal marks under which every filled cell of a column is a number."""
        filled = used[~self.is_no_number[used]]
        units = np.unique(self.unit[filled][~self.match("0")[filled]])
        if len(units) > 1 or self.match(_IDENTIFIER)[filled].any() or self._is_numbering(filled):
            return set()
        allowed = "." if len(units) and _UNITS[units[0] - 1] in "$£" else ".,"
        found = {mark for mark in allowed if self.match(_NUMBER[mark])[filled].all()}
        return found or {mark for mark in "," if self.match(_NUMBER[mark])[filled].all()}

    def _is_numbering(self, filled: Ints) -> bool:
        """Such as 1.1 beside 1.10."""
        if not self.match(_NUMBERING)[filled].all():
            return False
        return len(np.unique(self.values(".")[filled])) < len(filled)

    def may_be_list(self, used: Ints) -> bool:
        return bool((self.match(_LIST)[used] & (self.unit[used] == 0) | self.is_blank[used]).all())

    def numbers(self, codes: Ints, mark: str) -> np.ndarray:
        values = self.values(mark)[codes]
        is_whole = self.match(rf"[^{mark}eEiI]+")[codes].all() and not np.isnan(values).any()
        return values.astype(np.int64) if is_whole else values

    def words(self, codes: Ints, used: Ints, verbatim: bool) -> Any:
        """`codes` are positions in `used`."""
        words = pd.Series(self.text[used])
        words = words.mask(words == "" if verbatim else self.is_blank[used])
        lowered = words.str.lower()
        if not verbatim and lowered.dropna().isin(list(_TRUTH)).all():
            words = lowered.map(_TRUTH).astype("boolean" if words.hasnans else bool)
        return words.take(codes).reset_index(drop=True)

    def has_country_na(self, used: Ints) -> bool:
        """Whether NA stands among codes of two capitals, as Namibia does."""
        own = self.text[used]
        return "NA" in own and bool(own.str.fullmatch("(?:[A-Z]{2})?").all())


def typed(
    names: Sequence[str],
    columns: Sequence[Ints],
    text: pd.Index,
    request: Request,
    usual: str | None,
) -> pd.DataFrame:
    """`columns` have each cell's position in `text`, and `usual` is the format's decimal mark."""
    words, book, data = _Words(text), Codebook(), {}
    distinct = list(map(pd.unique, columns))
    marks = list(map(words.marks, distinct))
    shown = {
        next(iter(possible))
        for possible, used in zip(marks, distinct, strict=True)
        if len(possible) == 1 and not words.may_be_list(used)
    }
    mark = request.decimal or (next(iter(shown)) if len(shown) == 1 else None)
    for j, (name, codes, used) in enumerate(zip(names, columns, distinct, strict=True)):
        possible = marks[j] & {request.decimal} if request.decimal else marks[j]
        if possible == {","} and (mark or usual) == "." and words.may_be_list(used):
            possible = set()
        unclear = text[used[words.match(_EITHER_WAY)[used]]] if len(possible) == 2 else text[:0]
        if len(unclear) and mark is None and (usual != "." or any("," in x for x in unclear)):
            book.doubts[name] = (
                f"In {request.source}, {unclear[0]!r} in column {name!r} may have a decimal mark "
                "or a thousands separator."
            )
            possible = set()
        if possible:
            data[j] = words.numbers(codes, (mark or ".") if len(possible) == 2 else min(possible))
            continue
        has_code = words.has_country_na(used)
        if has_code and name not in request.verbatim and "" not in text[used]:
            book.unclear_na[name] = True
        data[j] = words.words(pd.factorize(codes)[0], used, has_code or name in request.verbatim)
    return book.attach(pd.DataFrame(data, copy=False).set_axis(list(names), axis=1))


def retyped(column: pd.Series) -> pd.Series:
    """A text column as numbers, if that is all it holds now that its missing codes are gone."""
    codes, text = pd.factorize(tidied(column))
    words, used = _Words(text), np.arange(len(text))
    possible = words.marks(used)
    if not possible or (len(possible) == 2 and words.match(_EITHER_WAY).any()):
        return column
    return pd.Series(words.numbers(codes, max(possible)), column.index)
