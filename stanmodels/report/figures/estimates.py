"""Estimates side by side: across parameters, models and priors."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.report.figures import canvas, marks


def coefficients(
    posteriors: Posterior[Model] | Mapping[str, Posterior[Model]],
    parameters: marks.Names = None,
    *,
    probability: float = 0.95,
    ax: Axes | None = None,
) -> Figure:
    """Of one or several models: by default the slopes, or every parameter if there are none."""
    named = {"": posteriors} if isinstance(posteriors, Posterior) else posteriors
    labels: dict[str, str] = {}
    for posterior in named.values():
        labels |= {
            x: marks.parameter_label(posterior, x) for x in posterior.rows if x not in labels
        }
    if parameters is None:
        names = _of_interest(named.values())
    else:
        names = marks.chosen(list(labels), parameters)
    prior = all(posterior.model.prior_only for posterior in named.values())
    caption = "Prior" if prior else "Estimate"
    panel = marks.rows_panel(ax, [labels[name] for name in names], len(named), caption)
    entries = []
    for i, (model, posterior) in enumerate(named.items()):
        rows = [row for row, name in enumerate(names) if name in posterior.rows]
        if rows:
            own = [names[row] for row in rows]
            draws = np.column_stack([posterior.rows[name] for name in own])
            estimates = marks.bounds(draws, probability, posterior.widening, posterior.bounds(own))
            flag = "" if posterior.verdict.converged else " (not converged)"
            entries.append((marks.intervals(panel, rows, estimates, i, len(named)), model + flag))
    marks.zero_line(panel)
    marks.explain(panel, ax is None, probability, entries if len(named) > 1 else ())
    return canvas.finish(panel, ax is None, *named.values())


def _of_interest(posteriors: Iterable[Posterior[Model]]) -> list[str]:
    rows = {x: p.variable_of[x] for p in posteriors for x in marks.offered(p, None)}
    slopes = (
        x for x, v in rows.items() if v.role == "parameter" or (v.role == "coefficient" and v.dims)
    )
    return list(slopes) or list(rows)


def sensitivity(
    table: pd.DataFrame,
    parameters: marks.Names = None,
    *,
    posterior: Posterior[Model] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """A panel for each parameter, with its estimate under each prior and a line at the first.

    `table` is indexed by (parameter, prior), with the columns mean, 2.5% and 97.5%. `posterior`
    brings the labels, and the warning if it did not converge.
    """
    names, note = marks.for_panels(list(table.index.unique(0)), parameters)
    priors = table.index.unique(1)
    ticks = [canvas.wrapped(prior, 18) for prior in priors]
    titles = [marks.parameter_label(posterior, name) if posterior else name for name in names]
    height = 0.45 + canvas.LINE * canvas.lines(canvas.wrapped(title, 24) for title in titles)
    height += len(ticks) * (canvas.LINE * canvas.lines(ticks) + 0.05)
    axes = canvas.panels(len(names), ax, height)
    for name, title, panel in zip(names, titles, axes, strict=True):
        own = table.xs(name, level=0)
        estimates = own[["mean", "2.5%", "97.5%"]].to_numpy().T
        handle = marks.intervals(panel, priors.get_indexer(own.index), estimates)
        line = panel.axvline(estimates[0, 0], color="0.5", linewidth=0.7, linestyle="--", zorder=0)
        marks.name_rows(panel, ticks)
        place = panel.get_subplotspec()
        panel.tick_params(labelleft=ax is not None or not place or place.is_first_col())
        canvas.label(panel, title=title, width=24)
    entries = [(handle, "Posterior mean and 95% interval"), (line, f"Mean {priors[0]}")]
    canvas.legend(axes[0], entries, ax is None, note)
    return canvas.finish(axes[0], ax is None, *([posterior] if posterior else []))
