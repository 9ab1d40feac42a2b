"""Quantities of interest with their uncertainty."""

from __future__ import annotations

from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stanmodels.analysis.derived import NO_MEAN, Derived
from stanmodels.arrays import Floats
from stanmodels.core.observations import measure
from stanmodels.errors import ModelError
from stanmodels.models.regression.quantities.scenarios import numbers, value_label
from stanmodels.report import palette
from stanmodels.report.figures import canvas, marks

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

_MAX_SERIES = 8
_MAX_UNSORTED = 12


def quantity(
    derived: Derived[Regression], *, probability: float = 0.95, ax: Axes | None = None
) -> Figure:
    """Curves along a numeric variable with three or more values, and otherwise intervals."""
    model = derived.posterior.model
    keys = derived.index.to_frame(index=False).rename(columns=str)
    estimates = marks.bounds(derived.values, probability, derived.widening, derived.bounds)
    if derived.lacks_mean.any():
        raise ModelError(f"{NO_MEAN} Read its quantiles in summary().")
    along = [name for name in keys if derived.measure != "outcome" and _is_axis(model, keys[name])]
    if along:
        x = max(along, key=lambda name: keys[name].nunique())
        panel = _curves(derived, keys, x, estimates, probability, ax)
    elif len(keys) == 1:
        panel = _distribution(derived, estimates[:, 0], probability, ax)
    else:
        panel = _intervals(derived, keys, estimates, probability, ax)
    canvas.heading(panel, ax is None, derived.subject or derived.title, derived.contrast)
    return canvas.finish(panel, ax is None, derived.posterior)


def _axis_label(derived: Derived[Regression]) -> str:
    scale = measure(derived.posterior.model.family.kind)
    if derived.measure in ("difference", "effect") and derived.subject:
        return f"Change in {scale}"
    return derived.measure.capitalize()


def _is_axis(model: Regression, values: pd.Series) -> bool:
    numeric = values.name in model.design.predictors and values.name not in model.design.levels
    return numeric and values.nunique() > 2 and all(isinstance(x, Real) for x in values)


def _names(model: Regression, keys: pd.DataFrame, brief: bool = False) -> pd.Series:
    """Each row's labels in words."""

    def words(name: str, value: Any) -> str:
        text = value_label(model, name, value)
        is_column = name in model.design.predictors and not brief
        return f"{model.design.label(name)} = {text}" if is_column else text

    rows = keys.itertuples(index=False) if keys.shape[1] else [()] * len(keys)
    return pd.Series([", ".join(map(words, keys.columns, row)) for row in rows])


def _series_title(model: Regression, keys: pd.DataFrame) -> str:
    names = [model.design.outcome.name if x == "category" else x for x in keys if x != "contrast"]
    return ", ".join(map(model.design.label, names))


def _curves(
    derived: Derived[Regression],
    keys: pd.DataFrame,
    x: str,
    estimates: Floats,
    probability: float,
    ax: Axes | None,
) -> Axes:
    """A panel for each category, unless all must share the user's."""
    model = derived.posterior.model
    by_panel = ["category"] if "category" in keys and ax is None else []
    others = keys.drop(columns=[x, *by_panel])
    titles, series = _names(model, keys[by_panel]), _names(model, others, brief=True)
    if series.nunique() > 3 * _MAX_SERIES:
        raise ModelError(f"{series.nunique()} curves cannot be told apart. List fewer values.")
    if by_panel:
        tall = canvas.lines(canvas.wrapped(title, 28) for title in titles)
        axes = canvas.panels(titles.nunique(), None, 1.2 + canvas.LINE * tall, extra=0.45)
    else:
        axes = [canvas.single(ax, 2.2)]
    for title, panel in zip(titles.unique(), axes, strict=True):
        entries = []
        for i, name in enumerate(series.unique()):
            rows = keys[x][(titles == title) & (series == name)].sort_values()
            where, (mean, lower, upper) = rows.to_numpy(float), estimates[:, rows.index]
            style = {"ls": canvas.DASHES[i % 6], "color": palette.colour(i)}
            panel.fill_between(where, lower, upper, color=style["color"], alpha=marks.BAND, lw=0)
            entries.append((panel.plot(where, mean, linewidth=1.2, **style)[0], name))
            if series.nunique() > 1:  # edges keep overlapping bands apart, also in grey
                panel.plot(where, lower, where, upper, linewidth=0.35, **style)
        if derived.measure in ("difference", "effect"):
            marks.zero_line(panel, vertical=False)
        panel.margins(x=0)
        if model.has_data:
            marks.rug(panel, numbers(model.sample.frame[x]))
        if by_panel:
            canvas.label(panel, title=title, width=28)
            if panel is not axes[0]:
                panel.sharey(axes[0])
    if derived.measure == "probability":
        axes[0].set_ylim(-0.05 * estimates.max(), 1.05 * estimates.max())  # room for the rug
    figure, variable = canvas.figure_of(axes[0]), model.design.label(x)
    if by_panel:
        figure.supylabel(_axis_label(derived), **canvas.TEXT)
        for panel in axes[-(2 if len(axes) in (2, 4) else 3) :]:
            panel.set_xlabel(canvas.brief(variable, 32), **canvas.TEXT)
    else:
        canvas.label(axes[0], variable, _axis_label(derived), width=44)
    entries, title = (entries, _series_title(model, others)) if entries[1:] else ([], "")
    marks.explain(axes[0], ax is None, probability, entries, title, band=True)
    return axes[0]


def _intervals(
    derived: Derived[Regression],
    keys: pd.DataFrame,
    estimates: Floats,
    probability: float,
    ax: Axes | None,
) -> Axes:
    """One level names the rows. The others get a marker each, or a panel if the rows are many."""
    model, caption = derived.posterior.model, _axis_label(derived)
    if "variable" in keys and "contrast" in keys:
        words = keys.variable.map(model.design.label) + ": " + keys.contrast
        keys = keys.drop(columns=["variable", "contrast"]).assign(contrast=words)
    level = keys.columns[-1]
    if len(keys.drop(columns=level).drop_duplicates()) > _MAX_SERIES:
        level = keys.nunique().idxmax()
    outer = keys.drop(columns=level)
    series = _names(model, outer, brief=True)
    names = _names(model, keys[[level]], brief=keys[level].nunique() > _MAX_UNSORTED)
    if series.nunique() > _MAX_SERIES or not derived.index.is_unique:
        series, names = pd.Series("", names.index), _names(model, keys)
        rows, ticks = np.arange(len(names)), list(names)
    else:
        rows, distinct = pd.factorize(names)
        ticks = list(distinct)
        if (
            len(ticks) > _MAX_UNSORTED
            and level not in ("category", "contrast")
            and isinstance(keys[level][0], str)
        ):
            last = (series == series.iloc[-1]).to_numpy()
            order = np.argsort(-np.bincount(rows[last], estimates[0, last], len(ticks)))
            rows, ticks = np.argsort(order)[rows], [ticks[i] for i in order]
    count = series.nunique()
    if is_split := ax is None and count > 2 and len(ticks) > _MAX_UNSORTED:
        panels = marks.rows_panels(count, ticks, caption)
    else:
        panels = [marks.rows_panel(ax, ticks, count, caption)] * count
    entries = []
    for i, (name, panel) in enumerate(zip(series.unique(), panels, strict=True)):
        own, place = (series == name).to_numpy(), (0, 1) if is_split else (i, count)
        entries.append((marks.intervals(panel, rows[own], estimates[:, own], *place), name))
        if is_split:
            panel.set_title(canvas.wrapped(name, 24), **canvas.TEXT)
    if derived.measure in ("difference", "effect"):
        for panel in set(panels):
            marks.zero_line(panel)
    has_series = count > 1 and not is_split
    entries, title = (entries, _series_title(model, outer)) if has_series else ([], "")
    marks.explain(panels[0], ax is None, probability, entries, title)
    return panels[0]


def _distribution(
    derived: Derived[Regression], estimate: Floats, probability: float, ax: Axes | None
) -> Axes:
    draws = derived.values[:, 0]
    panel = canvas.single(ax, 1.8)
    marks.histogram(panel, draws)
    top = panel.get_ylim()[1]
    marks.intervals(panel, [-0.06 * top], estimate[:, None])
    canvas.hide_density_axis(panel)
    panel.set_ylim(-0.12 * top, top)
    canvas.label(panel, _axis_label(derived), width=48)
    marks.explain(panel, ax is None, probability)
    return panel
