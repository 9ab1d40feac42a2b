"""Densities and intervals, and the choice and names of the parameters to draw."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from stanmodels.arrays import Floats
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.errors import LimitError, ModelError, suggestion
from stanmodels.numerics.intervals import check_probability
from stanmodels.numerics.widening import Bounds, Widening
from stanmodels.report import palette
from stanmodels.report.figures import canvas

Names = str | Sequence[str] | None
MAX_BY_DEFAULT = 24
MAX_ROWS, MAX_RUG = 200, 300
BAND = 0.22  # opacity
_POINTS = 400


def chosen(known: Sequence[str], parameters: Names) -> list[str]:
    if parameters is None:
        return list(known)
    names = list(parameters) if isinstance(parameters, Iterable) else [parameters]
    names = [parameters] if isinstance(parameters, str) else names
    for name in names or [""]:
        if name not in known:
            raise ModelError(f"There is no parameter {name!r} to plot. {suggestion(name, known)}")
    return list(dict.fromkeys(names))


def for_panels(known: Sequence[str], parameters: Names) -> tuple[list[str], str]:
    """The parameters that get a panel, and a note if some are left out."""
    names = chosen(known, parameters)
    if parameters is not None or len(names) <= MAX_BY_DEFAULT:
        return names, ""
    half = MAX_BY_DEFAULT // 2
    note = f"{MAX_BY_DEFAULT} of {len(names)} parameters; parameters= chooses others."
    return names[:half] + names[-half:], note


def parameter_label(posterior: Posterior[Model], name: str) -> str:
    label = posterior.labels[name]
    return f"Threshold {label}" if posterior.variable_of[name].role == "threshold" else label


def offered(posterior: Posterior[Model], parameters: Names) -> list[str]:
    """The rows to choose from. By default, those that move and are not minor."""
    if parameters is not None:
        return list(posterior.rows)
    return [row for row in posterior.main_rows if _is_drawable(posterior, row)]


def _is_drawable(posterior: Posterior[Model], row: str) -> bool:
    draws = posterior.rows[row]
    varies = not posterior.variable_of[row].may_be_constant or np.ptp(draws) > 0
    return bool(np.isfinite(draws).all() and varies)


def bandwidth(draws: Floats) -> float:
    """Silverman's rule."""
    spread = float(np.ptp(np.quantile(draws, [0.25, 0.75]))) / 1.34
    scale = min(float(draws.std()), spread) or float(draws.std()) or 1e-3
    return 1.06 * scale * len(draws) ** -0.2


def window(draws: Floats) -> tuple[float, float]:
    """Where the draws lie, without a long thin tail, and not below zero if they reach it."""
    low, lower, upper, high = np.quantile(draws, [0.001, 0.25, 0.75, 0.999])
    if reach := 6 * (upper - lower):
        low, high = max(low, lower - reach), min(high, upper + reach)
    margin = 2 * bandwidth(draws)
    return max(low - margin, 0 if draws.min() > 0 else -np.inf), high + margin


def density(
    draws: Floats, x: Floats, positive: bool = False, weights: Floats | None = None
) -> Floats:
    """A Gaussian kernel estimate at `x`, reflected at zero for a `positive` parameter."""
    width = bandwidth(draws)
    ends = (x.min() - 4 * width, x.max() + 4 * width)
    mass, edges = np.histogram(draws, 2 * _POINTS, ends, weights=weights)
    centres = (edges[1:] + edges[:-1]) / 2
    width = max(width, edges[1] - edges[0])
    kernel = sum(
        np.exp(-0.5 * ((x[:, None] - side * centres) / width) ** 2)
        for side in (1, -1)[: 1 + positive]
    )
    return kernel @ mass / (len(draws) * width * np.sqrt(2 * np.pi))


def points(low: float, high: float) -> Floats:
    """The middles of equal cells, so that none falls on a bound."""
    return np.linspace(low, high, 2 * _POINTS + 1)[1::2]


def is_positive(posterior: Posterior[Model], name: str) -> bool:
    return posterior.variable_of[name].support in ("positive", "unit", "count")


def bounds(
    draws: Floats, probability: float, widening: Widening, support: Bounds | None = None
) -> Floats:
    """The rows are the mean and the interval's two ends."""
    check_probability(probability)
    spread = widening.for_intervals(draws, support)
    ends = np.quantile(spread, [(1 - probability) / 2, (1 + probability) / 2], axis=0)
    return np.array([draws.mean(axis=0), *ends])


def interval_words(probability: float) -> str:
    return f"mean and {100 * probability:g}% interval"


def explain(
    ax: Axes,
    own: bool,
    probability: float,
    entries: Sequence[tuple[Any, str]] = (),
    title: str = "",
    band: bool = False,
) -> None:
    """The legend of any series, and what the marks mean. That is said once: in the legend of a
    figure of our `own`, and on the axis of the user's panel."""
    words, grey = interval_words(probability), "0.35" if entries else palette.colour()
    if own:
        key: Any = Line2D([], [], color=grey, linewidth=0.9, marker="" if band else "o", ms=3.8)
        key = (Patch(color=grey, alpha=BAND, linewidth=0), key) if band else key
        canvas.legend(ax, [*entries, (key, words.capitalize())], own, title)
        return
    axis = ax.yaxis if band else ax.xaxis
    axis.set_label_text(f"{axis.get_label_text()}\n({words})".strip(), **canvas.TEXT)
    if entries:
        canvas.legend(ax, entries, own, title)


def rug(ax: Axes, values: Floats) -> None:
    """Evenly spaced order statistics, so that its darkness follows the data's density."""
    low, high = ax.get_xlim()
    inside = np.sort(values[(values >= low) & (values <= high)])
    ticks = (
        inside[np.unique(np.linspace(0, len(inside) - 1, MAX_RUG).astype(int))]
        if len(inside)
        else inside
    )
    style: dict[str, Any] = {"color": "black", "alpha": 0.35, "linewidth": 0.5, "clip_on": False}
    segments = [[(x, 0), (x, 0.04)] for x in ticks]
    ax.add_collection(
        LineCollection(segments, transform=ax.get_xaxis_transform(), **style), autolim=False
    )


def rows_panel(ax: Axes | None, names: Sequence[str], series: int = 1, x: str = "") -> Axes:
    """A panel with a named row for each thing, from the top down."""
    if len(names) > MAX_ROWS:
        raise LimitError(f"That would be {len(names):,} rows. Plot at most {MAX_ROWS} at a time.")
    names = [canvas.wrapped(name, 22) for name in names]
    row = max(canvas.LINE * canvas.lines(names), 0.085 * series) + 0.07
    caption = canvas.brief(x, 28 if max(map(len, names)) > 8 else 42)
    ax = canvas.single(ax, row * len(names) + 0.4 + canvas.LINE * canvas.lines([caption]))
    name_rows(ax, names)
    ax.set_xlabel(caption, **canvas.TEXT)
    return ax


def rows_panels(count: int, names: Sequence[str], x: str, ax: Axes | None = None) -> list[Axes]:
    """Several such panels abreast, with the same rows."""
    names = [canvas.wrapped(name, 22) for name in names]
    panels = canvas.panels(count, ax, 0.9 + (canvas.LINE * canvas.lines(names) + 0.02) * len(names))
    for panel in panels:
        panel.set_xlabel(canvas.brief(x, 28), **canvas.TEXT)
        name_rows(panel, names)
        place = panel.get_subplotspec()
        panel.tick_params(labelleft=not place or place.is_first_col())
    return panels


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    canvas.name_ticks(ax.yaxis, names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def intervals(ax: Axes, rows: Any, estimates: Floats, which: int = 0, of: int = 1) -> Any:
    """One series of `bounds`, set off from the others. Returns its handle for a legend."""
    y = np.asarray(rows) + (which - (of - 1) / 2) * min(0.75 / of, 0.28)
    colour = palette.colour(which)
    ax.hlines(y, estimates[1], estimates[2], color=colour, linewidth=1.1)
    marker, fill = canvas.MARKERS[which % 8], "white" if which % 2 else colour
    return ax.plot(estimates[0], y, marker, color=colour, mfc=fill, ms=3.8, mew=0.8)[0]


def zero_line(ax: Axes, vertical: bool = True) -> None:
    (ax.axvline if vertical else ax.axhline)(0, color="0.6", linewidth=0.6, zorder=0)


def histogram(ax: Axes, draws: Floats) -> Any:
    """Shares of the draws. Whole numbers get whole bins, or they would look like a comb."""
    draws = draws[np.isfinite(draws)]
    low, high = window(draws)
    edges = np.linspace(low, high, 41)
    if not (draws % 1).any() and high - low < 1e9:
        step = max(1, round((high - low) / 40))
        edges = np.arange(np.ceil(low) - 0.5, np.floor(high) + 0.5 + step, step)
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    shares = np.histogram(draws, edges)[0] / len(draws)
    return ax.stairs(shares, edges, fill=True, color=palette.colour(), alpha=0.35, linewidth=0)
