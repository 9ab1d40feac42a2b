"""New figures, which `plt.show()` and notebooks show."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from io import BytesIO
from typing import Any

import matplotlib
from matplotlib.figure import Figure

_unshown = ContextVar("unshown", default=False)


class _Figure(Figure):
    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        image = BytesIO()
        self.savefig(image, format="png", dpi=220)
        return image.getvalue(), {"width": round(110 * self.get_figwidth())}

    def _ipython_display_(self) -> None:
        """Once: the notebook would show it again at the end of its cell."""
        from IPython.display import display
        from matplotlib import pyplot

        image, size = self._repr_png_()
        bundle = {"image/png": image, "text/plain": repr(self)}
        display(bundle, metadata={"image/png": size}, raw=True)
        pyplot.close(self)


@contextmanager
def unshown() -> Iterator[None]:
    """For figures that only go into a file."""
    token = _unshown.set(True)
    try:
        yield
    finally:
        _unshown.reset(token)


def new_figure(width: float, height: float) -> Figure:
    """pyplot holds only the latest few, so that a loop which saves many needs no `plt.close`."""
    options: dict[str, Any] = {"figsize": (width, height), "dpi": 200, "layout": "constrained"}
    if _unshown.get() or threading.current_thread() is not threading.main_thread():
        return _Figure(**options)
    from matplotlib import pyplot

    room = matplotlib.rcParams["figure.max_open_warning"]
    if 0 < room <= len(numbers := pyplot.get_fignums()):
        ours = (x for x in map(pyplot.figure, numbers) if isinstance(x, _Figure))
        if oldest := next(ours, None):
            pyplot.close(oldest)
    return pyplot.figure(FigureClass=_Figure, **options)
