"""The folder that holds CmdStan and its compiled programs."""

import hashlib
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from stanmodels.engine.interface import CompilationFailure


def cache_folder() -> Path:
    return Path(os.environ.get("STANMODELS_CACHE") or user_cache_path("stanmodels")).absolute()


def build_folder() -> Path:
    """The same folder by a path without spaces, which make and the compiler's flags cannot take."""
    folder = cache_folder()
    if " " not in str(folder):
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    path = _short_name(folder) if sys.platform == "win32" else _link_to(folder)
    if path is None or " " in str(path):
        raise CompilationFailure(
            f"CmdStan cannot compile in {folder}, as that path has a space. Set the environment "
            "variable STANMODELS_CACHE to a folder whose path has none."
        )
    return path


def _short_name(folder: Path) -> Path:
    from cmdstanpy.utils import windows_short_path

    return Path(windows_short_path(str(folder)))


def _link_to(folder: Path) -> Path | None:
    """Always the same one, since CmdStan remembers it. Another user's is not trusted."""
    digest = hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]
    link = Path(tempfile.gettempdir() if sys.platform == "darwin" else "/var/tmp")
    link /= f"stanmodels-{os.getuid()}-{digest}"
    with suppress(OSError):
        link.symlink_to(folder)
    is_ours = link.is_symlink() and link.lstat().st_uid == os.getuid() and link.readlink() == folder
    return link if is_ours else None
