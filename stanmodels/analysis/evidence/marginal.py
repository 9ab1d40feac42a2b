"""A fit's marginal likelihood: estimated, drawn again until it is precise, or refused."""

from dataclasses import replace
from numbers import Real
from weakref import WeakKeyDictionary

import numpy as np

from stanmodels.core.options import Stream, checked_seed
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Estimator, Model
from stanmodels.errors import EvidenceError, ModelError, suggestion
from stanmodels.inference.sampling import sample_posterior
from stanmodels.numerics.evidence import Evidence
from stanmodels.waiting import shows_progress

MAX_SE = 0.25
GROWTH = (4, 16)  # multiples of the fit's draws

_known: WeakKeyDictionary[Posterior[Model], dict[tuple, Evidence]] = WeakKeyDictionary()


def marginal_likelihood(
    posterior: Posterior[Model],
    method: str = "bridge",
    target_se: float | None = None,
    seed: int | None = None,
) -> Evidence:
    if target_se is not None and not (isinstance(target_se, Real) and target_se > 0):
        raise ModelError(f"target_se must be a positive number, not {target_se!r}.")
    require_evidence(posterior)
    estimators = posterior.model.estimators()
    if not isinstance(method, str) or method not in estimators:
        raise ModelError(
            f"This model has no estimator {method!r}. {suggestion(method, estimators)}"
        )
    estimator = estimators[method]
    if estimator.refusal:
        raise EvidenceError(f"The estimator {method!r} {estimator.refusal}. Use 'bridge'.")
    known = _known.setdefault(posterior, {})
    key = (method, target_se, seed)
    if key not in known:
        known[key] = _estimate(posterior, estimator, target_se or estimator.target_se, seed)
    return known[key]


def require_likelihood(posterior: Posterior[Model], who: str = "This fit") -> None:
    """What both evidence and cross-validation need."""
    if posterior.imputations:
        raise EvidenceError(
            f"{who} pools imputations, which are different data and have no one likelihood. "
            "Compare the models within each of fit.imputations."
        )
    if reason := posterior.model.why_no_likelihood():
        raise EvidenceError(f"{who} {reason}")
    if not posterior.verdict.converged:
        problems = " ".join(posterior.verdict.problems)
        raise EvidenceError(f"{who} did not converge. {problems}")


def require_evidence(posterior: Posterior[Model], who: str = "This fit") -> None:
    if reason := posterior.model.why_no_evidence():
        raise EvidenceError(f"{who} {reason}")
    require_likelihood(posterior, who)


def _estimate(
    posterior: Posterior[Model], estimator: Estimator, target_se: float, seed: int | None
) -> Evidence:
    model, options = posterior.model, posterior.options
    if seed is not None:
        options = replace(options, seed=checked_seed(seed))
    if estimator.sampler not in (None, options.method):
        options = replace(options, method=str(estimator.sampler), warmup=None, thin=None)
    # A saved fit may be opened where its engine is not installed.
    options = replace(options, engine="embedded", progress=shows_progress())
    evidence = Evidence(np.nan, np.inf, "")
    for times in (1, *GROWTH):
        if times > 1 or options.method != posterior.options.method:
            more = options.branch(Stream.EVIDENCE_DRAWS, times)
            posterior = sample_posterior(
                model.for_evidence(), replace(more, draws=times * options.draws)
            )
        if posterior.verdict.converged:
            evidence = estimator.estimate(posterior, options.rng(Stream.EVIDENCE, times), target_se)
        if evidence.se <= target_se or not estimator.gains_from_draws:
            break
    if not evidence.se <= max(MAX_SE, target_se):
        raise EvidenceError(
            f"The marginal likelihood did not converge: its error is {evidence.se:.2g} after "
            f"{posterior.chains * posterior.options.draws:,} draws. Use more informative priors "
            "or a smaller model, or compare by fit.loo()."
        )
    return evidence
