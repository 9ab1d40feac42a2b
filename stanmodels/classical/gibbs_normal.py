"""Gibbs sampling for normal regression, with independent priors on coefficients and variance.

Two draws alternate:

    beta | variance  is normal, with precision X'X / variance + prior precision;
    variance | beta  is inverse gamma (shape + n / 2, scale + squared error / 2).

One change of coordinates makes X'X and the prior precision both diagonal. After it, the
coefficients are independent given the variance, and an iteration needs no matrix and no data.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.classical.chain import (
    Chain,
    acceptance_probability,
    check_counts,
    check_start,
    slice_step,
)
from stanmodels.classical.linear import Correction, whiten
from stanmodels.errors import ModelError, PriorError

# A fixed variance, an inverse gamma's (shape, scale), or the variance's log density.
VariancePrior = float | tuple[float, float] | Callable[[float], float]
BLOCK = 512
NO_RESIDUALS = (
    "The posterior is improper: the predictors fit the outcome exactly, which leaves nothing to "
    "estimate the variance from. Drop predictors, or give it a proper inverse gamma prior."
)


@dataclass(frozen=True)
class DiagonalRegression:
    """Sufficient statistics in coordinates u, where beta = origin + basis @ u.

    The squared error is least_squares + |loading * u - response|^2, and the log prior is
    prior_pull'u - prior_precision'u^2 / 2 plus a constant.
    """

    n: float
    rank: int
    flat_directions: int
    fits_exactly: bool
    origin: Floats
    basis: Floats
    log_jacobian: float
    loading: Floats
    response: Floats
    least_squares: float
    prior_precision: Floats
    prior_pull: Floats

    def conditional(self, variance: float | Floats) -> tuple[Floats, Floats]:
        """The means and precisions of u given the variance."""
        precision = self.loading**2 / variance + self.prior_precision
        return (self.loading * self.response / variance + self.prior_pull) / precision, precision

    def draw(self, variance: float | Floats, noise: Floats) -> Floats:
        mean, precision = self.conditional(variance)
        return mean + noise / np.sqrt(precision)

    def squared_error(self, u: Floats) -> Floats:
        misfit = self.loading * u - self.response
        return self.least_squares + np.einsum("...i,...i", misfit, misfit)

    def coefficients(self, u: Floats) -> Floats:
        return self.origin + u @ self.basis.T


def diagonalise(
    X: Floats, y: Floats, weights: Floats, prior_mean: Floats, prior_precision: Floats
) -> DiagonalRegression:
    """Reduce the data by QR, whiten data and prior together, and rotate by an SVD."""
    dim = X.shape[1]
    rows = np.column_stack([X, y]) * np.sqrt(weights)[:, None]
    reduced = np.asarray(np.linalg.qr(np.vstack([rows, np.zeros((dim + 1, dim + 1))]), mode="r"))
    design, response = reduced[:dim, :dim], reduced[:dim, dim]
    unit = float(np.std(y) if np.ptp(y) > 0 else abs(y[0]) or 1)
    whitened = whiten(design / unit, prior_mean, prior_precision)
    left, singular_values, right = np.linalg.svd(whitened.design)
    centre = whitened.mean(response / unit)
    prior_design = whitened.prior_design @ right.T
    prior_precisions = (prior_design**2).sum(axis=0)
    rotated = left.T @ (response - unit * whitened.design @ centre)
    informed = singular_values > 1e-13
    residual = math.hypot(reduced[dim, dim], *rotated[~informed])
    return DiagonalRegression(
        n=float(np.sum(weights)),
        rank=int(informed.sum()),
        flat_directions=dim - len(prior_design),
        fits_exactly=bool(residual <= 1e-13 * np.linalg.norm(rows[:, dim])),
        origin=whitened.coefficients(centre),
        basis=whitened.coefficients(right).T,
        log_jacobian=whitened.log_jacobian,
        loading=unit * singular_values,
        response=rotated,
        least_squares=reduced[dim, dim] ** 2,
        prior_precision=prior_precisions,
        prior_pull=right @ whitened.prior_pull - prior_precisions * (right @ centre),
    )


def gibbs_normal(
    X: Floats,
    y: Floats,
    weights: Floats,
    prior_mean: Floats,
    prior_precision: Floats,
    variance_prior: VariancePrior,
    rng: np.random.Generator,
    *,
    draws: int,
    warmup: int,
    start: Floats | None = None,
    correction: Correction | None = None,
) -> Chain:
    """One chain of the Gibbs sampler for a linear model. A draw has the coefficients and then the
    variance.

    Args:
        X: The predictors, with any intercept's column of ones.
        y: The outcomes.
        weights: The frequency of each row.
        prior_mean: The mean of the coefficients' normal prior.
        prior_precision: The precision matrix of that prior, which may be singular.
        variance_prior: A fixed variance, the shape and scale of an inverse gamma prior, or a log
            density.
        rng: A NumPy random generator.
        draws: The number of draws to keep.
        warmup: The iterations to discard first.
        start: Where the chain starts. Only its last entry matters, since the coefficients are drawn
            first.
        correction: The log ratio of the true prior to that normal one. A draw is then a proposal,
            which this accepts or rejects.

    Examples:
        ```python
        X, y = np.ones((944, 1)), anes.age.to_numpy(float)
        prior = np.zeros(1), np.eye(1) / 1e4, (1, 1)
        stm.samplers.gibbs_normal(X, y, X[:, 0], *prior, rng, draws=500, warmup=50)
        ```
    """
    check_counts(1, draws=draws)
    check_counts(0, warmup=warmup)
    model = diagonalise(X, y, weights, prior_mean, prior_precision)
    noise = rng.standard_normal((warmup + draws, X.shape[1]))
    if start is None:
        squares = float(model.squared_error(np.zeros(X.shape[1])))
        first = (squares / model.n or 1.0) * math.exp(rng.standard_normal())
    else:
        first = float(np.ravel(start)[-1])
        check_start(0.0 if 0 < first < math.inf else -math.inf)

    if not (callable(variance_prior) or isinstance(variance_prior, tuple)):
        if not 0 < variance_prior < math.inf:
            raise PriorError(f"A fixed variance must be positive, not {variance_prior}.")
        first = float(variance_prior)

    if callable(variance_prior) or correction:
        u, variances, moved = _general_chain(model, variance_prior, correction, first, noise, rng)
        table = np.column_stack([model.coefficients(u), variances])
        return Chain(table[warmup:], float(moved[warmup:].mean()))
    # variances[t] gives the coefficients of iteration t, which give variances[t + 1].
    if isinstance(variance_prior, tuple):
        variances = _conjugate_variances(model, *variance_prior, first, noise, rng)
    else:
        variances = np.full(len(noise) + 1, first)
    u = model.draw(variances[warmup:-1, None], noise[warmup:])
    return Chain(np.column_stack([model.coefficients(u), variances[warmup + 1 :]]))


def _conjugate_variances(
    model: DiagonalRegression,
    shape: float,
    scale: float,
    first: float,
    noise: Floats,
    rng: np.random.Generator,
) -> Floats:
    """The chain of variances under an inverse gamma prior.

    With its random numbers drawn beforehand, each variance is a function of the one before. We
    apply that function to a whole block at once until nothing changes. After k passes the first
    k entries are those of a plain loop, and as the chain forgets quickly, so are all the others.
    """
    if 2 * shape + model.n <= model.flat_directions or (scale <= 0 and model.fits_exactly):
        raise ModelError(NO_RESIDUALS)
    gammas = rng.standard_gamma(shape + model.n / 2, len(noise))
    variances = np.full(len(noise) + 1, first)
    for begin in range(0, len(noise), BLOCK):
        block = slice(begin, begin + BLOCK)
        before, after = variances[:-1][block], variances[1:][block]
        for _ in range(BLOCK):
            u = model.draw(before[:, None], noise[block])
            updated = (scale + model.squared_error(u) / 2) / gammas[block]
            settled = np.abs(updated / after - 1).max() < 1e-10
            after[:] = updated
            if settled:
                break
    return variances


def _general_chain(
    model: DiagonalRegression,
    prior: VariancePrior,
    correction: Correction | None,
    first: float,
    noise: Floats,
    rng: np.random.Generator,
) -> tuple[Floats, Floats, np.ndarray]:
    """Under any priors: u, the variances, and which proposals of a variance were accepted."""

    def log_prior_of_log(log_variance: float) -> float:
        if abs(log_variance) > 700:
            return -math.inf
        if isinstance(prior, tuple):
            return -prior[0] * log_variance - prior[1] * math.exp(-log_variance)
        return prior(math.exp(log_variance)) + log_variance if callable(prior) else 0.0

    def log_correction(u: Floats, log_variance: float) -> float:
        if correction is None or abs(log_variance) > 700:
            return 0.0
        return float(correction(model.coefficients(u), math.exp(log_variance)))

    def log_priors(log_variance: float) -> float:
        return log_prior_of_log(log_variance) + log_correction(u, log_variance)

    def log_conditional(log_variance: float) -> float:
        if (both := log_priors(log_variance)) == -math.inf:
            return both
        return both - (model.n * log_variance + squares * math.exp(-log_variance)) / 2

    # An exact fit makes the likelihood soar near a variance of zero. The prior must fall faster.
    is_free = callable(prior) or isinstance(prior, tuple)
    rise = 10 * (model.n - model.rank) / 2
    soars = log_prior_of_log(-210) + rise > log_prior_of_log(-200) - 1e-6
    if is_free and model.fits_exactly and soars:
        raise ModelError(NO_RESIDUALS)

    # Start at the nearest variance that the prior allows.
    nearby = (math.log(first) + shift for shift in sorted(np.arange(-3000, 3001) / 100, key=abs))
    current = next((at for at in nearby if log_prior_of_log(at) > -math.inf), math.log(first))
    check_start(log_prior_of_log(current))
    kept, variances = np.empty_like(noise), np.full(len(noise), first)
    moved = np.zeros(len(noise), dtype=bool)
    width = 4 * math.sqrt(2 / model.n)
    u = model.draw(math.exp(current), noise[0])
    for t, normals in enumerate(noise):
        candidate = model.draw(math.exp(current), normals)
        log_ratio = log_correction(candidate, current) - log_correction(u, current)
        if correction is None or rng.random() < acceptance_probability(log_ratio):
            u = candidate
        kept[t] = u
        if not is_free:
            continue
        squares = float(model.squared_error(u))
        # Propose from the conditional under a flat prior on the log variance; the prior decides.
        proposal = math.log(squares / rng.chisquare(model.n))
        moved[t] = rng.random() < acceptance_probability(log_priors(proposal) - log_priors(current))
        # A strong prior rejects nearly all of those, but a slice step always moves.
        current = slice_step(log_conditional, proposal if moved[t] else current, width, rng)
        variances[t] = math.exp(current)
    return kept, variances, moved
