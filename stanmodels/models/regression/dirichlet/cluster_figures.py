"""Figures of a Dirichlet process's clusters."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from stanmodels.core.posterior import Posterior
from stanmodels.errors import ModelError, suggestion
from stanmodels.models.regression.dirichlet.clusters import MAX_PAIRED_UNITS, Clusters
from stanmodels.models.regression.quantities.group_effects import units
from stanmodels.report.figures import canvas, marks

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

MAX_NAMED_IN_MATRIX = 20


def clusters(
    posterior: Posterior[Regression], view: str | None = None, *, ax: Axes | None = None
) -> Figure:
    """view: "number", "co_clustering" or "new_effect"; by default, all side by side."""
    found = Clusters(posterior)
    views = {"number": _number, "co_clustering": _co_clustering, "new_effect": _new_effect}
    if view is not None:
        if not isinstance(view, str) or view not in views:
            raise ModelError(f"There is no cluster plot {view!r}. {suggestion(view, views)}")
        axes = [canvas.single(ax, 3.0 if view == "co_clustering" else 2.3)]
        views[view](axes[0], found, True)
    elif ax is not None:
        raise ModelError(f"ax= is one panel: choose one of {', '.join(map(repr, views))}.")
    else:
        if len(units(posterior)[0]) > MAX_PAIRED_UNITS:
            del views["co_clustering"]
        axes = canvas.grid(len(views), len(views), 2.3)
        for panel, draw in zip(axes, views.values(), strict=True):
            draw(panel, found, False)
    if view in (None, "new_effect"):
        entries = list(zip(*axes[-1].get_legend_handles_labels(), strict=True))
        canvas.legend(axes[-1], entries, ax is None)
    return canvas.finish(axes[0], ax is None, posterior)


def _number(ax: Axes, found: Clusters, alone: bool) -> None:
    number = found.number()
    ax.bar(number.index, number, color="0.55", width=0.8)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    canvas.label(ax, "Number of clusters", "Probability")


def _co_clustering(ax: Axes, found: Clusters, alone: bool) -> None:
    together = found.co_clustering()
    order = np.argsort(found.process.fitted(found.posterior.draws, 0).mean(axis=(0, 2)))
    image = ax.imshow(together.to_numpy()[np.ix_(order, order)], cmap="Greys", vmin=0, vmax=1)
    bar = ax.figure.colorbar(image, ax.inset_axes((1.04, 0, 0.05, 1)), ticks=[0, 0.5, 1])
    bar.ax.tick_params(labelsize=8)
    ax.spines[:].set_visible(True)
    ax.set(xticks=[], yticks=[])
    if alone and len(order) <= MAX_NAMED_IN_MATRIX:
        names = [str(label) for label in together.index[order]]
        names = [name if len(name) <= 16 else f"{name[:8]}..{name[-6:]}" for name in names]
        canvas.name_ticks(ax.yaxis, names, fontsize=6)
        canvas.name_ticks(ax.xaxis, names, fontsize=6, rotation=90)
    canvas.label(ax, "Units, in order of their effect", title="P(same cluster)")


def _new_effect(ax: Axes, found: Clusters, alone: bool) -> None:
    values, chances = found.atoms()
    table = found.new_effect([0.005, 0.995])
    mean, sd = table.iloc[0][["mean", "sd"]]
    reach = 1.1 * table[["0.5%", "99.5%"]].abs().max(axis=None) or 1.0
    mass, edges = np.histogram(values, 61, (-reach, reach), weights=chances)
    ax.stairs(mass / np.diff(edges), edges, fill=True, color="0.65", label="Dirichlet process")
    x = marks.points(-reach, reach)
    normal = np.exp(-0.5 * ((x - mean) / sd) ** 2) / (sd * np.sqrt(2 * np.pi))
    ax.plot(x, normal, "--", color="black", linewidth=1, label="Normal of the same variance")
    canvas.label(ax, "A new unit's effect", "Density")
