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
    """A fit that `Fit.save` wrote. Nothing is refitted, compiled or run."""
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
    """A table for a manuscript."""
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
    """Posterior means and intervals of the slopes, or of `parameters`, model by model."""
    from stanmodels.report import figures

    posteriors = named_posteriors({"": fits} if isinstance(fits, Fit) else fits)
    return figures.coefficients(posteriors, parameters, probability=probability, ax=ax)
