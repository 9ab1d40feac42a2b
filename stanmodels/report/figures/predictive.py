"""Predictive checks."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stanmodels.analysis.checks import PredictiveCheck
from stanmodels.analysis.statistics import Statistic
from stanmodels.report import palette
from stanmodels.report.figures import canvas, marks

_MAX_NUMBERED = 14


def check(result: PredictiveCheck, kind: str = "shares", **options: Any) -> Figure:
    """kind: "shares", "levels", "table", or "statistic" with statistic=."""
    kinds: dict[str, Callable[..., Figure]] = {
        "shares": _shares,
        "levels": _levels,
        "table": _table,
        "statistic": _statistic,
    }
    return canvas.dispatch(kinds, kind, result, **options)


def _shares(result: PredictiveCheck, probability: float = 0.95, ax: Axes | None = None) -> Figure:
    table = result.shares(probability)
    panel = marks.rows_panel(ax, list(table.index), x="Share of cases")
    canvas.heading(panel, ax is None, _outcome(result))
    bars = panel.barh(range(len(table)), table["observed"], 0.75, color="0.8")
    dots = marks.intervals(panel, range(len(table)), _estimates(table))
    entries = [
        (bars, "Observed"),
        (dots, f"{_source(result)}, {marks.interval_words(probability)}"),
    ]
    canvas.legend(panel, entries, ax is None)
    return canvas.finish(panel, ax is None, result.posterior)


def _levels(result: PredictiveCheck, probability: float = 0.95, ax: Axes | None = None) -> Figure:
    table = result.levels(probability)
    levels = table.index.unique(0)
    first = table.xs(levels[0])
    shares = len(first) > 1
    caption = "Share of cases" if shares else "Mean"
    rows = np.arange(len(first))
    if shares:
        panel = marks.rows_panel(ax, list(first.index), len(levels), caption)
        entries: list[Any] = [(panel.barh(rows, first["observed"], 0.85, color="0.85"), "Observed")]
        for i, level in enumerate(levels):
            dots = marks.intervals(panel, rows, _estimates(table.xs(level)), i, len(levels))
            entries.append((dots, level.capitalize()))
    else:
        panel = marks.rows_panel(ax, [level.capitalize() for level in levels], x=caption)
        marks.intervals(panel, range(len(levels)), _estimates(table))
        line = panel.axvline(first["observed"].item(), color="0.5", linestyle="--", linewidth=1)
        entries = [(line, "Observed")]
    canvas.heading(panel, ax is None, _outcome(result))
    canvas.legend(
        panel, entries, ax is None, f"{_source(result)} {marks.interval_words(probability)}"
    )
    return canvas.finish(panel, ax is None, result.posterior)


def _table(result: PredictiveCheck, ax: Axes | None = None) -> Figure:
    shares = result.table(normalize=True).to_numpy()
    names = [canvas.wrapped(name, 18) for name in result.classes]
    longest = max(len(line) for name in names for line in name.split("\n"))
    cell = canvas.LINE * canvas.lines(names) + 0.03
    side = max(2.2, cell * len(names))
    margin = 0.45 + 0.062 * longest
    panel = canvas.single(ax, side + margin + 0.35, max(canvas.COLUMN, side + margin))
    most = np.nanmax(shares)
    panel.imshow(shares, cmap=palette.shades(), vmin=0, vmax=most, aspect="auto")
    for (row, column), share in np.ndenumerate(
        shares if len(names) <= _MAX_NUMBERED else np.zeros((0, 0))
    ):
        if np.isfinite(share):
            style: dict[str, Any] = dict(canvas.TEXT, fontsize=7 if len(names) <= 8 else 6)
            style["color"] = "white" if share > 0.6 * most else "black"
            panel.text(column, row, f"{100 * share:.0f}", ha="center", va="center", **style)
    canvas.name_ticks(panel.yaxis, names)
    canvas.name_ticks(panel.xaxis, names, rotation=90 * (longest > 2))
    panel.spines[:].set_visible(True)
    canvas.label(panel, _source(result), "Observed", f"{_outcome(result)}: % of each row", 32)
    return canvas.finish(panel, ax is None, result.posterior)


def _statistic(
    result: PredictiveCheck,
    statistic: Statistic = "mean",
    label: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    values = result.statistic(statistic)
    panel = canvas.single(ax, 2.0)
    bars = marks.histogram(panel, values["replicated"].to_numpy())
    line = panel.axvline(values["observed"].mean(), color="black", linewidth=1.4)
    name = statistic if isinstance(statistic, str) else getattr(statistic, "__name__", "<")
    name = "statistic" if name.startswith("<") else name
    canvas.label(panel, label or f"{_outcome(result)}: {name}", width=48)
    canvas.hide_density_axis(panel)
    observed = f"Observed (p = {result.p_value(statistic):.3f})"
    canvas.legend(panel, [(bars, _source(result)), (line, observed)], ax is None)
    return canvas.finish(panel, ax is None, result.posterior)


def _estimates(table: pd.DataFrame) -> np.ndarray:
    return table.drop(columns="observed").to_numpy().T


def _outcome(result: PredictiveCheck) -> str:
    observed = result.observed
    return (
        f"{observed.label} / {observed.trials_label}" if observed.trials_label else observed.label
    )


def _source(result: PredictiveCheck) -> str:
    return "Prior predictive" if result.posterior.model.prior_only else "Predicted"
