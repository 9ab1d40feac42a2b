"""Sampling with CmdStan, through cmdstanpy."""

import logging
import math
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from functools import cache
from pathlib import Path
from typing import Any

import cmdstanpy
import numpy as np
import psutil

from stanmodels.engine.compilation import executable, stop
from stanmodels.engine.embedded import Target
from stanmodels.engine.installation import find_cmdstan
from stanmodels.engine.interface import (
    METRIC_WARMUP,
    STATISTICS,
    Chains,
    SamplingFailure,
    Settings,
    progress_bar,
)
from stanmodels.errors import EngineError


def compiled(target: Target, announce: bool = False) -> cmdstanpy.CmdStanModel:
    installation = find_cmdstan()
    if installation is None:
        raise EngineError("CmdStan was not found. Run `stanmodels install-cmdstan`.")
    if sys.platform == "win32":  # it finds the executables' libraries through PATH
        os.environ["PATH"] = installation.environment()["PATH"]
    threaded = target.threads > 1
    return _opened(executable(target.code, installation, threaded, target.optimised, announce))


@cache
def _opened(path: Path) -> cmdstanpy.CmdStanModel:
    return cmdstanpy.CmdStanModel(exe_file=path)


def sample(target: Target, settings: Settings) -> Chains:
    """--O1 can change a program's meaning: 2.39 takes a matrix times a log elementwise. So its
    density is held to the embedded engine's, and where they differ the plain program runs."""
    chains = _run(target, settings)
    if not target.optimised or _has_its_density(target, chains):
        return chains
    plain = copy(target)
    plain.optimised = False
    return _run(plain, settings)


def _has_its_density(target: Target, chains: Chains) -> bool:
    last = [chains.variables[name][0, -1] for name, size in target.blocks.items() if size]
    expected = target.gradient(np.concatenate(last))[0]
    return math.isclose(chains.statistics["lp"][0, -1], expected, rel_tol=1e-9, abs_tol=1e-5)


def _run(target: Target, settings: Settings) -> Chains:
    model = compiled(target, announce=bool(settings.progress) or sys.stderr.isatty())
    with _workplace() as folder, _quiet(), progress_bar(settings):
        (folder / "data.json").write_text(target.json, encoding="utf-8")
        try:
            run = model.sample(
                data=str(folder / "data.json"),
                output_dir=folder,
                chains=settings.chains,
                parallel_chains=settings.cores,
                threads_per_chain=target.threads,
                force_one_process_per_chain=True,
                seed=settings.seed,
                iter_warmup=settings.warmup,
                iter_sampling=settings.draws * settings.thin,
                thin=settings.thin,
                adapt_delta=settings.adapt_delta,
                max_treedepth=settings.max_tree_depth,
                step_size=settings.step_size,
                metric=settings.metric,
                inv_metric=settings.inverse_metric,
                inits=_inits(target, settings),
                # A constrained value near its bound needs every digit to be unconstrained again.
                sig_figs=12 if target.blocks else 17,
                show_progress=False,
                show_console=bool(settings.progress),
                refresh=settings.refresh or settings.iterations,
                **_windows(settings),
            )
        except RuntimeError as error:
            console = "".join(log.read_text() for log in sorted(folder.glob("*stdout*"))[:1])
            raise SamplingFailure(console or str(error)) from error
        table = run.draws().swapaxes(0, 1)
        columns = {name: table[:, :, run.column_names.index(name)] for name in STATISTICS}
    own = slice(len(STATISTICS), None)
    return Chains.from_stan(run.column_names[own], table[:, :, own], columns)


def _inits(target: Target, settings: Settings) -> list[dict[str, Any]] | None:
    if settings.inits is None:
        return None
    return [target.parameters_at(point) for point in settings.inits]


def _windows(settings: Settings) -> dict[str, Any]:
    if settings.warmup >= METRIC_WARMUP:
        return {}
    # This keeps the metric. With the warm-up in adapt_init_phase, sampling silently crawls.
    return {"adapt_init_phase": 0, "adapt_metric_window": 0, "adapt_step_size": settings.warmup}


@contextmanager
def _workplace() -> Iterator[Path]:
    """A private folder. Neither it nor a chain that works in it outlives the block."""
    folder = Path(tempfile.mkdtemp(prefix="stanmodels-"))
    try:
        yield folder
    except BaseException:
        # First, so that the chains still queued in cmdstanpy's threads cannot start.
        shutil.rmtree(folder, ignore_errors=True)
        stop([child for child in psutil.Process().children() if _works_in(child, folder)])
        raise
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _works_in(process: psutil.Process, folder: Path) -> bool:
    with suppress(psutil.Error):
        return any(folder.name in argument for argument in process.cmdline())
    return False


@contextmanager
def _quiet() -> Iterator[None]:
    """Drop cmdstanpy's log, which is mostly harmless warm-up messages. Failures are raised."""

    def drop(record: logging.LogRecord) -> bool:
        return False

    logger = logging.getLogger("cmdstanpy")
    logger.addFilter(drop)
    try:
        yield
    finally:
        logger.removeFilter(drop)
