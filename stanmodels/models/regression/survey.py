"""Widening a survey-weighted pseudo-posterior to the sandwich variance.

Weights of mean one give the right centre, but the spread of an unweighted sample. The draws are
stretched about their mean so that their covariance is H^-1 (J + H_prior) H^-1, where H is the
posterior's curvature and J the sum of squared weighted scores. No direction is ever narrowed: J
is zero for a dummy that fits its few rows exactly.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.core.draws import CHUNK_CELLS
from stanmodels.core.options import Options
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Method
from stanmodels.errors import StanModelsError
from stanmodels.models.regression.coordinates import Coordinates
from stanmodels.models.regression.likelihood import row_log_likelihood
from stanmodels.models.regression.stan_target import laplace_start
from stanmodels.numerics.laplace import DIFFERENCE

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

STEP = 100 * DIFFERENCE  # in posterior SDs
MAX_LEVERAGE = 0.5


@dataclass(frozen=True)
class SurveyWeighted:
    method: Method[Regression]

    def refusal(self, model: Regression) -> StanModelsError | None:
        return self.method.refusal(model)

    def sample(self, model: Regression, options: Options) -> Posterior[Regression]:
        return _widened(self.method.sample(model, options))


def _widened(posterior: Posterior[Regression]) -> Posterior[Regression]:
    model = posterior.model
    if np.ptp(model.sample.weights) < 1e-12:
        return posterior
    start = laplace_start(model)
    if not start.found:
        problem = "The intervals could not be widened for the weights: use narrower priors."
        return replace(posterior, problems=(*posterior.problems, problem))
    whitened = start.parameterisation.coordinates.about(
        start.mean, np.linalg.cholesky(start.covariance)
    )
    values, vectors = np.linalg.eigh(_score_variance(whitened) + _prior_curvature(whitened))
    stretch = (vectors * np.sqrt(np.maximum(values, 1))) @ vectors.T
    z = whitened.encode(posterior.draws)
    stretched = z.mean(axis=0) + (z - z.mean(axis=0)) @ stretch
    return replace(posterior, draws=whitened.decode(stretched))


def _score_variance(whitened: Coordinates) -> Floats:
    model, size = whitened.model, whitened.dimension
    nearby = whitened.decode(STEP * np.vstack([np.zeros(size), np.eye(size), -np.eye(size)]))
    total, step = np.zeros((size, size)), max(1, CHUNK_CELLS // len(nearby))
    for first in range(0, len(model.sample.y), step):
        rows = model.sample.take(slice(first, first + step))
        weighted = row_log_likelihood(model, nearby, rows) * rows.weights
        here, ahead, behind = np.split(weighted, [1, 1 + size])
        # A heavy row pulls the fit towards itself, which hides part of its score (as in HC3).
        leverage = np.clip((2 * here - ahead - behind).sum(axis=0) / STEP**2, 0, MAX_LEVERAGE)
        scores = (ahead - behind) / (2 * STEP) / (1 - leverage)
        total += scores @ scores.T
    return total


def _prior_curvature(whitened: Coordinates) -> Floats:
    def log_prior(z: Floats) -> Floats:
        return whitened.model.log_prior(whitened.decode(z)) + whitened.log_jacobian(z)

    steps = STEP * np.eye(whitened.dimension)
    rows = [
        log_prior(a - steps) + log_prior(steps - a) - log_prior(a + steps) - log_prior(-a - steps)
        for a in steps
    ]
    return np.array(rows) / (4 * STEP**2)
