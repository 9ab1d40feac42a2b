"""The Savage-Dickey ratio: a coefficient's prior density at a value over its posterior density.

A kernel estimate is useless in the tail, where the value usually lies. So the posterior ordinate is
an importance-weighted average (Chen, 1994): each draw slides along the posterior's regression line
until the coefficient has the value, and the densities there and here are compared.
"""

from __future__ import annotations

from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logsumexp

from stanmodels.analysis.evidence.comparison import BayesFactor
from stanmodels.analysis.evidence.marginal import MAX_SE, require_likelihood
from stanmodels.core.posterior import Posterior
from stanmodels.errors import EvidenceError, ModelError, suggestion
from stanmodels.numerics import mixing
from stanmodels.numerics.importance import Weights
from stanmodels.priors import Normal

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

INSTEAD = "Fit the model without it and use stm.bayes_factor."
MAX_PARETO_K = 0.7
PIN = 1e-5  # of the posterior SD


def savage_dickey(posterior: Posterior[Regression], coefficient: str, value: float) -> BayesFactor:
    model, columns = posterior.model, posterior.model.priors.slope_rows
    if coefficient not in columns:
        raise ModelError(f"There is no slope {coefficient!r}. {suggestion(coefficient, columns)}")
    if not isinstance(value, Real) or not np.isfinite(value):
        raise ModelError(f"value must be a finite number, not {value!r}.")
    require_likelihood(posterior)
    if model.restrictions:
        raise EvidenceError(f"This fit {model.why_no_evidence()}")
    if model.is_rescaled(model.priors.variable_of[coefficient].name):
        raise EvidenceError(
            f"{coefficient!r} is reported on another scale than its prior's. {INSTEAD}"
        )
    prior = model.priors.marginal(coefficient)
    if not prior.proper:
        raise EvidenceError(f"The prior on {coefficient!r} is improper. Give it a proper one.")
    if prior.support != "real":
        raise EvidenceError(f"The prior on {coefficient!r} is bounded, {prior}. {INSTEAD}")

    stan = model.stan_target(posterior.draws).guarded(None)
    target, points = stan.target, stan.encode(posterior.draws)
    own = posterior.rows[coefficient]
    line = (own - own.mean()) @ points / (len(own) * own.var())
    line[target.blocks["z"] :] = 0
    slid = points + np.outer(value - own, line)
    change = np.array(
        [target.log_density(a) - target.log_density(b) for a, b in zip(slid, points, strict=True)]
    )
    ordinate = float(prior.logpdf(value))
    if model.priors.defaults:
        # The model without it has default priors of its own (Verdinelli and Wasserman, 1995).
        pin = Normal(value, PIN * own.std())
        there = stan.decode(slid)
        change += model.with_priors({coefficient: pin}).log_prior(there) - model.log_prior(there)
        ordinate = float(pin.logpdf(value))
    # A little narrower than the posterior, so that the terms stay bounded in its tails.
    terms = Normal(own.mean(), 0.8 * own.std()).logpdf(own) + change
    scaled = posterior.by_chain(np.exp(terms - terms.max()))[..., None]
    se = float(mixing.mcse_mean(scaled)[0] / scaled.mean())
    if not se <= MAX_SE or (se > 0.02 and Weights.of(terms).pareto_k > MAX_PARETO_K):
        raise EvidenceError(
            f"{value:g} lies too far in the tail of {coefficient!r} for its density to be "
            f"estimated. {INSTEAD}"
        )
    log = float(ordinate - logsumexp(terms) + np.log(len(terms)))
    return BayesFactor(log, se, ("this model", f"{coefficient} = {value:g}"))
