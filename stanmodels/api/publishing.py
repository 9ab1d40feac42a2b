"""`stm.load`, `stm.table` and `stm.plot_coefficients`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING

from stanmodels.api.arguments import named_posteriors
from stanmodels.api.kinds import RESTORE, fit_of
from stanmodels.api.result import Fit
from stanmodels.io import saved_fits
from stanmodels.report.tables import Table, build_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def load(path: str | PathLike[str]) -> Fit:
    """A fit that `Fit.save` wrote. Nothing is refitted, compiled or run."""
    return fit_of(saved_fits.load(path, RESTORE))


def table(
    fits: Fit | Sequence[Fit] | Mapping[str, Fit],
    *,
    quantiles: Sequence[float] | None = None,
    uncertainty: str = "sd",
    probability: float = 0.95,
    digits: int | None = None,
    labels: Mapping[str, str] | None = None,
    evidence: bool = True,
    caption: str | None = None,
    label: str | None = None,
) -> Table:
    """A table for a manuscript, with `to_latex`, `to_docx`, `to_html` and `to_markdown`.

    fits: one fit, a list, or a dict whose keys head the columns.
    quantiles: for one fit, show these posterior quantiles instead of means.
    uncertainty: what stands below a mean: "sd", or an "interval" or "hpd" of this `probability`.
    digits: decimals. By default they follow each SD; a small number always gets enough to show.
    labels: maps a column of the data, or a row of the summary, to the label to show.
    evidence: compute the log marginal likelihoods.
    caption, label: the table's title, and its key for cross-references.
    """
    if isinstance(fits, Fit):
        fits = {"Estimate": fits}
    elif isinstance(fits, list | tuple):
        fits = {f"({number})": fit for number, fit in enumerate(fits, 1)}
    return build_table(
        named_posteriors(fits),
        quantiles=quantiles,
        uncertainty=uncertainty,
        probability=probability,
        digits=digits,
        labels=labels,
        evidence=evidence,
        caption=caption,
        label=label,
    )


def plot_coefficients(
    fits: Fit | Mapping[str, Fit],
    parameters: str | Sequence[str] | None = None,
    *,
    probability: float = 0.95,
    ax: Axes | None = None,
) -> Figure:
    """Posterior means and intervals of the slopes, or of `parameters`, model by model."""
    from stanmodels.report import figures

    posteriors = named_posteriors({"": fits} if isinstance(fits, Fit) else fits)
    return figures.coefficients(posteriors, parameters, probability=probability, ax=ax)
