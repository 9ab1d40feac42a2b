"""The estimators of a regression's marginal likelihood."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from stanmodels.analysis.evidence.estimators import stan_estimators
from stanmodels.classical.chib import chib_normal, chib_probit
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Estimator
from stanmodels.models.regression.conditionals import LinearModel, variance_prior
from stanmodels.models.regression.coordinates import initial_coordinates
from stanmodels.models.regression.stan_target import StanTarget
from stanmodels.numerics.evidence import Evidence

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

TARGET_SE = 0.015
MANY_ROWS = 4_000


def estimators_for(model: Regression) -> dict[str, Estimator]:
    target_se = max((effect.target_se for effect in model.effects), default=TARGET_SE)
    is_dear = len(model.merged.rows) >= MANY_ROWS
    in_numpy = StanTarget(initial_coordinates(model)) if is_dear and not model.effects else None
    estimators = stan_estimators(model, target_se, is_dear, in_numpy)
    refusal = estimators["chib_jeliazkov"].refusal
    if not refusal and not (model.family.name in ("normal", "probit") and model.is_linear):
        refusal = "needs the Gibbs sampler of the normal or probit family"
    estimators["chib"] = Estimator(_chib, 2 * target_se, "gibbs", refusal=refusal)
    for effect in model.effects:
        estimators |= effect.estimators(model)
    return estimators


def _chib(posterior: Posterior[Regression], rng: np.random.Generator, _: float) -> Evidence:
    model, draws = posterior.model, posterior.draws
    linear = LinearModel.of(model)
    rows, (prior, correction) = linear.rows, linear.working_prior()
    coefficients = linear.coefficients(draws)
    variance = draws["sigma"] ** 2 if model.family.name == "normal" else 1.0
    ratios = posterior.by_chain(correction(coefficients, variance)) if correction else 0.0
    if model.family.name == "probit":
        by_chain = posterior.by_chain(coefficients)
        return chib_probit(linear.X, rows.y, rows.offset, *prior, by_chain, rng, ratios)
    y, variances = rows.y - rows.offset, posterior.by_chain(draws["sigma"] ** 2)
    return chib_normal(linear.X, y, rows.weights, *prior, variance_prior(model), variances, ratios)
