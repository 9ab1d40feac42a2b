"""Data frames in R's files. rdata parses them; only the wanted columns are converted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.errors import DataError
from stanmodels.io.codebook import Codebook
from stanmodels.io.columns import without_spans
from stanmodels.io.request import Request
from stanmodels.io.text_type import TEXT

NO_INTEGER64 = np.iinfo(np.int64).min


@dataclass(frozen=True)
class _Object:
    parsed: Any
    encoding: str  # of text that does not say its own

    @property
    def kind(self) -> str:
        return str(self.parsed.info.type.name)

    def _of(self, parsed: Any) -> "_Object":
        return _Object(parsed.referenced_object or parsed, self.encoding)

    def pairs(self) -> dict[str, "_Object"]:
        """Of a workspace, or of attributes."""
        found, rest = {}, self
        while rest.kind == "LIST":
            found[self._of(self._of(rest.parsed.tag).parsed.value).word()] = self._of(
                rest.parsed.value[0]
            )
            rest = self._of(rest.parsed.value[1])
        return found

    @property
    def attributes(self) -> dict[str, "_Object"]:
        return self._of(self.parsed.attributes).pairs() if self.parsed.attributes else {}

    def attribute(self, name: str) -> list[Any]:
        found = self.attributes.get(name)
        return found.vector().tolist() if found and found.kind in ("STR", "INT", "REAL") else []

    def members(self) -> list["_Object"]:
        return [self._of(member) for member in self.parsed.value]

    def word(self) -> Any:
        from rdata.parser import CharFlags

        text, flags = self.parsed.value, self.parsed.info.gp
        declared = "cp1252" if flags & CharFlags.LATIN1 else self.encoding
        return (
            None if text is None else text.decode("utf-8" if flags & CharFlags.UTF8 else declared)
        )

    def vector(self) -> Any:
        if self.kind == "STR":
            return pd.array([member.word() for member in self.members()], dtype="string")
        values = self.parsed.value
        if self.kind == "REAL":
            return np.asarray(values, dtype=float)
        plain = np.ma.getdata(values).astype(bool if self.kind == "LGL" else np.int32)
        masked = pd.arrays.BooleanArray if self.kind == "LGL" else pd.arrays.IntegerArray
        return masked(plain, np.ma.getmaskarray(values).copy())

    @property
    def is_frame(self) -> bool:
        return self.kind == "VEC" and "data.frame" in self.attribute("class")

    @property
    def is_rollcall(self) -> bool:
        return self.kind == "VEC" and "rollcall" in self.attribute("class")

    def by_name(self) -> dict[str, "_Object"]:
        return dict(zip(self.attribute("names"), self.members(), strict=True))


def r_data(path: Path, request: Request) -> pd.DataFrame:
    from stanmodels.io.r_parsing import parse

    parsed = parse(path)
    top = _Object(parsed.object, request.encoding or parsed.extra.encoding or "utf-8")
    objects = top.pairs() or {path.stem: top}
    frames = {name: x for name, x in objects.items() if x.is_frame or x.is_rollcall}
    if not frames:
        raise DataError(f"{request.source} holds no data frame. Save one with saveRDS().")
    chosen = frames[request.table_among(list(frames), "data frames")]
    return _frame(chosen, request) if chosen.is_frame else _rollcall(chosen.by_name(), request)


def _rollcall(parts: dict[str, _Object], request: Request) -> pd.DataFrame:
    """pscl's: 1 for a yea and 0 for a nay, after the members' columns with a leading underscore."""
    matrix, codes = parts["votes"], parts["codes"].by_name()
    names = matrix.attributes["dimnames"].members()
    rows, columns = (x.vector().tolist() if x.kind == "STR" else None for x in names)
    cells = pd.Series(matrix.vector())
    yea, nay = (cells.isin(list(codes[name].vector())) for name in ("yea", "nay"))
    votes = np.select([yea, nay], [1, 0], np.nan).reshape(matrix.attribute("dim"), order="F")
    frame = pd.DataFrame(votes, rows, columns).rename(columns=str)
    if "legis.data" in parts and parts["legis.data"].is_frame:
        members = _frame(parts["legis.data"], replace(request, columns=None)).add_prefix("_")
        frame = pd.concat([members.set_axis(frame.index), frame], axis=1)
    return frame.iloc[:, request.chosen(list(frame))]


def _frame(frame: _Object, request: Request) -> pd.DataFrame:
    names = frame.attribute("row.names")
    is_compact = len(names) == 2 and names[0] is pd.NA
    index = pd.RangeIndex(1, abs(names[1]) + 1) if is_compact else pd.Index(names)
    columns, book, data = list(_columns(frame)), Codebook(), {}
    titles = frame.attribute("variable.labels") or frame.attribute("var.labels")
    if len(titles) == len(columns):
        book.variable_labels.update((x[0], y) for x, y in zip(columns, titles, strict=True) if y)
    chosen = request.chosen([name for name, _, _ in columns])
    for place in chosen:
        name, column, part = columns[place]
        try:
            values = pd.Series(_values(column)[part * len(index) :][: len(index)], index)
            spans = [[code, code] for code in column.attribute("na_values")]
            spans += [ends] if (ends := column.attribute("na_range")) else []
            data[place], book.value_labels[name] = without_spans(values, _labels(column), spans)
            book.variable_labels.update((name, x) for x in column.attribute("label")[:1])
        except UnicodeDecodeError:
            book.unreadable[name] = (
                f"text that is not in {column.encoding}. Give the file's encoding"
            )
        except (TypeError, ValueError):
            book.unreadable[name] = "R objects that are not one number or word for each row"
        if name in book.unreadable:
            data[place] = pd.Series(None, index, dtype=object)
    made = pd.DataFrame(data, index).set_axis([columns[place][0] for place in chosen], axis=1)
    return book.attach(made)


def _columns(frame: _Object, prefix: str = "") -> Iterator[tuple[str, _Object, int]]:
    """Each one's name, its vector, and which of that vector's columns it is, if it is a matrix."""
    for name, column in zip(frame.attribute("names"), frame.members(), strict=True):
        name, shape = f"{prefix}{name}", column.attribute("dim")
        if column.is_frame:
            yield from _columns(column, f"{name}.")
        elif len(shape) == 2 and shape[1] > 1:
            yield from ((f"{name}.{part + 1}", column, part) for part in range(shape[1]))
        else:
            yield name, column, 0


def _values(column: _Object) -> Any:
    if column.kind not in ("STR", "INT", "REAL", "LGL"):
        raise TypeError(column.kind)
    values, classes = column.vector(), column.attribute("class")
    if "factor" in classes:  # a level may be NA, or be there twice
        places, levels = pd.factorize(pd.array(column.attribute("levels"), dtype=TEXT))
        codes = np.r_[-1, places][pd.array(values).to_numpy(np.intp, na_value=0)]
        return pd.Categorical.from_codes(codes, levels, ordered="ordered" in classes)
    if "integer64" in classes:
        whole = values.view(np.int64)
        return pd.arrays.IntegerArray(whole, whole == NO_INTEGER64)
    if "Date" in classes or "POSIXct" in classes:
        seconds = pd.array(values).to_numpy(float, na_value=np.nan)
        times = pd.to_datetime(seconds * (86_400 if "Date" in classes else 1), unit="s")
        return (times if "Date" in classes else times.tz_localize("UTC")).array
    return values


def _labels(column: _Object) -> dict[Any, str]:
    """As haven, labelled, sjlabelled and foreign store them."""
    attributes = column.attributes
    labels = attributes.get("labels") or attributes.get("value.labels")
    if labels is None or "levels" in attributes or not labels.attribute("names"):
        return {}
    pairs = zip(labels.vector().tolist(), labels.attribute("names"), strict=True)
    return {code: text for code, text in pairs if not pd.isna(code)}
