"""Delimited text, a line at a time, so that a wide file is never in memory whole."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from stanmodels.errors import DataError
from stanmodels.io import grids
from stanmodels.io.grids import Line
from stanmodels.io.request import Request

SEPARATORS = [",", ";", "\t", "|", " "]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1250", "cp1251"]
LINE_END = "\n"
SAMPLE = 10_000  # characters that show the separator
MIN_SKIPPED = 30  # cells for each wanted one, from which it pays to pick them out
TELLING_LINES = 500  # lines that show the encoding


def delimited(path: Path, request: Request) -> pd.DataFrame:
    with open(path, encoding=request.encoding or _encoding(path)) as stream:
        head = stream.readlines(SAMPLE)
        head[:1] = [line.lstrip("\ufeff") for line in head[:1]]
        if not "".join(head).strip():
            raise DataError(f"{request.source} is empty.")
        if hint := re.match(r'"?sep=(.)', head[0]):  # Excel's own way to name the separator
            separator, head[0] = hint[1], "\n"
        else:
            separator = _separator("".join(head))
        lines = _Lines(chain(head, stream), separator, request.source)
        expected = path.stat().st_size * len(head) // len("".join(head))
        text = grids.Text(lines.need, expected, separator == "\t")
        return grids.table(iter(lines), request, "." if separator in ", " else None, text)


def _encoding(path: Path) -> str:
    import chardet

    with open(path, "rb") as stream:
        telling = (line for line in stream if not line.isascii())
        sample = b"".join([*stream.readlines(SAMPLE), *islice(telling, TELLING_LINES)])
    found = chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=ENCODINGS)
    return found["encoding"] or "utf-8"


def _separator(sample: str) -> str:
    from clevercsv import Detector

    dialect = Detector().detect(re.sub("\n+", "\n", sample), delimiters=SEPARATORS)
    return (dialect and dialect.delimiter) or ","


class _Lines:
    def __init__(self, lines: Iterator[str], separator: str, source: str) -> None:
        self._lines, self._separator, self._source = lines, separator, source
        self._places, self._width = np.zeros(0, dtype=np.intp), 0

    def need(self, places: list[int], width: int) -> None:
        """From now on, an ordinary line may come as these few of its cells."""
        if len(places) * MIN_SKIPPED < width and self._separator in ",;\t|":
            self._places, self._width = np.array(places), width

    def __iter__(self) -> Iterator[Line]:
        separator, waiting = self._separator, list[str]()

        def continued() -> Iterator[str]:
            """The line at hand, and then any that an open quotation runs on to."""
            while line := waiting.pop() if waiting else next(self._lines, ""):
                line = line.rstrip("\x1a")
                yield re.sub(" +$", "", line) if separator == " " else line

        parsed = csv.reader(continued(), delimiter=separator, skipinitialspace=True, strict=True)
        skipped = 0
        for line in self._lines:
            if self._width and (picked := self._picked(line)):
                skipped += 1
                yield picked
                continue
            waiting.append(line)
            try:
                yield next(parsed)
            except csv.Error as error:
                raise DataError(
                    f"Cannot read {self._source} at line {skipped + parsed.line_num}: {error}. "
                    "Look for an unmatched quotation mark there or above."
                ) from None

    def _picked(self, line: str) -> tuple[str, ...]:
        """Without making a string of every cell. Nothing, if the line needs a closer look."""
        if '"' in line:
            return ()
        raw = f"{self._separator}{line.removesuffix(LINE_END)}{self._separator}".encode()
        ends = np.flatnonzero(np.frombuffer(raw, np.uint8) == ord(self._separator))
        if len(ends) != self._width + 1:
            return ()
        spans = zip(ends[self._places].tolist(), ends[self._places + 1].tolist(), strict=True)
        cells = tuple(raw[before + 1 : end].decode().strip() for before, end in spans)
        return cells if len(cells) - cells.count("") > 1 else ()
