"""Figures of several fits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from stanmodels.api.arguments import named_posteriors
from stanmodels.api.result import Fit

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

    posteriors = named_posteriors({"": fits} if isinstance(fits, Fit) else fits)
    return figures.coefficients(posteriors, parameters, probability=probability, ax=ax)
