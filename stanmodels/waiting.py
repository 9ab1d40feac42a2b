"""Long loops show their progress, and stop when whoever waits for them is interrupted."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event
from typing import TypeVar

T = TypeVar("T")
PATIENCE = 2.0  # seconds before a bar appears

_shown: ContextVar[bool | None] = ContextVar("shown", default=None)
_stop: ContextVar[Event | None] = ContextVar("stop", default=None)


def shows_progress(progress: bool | None = None) -> bool:
    """By default as in any fit that this is a part of, or else in a terminal or a notebook."""
    progress = _shown.get() if progress is None else progress
    return sys.stderr.isatty() or _in_notebook() if progress is None else progress


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


@contextmanager
def showing(progress: bool) -> Iterator[None]:
    token = _shown.set(progress)
    try:
        yield
    finally:
        _shown.reset(token)


def stop_signal() -> Event:
    """It is set once this thread's work is no longer wanted."""
    return _stop.get() or Event()


def stoppable(job: Callable[[], T], stop: Event) -> T:
    """For a worker thread, which Ctrl-C does not reach."""
    token = _stop.set(stop)
    try:
        return job()
    finally:
        _stop.reset(token)


def watched(items: Iterable[T], title: str) -> Iterator[T]:
    stop = stop_signal()
    if shows_progress():
        from tqdm import tqdm

        items = tqdm(items, title, leave=False, file=sys.stderr, delay=PATIENCE)
    for item in items:
        if stop.is_set():
            raise KeyboardInterrupt
        yield item
