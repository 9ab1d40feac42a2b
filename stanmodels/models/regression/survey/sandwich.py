"""Carrying a pseudo-posterior without group effects to the design-based variance.

Weights of mean one give the right centre, but the spread of an unweighted sample. With H the
curvature of the weighted likelihood and J the variance of its score, the sample holds the
information H J^-1 H. The draws are moved to the posterior that this and the prior make.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.models.regression.coordinates import Coordinates
from stanmodels.models.regression.stan_target import laplace_start
from stanmodels.models.regression.survey import scores
from stanmodels.models.regression.survey.scores import definite, mapped

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression


@dataclass(frozen=True, eq=False)
class Sandwich:
    """In coordinates in which the pseudo-posterior is nearly standard normal."""

    whitened: Coordinates
    gradient: Floats  # of the weighted log likelihood
    curvature: Floats  # the same's
    prior_curvature: Floats
    information: Floats

    @classmethod
    def of(cls, model: Regression, clustered: bool = True) -> Sandwich | None:
        start, weights = laplace_start(model), model.sample.weights
        if not start.found:
            return None
        root = np.linalg.cholesky(start.covariance)
        whitened = start.parameterisation.coordinates.about(start.mean, root)
        at = np.zeros(len(root)), np.eye(len(root))
        at_mode, total = scores.derivatives(whitened, weights, *at)

        def of_likelihood(other: Floats) -> tuple[Floats, Floats]:
            """Its gradient and curvature under other weights. The prior cancels."""
            gradient, curvature = scores.derivatives(whitened, weights + other, *at)
            return gradient - at_mode, curvature - total

        gradient, signed = of_likelihood(weights)
        curvature = definite(signed)
        observed, hidden = scores.score_variance(model, scores.around(whitened, *at), clustered)
        observed += mapped(of_likelihood(weights**2 * hidden)[1], np.abs)
        expected = definite(of_likelihood(weights**2)[1])
        variance = scores.not_below_the_model(observed, expected, gradient)
        information = curvature @ np.linalg.solve(variance, curvature)
        prior = mapped(total - signed, lambda x: np.maximum(x, 0))
        return cls(whitened, gradient, curvature, prior, information)

    @property
    def understated(self) -> float:
        root = mapped(self.curvature + self.prior_curvature, lambda x: x**-0.5)
        return float(np.linalg.eigvalsh(root @ self.information @ root).max())

    def moved(self, draws: Draws) -> Draws:
        source, target = (x + self.prior_curvature for x in (self.curvature, self.information))
        pull = self.information @ np.linalg.solve(self.curvature, self.gradient) - self.gradient
        stretch = mapped(source, np.sqrt) @ mapped(target, lambda x: x**-0.5)
        z = np.linalg.solve(target, pull) + self.whitened.encode(draws) @ stretch
        return self.whitened.decode(z)
