"""Gibbs sampling for probit regression by data augmentation (Albert and Chib, 1993).

Each row has a latent utility z = offset + x'beta + standard normal error, and y = 1 where z > 0.
Two draws alternate:

    z | beta, y  is normal, truncated to the side of zero that y shows;
    beta | z     is normal, as in a linear regression with known variance.
"""

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from stanmodels.arrays import Floats
from stanmodels.classical.chain import Chain, check_counts, check_start
from stanmodels.classical.linear import Correction, whiten

START_SPREAD = 5  # in standard deviations of beta given z


def draw_latents(mean: Floats, signs: Floats, rng: np.random.Generator) -> Floats:
    """Unit normals truncated to have the given signs. Inverting in logs is safe in any tail."""
    log_uniform = -rng.standard_exponential(len(mean))
    return mean - signs * ndtri_exp(log_uniform + log_ndtr(signs * mean))


def gibbs_probit(
    X: Floats,
    y: Floats,
    offset: Floats,
    prior_mean: Floats,
    prior_precision: Floats,
    rng: np.random.Generator,
    *,
    draws: int,
    warmup: int,
    start: Floats | None = None,
    correction: Correction | None = None,
) -> Chain:
    """One chain of Albert and Chib's sampler for a probit. A draw has the coefficients.

    Args:
        X: The predictors, with any intercept's column of ones.
        y: The outcomes, 0 or 1.
        offset: A known addition to each case's linear predictor.
        prior_mean: The mean of the coefficients' normal prior.
        prior_precision: The precision matrix of that prior, which may be singular.
        rng: A NumPy random generator.
        draws: The number of draws to keep.
        warmup: The iterations to discard first.
        start: The point at which the chain starts.
        correction: The log ratio of the true prior to that normal one. A draw is then a proposal,
            which this accepts or rejects.

    Examples:
        ```python
        X, y = np.ones((944, 1)), anes.vote.to_numpy(float)
        stm.samplers.gibbs_probit(X, y, 0 * y, np.zeros(1), np.eye(1), rng, draws=50, warmup=50)
        ```
    """
    check_counts(1, draws=draws)
    check_counts(0, warmup=warmup)
    model = whiten(X, prior_mean, prior_precision)
    dim = X.shape[1]
    signs = 2.0 * y - 1
    if start is None:
        u = model.mean(signs - offset) + START_SPREAD * rng.standard_normal(dim)
    else:
        u = model.triangle @ start
        check_start(log_ndtr(signs * (offset + model.design @ u)).sum())

    kept = np.empty((draws, dim))
    basis = model.coefficients(np.eye(dim))
    current = float(correction(u @ basis)) if correction else 0.0
    for iteration in range(-warmup, draws):
        latents = draw_latents(offset + model.design @ u, signs, rng)
        candidate = model.mean(latents - offset) + rng.standard_normal(dim)
        proposed = float(correction(candidate @ basis)) if correction else 0.0
        # A dispersed start can lie where the normal prior proposes nothing: the warm-up leaves it.
        leaving = iteration < -warmup // 2
        if correction is None or leaving or proposed - current > -rng.standard_exponential():
            u, current = candidate, proposed
        if iteration >= 0:
            kept[iteration] = u
    return Chain(model.coefficients(kept))
