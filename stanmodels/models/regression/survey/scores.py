"""The curvature of a weighted likelihood, and the variance of its score.

Both are taken at a point of some coordinates, along some of their axes.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats, Ints
from stanmodels.core.draws import CHUNK_CELLS, Draws
from stanmodels.models.regression.coordinates import Coordinates
from stanmodels.models.regression.families.family import Values
from stanmodels.models.regression.stan_target import StanTarget
from stanmodels.models.regression.terms.effect import shifted

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

STEP = 0.01  # in posterior SDs
MAX_LEVERAGE = 0.5
MAX_SHARE = 0.8  # of one cluster, in the squared scores along any direction
MIN_RATIO = 1e-6  # of a variance to the model's: below it, there were too few clusters to see any


def derivatives(
    coordinates: Coordinates, weights: Floats, point: Floats, axes: Floats
) -> tuple[Floats, Floats]:
    """The log posterior's gradient and curvature, under these weights."""
    model = coordinates.model.with_weights(weights)
    gradient = StanTarget(replace(coordinates, model=model)).target.gradient
    changes = [gradient(point - STEP * x)[1] - gradient(point + STEP * x)[1] for x in axes]
    curvature = np.array(changes) @ axes.T
    return axes @ gradient(point)[1], (curvature + curvature.T) / (4 * STEP)


def around(coordinates: Coordinates, point: Floats, axes: Floats) -> Draws:
    """At the point, a step ahead on each axis, and a step behind."""
    return coordinates.decode(point + STEP * np.vstack([0 * point, axes, -axes]))


def nudged(model: Regression, values: Values, by: Floats) -> Values:
    """With this added to eta, or to the commonest category's."""
    for size in model.design.eta_shape:
        by = by[..., None] * np.eye(size)[np.argmax(model.counts)]
    return shifted(values, by)


def score_variance(
    model: Regression, nearby: Draws, clustered: bool, away: Floats | None = None
) -> tuple[Floats, Floats]:
    """With the share of each row's that it cannot show, as the row fits itself. The model must
    stand in for that. `nearby` is from `around`, and `away` is added to eta, to first order."""
    size, sample, survey = len(nearby) // 2, model.sample, model.design.survey
    scores, leverage = np.empty((len(sample), size)), np.empty(len(sample))
    step = max(1, CHUNK_CELLS // len(nearby))
    for some in (slice(first, first + step) for first in range(0, len(sample), step)):
        rows = sample.take(some)
        values = model.evaluate(nearby, rows)
        log_likelihood = model.family.log_likelihood(rows.y, rows.trials, values)
        here, ahead, behind = np.split(log_likelihood * rows.weights, [1, 1 + size])
        leverage[some] = np.clip((2 * here - ahead - behind).sum(axis=0) / STEP**2, 0, 1)
        if away is not None:
            values = nudged(model, values, STEP * away[None, some])
            change = model.family.log_likelihood(rows.y, rows.trials, values) - log_likelihood
            _, ahead, behind = np.split(
                (log_likelihood + change / STEP) * rows.weights, [1, 1 + size]
            )
        scores[some] = (ahead - behind).T / (2 * STEP)
    hidden = leverage * (leverage > MAX_LEVERAGE)
    if not (survey and clustered):
        # A heavy row pulls the fit towards itself, which hides part of its score.
        scores /= np.sqrt(1 - np.minimum(leverage, MAX_LEVERAGE))[:, None]
        return scores.T @ scores, hidden
    clustering = survey.clustering(sample.frame)
    totals = pd.DataFrame(scores).groupby(clustering.cluster).sum().to_numpy()
    variance = clustering.variance(totals)
    return variance + (_unseen(scores, clustering.cluster) if survey.clusters else 0), hidden


def _unseen(scores: Floats, cluster: Ints) -> Floats:
    """Where one cluster all but settles a parameter, as for its own dummy, its scores cancel.
    There its rows count as independent."""
    root = mapped(definite(scores.T @ scores), np.sqrt)
    whitened, total = scores @ np.linalg.inv(root), np.zeros(root.shape)
    for one in np.flatnonzero(np.bincount(cluster, (whitened**2).sum(axis=1)) > MAX_SHARE):
        own = whitened[cluster == one]
        total += mapped(own.T @ own, lambda share: share * (share > MAX_SHARE))
    return root @ total @ root


def not_below_the_model(observed: Floats, expected: Floats, gradient: Floats) -> Floats:
    """Under separation the scores are all small and of one sign, and say nothing of their variance.
    As far as a direction's scores fail to cancel, its variance is at least the model's."""
    root = mapped(expected, np.sqrt)
    inverse = np.linalg.inv(root)
    ratios, directions = np.linalg.eigh(inverse @ observed @ inverse)
    ratios = np.where(ratios < MIN_RATIO, 1, ratios)
    one_sided = np.minimum((gradient @ inverse @ directions) ** 2 / ratios, 1)
    ratios += one_sided**2 * np.maximum(1 - ratios, 0)
    return root @ (directions * ratios) @ directions.T @ root


def mapped(symmetric: Floats, function: Callable[[Floats], Floats]) -> Floats:
    """With the function applied to its eigenvalues."""
    values, vectors = np.linalg.eigh(symmetric)
    return (vectors * function(values)) @ vectors.T


def definite(symmetric: Floats) -> Floats:
    return mapped(symmetric, lambda x: np.abs(x) + 1e-9)
