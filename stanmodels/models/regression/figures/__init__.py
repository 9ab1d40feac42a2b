"""The figures that only a regression has."""

from collections.abc import Callable

from matplotlib.figure import Figure

from stanmodels.models.regression.dirichlet.cluster_figures import clusters
from stanmodels.models.regression.figures.effects import effects
from stanmodels.models.regression.figures.latent import latent

FIGURES: dict[str, Callable[..., Figure]] = {
    "latent": latent,
    "effects": effects,
    "clusters": clusters,
}
