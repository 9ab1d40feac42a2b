"""Group effects in order of size."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stanmodels.core.posterior import Posterior
from stanmodels.models.regression.dirichlet.clusters import prior_clusters
from stanmodels.models.regression.quantities.group_effects import unit_effects, units
from stanmodels.report import palette
from stanmodels.report.figures import canvas, marks

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

MAX_NAMED = 60


def effects(
    posterior: Posterior[Regression],
    grouping: str | None = None,
    term: str | None = None,
    *,
    probability: float = 0.95,
    names: bool = True,
    ax: Axes | None = None,
) -> Figure:
    """One grouping's effects, by default the first's, with a panel for each term or for `term`.

    The groups are in the order of the first panel. Few groups get `names`.
    """
    design = posterior.model.design
    grouping = grouping or (design.effects[0].name if design.effects else "") or None
    places, index = units(posterior, grouping)
    blocks = (unit_effects(posterior, places[i : i + 500]) for i in range(0, len(places), 500))
    estimates = np.hstack([marks.bounds(x, probability, posterior.widening) for x in blocks])
    has_terms = index.names[-1] == "term"
    of_term = index.get_level_values("term") if has_terms else pd.Index(["Intercept"] * len(index))
    terms = marks.chosen(list(of_term.unique()), term)
    first = of_term == terms[0]
    order = np.argsort(-estimates[0, first], kind="stable")
    groups = (index.droplevel("term") if has_terms else index)[first][order]
    subject = design.label(grouping) if grouping else "each row"
    caption = f"Effect of {subject}"
    is_named = names and len(order) <= MAX_NAMED
    ticks = list(map(str, groups))
    if is_named and len(terms) > 1:
        panels = marks.rows_panels(len(terms), ticks, caption, ax)
    else:
        panels = (
            [marks.rows_panel(ax, ticks, x=caption)]
            if is_named
            else canvas.panels(len(terms), ax, 2.5)
        )
    for name, panel in zip(terms, panels, strict=True):
        own = estimates[:, of_term == name][:, order]
        if is_named:
            marks.intervals(panel, np.arange(len(order)), own)
        else:
            rank = np.arange(1, len(order) + 1)
            panel.hlines(rank, own[1], own[2], color=palette.colour(), alpha=0.35, linewidth=0.6)
            panel.plot(own[0], rank, "o", color=palette.colour(), markersize=1.5)
            panel.set_ylim(len(order) + 0.5, 0.5)
            canvas.label(panel, caption, "Rank", width=28 if terms[1:] else 42)
        if has_terms:
            panel.set_title(canvas.wrapped(design.label(name), 24), **canvas.TEXT)
        marks.zero_line(panel)
    entries = []
    is_process = any(x.kind == "dp" and (x.name or None) == grouping for x in design.effects)
    if is_process and (prior := prior_clusters(posterior)):
        ends = prior.new_effect([(1 - probability) / 2, (1 + probability) / 2]).iloc[0, 2:]
        band = panels[0].axvspan(*ends, color=palette.colour(1), alpha=0.15, linewidth=0, zorder=0)
        entries.append((band, f"Prior {100 * probability:g}% interval"))
    marks.explain(panels[0], ax is None, probability, entries)
    return canvas.finish(panels[0], ax is None, posterior)
