"""Gibbs sampling for the ordered probit, P(y <= r) = Phi(threshold_r - x'beta - offset).

Each row has a latent z = offset + x'beta + standard normal error, and y says between which
thresholds it lies. Given z, a threshold is trapped between its two nearest latents and hardly
moves, so we follow Cowles (1996). An iteration draws

    1. thresholds | beta, by Metropolis with z integrated out;
    2. z | thresholds, beta, from truncated normals;
    3. beta | z, thresholds, as in a linear regression;
    4. a factor that stretches z, beta and the thresholds together (Liu and Sabatti, 2000).

The sampler centres the predictors. Its `cuts` are the thresholds less the mean linear predictor.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtri, ndtri_exp

from stanmodels.arrays import Floats, Ints
from stanmodels.classical.chain import (
    Chain,
    acceptance_probability,
    check_counts,
    check_start,
    slice_step,
)
from stanmodels.classical.linear import Whitened, whiten
from stanmodels.classical.threshold_proposal import (
    ThresholdProposal,
    from_gaps,
    tailor,
    to_gaps,
)

START_SPREAD = 3


@dataclass(frozen=True)
class _Posterior:
    """The model in terms of the cuts and the whitened coefficients u, with beta = basis @ u."""

    y: Ints
    regression: Whitened
    basis: Floats
    offset: Floats
    mean_row: Floats
    mean_offset: float
    anchor: int
    log_threshold_prior: Callable[[Floats, Floats], float]

    def thresholds(self, cuts: Floats, u: Floats) -> Floats:
        return cuts + (self.mean_row @ u + self.mean_offset)

    def log_cut_prior(self, cuts: Floats, u: Floats) -> float:
        return float(self.log_threshold_prior(self.thresholds(cuts, u), self.basis @ u))

    def log_prior(self, cuts: Floats, u: Floats) -> float:
        standard = self.regression.prior_design @ u
        log_normal = self.regression.prior_pull @ u - standard @ standard / 2
        return float(log_normal) + self.log_cut_prior(cuts, u)

    def intervals(self, cuts: Floats, u: Floats) -> tuple[Floats, Floats, Floats]:
        """Each error's interval, mirrored into the lower tail, where Phi keeps its digits.

        Returns the mirroring signs, and the log probabilities below and inside the intervals.
        """
        edges = np.concatenate([[-np.inf], cuts, [np.inf]])
        mean = self.offset + self.regression.design @ u
        lower, upper = edges[self.y] - mean, edges[self.y + 1] - mean
        below, through = log_ndtr(np.minimum(lower, -upper)), log_ndtr(np.minimum(upper, -lower))
        signs = np.where(lower < -upper, 1.0, -1.0)
        return signs, below, through + np.log(-np.expm1(below - through))

    def log_density(self, gaps: Floats, u: Floats) -> float:
        """With the latents integrated out, and with the Jacobian of the log gaps."""
        cuts = from_gaps(gaps, self.anchor)
        if not (np.isfinite(cuts).all() and (cuts[1:] > cuts[:-1]).all()):
            return -math.inf
        return float(self.intervals(cuts, u)[2].sum() + gaps[1:].sum()) + self.log_prior(cuts, u)


def gibbs_ordered_probit(
    X: Floats,
    y: Ints,
    n_categories: int,
    offset: Floats,
    prior_mean: Floats,
    prior_precision: Floats,
    log_threshold_prior: Callable[[Floats, Floats], float],
    rng: np.random.Generator,
    *,
    draws: int,
    warmup: int,
    start: Floats | None = None,
) -> Chain:
    """One chain of a Gibbs sampler for an ordered probit. A draw has the coefficients and then the
    thresholds.

    Args:
        X: The predictors, without an intercept.
        y: The categories, counted from 0.
        n_categories: The number of categories.
        offset: A known addition to each case's linear predictor.
        prior_mean: The mean of the coefficients' normal prior.
        prior_precision: The precision matrix of that prior, which may be singular.
        log_threshold_prior: A function of the thresholds and the coefficients, which is added to
            the log prior.
        rng: A NumPy random generator.
        draws: The number of draws to keep.
        warmup: The iterations to discard first.
        start: The point at which the chain starts.

    Examples:
        ```python
        X, y = anes[["selfLR"]].to_numpy(float), anes.PID.to_numpy(int)
        prior = np.zeros(1), np.eye(1), lambda thresholds, beta: 0.0
        stm.samplers.gibbs_ordered_probit(X, y, 7, 0.0 * y, *prior, rng, draws=50, warmup=50)
        ```
    """
    check_counts(1, draws=draws)
    check_counts(0, warmup=warmup)
    y, dim = np.asarray(y, dtype=np.intp), X.shape[1]
    counts = np.bincount(y, minlength=n_categories) + 0.5
    shares = counts.cumsum()[:-1] / counts.sum()
    regression = whiten(X - X.mean(axis=0), prior_mean, prior_precision)
    basis = regression.coefficients(np.eye(dim)).T
    posterior = _Posterior(
        y=y,
        regression=regression,
        basis=basis,
        offset=offset - np.mean(offset),
        mean_row=X.mean(axis=0) @ basis,
        mean_offset=float(np.mean(offset)),
        anchor=int(np.abs(shares - 0.5).argmin()),
        log_threshold_prior=log_threshold_prior,
    )

    # Wild proposals overflow, and are rejected.
    with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
        if start is None:
            u, cuts = regression.prior_pull, ndtri(shares)
        else:
            u = regression.triangle @ start[:dim]
            cuts = start[dim:] - posterior.thresholds(np.zeros(1), u)
        gaps = to_gaps(cuts, posterior.anchor)
        check_start(posterior.log_density(gaps, u))
        proposal = tailor(posterior.log_density, gaps, u)
        if start is None:
            cuts, u = _dispersed_start(posterior, proposal, rng)

        kept = np.empty((draws, dim + n_categories - 1))
        accepted = 0
        for iteration in range(-warmup, draws):
            cuts, moved = _draw_cuts(posterior, proposal, cuts, u, rng)
            latents = _draw_latents(posterior, cuts, u, rng)
            u = _draw_coefficients(posterior, latents, cuts, u, rng)
            factor = _draw_stretch(posterior, latents, cuts, u, rng)
            cuts, u = factor * cuts, factor * u
            if iteration >= 0:
                kept[iteration] = np.concatenate([basis @ u, posterior.thresholds(cuts, u)])
                accepted += moved
    return Chain(kept, accepted / draws)


def _dispersed_start(
    posterior: _Posterior, proposal: ThresholdProposal, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """A point well away from the mode, or nearer if the prior rules that out."""
    step, gap_step = rng.standard_normal(len(posterior.basis)), proposal.normal_step(rng)
    for spread in np.linspace(START_SPREAD, 0, 7):
        u = proposal.coefficients_mode + spread * step
        gaps = proposal.gaps_mode + spread * gap_step.clip(-1, 1)
        if posterior.log_density(gaps, u) > -math.inf:
            break
    return from_gaps(gaps, posterior.anchor), u


def _draw_cuts(
    posterior: _Posterior,
    proposal: ThresholdProposal,
    cuts: Floats,
    u: Floats,
    rng: np.random.Generator,
) -> tuple[Floats, bool]:
    """A tailored proposal, then a random walk for where the tailoring fits badly."""
    gaps, candidate = to_gaps(cuts, posterior.anchor), proposal.draw(u, rng)
    log_p, candidate_log_p = posterior.log_density(gaps, u), posterior.log_density(candidate, u)
    hastings = proposal.log_density(gaps, u) - proposal.log_density(candidate, u)
    moved = rng.random() < acceptance_probability(candidate_log_p - log_p + hastings)
    if moved:
        gaps, log_p = candidate, candidate_log_p

    candidate = gaps + 2.38 / math.sqrt(len(gaps)) * proposal.normal_step(rng)
    if rng.random() < acceptance_probability(posterior.log_density(candidate, u) - log_p):
        gaps = candidate
    return from_gaps(gaps, posterior.anchor), moved


def _draw_latents(
    posterior: _Posterior, cuts: Floats, u: Floats, rng: np.random.Generator
) -> Floats:
    signs, below, inside = posterior.intervals(cuts, u)
    log_uniform = -rng.standard_exponential(len(signs))
    errors = signs * ndtri_exp(np.logaddexp(below, inside + log_uniform))
    return posterior.offset + posterior.regression.design @ u + errors


def _draw_coefficients(
    posterior: _Posterior, latents: Floats, cuts: Floats, u: Floats, rng: np.random.Generator
) -> Floats:
    """u is N(mean, I), times the thresholds' prior.

    With the cuts held still, one direction of u shifts the thresholds, and their prior may be
    tight. That direction gets a slice step. The others get the regression's draw, which is always
    accepted unless the prior depends on beta in some further way.
    """
    mean = posterior.regression.mean(latents - posterior.offset)
    direction = posterior.mean_row / (np.linalg.norm(posterior.mean_row) or 1)
    candidate = mean + rng.standard_normal(len(u))
    candidate += direction * (direction @ (u - candidate))
    log_ratio = posterior.log_cut_prior(cuts, candidate) - posterior.log_cut_prior(cuts, u)
    if rng.random() < acceptance_probability(log_ratio):
        u = candidate
    if not direction.any():
        return u
    best = float(direction @ (mean - u))

    def log_conditional(shift: float) -> float:
        return posterior.log_cut_prior(cuts, u + shift * direction) - (shift - best) ** 2 / 2

    return u + direction * slice_step(log_conditional, 0.0, 4.0, rng)


def _draw_stretch(
    posterior: _Posterior, latents: Floats, cuts: Floats, u: Floats, rng: np.random.Generator
) -> float:
    """Stretching leaves every latent in its category, so only the errors and the prior object."""
    residuals = latents - posterior.regression.design @ u
    squares, with_offset = float(residuals @ residuals), float(residuals @ posterior.offset)
    stretched = len(latents) + len(cuts) + len(u)

    def log_conditional(log_factor: float) -> float:
        factor = math.exp(log_factor)
        log_errors = factor * with_offset - factor**2 * squares / 2
        return stretched * log_factor + log_errors + posterior.log_prior(factor * cuts, factor * u)

    return math.exp(slice_step(log_conditional, 0.0, 3 / math.sqrt(stretched), rng))
