"""Figures for print: black and grey, at a journal's column width. Each returns its Figure."""

from collections.abc import Callable
from typing import Any

from matplotlib.figure import Figure

from stanmodels.posterior import Posterior
from stanmodels.report.figures.canvas import dispatch
from stanmodels.report.figures.chains import autocorrelation, trace
from stanmodels.report.figures.checks import check
from stanmodels.report.figures.estimates import coefficients, sensitivity
from stanmodels.report.figures.groups import clusters, effects
from stanmodels.report.figures.latent import latent
from stanmodels.report.figures.quantities import quantity
from stanmodels.report.figures.updating import prior_posterior, proportion

__all__ = [
    "autocorrelation",
    "check",
    "clusters",
    "coefficients",
    "effects",
    "latent",
    "plot",
    "prior_posterior",
    "proportion",
    "quantity",
    "sensitivity",
    "trace",
]

KINDS: dict[str, Callable[..., Figure]] = {
    "coefficients": coefficients,
    "trace": trace,
    "autocorrelation": autocorrelation,
    "prior_posterior": prior_posterior,
    "latent": latent,
    "effects": effects,
    "clusters": clusters,
}


def plot(posterior: Posterior, kind: str, /, *arguments: Any, **options: Any) -> Figure:
    return dispatch(KINDS, kind, posterior, *arguments, **options)
