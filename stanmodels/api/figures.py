"""Figures of several fits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from stanmodels.api.result import Fit
from stanmodels.errors import ModelError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def plot_coefficients(
    fits: Fit | Mapping[str, Fit],
    parameters: str | Sequence[str] | None = None,
    *,
    probability: float = 0.95,
    ax: Axes | None = None,
) -> Figure:
    """Posterior means and intervals of the slopes, or of `parameters`, model by model."""
    from stanmodels.report import figures

    named = {"": fits} if isinstance(fits, Fit) else fits
    if not (
        isinstance(named, Mapping) and named and all(isinstance(x, Fit) for x in named.values())
    ):
        raise ModelError("Give the fits by name, as in {'Base': fit, 'Full': other}.")
    posteriors = {str(name): fit._posterior for name, fit in named.items()}
    return figures.coefficients(posteriors, parameters, probability=probability, ax=ax)
