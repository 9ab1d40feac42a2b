"""CmdStan executables, compiled once into the user's cache."""

import hashlib
import os
import platform
import subprocess
import sys
import tempfile
from contextlib import nullcontext, suppress
from functools import cache
from pathlib import Path

import psutil
from filelock import FileLock

from stanmodels.engine.cache import build_folder
from stanmodels.engine.installation import Installation
from stanmodels.engine.interface import CompilationFailure
from stanmodels.errors import Option

# In a process of its own, because cmdstanpy compiles with this process's environment and folder.
COMPILE = """
import sys, cmdstanpy
flags = dict(flag.split("=", 1) for flag in sys.argv[2:])
cmdstanpy.compile_stan_file(sys.argv[1], cpp_options=flags)
"""


def executable(
    code: str,
    cmdstan: Installation,
    threaded: bool = False,
    optimised: bool = False,
    announce: bool = False,
) -> Path:
    """The compiled program. Its name is a hash of all that went into it."""
    flags = _make_flags(cmdstan, threaded)
    toolchain = (COMPILE, *flags, str(cmdstan.home), cmdstan.version, platform.machine())
    flags += ["STANCFLAGS=--O1"] if optimised else []
    name = f"model_{_digest(code, *toolchain, *flags)}"
    folder = build_folder() / "programs"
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


def _make_flags(cmdstan: Installation, threaded: bool) -> list[str]:
    flags = ["STAN_THREADS=true"] if threaded else []
    if not cmdstan.variables:  # the user's own, as they have set it up
        return flags
    # conda-forge's build ships without the precompiled header, which more than halves a compile.
    flags.append("PRECOMPILED_HEADERS=true")
    if _has_avx2():
        # It is also set up for processors of 2004, on which exp and log take twice as long.
        # STAN_FLAGS names a main object of its own, so that all of a program is compiled alike.
        suffix = "_threads_avx2" if threaded else "_avx2"
        flags += ["CXXFLAGS_OPTIM=-march=x86-64-v3", f"STAN_FLAGS={suffix}"]
    return flags


@cache
def _has_avx2() -> bool:
    """Only under Linux: MinGW misaligns these instructions' operands."""
    features = Path("/proc/cpuinfo").read_text().split() if sys.platform == "linux" else []
    return {"avx2", "fma", "bmi2", "movbe", "f16c"} <= set(features)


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
