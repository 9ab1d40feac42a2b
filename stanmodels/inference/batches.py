"""Many independent jobs, here or on any concurrent.futures.Executor."""

from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from threading import Event
from typing import TypeVar

from stanmodels import engine
from stanmodels.core.options import Options
from stanmodels.errors import ModelError
from stanmodels.waiting import stoppable, watched

Name = TypeVar("Name", bound=Hashable)
Result = TypeVar("Result")


def run_all(
    jobs: Mapping[Name, Callable[[], Result]], executor: Executor | None
) -> tuple[dict[Name, Result], dict[Name, Exception]]:
    """The results and the failures, each in the jobs' order. A failure stops no other job."""
    if executor is not None and not isinstance(executor, Executor):
        raise ModelError(
            "executor must be a concurrent.futures.Executor; for Dask, pass client.get_executor()."
        )
    stop, in_threads = Event(), isinstance(executor, ThreadPoolExecutor)
    sent = {name: partial(stoppable, x, stop) if in_threads else x for name, x in jobs.items()}
    futures = {name: executor.submit(job) for name, job in sent.items()} if executor else {}
    results, failures = {}, {}
    try:
        for name, job in watched(jobs.items(), "Fitting"):
            try:
                results[name] = futures[name].result() if futures else job()
            except Exception as error:
                failures[name] = error
    finally:
        stop.set()
        for future in futures.values():
            if not future.done():
                future.cancel()
    return results, failures


def for_workers(options: Options, executor: Executor | None) -> Options:
    """The engine is settled here, so that the draws do not depend on which worker takes a job.
    Workers on this machine find the same one, and so may still leave a CmdStan that fails."""
    if executor is None:
        return options
    is_local = isinstance(executor, ThreadPoolExecutor | ProcessPoolExecutor)
    chosen = engine.choose(options.engine)
    chosen = options.engine if is_local else chosen
    return replace(options, engine=chosen, cores=options.cores or 1, progress=False)
