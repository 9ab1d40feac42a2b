"""The latent scale of an ordinal or binary outcome, cut at its thresholds."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stanmodels.arrays import Floats
from stanmodels.core.posterior import Posterior
from stanmodels.data.types import Rows
from stanmodels.errors import ModelError
from stanmodels.models.regression.term_lists import without_effects
from stanmodels.report import palette
from stanmodels.report.figures import canvas, marks

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression


def latent(
    posterior: Posterior[Regression], *, probability: float = 0.95, ax: Axes | None = None
) -> Figure:
    """The average case's latent outcome at the posterior mean, with any effects at zero.

    The scale's origin is that case, and the thresholds' intervals are relative to it.
    """
    model, draws = posterior.model, posterior.draws
    design, link = model.design, model.family.link
    if design.outcome.kind not in ("ordinal", "binary") or design.choice_sets:
        raise ModelError("Only an ordinal or binary outcome has a latent scale with thresholds.")
    sample = model.sample
    shares = sample.weights / sample.weights.sum()
    case = Rows((shares @ sample.X)[None], np.array([shares @ sample.offset]), np.ones(1), ())
    values = replace(model, predictors=without_effects(model.predictors)).evaluate(draws, case)
    thresholds = np.reshape(values.get("thresholds", np.zeros(len(draws))), (len(draws), -1))
    standard = (thresholds - values["eta"]) / values.get("scale", 1)
    cuts, lower, upper = marks.bounds(standard, probability, posterior.widening)
    reach = float(-link.forward(np.array(0.003)))
    edges = np.r_[min(-reach, cuts[0] - reach / 5), cuts, max(reach, cuts[-1] + reach / 5)]

    def below(x: Floats) -> Floats:
        return 1 - link.inverse(-x)

    chances = np.diff(below(cuts), prepend=0, append=1)

    def density(x: Floats) -> Floats:
        return (below(x + 1e-4) - below(x - 1e-4)) / 2e-4

    panel, peak = canvas.single(ax, 2.3), float(density(np.zeros(())))
    entries: list[Any] = []
    shades = colormaps[palette.shades()](np.linspace(0.03, 0.85, len(chances)))
    for i, (low, high) in enumerate(pairwise(edges)):
        x = np.linspace(low, high, 100)
        area = panel.fill_between(x, density(x), fc=shades[i], ec="black", linewidth=0.6)
        entries.append((area, f"{design.outcome.categories[i]} ({chances[i]:.0%})"))
    heights = -peak * (0.07 + 0.07 * (np.arange(len(cuts)) % 3))
    panel.vlines(cuts, heights, 0, color="black", linewidth=0.5)
    panel.hlines(heights, lower, upper, color="black", linewidth=1.2)
    (dots,) = panel.plot(cuts, heights, "o", color="black", markersize=2.5)
    canvas.hide_density_axis(panel)
    panel.set(xlim=edges[[0, -1]], ylim=(heights.min() - 0.07 * peak, 1.05 * peak))
    canvas.label(panel, "Latent scale, around the average case", width=48)
    canvas.heading(panel, ax is None, design.label(design.outcome.name))
    entries.append((dots, f"Threshold, {100 * probability:g}% interval"))
    canvas.legend(panel, entries, ax is None)
    return canvas.finish(panel, ax is None, posterior)
