"""`stm.load`, `stm.table` and `stm.plot_coefficients`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd

from stanmodels.api.arguments import named_posteriors
from stanmodels.api.kinds import RESTORE, fit_of
from stanmodels.api.result import Fit
from stanmodels.errors import ModelError
from stanmodels.io import saved_fits
from stanmodels.report.tables.building import Choices, of_models
from stanmodels.report.tables.content import printable
from stanmodels.report.tables.entries import Style
from stanmodels.report.tables.table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from stanmodels.api.quantity import Quantity


def load(path: str | PathLike[str]) -> Fit:
    """A fit that `Fit.save` wrote. Nothing is refitted, compiled or run.

    Args:
        path: The saved file.

    Examples:
        ```python
        fit.save("vote.nc")
        stm.load("vote.nc").summary()
        ```
    """
    return fit_of(saved_fits.load(path, RESTORE))


def table(
    fits: Fit | Quantity | Sequence[Fit | Quantity] | Mapping[str, Fit | Quantity] | pd.DataFrame,
    *,
    keep: str | Sequence[str] | None = None,
    drop: str | Sequence[str] | None = None,
    exponentiate: bool = False,
    quantiles: Sequence[float] | None = None,
    uncertainty: str | None = None,
    probability: float = 0.95,
    digits: int | None = None,
    labels: Mapping[str, str] | None = None,
    evidence: bool = True,
    loo: bool = False,
    rows: Mapping[str, Any] | None = None,
    caption: str | None = None,
    label: str | None = None,
) -> Table:
    """A table for a manuscript, with `to_latex`, `to_docx` and other formats.

    Args:
        fits: A fit or a quantity, a list of them, or a dict whose keys head the columns. It may
            also be what `compare` returned.
        keep: Show only these, in this order. Each is a column of the data, a term, a summary row,
            "coefficients" or "thresholds".
        drop: Leave these out. A factor that is left out gets a row such as "State dummies".
        exponentiate: Show odds, rate or hazard ratios in place of the coefficients.
        quantiles: For one fit, show these posterior quantiles in place of means.
        uncertainty: What stands below an estimate: "sd", "interval" or "hpd". By default it is
            "sd", and "interval" for ratios.
        probability: The probability of the intervals.
        digits: The number of decimals. By default they follow the SDs in each row.
        labels: Maps a column of the data, or a row of the summary, to the label to show.
        evidence: Whether to show the log marginal likelihoods.
        loo: Whether to show leave-one-out cross-validation.
        rows: Rows of your own at the foot. Each label maps to one entry for all models, a list, or
            a dict by model.
        caption: The table's title.
        label: Its key for cross-references.

    Examples:
        ```python
        models = {"Base": fit, "Full": fit.update(". ~ . + C(educ)")}
        stm.table(models, drop="educ", exponentiate=True).to_docx("table.docx")
        ```
    """
    from stanmodels.analysis.evidence.comparison import Comparison
    from stanmodels.api.quantity import Quantity
    from stanmodels.report.tables import results

    if label is not None and not (isinstance(label, str) and re.fullmatch(r"(?a)[\w:./-]+", label)):
        raise ModelError(
            f"label= is a key for cross-references, such as 'tab:trust', not {label!r}. Use "
            "letters, digits and _ : . / -. For the names of rows, use labels=."
        )
    if uncertainty is None:
        uncertainty = "interval" if exponentiate else "sd"
    style = Style(quantiles, uncertainty, probability, digits)
    choices = Choices(keep, drop, exponentiate, evidence, loo, rows)
    named: Any = {"Estimate": fits} if isinstance(fits, Fit | Quantity) else fits
    if isinstance(fits, list | tuple):
        named = {f"({number})": fit for number, fit in enumerate(fits, 1)}
    is_mapping = isinstance(named, Mapping) and bool(named)
    if isinstance(fits, Comparison):
        _refuse_choices(choices)
        content = results.of_comparison(fits, digits)
    elif is_mapping and all(isinstance(one, Quantity) for one in named.values()):
        _refuse_choices(choices)
        content = results.of_quantities(
            {str(x): q.derived for x, q in named.items()}, style, labels
        )
    else:
        content = of_models(named_posteriors(named), style, choices, labels)
    return Table(replace(content, caption=printable(caption or ""), label=label or ""))


def _refuse_choices(choices: Choices) -> None:
    for name in ("keep", "drop", "exponentiate", "loo", "rows"):
        if getattr(choices, name) is not getattr(Choices, name):
            raise ModelError(f"{name}= is for a table of fits.")


def plot_coefficients(
    fits: Fit | Mapping[str, Fit],
    parameters: str | Sequence[str] | None = None,
    *,
    probability: float = 0.95,
    ax: Axes | None = None,
) -> Figure:
    """Posterior means and intervals of the slopes, or of `parameters`, model by model.

    Args:
        fits: A fit, or a dict of fits by name.
        parameters: The summary rows to show. By default, the slopes.
        probability: The probability of the intervals.
        ax: A matplotlib Axes of your own to draw in.

    Examples:
        ```python
        stm.plot_coefficients({"Logit": fit, "Probit": fit.update(family="probit")})
        ```
    """
    from stanmodels.report import figures

    posteriors = named_posteriors({"": fits} if isinstance(fits, Fit) else fits)
    return figures.coefficients(posteriors, parameters, probability=probability, ax=ax)
