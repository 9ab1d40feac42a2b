"""The measurement models' figures."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stanmodels.core.posterior import Posterior
from stanmodels.errors import ModelError
from stanmodels.models.measurement import readings
from stanmodels.models.measurement.mixture import telling
from stanmodels.report import palette
from stanmodels.report.figures import canvas, marks

if TYPE_CHECKING:
    from stanmodels.models.measurement.blocs import Blocs
    from stanmodels.models.measurement.scaling import Scaling
    from stanmodels.models.measurement.topics import Topics

MAX_NAMED, MAX_PARTIES, MAX_ANSWERS = 120, 6, 60


def _parties(model: Scaling) -> list[tuple[np.ndarray, str, dict[str, Any]]]:
    """Each one's rows, name and style."""
    party = np.array(model.grid.party or [""] * model.grid.size)
    names, sizes = np.unique(party[party != ""], return_counts=True)
    names = names[np.argsort(-sizes, kind="stable")][:MAX_PARTIES]
    names = np.r_[np.sort(names[:2]), names[2:]]
    groups = [(party == name, str(name)) for name in names] + [(~np.isin(party, names), "Other")]
    colours = [*map(palette.colour, range(len(names))), "0.45" if len(names) else palette.colour()]
    return [
        (rows, name, {"color": colour, "marker": marker, "ms": 2.8, "linestyle": "none"})
        for (rows, name), colour, marker in zip(groups, colours, canvas.MARKERS, strict=False)
        if rows.any()
    ]


def positions(
    posterior: Posterior[Scaling],
    dimension: int | None = None,
    *,
    probability: float = 0.95,
    ax: Axes | None = None,
) -> Figure:
    """In order, by party. With several dimensions and none chosen, a map of the first two."""
    model, entries = posterior.model, []
    own = readings.on_dimension(posterior, "position", dimension or 1)
    mean, low, high = marks.bounds(own, probability, posterior.widening)
    is_map, is_named = dimension is None and model.dimensions > 1, len(mean) <= MAX_NAMED
    if is_map:
        panel, y = canvas.single(ax, 3.2), posterior.draws["position"][..., 1].mean(axis=0)
        canvas.label(panel, "Dimension 1", "Dimension 2")
    else:
        y, size = mean.argsort().argsort(), 8 if len(mean) < 40 else 5.5
        panel = canvas.single(ax, 0.6 + size / 66 * len(mean) if is_named else 4, 4.2)
        names = np.array(model.row_names)[mean.argsort()] if is_named else []
        canvas.name_ticks(panel.yaxis, [x[:32] for x in names], fontsize=size)
        panel.set_ylim(-0.6 - len(y) / 200, len(y) * 1.005 - 0.4)
        panel.tick_params(axis="y", length=0)
        canvas.label(panel, "Position")
    for rows, name, style in _parties(model):
        if not is_map:
            width = 0.8 if is_named else 0.3
            panel.hlines(y[rows], low[rows], high[rows], style["color"], linewidth=width)
        entries.append((panel.plot(mean[rows], y[rows], **style)[0], name))
    if not is_map:
        marks.explain(panel, ax is None, probability, entries if entries[1:] else ())
    elif entries[1:]:
        canvas.legend(panel, entries, ax is None)
    return canvas.finish(panel, ax is None, posterior)


def word_slopes(
    posterior: Posterior[Scaling], count: int = 12, *, ax: Axes | None = None
) -> Figure:
    """Of the words whose intervals lie furthest out on either side."""
    bounds = marks.bounds(posterior.draws["slope"][..., 0], 0.95, posterior.widening)
    chosen = np.unique(np.r_[bounds[2].argsort()[:count], bounds[1].argsort()[::-1][:count]])
    chosen = chosen[np.argsort(-bounds[0, chosen])]
    words = list(posterior.model.grid.columns[chosen])
    panel = marks.rows_panel(ax, words, x="Slope")
    marks.intervals(panel, range(len(words)), bounds[:, chosen])
    marks.explain(panel, ax is None, 0.95)
    marks.zero_line(panel)
    return canvas.finish(panel, ax is None, posterior)


def profiles(posterior: Posterior[Blocs], *, ax: Axes | None = None) -> Figure:
    """Of the answers that set the blocs furthest apart, if there are many."""
    model = posterior.model
    chances = posterior.draws["profile"].mean(axis=0)[:, list(model.listed)].T
    kept = np.sort(np.argsort(-chances.std(axis=1))[:MAX_ANSWERS])
    names = [": ".join(pair)[:44] for pair in model.listed.values()]
    width = 1.2 + 0.5 * model.number + 0.055 * max(map(len, names))
    panel = canvas.single(ax, 0.7 + 0.18 * len(kept), width)
    panel.imshow(chances[kept], cmap=palette.shades(), vmin=0, vmax=1.1, aspect="auto")
    for (row, bloc), chance in np.ndenumerate(chances[kept]):
        colour = "white" if chance > 0.65 else "black"
        panel.text(bloc, row, f"{chance:.2f}", ha="center", va="center", color=colour, size=7)
    shares = posterior.draws["share"].mean(axis=0)
    heads = [f"{name}\n{x:.0%}" for name, x in zip(model.names, shares, strict=True)]
    canvas.name_ticks(panel.xaxis, heads)
    marks.name_rows(panel, [names[i] for i in kept])
    canvas.label(panel, title="Chance of each answer")
    return canvas.finish(panel, ax is None, posterior)


def number(posterior: Posterior[Blocs], *, ax: Axes | None = None) -> Figure:
    from stanmodels.models.measurement.bloc_chains import number_posterior

    model = posterior.model
    if model.is_fixed:
        raise ModelError("The number of blocs was fixed. Fit with number=range(1, 11).")
    panel = canvas.single(ax)
    panel.bar(model.numbers, number_posterior(model, posterior.draws), color=palette.colour())
    panel.set_xticks(model.numbers[:: 1 + len(model.numbers) // 13])
    canvas.label(panel, "Number of blocs", "Posterior probability")
    return canvas.finish(panel, ax is None, posterior)


def topic_words(posterior: Posterior[Topics], count: int = 8) -> Figure:
    model, chances = posterior.model, posterior.draws["profile"].mean(axis=0)
    panels = canvas.panels(model.number, None, 0.6 + 0.15 * count, extra=0.2)
    for k, (panel, words) in enumerate(zip(panels, telling(chances)[:, :count], strict=True)):
        words = words[np.argsort(-chances[k, words])]
        panel.barh(range(len(words)), chances[k, words], color=palette.colour())
        marks.name_rows(panel, [word[:18] for word in model.grid.columns[words]])
        canvas.label(panel, title=f"{model.names[k]}, stability {model.stability[k]:.2f}")
    canvas.figure_of(panels[0]).supxlabel("The word's probability in the topic", **canvas.TEXT)
    return canvas.finish(panels[0], True, posterior)
