"""Carrying a survey-weighted pseudo-posterior to the design-based variance.

Weights of mean one give the right centre, but the spread of an unweighted sample. With H the
curvature of the weighted likelihood and J the variance of its score, the sample holds the
information H J^-1 H. The draws are moved to the posterior that this and the prior make.
"""

from __future__ import annotations

from collections.abc import Callable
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
from stanmodels.models.regression.stan_target import StanTarget, laplace_start

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

STEP = 0.01  # in posterior SDs
MAX_LEVERAGE = 0.5
# Where the sample holds over so many times the information that its weights say, as in an
# oversample, they are scaled up. The draws would otherwise have the skew of a far smaller sample.
MAX_UNDERSTATED = 2.0


@dataclass(frozen=True)
class SurveyWeighted:
    method: Method[Regression]

    def refusal(self, model: Regression) -> StanModelsError | None:
        return self.method.refusal(model)

    def sample(self, model: Regression, options: Options) -> Posterior[Regression]:
        scaled, sandwich = model, _Sandwich.of(model)
        if sandwich and sandwich.understated > MAX_UNDERSTATED:
            scaled = _weighted(model, sandwich.understated * model.sample.weights)
            sandwich = _Sandwich.of(scaled)
        posterior = self.method.sample(scaled, options)
        model = model.in_form(posterior.model.far_tails, posterior.model.threads)
        if sandwich is None:
            problem = "The intervals could not allow for the weights: use narrower priors."
            return replace(posterior, model=model, problems=(*posterior.problems, problem))
        z = sandwich.whitened.encode(posterior.draws)
        return replace(posterior, model=model, draws=sandwich.whitened.decode(sandwich.moved(z)))


@dataclass(frozen=True, eq=False)
class _Sandwich:
    """In coordinates in which the pseudo-posterior is nearly standard normal."""

    whitened: Coordinates
    gradient: Floats  # of the weighted log likelihood
    curvature: Floats  # the same's
    prior_curvature: Floats
    information: Floats

    @classmethod
    def of(cls, model: Regression) -> _Sandwich | None:
        start = laplace_start(model)
        if not start.found:
            return None
        root = np.linalg.cholesky(start.covariance)
        whitened, weights = (
            start.parameterisation.coordinates.about(start.mean, root),
            model.sample.weights,
        )
        at_mode, total = _derivatives(whitened, weights)

        def of_likelihood(other: Floats) -> tuple[Floats, Floats]:
            """Its gradient and curvature under other weights. The prior cancels."""
            gradient, curvature = _derivatives(whitened, weights + other)
            return gradient - at_mode, curvature - total

        gradient, signed = of_likelihood(weights)
        curvature = _mapped(signed, lambda x: np.abs(x) + 1e-9)
        observed, leverage = _score_variance(whitened)
        # A row that fits itself shows no score, so the model stands in for that part of it.
        observed += _mapped(of_likelihood(weights**2 * leverage)[1], np.abs)
        expected = _mapped(of_likelihood(weights**2)[1], lambda x: np.abs(x) + 1e-9)
        variance = _not_below_the_model(observed, expected, gradient)
        information = curvature @ np.linalg.solve(variance, curvature)
        prior = _mapped(total - signed, lambda x: np.maximum(x, 0))
        return cls(whitened, gradient, curvature, prior, information)

    @property
    def understated(self) -> float:
        root = _mapped(self.curvature + self.prior_curvature, lambda x: x**-0.5)
        return float(np.linalg.eigvalsh(root @ self.information @ root).max())

    def moved(self, z: Floats) -> Floats:
        source, target = (x + self.prior_curvature for x in (self.curvature, self.information))
        pull = self.information @ np.linalg.solve(self.curvature, self.gradient) - self.gradient
        stretch = _mapped(source, np.sqrt) @ _mapped(target, lambda x: x**-0.5)
        return np.linalg.solve(target, pull) + z @ stretch


def _weighted(model: Regression, weights: Floats) -> Regression:
    return replace(model, stored_sample=replace(model.sample, weights=weights))


def _derivatives(whitened: Coordinates, weights: Floats) -> tuple[Floats, Floats]:
    """The log posterior's gradient and curvature at the origin, under these weights."""
    target = StanTarget(replace(whitened, model=_weighted(whitened.model, weights))).target
    steps = STEP * np.eye(whitened.dimension)
    curvature = np.array([target.gradient(-x)[1] - target.gradient(x)[1] for x in steps])
    return target.gradient(0 * steps[0])[1], (curvature + curvature.T) / (4 * STEP)


def _score_variance(whitened: Coordinates) -> tuple[Floats, Floats]:
    """The sum of the squared weighted scores, and each row's leverage."""
    model, size = whitened.model, whitened.dimension
    nearby = whitened.decode(STEP * np.vstack([np.zeros(size), np.eye(size), -np.eye(size)]))
    total, leverages, step = np.zeros((size, size)), [], max(1, CHUNK_CELLS // len(nearby))
    for first in range(0, len(model.sample.y), step):
        rows = model.sample.take(slice(first, first + step))
        weighted = row_log_likelihood(model, nearby, rows) * rows.weights
        here, ahead, behind = np.split(weighted, [1, 1 + size])
        leverages.append(np.clip((2 * here - ahead - behind).sum(axis=0) / STEP**2, 0, 1))
        # A heavy row pulls the fit towards itself, which hides part of its score.
        scores = (
            (ahead - behind) / (2 * STEP) / np.sqrt(1 - np.minimum(leverages[-1], MAX_LEVERAGE))
        )
        total += scores @ scores.T
    return total, np.concatenate(leverages)


def _not_below_the_model(observed: Floats, expected: Floats, gradient: Floats) -> Floats:
    """Under separation the scores are all small and of one sign, and say nothing of their variance.
    As far as a direction's scores fail to cancel, its variance is at least the model's."""
    root = _mapped(expected, np.sqrt)
    inverse = np.linalg.inv(root)
    ratios, directions = np.linalg.eigh(inverse @ observed @ inverse)
    ratios = np.maximum(ratios, 1e-12)
    one_sided = np.minimum((gradient @ inverse @ directions) ** 2 / ratios, 1)
    ratios += one_sided**2 * np.maximum(1 - ratios, 0)
    return root @ (directions * ratios) @ directions.T @ root


def _mapped(symmetric: Floats, function: Callable[[Floats], Floats]) -> Floats:
    """With the function applied to its eigenvalues."""
    values, vectors = np.linalg.eigh(symmetric)
    return (vectors * function(values)) @ vectors.T
