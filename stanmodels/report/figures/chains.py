"""How the chains moved."""

from numbers import Integral
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stanmodels.arrays import Floats
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.errors import ModelError
from stanmodels.report import palette
from stanmodels.report.figures import canvas, marks

_MAX_IN_LEGEND = 8


def trace(posterior: Posterior[Model], parameters: marks.Names = None) -> Figure:
    """For each parameter, each chain's path and its density. Ticks mark divergences."""
    names, note = marks.for_panels(marks.offered(posterior, parameters), parameters)
    titles = [marks.parameter_label(posterior, name) for name in names]
    height = 0.85 + canvas.LINE * canvas.lines(canvas.wrapped(x, 48) for x in titles)
    axes = canvas.grid(2 * len(names), 2, height, extra=0.2)
    diverged = np.flatnonzero(np.any(posterior.statistics.get("diverging", [[0]]), axis=0))
    for name, title, path, shape in zip(names, titles, axes[::2], axes[1::2], strict=True):
        x = marks.points(*marks.window(posterior.rows[name]))
        handles = []
        for i, chain in enumerate(posterior.by_chain(posterior.rows[name])):
            path.plot(chain, color=palette.colour(i), linewidth=0.35, alpha=0.6)
            if posterior.variable_of[name].support == "count":
                counts = np.bincount(chain.astype(int), minlength=2) / len(chain)
                handles += shape.plot(counts, drawstyle="steps-mid", **_style(i))
            else:
                curve = marks.density(chain, x, marks.is_positive(posterior, name))
                handles += shape.plot(x, curve, **_style(i))
        along = path.get_xaxis_transform()
        path.plot(diverged, 0 * diverged + 0.04, "|", color=palette.alarm(), transform=along)
        path.margins(x=0)
        last = path is axes[-2]
        canvas.label(path, "Draw" if last else "", title=title, width=48)
        canvas.label(shape, "Value" if last else "", title=title, width=48)
        canvas.hide_density_axis(shape)
    _chain_legend(axes[0], handles, note, True)
    return canvas.finish(axes[0], True, posterior)


def autocorrelation(
    posterior: Posterior[Model],
    parameters: marks.Names = None,
    *,
    lags: int = 30,
    ax: Axes | None = None,
) -> Figure:
    """For each parameter, each chain's autocorrelation up to `lags`."""
    if not isinstance(lags, Integral) or lags < 1:
        raise ModelError(f"lags must be a whole number from 1 up, not {lags!r}.")
    names, note = marks.for_panels(marks.offered(posterior, parameters), parameters)
    titles = [marks.parameter_label(posterior, name) for name in names]
    height = 1.15 + canvas.LINE * canvas.lines(canvas.wrapped(x, 28) for x in titles)
    axes = canvas.panels(len(names), ax, height)
    for name, title, panel in zip(names, titles, axes, strict=True):
        curves = _autocorrelations(posterior.by_chain(posterior.rows[name]))[:, : lags + 1]
        handles = [panel.plot(curve, **_style(i))[0] for i, curve in enumerate(curves)]
        marks.zero_line(panel, vertical=False)
        panel.set_ylim(min(-0.55, curves.min() - 0.05), 1.05)
        panel.margins(x=0)
        first = panel.get_subplotspec()
        canvas.label(
            panel, "Lag", "Autocorrelation" if not first or first.is_first_col() else "", title, 28
        )
    _chain_legend(axes[0], handles, note, ax is None)
    return canvas.finish(axes[0], ax is None, posterior)


def _autocorrelations(chains: Floats) -> Floats:
    """A chain that never moved is perfectly correlated."""
    length = chains.shape[1]
    spectrum = np.fft.rfft(chains - chains.mean(axis=1, keepdims=True), 2 * length)
    sums = np.fft.irfft(np.abs(spectrum) ** 2)[:, :length]
    return np.divide(sums, sums[:, :1], out=np.ones_like(sums), where=sums[:, :1] > 0)


def _style(chain: int) -> dict[str, Any]:
    return {"color": palette.colour(chain), "linestyle": canvas.DASHES[chain % 6], "linewidth": 0.9}


def _chain_legend(ax: Axes, handles: list[Any], note: str, own: bool) -> None:
    if len(handles) > _MAX_IN_LEGEND:
        note = f"{note} The first {_MAX_IN_LEGEND} of {len(handles)} chains:".strip()
    entries = [(line, f"Chain {i}") for i, line in enumerate(handles[:_MAX_IN_LEGEND])]
    canvas.legend(ax, entries, own, note)
