"""Chib and Jeliazkov's (2001) marginal likelihood, from the Metropolis-Hastings kernel.

At any point t, marginal likelihood = likelihood(t) prior(t) / posterior(t). With proposal q and
acceptance probability a, detailed balance gives the unknown ordinate:

    posterior(t) = E[a(s -> t) q(s -> t)] over s from the posterior
                   / E[a(t -> s)] over s from q(t -> .)

This holds for any q, whichever sampler made the draws.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import solve_triangular

from stanmodels.arrays import Floats
from stanmodels.classical.linear import cholesky_factor
from stanmodels.errors import EvidenceError
from stanmodels.numerics.bridge import at_draws, covariance_root, evaluate, split_in_time
from stanmodels.numerics.evidence import Evidence
from stanmodels.numerics.mixing import log_mean


def chib_jeliazkov(
    log_density: Callable[[Floats], float],
    draws: Floats,
    rng: np.random.Generator,
    proposal_cov: Floats | None = None,
) -> Evidence:
    """The log of the integral of exp(log_density), from its draws of shape (chains, n, dim).

    The random walk's covariance is by default the draws' own. Beyond a few dimensions, that gives
    a far smaller error than the shorter steps that are best for sampling.
    """
    chains, _, dim = draws.shape
    early, late = (half.reshape(-1, dim) for half in split_in_time(draws))
    at_early, at_late = (at_draws(evaluate(log_density, half)) for half in (early, late))
    inverse_evidence, variance = [], 0.0
    # Draws lie too close to their own mean, so each half takes its point from the other.
    for points, at_points, others, at_others in (
        (early, at_early, late, at_late),
        (late, at_late, early, at_early),
    ):
        candidates = np.stack([others.mean(axis=0), others[at_others.argmax()]])
        log_densities = evaluate(log_density, candidates)
        point, log_p = candidates[log_densities.argmax()], log_densities.max()
        root = (
            covariance_root(others) if proposal_cov is None else cholesky_factor(proposal_cov, dim)
        )

        proposed = point + rng.standard_normal(points.shape) @ root.T
        leaving = np.minimum(evaluate(log_density, proposed) - log_p, 0)
        log_leaving, leaving_variance = log_mean(leaving[None], independent=True)
        if log_leaving == -np.inf:
            raise EvidenceError("Every proposal has zero density. Use a smaller proposal_cov.")
        variance += leaving_variance / 4

        distance = (solve_triangular(root, (points - point).T, lower=True) ** 2).sum(axis=0)
        log_proposal = -0.5 * (distance + dim * np.log(2 * np.pi)) - np.log(np.diag(root)).sum()
        arriving = np.minimum(log_p - at_points, 0) + log_proposal
        inverse_evidence.append((arriving - log_leaving - log_p).reshape(chains, -1))

    log_inverse, arriving_variance = log_mean(np.hstack(inverse_evidence))
    return Evidence(-log_inverse, float(np.sqrt(variance + arriving_variance)), "chib_jeliazkov")
