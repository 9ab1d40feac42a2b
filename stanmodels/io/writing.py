"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from stanmodels.errors import StorageError
from stanmodels.io.file_kinds import Kind

AnyPath = str | os.PathLike[str]


def as_path(path: AnyPath) -> Path:
    if not isinstance(path, str | os.PathLike) or not str(path) or "\0" in str(path):
        raise StorageError(f"A file's name is needed, not {path!r}.")
    return Path(os.path.expanduser(path))


def check_writable(path: AnyPath, kind: Kind) -> Path:
    """The file that writing to `path` would replace: through a link, the link's target."""
    file = Path(os.path.realpath(as_path(path)))
    exists = os.path.exists(file)
    if (exists and not os.path.isfile(file)) or str(path).endswith(("/", os.sep)):
        fault = "it is a folder or a device. Name a file"
    elif not os.path.isdir(file.parent):
        fault = f"there is no folder {file.parent}. Create it first"
    elif not os.access(file.parent, os.W_OK) or (exists and not os.access(file, os.W_OK)):
        fault = "it or its folder is read-only. Choose another place"
    elif exists and file.stat().st_size and not kind.includes(file):
        fault = f"it exists and is not {kind.name}. Use another name, or delete it first"
    else:
        return file
    raise StorageError(f"Cannot write {path}: {fault}.")


def write_atomically(path: AnyPath, content: bytes | memoryview, kind: Kind) -> Path:
    """An existing file keeps its permissions, and its content if anything fails."""
    file = check_writable(path, kind)
    unfinished = file.with_name(f".stanmodels-{secrets.token_hex(8)}.part")
    try:
        with open(unfinished, "xb") as stream:
            if file.exists():
                shutil.copymode(file, unfinished)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(unfinished, file)
    except OSError as error:
        raise StorageError(
            f"Cannot write {path}: {error.strerror}. Check the name, the disk's free space and "
            "that no other program has the file open."
        ) from error
    finally:
        with suppress(OSError):
            unfinished.unlink()
    return as_path(path)
