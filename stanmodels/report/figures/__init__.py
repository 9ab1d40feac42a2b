"""Figures for print, at a journal's column width. Each returns its Figure."""

from collections.abc import Callable
from typing import Any

from matplotlib.figure import Figure

from stanmodels.core.capabilities import Illustrated
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.report.figures.canvas import dispatch
from stanmodels.report.figures.chains import autocorrelation, trace
from stanmodels.report.figures.estimates import coefficients, sensitivity
from stanmodels.report.figures.predictive import check
from stanmodels.report.figures.updating import prior_posterior, proportion

__all__ = ["check", "coefficients", "plot", "proportion", "sensitivity", "trace"]

KINDS: dict[str, Callable[..., Figure]] = {
    "coefficients": coefficients,
    "trace": trace,
    "autocorrelation": autocorrelation,
    "prior_posterior": prior_posterior,
}


def plot(posterior: Posterior[Model], kind: str, /, *arguments: Any, **options: Any) -> Figure:
    own = posterior.model.figures() if isinstance(posterior.model, Illustrated) else {}
    return dispatch({**KINDS, **own}, kind, posterior, *arguments, **options)
