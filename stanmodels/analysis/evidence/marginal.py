"""A fit's marginal likelihood: estimated, drawn again until it is precise, or refused."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from weakref import WeakKeyDictionary

import numpy as np

from stanmodels.analysis.evidence import estimators
from stanmodels.errors import EvidenceError, ModelError, suggestion
from stanmodels.fitting import sample_posterior
from stanmodels.numerics.evidence import Evidence
from stanmodels.posterior import Posterior
from stanmodels.posterior.options import checked_seed

TARGET_SE = {"none": 0.015, "normal": 0.05, "dp": 0.03}
TARGET_SE_RESCALED = 0.1
MOST_SE = 0.25
GROWTH = (4, 16)  # multiples of the fit's draws

Estimator = Callable[[Posterior, np.random.Generator, float], Evidence]
# Each estimator, and the sampler whose output it is defined on.
METHODS: dict[str, tuple[Estimator, str | None]] = {
    "bridge": (estimators.warp_bridge, None),
    "bridge_normal": (estimators.normal_bridge, None),
    "chib": (estimators.chib, "gibbs"),
    "chib_jeliazkov": (estimators.metropolis_ordinate, "metropolis"),
}

_known: WeakKeyDictionary[Posterior, dict[tuple, Evidence]] = WeakKeyDictionary()


def marginal_likelihood(
    posterior: Posterior,
    method: str = "bridge",
    target_se: float | None = None,
    seed: int | None = None,
) -> Evidence:
    if method not in METHODS:
        raise ModelError(f"There is no estimator {method!r}. {suggestion(method, METHODS)}")
    if target_se is not None and not (isinstance(target_se, Real) and target_se > 0):
        raise ModelError(f"target_se must be a positive number, not {target_se!r}.")
    require_evidence(posterior)
    estimators.require_support(posterior.model, method)
    known = _known.setdefault(posterior, {})
    key = (method, target_se, seed)
    if key not in known:
        known[key] = _estimate(posterior, method, target_se, seed)
    return known[key]


def require_likelihood(posterior: Posterior, who: str = "This fit") -> None:
    """What both evidence and cross-validation need."""
    if posterior.imputations:
        raise EvidenceError(
            f"{who} pools imputations, which are different data and have no one likelihood. "
            "Compare the models within each of fit.imputations."
        )
    if posterior.model.design.weight_kind == "survey":
        raise EvidenceError(
            f"{who} has survey weights, and a pseudo-posterior has no marginal likelihood, Bayes "
            "factor or LOO. Fit without the weights, with the design variables as predictors."
        )
    if not posterior.verdict.converged:
        problems = " ".join(posterior.verdict.problems)
        raise EvidenceError(f"{who} did not converge. {problems}")


def require_evidence(posterior: Posterior, who: str = "This fit") -> None:
    if improper := posterior.model.priors.improper:
        raise EvidenceError(
            f"{who} has an improper (flat) prior on {', '.join(map(repr, improper))}, so its "
            "marginal likelihood is not defined. Give proper priors and fit again."
        )
    require_likelihood(posterior, who)


def _estimate(
    posterior: Posterior, method: str, target: float | None, seed: int | None
) -> Evidence:
    estimator, sampler = METHODS[method]
    model, options = posterior.model, posterior.options
    if target is None:
        rescaled = getattr(model.effects, "rescaled", False)
        target = TARGET_SE_RESCALED if rescaled else TARGET_SE[model.effects.kind]
        target *= 2 if sampler else 1
    if seed is not None:
        options = replace(options, seed=checked_seed(seed))
    if sampler not in (None, options.method):
        options = replace(options, method=str(sampler), warmup=None, thin=None)
    # A saved fit may be opened where its engine is not installed.
    options = replace(options, engine="embedded", progress=False)
    evidence = Evidence(np.nan, np.inf, method)
    for times in (1, *GROWTH):
        if times > 1 or options.method != posterior.options.method:
            more = replace(options.branch(5, times), draws=times * options.draws)
            posterior = sample_posterior(model, more)
        if posterior.verdict.converged:
            evidence = estimator(posterior, options.rng(6, times), target)
        # The filter for a Dirichlet process sets its own effort, and more draws do not help it.
        if evidence.se <= target or estimators.uses_urn(model):
            break
    if not evidence.se <= max(MOST_SE, target):
        raise EvidenceError(
            f"The marginal likelihood did not converge: its error is {evidence.se:.2g} after "
            f"{posterior.chains * posterior.options.draws:,} draws. Use more informative priors "
            "or a smaller model, or compare by fit.loo()."
        )
    return evidence
