"""Group effects in order of size."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stanmodels.core.posterior import Posterior
from stanmodels.models.regression.quantities.group_effects import unit_effects, units
from stanmodels.report.figures import canvas, marks

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

MAX_NAMED = 60


def effects(
    posterior: Posterior[Regression],
    grouping: str | None = None,
    *,
    probability: float = 0.95,
    names: bool = True,
    ax: Axes | None = None,
) -> Figure:
    """One grouping's effects in order of size: by default the first's. Few groups get `names`."""
    terms = posterior.model.design.effects
    grouping = grouping or (terms[0].name if terms else "") or None
    places, index = units(posterior, grouping)
    blocks = (
        unit_effects(posterior, start, min(start + 500, places.stop)) for start in places[::500]
    )
    estimates = np.hstack([marks.bounds(x, probability, len(posterior.each)) for x in blocks])
    order = np.argsort(-estimates[0], kind="stable")
    subject = posterior.model.design.label(grouping) if grouping else "each row"
    caption = f"Effect of {subject}, {marks.interval_words(probability)}"
    if names and len(order) <= MAX_NAMED:
        panel = marks.rows_panel(ax, [str(label) for label in index[order]], x=caption)
        marks.intervals(panel, np.arange(len(order)), estimates[:, order])
    else:
        panel, rank = canvas.single(ax, 3.0), np.arange(1, len(order) + 1)
        mean, lower, upper = estimates[:, order]
        panel.hlines(rank, lower, upper, color="0.7", linewidth=0.6)
        panel.plot(mean, rank, "o", color="black", markersize=1.5)
        panel.set_ylim(len(order) + 0.5, 0.5)
        canvas.label(panel, caption, "Rank", width=42)
    marks.zero_line(panel)
    return canvas.finish(panel, ax is None, posterior)
