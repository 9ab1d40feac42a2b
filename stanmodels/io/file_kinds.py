"""Whether an existing file is of the kind that a writer would put in its place."""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HDF5 = b"\x89HDF\r\n\x1a\n"
SEARCHED = 5_000_000  # bytes


@dataclass(frozen=True)
class Kind:
    name: str
    suffixes: tuple[str, ...] = ()  # that tell it; none where they could be a data set's too
    is_ours: Callable[[Path], bool] = lambda _: False

    def includes(self, file: Path) -> bool:
        try:
            return file.suffix.lower() in self.suffixes or self.is_ours(file)
        except (OSError, KeyError, zipfile.BadZipFile):
            return False


def _holds(*marks: bytes) -> Callable[[Path], bool]:
    def test(file: Path) -> bool:
        with open(file, "rb") as stream:
            start = stream.read(SEARCHED)
        return all(mark in start for mark in marks)

    return test


def _zips(member: str, mark: bytes) -> Callable[[Path], bool]:
    def test(file: Path) -> bool:
        with zipfile.ZipFile(file) as archive, archive.open(member) as stream:
            return mark in stream.read(SEARCHED)

    return test


def _is_saved_fit(file: Path) -> bool:
    """Or a damaged one: a .nc file that is not somebody else's netCDF."""
    with open(file, "rb") as stream:
        start = stream.read(SEARCHED)
    if start.startswith((HDF5, b"CDF")):
        return b"stanmodels" in start
    return file.suffix.lower() == ".nc"


_NOTE = b"Entries are posterior"
SAVED_FIT = Kind("a saved fit", (), _is_saved_fit)
LATEX = Kind("a LaTeX table", (".tex",), _holds(b"\\toprule", _NOTE))
HTML = Kind("a web page", (".html", ".htm"), _holds(b"<!doctype html>", _NOTE))
MARKDOWN = Kind("a Markdown table", (".md",), _holds(b"| :-- |", _NOTE))
TEXT = Kind("a table of results", (), _holds(b"-----\n" + _NOTE))
WORD = Kind("a Word document", (".docx",), _zips("word/document.xml", _NOTE))
CSV = Kind("a table of results", (), _holds(b'\n"' + _NOTE))
XLSX = Kind("a table of results", (), _zips("docProps/core.xml", b">stanmodels<"))
NOTEBOOK = Kind("a notebook", (".ipynb",))
