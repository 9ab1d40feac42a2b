"""The data file inside a compressed one."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable, Container
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

from stanmodels.errors import DataError, LimitError
from stanmodels.io.request import Request

OPENERS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
SUFFIXES = (*OPENERS, ".zip")
MAX_BYTES = 4_000_000_000


def unpacked(
    path: Path, request: Request, folder: Path, data_suffixes: Container[str]
) -> tuple[Path, Request]:
    """A copy in `folder`, and what is left of the request."""
    if opener := OPENERS.get(path.suffix.lower()):
        with opener(path) as stream:
            return _copied(stream, folder / f"data{Path(path.stem).suffix}", request), request
    with zipfile.ZipFile(path) as archive:
        files = {
            x.filename: PurePosixPath(x.filename) for x in archive.infolist() if not x.is_dir()
        }
        names = [name for name, file in files.items() if not file.name.startswith(".")]
        if request.table not in names:
            names = [x for x in names if files[x].suffix.lower() in data_suffixes] or names
        if not names:
            raise DataError(f"{request.source} holds no file.")
        name = names[0] if len(names) == 1 else request.table_among(names, "data files")
        _check_size(archive.getinfo(name).file_size, request)
        with archive.open(name) as stream:
            copy = _copied(stream, folder / f"data{files[name].suffix}", request)
    return copy, replace(request, table=None if request.table == name else request.table)


def _copied(stream: IO[bytes], copy: Path, request: Request) -> Path:
    with open(copy, "xb") as target:
        while block := stream.read(2**24):
            target.write(block)
            _check_size(target.tell(), request)
    return copy


def _check_size(size: int, request: Request) -> None:
    if size > MAX_BYTES:
        raise LimitError(
            f"{request.source} unpacks to over {MAX_BYTES / 1e9:g} GB, which is the limit. Unpack "
            "it yourself."
        )
