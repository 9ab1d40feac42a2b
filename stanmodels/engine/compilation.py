"""CmdStan executables, compiled once into the user's cache."""

import hashlib
import os
import platform
import subprocess
import sys
import tempfile
from contextlib import nullcontext, suppress
from pathlib import Path

import psutil
from filelock import FileLock

from stanmodels.engine.installation import Installation, cache_folder
from stanmodels.engine.interface import CompilationFailure
from stanmodels.errors import Option

# In a process of its own, because cmdstanpy compiles with this process's environment and folder.
COMPILE = """
import sys, cmdstanpy
flags = dict.fromkeys(sys.argv[2:], "true")
cmdstanpy.compile_stan_file(sys.argv[1], cpp_options=flags)
"""


def executable(code: str, cmdstan: Installation, threaded: bool, announce: bool = False) -> Path:
    """The compiled program. Its name is a hash of all that went into it."""
    # conda-forge's build ships without the precompiled header, which more than halves a compile.
    flags = [
        name
        for name, on in (("PRECOMPILED_HEADERS", cmdstan.variables), ("STAN_THREADS", threaded))
        if on
    ]
    toolchain = (COMPILE, *flags, str(cmdstan.home), cmdstan.version, platform.machine())
    name = f"model_{_digest(code, *toolchain)}"
    folder = cache_folder() / "programs"
    path = folder / (name + (".exe" if sys.platform == "win32" else ""))
    if path.exists():
        return path
    folder.mkdir(parents=True, exist_ok=True)
    # The first build with these flags writes files into CmdStan that later ones share.
    shared = folder / f"shared_{_digest(*toolchain)}"
    with (
        FileLock(folder / "compile.lock") if not shared.exists() else nullcontext(),
        FileLock(folder / f"{name}.lock"),
    ):
        if not path.exists():
            if announce:
                print("Compiling this model's program for CmdStan, once only.", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                source = Path(scratch) / f"{name}.stan"
                source.write_text(code, encoding="utf-8")
                _compile(source, cmdstan, flags)
                os.replace(source.with_name(path.name), path)
            shared.touch()
    return path


def _digest(*inputs: str) -> str:
    return hashlib.sha256("\0".join(inputs).encode()).hexdigest()[:24]


def _compile(source: Path, cmdstan: Installation, flags: list[str]) -> None:
    with subprocess.Popen(
        [sys.executable, "-c", COMPILE, str(source), *flags],
        env=cmdstan.environment() | {"TMPDIR": str(source.parent)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as compiler:
        try:
            output, _ = compiler.communicate()
        except BaseException:
            with suppress(psutil.Error):
                parent = psutil.Process(compiler.pid)
                stop([parent, *parent.children(recursive=True)])
            raise
    if compiler.returncode:
        raise CompilationFailure(
            f"CmdStan at {cmdstan.home} could not compile the model; ",
            Option("engine", "embedded"),
            f" needs no compiler. The compiler said:\n{output[-1500:]}",
        )


def stop(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.terminate()
    psutil.wait_procs(processes, timeout=2)
