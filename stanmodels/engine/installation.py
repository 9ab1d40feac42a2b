"""Finding CmdStan, and installing conda-forge's build with its own compiler."""

import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from stanmodels.engine.cache import build_folder, cache_folder
from stanmodels.errors import EngineError, Option

OLDEST_CMDSTAN = (2, 37)


@dataclass(frozen=True)
class Installation:
    home: Path
    version: str
    variables: dict[str, str]  # what conda's activation sets; PATH holds only what it adds

    def environment(self) -> dict[str, str]:
        """For child processes."""
        environment = {**os.environ, **self.variables, "CMDSTAN": str(self.home)}
        paths = [self.variables.get("PATH"), os.environ.get("PATH")]
        if sys.platform == "win32":
            paths.append(str(self.home / "stan/lib/stan_math/lib/tbb"))
        folders = os.pathsep.join(filter(None, paths)).split(os.pathsep)
        return environment | {"PATH": os.pathsep.join(dict.fromkeys(folders))}


def find_cmdstan() -> Installation | None:
    """The first recent CmdStan among $CMDSTAN, our own and cmdstanpy's ~/.cmdstan."""
    ours: dict[str, str] = {}
    if _activation_file().exists():
        with suppress(EngineError):
            build_folder()  # makes again any link that it was installed through
        ours = json.loads(_activation_file().read_text(encoding="utf-8"))
    named = [Path(home) for home in (os.environ.get("CMDSTAN"), ours.get("CMDSTAN")) if home]
    for home in (*named, *sorted(Path.home().glob(".cmdstan/cmdstan-*"), reverse=True)):
        version = _version(home)
        if version >= OLDEST_CMDSTAN:
            variables = ours if str(home) == ours.get("CMDSTAN") else {}
            return Installation(home, ".".join(map(str, version)), variables)
    return None


def install_cmdstan(progress: bool = True) -> Path:
    """Install CmdStan into the user's cache, unless one is there already, and return its folder.

    Args:
        progress: Whether to show the download's progress.

    Examples:
        ```python
        stm.install_cmdstan()  # it downloads a compiler too, once
        ```
    """
    from filelock import FileLock

    cache_folder().mkdir(parents=True, exist_ok=True)
    with FileLock(cache_folder() / "install.lock"):
        if find_cmdstan() is None:
            prefix = build_folder() / "cmdstan"
            try:
                with ThreadPoolExecutor(1) as thread:  # a notebook's own has an event loop
                    thread.submit(asyncio.run, _download(prefix, progress)).result()
                variables = _activate(prefix)
            except Exception as error:
                raise EngineError(
                    f"CmdStan could not be installed from conda-forge: {error}. Check the "
                    "connection and try again; ",
                    Option("engine", "embedded"),
                    " needs no installation.",
                ) from error
            # Written last, so that an interrupted installation is not taken for a whole one.
            unfinished = _activation_file().with_suffix(".part")
            unfinished.write_text(json.dumps(variables), encoding="utf-8")
            unfinished.replace(_activation_file())
    installation = find_cmdstan()
    if installation is None:
        raise EngineError(f"CmdStan is incomplete. Delete {cache_folder()} and install it again.")
    return installation.home


def _activation_file() -> Path:
    return cache_folder() / "cmdstan.json"


def _version(home: Path) -> tuple[int, ...]:
    makefile = home / "makefile"
    text = makefile.read_text(encoding="utf-8") if makefile.is_file() else ""
    found = re.search(r"CMDSTAN_VERSION := (\d+)\.(\d+)\.(\d+)", text)
    return tuple(map(int, found.groups())) if found else ()


async def _download(prefix: Path, progress: bool) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        ["cmdstan >={}.{}".format(*OLDEST_CMDSTAN)],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records, prefix, cache_dir=cache_folder() / "packages", show_progress=progress
    )


def _activate(prefix: Path) -> dict[str, str]:
    """Run conda's activation scripts in a bare shell, and return the variables that they set."""
    from rattler.shell import ActivationVariables, Shell, activate

    windows = sys.platform == "win32"
    script = activate(
        prefix, ActivationVariables(), Shell.cmd_exe if windows else Shell.bash
    ).script
    dump = f'"{sys.executable}" -c "import json, os; print(json.dumps(dict(os.environ)))"'
    bare = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / ("activate.bat" if windows else "activate.sh")
        file.write_text(f"{script}\n{dump}\n", encoding="utf-8")
        command = ["cmd", "/c", str(file)] if windows else ["bash", str(file)]
        output = subprocess.run(command, env=bare, capture_output=True, text=True, check=True)
    activated: dict[str, str] = json.loads(output.stdout.strip().splitlines()[-1])
    added = [path for path in activated["PATH"].split(os.pathsep) if path.startswith(str(prefix))]
    of_the_shell = {"_", "PWD", "OLDPWD", "SHLVL", "LC_CTYPE"}
    kept = {name: value for name, value in activated.items() if name not in of_the_shell}
    return kept | {"PATH": os.pathsep.join(added)}
