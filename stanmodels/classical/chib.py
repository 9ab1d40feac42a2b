"""Chib's (1995) marginal likelihood, from Gibbs output.

At any point b, marginal likelihood = likelihood(b) prior(b) / posterior(b). The posterior ordinate
is the mean, over the draws of the other block, of the coefficients' normal full conditional.

Where the draws come from another prior than that normal one, `log_corrections` holds the log of
its ratio to the normal at each draw. Dividing each term of the mean by that ratio gives the
marginal likelihood under the other prior.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import gammaln, log_ndtr

from stanmodels.arrays import Floats
from stanmodels.classical.gibbs_normal import VariancePrior, diagonalise
from stanmodels.classical.gibbs_probit import draw_latents
from stanmodels.classical.linear import precision_root, whiten
from stanmodels.errors import EvidenceError
from stanmodels.numerics.evidence import Evidence
from stanmodels.numerics.mixing import log_mean

LOG_TWO_PI = np.log(2 * np.pi)


def chib_normal(
    X: Floats,
    y: Floats,
    weights: Floats,
    prior_mean: Floats,
    prior_precision: Floats,
    variance_prior: VariancePrior,
    variance_draws: Floats,
    log_corrections: Floats | float = 0.0,
) -> Evidence:
    """Normal regression, from variance draws of shape (chains, n). Arguments as `gibbs_normal`'s.

    A callable `variance_prior` must be normalised. With a fixed variance the result is exact.
    """
    prior_root = _proper_root(prior_precision)
    model = diagonalise(X, y, weights, prior_mean, prior_precision)
    if not callable(variance_prior) and not isinstance(variance_prior, tuple):
        variance_draws = np.full((1, 2), variance_prior, dtype=float)
    means, precisions = model.conditional(variance_draws[:, :, None])
    point = means.mean(axis=(0, 1))
    conditionals = np.log(precisions) - LOG_TWO_PI - precisions * (point - means) ** 2
    log_ordinate, variance = log_mean(conditionals.sum(axis=2) / 2 - log_corrections)
    log_ordinate += model.log_jacobian

    # likelihood(b, v) prior(v) / posterior(v | b) is the same for all v: the integral over v.
    n, squares = model.n, float(model.squared_error(point))
    if callable(variance_prior):
        log_likelihood = _integrate_variance(n, squares, variance_prior, variance_draws)
    elif isinstance(variance_prior, tuple):
        shape, scale = variance_prior
        if shape <= 0 or scale <= 0:
            raise EvidenceError(
                "An improper prior on the variance has no marginal likelihood. "
                "Give its inverse gamma a positive shape and scale."
            )
        log_likelihood = shape * np.log(scale) - gammaln(shape)
        log_likelihood += gammaln(shape + n / 2) - (shape + n / 2) * np.log(scale + squares / 2)
    else:
        log_likelihood = -0.5 * (n * np.log(variance_prior) + squares / variance_prior)
    log_prior = _log_prior(model.coefficients(point), prior_mean, prior_root)
    log_evidence = log_likelihood - n / 2 * LOG_TWO_PI + log_prior - log_ordinate
    return Evidence(float(log_evidence), float(np.sqrt(variance)), "chib")


def chib_probit(
    X: Floats,
    y: Floats,
    offset: Floats,
    prior_mean: Floats,
    prior_precision: Floats,
    coefficient_draws: Floats,
    rng: np.random.Generator,
    log_corrections: Floats | float = 0.0,
) -> Evidence:
    """Probit regression, from draws of shape (chains, n, dim). Arguments as `gibbs_probit`'s.

    The latent utilities are drawn afresh given each draw, which has their posterior distribution.
    """
    prior_root = _proper_root(prior_precision)
    model = whiten(X, prior_mean, prior_precision)
    chains, _, dim = coefficient_draws.shape
    draws = coefficient_draws.reshape(-1, dim)
    signs = 2.0 * y - 1
    point = draws.mean(axis=0)

    means = np.array(
        [model.mean(draw_latents(X @ draw + offset, signs, rng) - offset) for draw in draws]
    )
    distance = ((means - model.triangle @ point) ** 2).sum(axis=1)
    log_ordinate, variance = log_mean(-0.5 * distance.reshape(chains, -1) - log_corrections)
    log_ordinate += model.log_jacobian - dim / 2 * LOG_TWO_PI

    log_likelihood = log_ndtr(signs * (X @ point + offset)).sum()
    log_evidence = log_likelihood + _log_prior(point, prior_mean, prior_root) - log_ordinate
    return Evidence(float(log_evidence), float(np.sqrt(variance)), "chib")


def _proper_root(prior_precision: Floats) -> Floats:
    root = precision_root(prior_precision)
    if len(root) < len(prior_precision):
        raise EvidenceError(
            "A flat prior has no marginal likelihood. Give every coefficient a proper prior."
        )
    return root


def _log_prior(coefficients: Floats, mean: Floats, root: Floats) -> float:
    standard = root @ (coefficients - mean)
    return np.linalg.slogdet(root)[1] - 0.5 * (standard @ standard + len(root) * LOG_TWO_PI)


def _integrate_variance(
    n: float, squares: float, log_prior: Callable[[float], float], variance_draws: Floats
) -> float:
    """The log of the integral of v^(-n/2) exp(-squares / 2v) prior(v), taken over log v."""
    from scipy.integrate import quad

    def log_integrand(log_variance: float) -> float:
        variance = np.exp(log_variance)
        return (1 - n / 2) * log_variance - squares / (2 * variance) + log_prior(variance)

    # The peak may be very narrow: find it, and cut the range ever more finely towards it.
    logs = np.log(variance_draws)
    spread = max(logs.std(), 1e-9)
    grid = np.linspace(logs.min() - 20 * spread, logs.max(), 200).clip(logs.min() - 20)
    peak = max([*grid, np.median(logs)], key=log_integrand)
    log_peak = log_integrand(peak)
    distances = np.geomspace(spread / 4, 60, 24)
    cuts = peak + np.concatenate([-distances[::-1], distances])
    area, error, *_ = quad(
        lambda log_variance: np.exp(log_integrand(log_variance) - log_peak),
        cuts[0],
        cuts[-1],
        points=cuts[1:-1],
        epsabs=0,
        epsrel=1e-7,
        limit=500,
        full_output=True,
    )
    if not error < 1e-4 * area:
        raise EvidenceError("The variance's prior could not be integrated. Use bridge sampling.")
    return log_peak + np.log(area)
