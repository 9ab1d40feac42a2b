"""Figures of a Dirichlet process's clusters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from stanmodels.arrays import Floats
from stanmodels.core.posterior import Posterior
from stanmodels.errors import ModelError, suggestion
from stanmodels.models.regression.dirichlet.clusters import (
    MAX_PAIRED_UNITS,
    Clusters,
    prior_clusters,
)
from stanmodels.models.regression.quantities.group_effects import units
from stanmodels.report import palette
from stanmodels.report.figures import canvas, marks

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

MAX_NAMED = 60
VIEWS = ("number", "co_clustering", "new_effect")


def clusters(
    posterior: Posterior[Regression], view: str | None = None, *, ax: Axes | None = None
) -> Figure:
    """view: "number", "co_clustering" or "new_effect"; by default, all together."""
    found = Clusters(posterior)
    if view is not None and (not isinstance(view, str) or view not in VIEWS):
        raise ModelError(f"There is no cluster plot {view!r}. {suggestion(view, VIEWS)}")
    if view is None and ax is not None:
        raise ModelError(f"ax= is one panel: choose one of {', '.join(map(repr, VIEWS))}.")
    panels, entries = _panels(view, posterior, ax), dict[str, Any]()
    prior = prior_clusters(posterior) if view != "co_clustering" else None
    for name, panel in panels.items():
        if name == "co_clustering":
            _co_clustering(panel, found)
        else:
            (_number if name == "number" else _new_effect)(panel, found, prior)
            entries |= dict(zip(*panel.get_legend_handles_labels()[::-1], strict=True))
    if entries:
        canvas.legend(panel, [(handle, name) for name, handle in entries.items()], ax is None)
    return canvas.finish(panel, ax is None, posterior)


def _panels(view: str | None, posterior: Posterior[Regression], ax: Axes | None) -> dict[str, Axes]:
    if view in VIEWS[::2]:
        return {view: canvas.single(ax, 2.3)}
    size = len(units(posterior, place=len(posterior.model.design.effects) - 1)[0])
    if view == "co_clustering":
        return {
            view: canvas.single(ax, *((3.2, canvas.COLUMN) if size <= 20 else (6.4, canvas.PAGE)))
        }
    if size > MAX_PAIRED_UNITS:
        return dict(zip(VIEWS[::2], canvas.grid(2, 2, 2.3), strict=True))
    axes = canvas.grid(3, 3, 4.9)
    places = canvas.figure_of(axes[0]).add_gridspec(2, 2, width_ratios=(2.5, 1))
    for panel, place in zip(axes, (places[:, 0], places[0, 1], places[1, 1]), strict=True):
        panel.set_subplotspec(place)
    return dict(zip(("co_clustering", "number", "new_effect"), axes, strict=True))


def _source(found: Clusters) -> dict[str, Any]:
    name = "Prior" if found.posterior.model.prior_only else "Posterior"
    return {"color": palette.colour(), "alpha": 0.45, "linewidth": 0, "label": name}


def _prior() -> dict[str, Any]:
    return {"color": palette.colour(1), "linewidth": 1.3, "label": "Prior"}


def _number(ax: Axes, found: Clusters, prior: Clusters | None) -> None:
    number = found.number()
    ax.bar(number.index, number, width=0.8, **_source(found))
    if prior:
        before = prior.number()
        before = before[(before.cumsum() < 0.99) | (before.index <= number.index.max())]
        ax.step(before.index, before, where="mid", **_prior())
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    canvas.label(ax, "Number of clusters", "Probability")


def _co_clustering(ax: Axes, found: Clusters) -> None:
    together = found.co_clustering()
    order = np.argsort(found.process.fitted(found.posterior.draws, 0).mean(axis=(0, 2)))
    shares = together.to_numpy()[np.ix_(order, order)]
    image = ax.imshow(shares, cmap=palette.shades(), vmin=0, vmax=1, aspect="auto")
    bar = ax.figure.colorbar(image, ax.inset_axes((1.02, 0, 0.03, 1)), ticks=[0, 0.5, 1])
    bar.ax.tick_params(labelsize=8)
    ax.spines[:].set_visible(True)
    step = -(-len(order) // MAX_NAMED)
    names = [str(label) for label in together.index[order[::step]]]
    names = [name if len(name) <= 16 else f"{name[:8]}..{name[-6:]}" for name in names]
    style: dict[str, Any] = canvas.TEXT | {"fontsize": 7 if len(names) <= 20 else 4.8}
    ax.set_yticks(range(0, len(order), step), names, **style)
    ax.set_xticks(range(0, len(order), step), names, rotation=90, **style)
    ax.tick_params(length=1, pad=1)
    design = found.posterior.model.design
    unit = design.label(design.effects[-1].name) if design.effects[-1].columns else "Rows"
    named = f" (one in {step} is named)" if step > 1 else ""
    canvas.label(
        ax, f"{unit}, in order of effect{named}", title="Chance of sharing a cluster", width=50
    )


def _new_effect(ax: Axes, found: Clusters, prior: Clusters | None) -> None:
    table = found.new_effect([0.005, 0.995])
    mean, sd = table.iloc[0][["mean", "sd"]]
    reach = 1.1 * table[["0.5%", "99.5%"]].abs().max(axis=None) or 1.0
    edges = np.linspace(-reach, reach, 42)

    def density(clusters: Clusters) -> Floats:
        values, chances = clusters.atoms()
        return np.histogram(values, edges, weights=chances)[0] / np.diff(edges)

    ax.stairs(density(found), edges, fill=True, **_source(found))
    if prior:
        ax.stairs(density(prior), edges, baseline=None, **_prior())
    x = marks.points(-reach, reach)
    normal = np.exp(-0.5 * ((x - mean) / sd) ** 2) / (sd * np.sqrt(2 * np.pi))
    ax.plot(x, normal, "--", color="black", linewidth=1, label="Normal of the same variance")
    canvas.label(ax, "A new unit's effect", "Density")
