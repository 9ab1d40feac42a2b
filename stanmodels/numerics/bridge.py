"""Bridge sampling: Meng and Wong's (1996) optimal bridge, with Warp-III (Meng and Schilling, 2002).

The first half of each chain fits a normal proposal and the second half enters the estimate. Given
the proposal, the estimate is then a ratio of two independent means, whose errors simply add.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular
from scipy.special import log_expit, logsumexp

from stanmodels.arrays import Floats
from stanmodels.errors import EvidenceError
from stanmodels.numerics.evidence import Evidence
from stanmodels.numerics.mixing import (
    MIN_DRAWS,
    MIN_EFFECTIVE_TERMS,
    ess_bulk,
    ess_mean,
    log_mean,
)
from stanmodels.waiting import watched

Densities = Callable[[Floats], Floats]
MAX_ITERATIONS = 1000
TOLERANCE = 1e-9
MAX_TAIL_RATIO = 6.0  # of the central 99% to the central half: 3.8 for a normal, 7.6 for a t(3)


def bridge_sample(
    log_density: Callable[[Floats], float] | Densities,
    draws: Floats,
    rng: np.random.Generator,
    *,
    vectorised: bool = False,
    warp: bool = True,
    dense: int | None = None,
    max_evaluated: int | None = None,
) -> Evidence:
    """The log of the integral of exp(log_density), from its draws of shape (chains, n, dim).

    `warp` averages the density with its mirror image about the mean, which removes skew for twice
    the evaluations. `dense=k` lets only the first k coordinates correlate in the proposal.
    `max_evaluated` caps the posterior draws that enter the estimate; as many come from the
    proposal. The error is infinite where proposal and posterior overlap too little to judge it.
    A `vectorised` density takes a row for each point.
    """

    def at_rows(points: Floats) -> Floats:
        return _defined(log_density(points)) if vectorised else evaluate(log_density, points)

    densities, draws = _with_light_tails(at_rows, draws)
    fitting, entering = split_in_time(draws)
    chains, length, dim = entering.shape
    if max_evaluated is not None and max_evaluated < chains * length:
        if max_evaluated < chains * MIN_DRAWS:
            raise EvidenceError(f"max_evaluated must be at least {chains * MIN_DRAWS}.")
        kept = max_evaluated // chains
        entering = entering[:, np.arange(kept) * length // kept]
    proposal = _fit_proposal(fitting, dim if dense is None else min(dense, dim))

    def log_ratios(points: Floats, log_densities: Floats) -> Floats:
        if warp:
            mirrored = densities(2 * proposal.mean - points)
            log_densities = np.logaddexp(log_densities, mirrored) - np.log(2)
        return log_densities - proposal.log_density(points)

    points = entering.reshape(-1, dim)
    at_posterior = log_ratios(points, at_draws(densities(points)))
    points = proposal.sample(len(points), rng)
    at_proposal = log_ratios(points, densities(points))
    return _optimal_bridge(at_posterior.reshape(chains, -1), at_proposal)


def _with_light_tails(log_density: Densities, draws: Floats) -> tuple[Densities, Floats]:
    """The same integral, with asinh of each coordinate whose tails a normal could not cover."""
    fitting = split_in_time(draws)[0].reshape(-1, draws.shape[2])
    low, lower, median, upper, high = np.quantile(fitting, [0.005, 0.25, 0.5, 0.75, 0.995], axis=0)
    heavy = np.flatnonzero((high - low > MAX_TAIL_RATIO * (upper - lower)) & (upper > lower))
    if not len(heavy):
        return log_density, draws
    centre, scale = median[heavy], (upper - lower)[heavy]

    def straightened(points: Floats) -> Floats:
        original = points.copy()
        original[:, heavy] = centre + scale * np.sinh(points[:, heavy])
        return log_density(original) + np.log(scale * np.cosh(points[:, heavy])).sum(axis=1)

    moved = draws.copy()
    moved[..., heavy] = np.arcsinh((draws[..., heavy] - centre) / scale)
    return straightened, moved


def split_in_time(draws: Floats) -> tuple[Floats, Floats]:
    """The first and the second half of every chain."""
    if draws.shape[1] < 2 * MIN_DRAWS:
        raise EvidenceError(
            f"Chains of {draws.shape[1]} draws are too short for a marginal likelihood. Draw more."
        )
    if not np.isfinite(draws).all():
        raise EvidenceError("Some posterior draws are not finite. Check the fit's diagnostics.")
    half = draws.shape[1] // 2
    return draws[:, :half], draws[:, half:]


def evaluate(log_density: Callable[[Floats], float | Floats], points: Floats) -> Floats:
    """The log density at each row."""
    each = watched(np.ascontiguousarray(points), "Marginal likelihood")
    return _defined(np.array([log_density(point) for point in each]))


def _defined(log_densities: ArrayLike) -> Floats:
    """Where the density is undefined it is zero, as in a sampler."""
    values = np.asarray(log_densities, dtype=float)
    if np.isposinf(values).any():
        raise EvidenceError("The posterior density is infinite at some points. Check the priors.")
    return np.where(np.isnan(values), -np.inf, values)


def at_draws(values: Floats) -> Floats:
    """Log densities of posterior draws, which must be finite."""
    if failed := np.isinf(values).sum():
        raise EvidenceError(
            f"The log density is not finite at {failed} of {len(values)} posterior draws. "
            "Check that the draws come from this model and these data."
        )
    return values


def covariance_root(points: Floats) -> Floats:
    """The lower Cholesky factor of the rows' covariance, by QR so that no digits are lost."""
    count, dim = points.shape
    centred = points - points.mean(axis=0)
    if count > dim and np.ptp(points, axis=0).all():
        upper = np.asarray(np.linalg.qr(centred, mode="r"))
        pivots = np.diag(upper)
        if (np.abs(pivots) > 1e-12 * np.linalg.norm(centred, axis=0)).all():
            return upper.T * np.sign(pivots) / np.sqrt(count - 1)
    raise EvidenceError(
        f"{count} draws do not vary in all {dim} directions of the posterior. "
        "Draw more, and check that the chains move."
    )


@dataclass(frozen=True)
class _Proposal:
    """A normal distribution: correlated by `root` at first, then independent with `sd`."""

    mean: Floats
    root: Floats
    sd: Floats

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        head, tail = np.hsplit(rng.standard_normal((count, len(self.mean))), [len(self.root)])
        return self.mean + np.hstack([head @ self.root.T, tail * self.sd])

    def log_density(self, points: Floats) -> Floats:
        head, tail = np.hsplit(points - self.mean, [len(self.root)])
        distance = (solve_triangular(self.root, head.T, lower=True) ** 2).sum(axis=0)
        distance += ((tail / self.sd) ** 2).sum(axis=1)
        log_volume = np.log(np.diag(self.root)).sum() + np.log(self.sd).sum()
        return -0.5 * (distance + len(self.mean) * np.log(2 * np.pi)) - log_volume


def _fit_proposal(draws: Floats, dense: int) -> _Proposal:
    points = draws.reshape(-1, draws.shape[2])
    mean, root = points.mean(axis=0), covariance_root(points[:, :dense])
    if not np.ptp(points, axis=0).all():
        raise EvidenceError("A parameter is the same in every draw. Check that the chains move.")
    sd = points[:, dense:].std(axis=0, ddof=1)
    if len(sd) > 3:
        # Noise in thousands of moments adds up. A sample of coordinates tells how large it is.
        standard = ((draws[:, :, dense:] - mean[dense:]) / sd)[:, :, :: 1 + len(sd) // 50]
        mean[dense:] = sd * _shrink(mean[dense:] / sd, np.mean(1 / ess_mean(standard)))
        sd = np.exp(_shrink(np.log(sd), np.mean(0.5 / ess_mean(standard**2))))
    return _Proposal(mean, root, sd)


def _shrink(estimates: Floats, noise_variance: float | np.floating) -> Floats:
    """James and Stein: pull estimates together by the share of their spread that is noise."""
    deviations = estimates - estimates.mean()
    noise = (len(estimates) - 3) * noise_variance
    return estimates - deviations * noise / max(deviations @ deviations, noise)


def _optimal_bridge(at_posterior: Floats, at_proposal: Floats) -> Evidence:
    """Solve for the constant, given log(density / proposal) at both sets of draws."""
    if np.isinf(at_proposal).all():
        raise EvidenceError(
            "The posterior density is zero at every draw from its normal approximation. "
            "Bridge sampling needs parameters on an unconstrained scale."
        )
    effective = np.fmin(ess_bulk(at_posterior[:, :, None])[0], at_posterior.size)
    log_odds = np.log(effective / at_proposal.size)
    shift = np.median(at_posterior)
    at_posterior, at_proposal = at_posterior - shift + log_odds, at_proposal - shift + log_odds

    estimate = 0.0
    for _ in range(MAX_ITERATIONS):
        # Each draw's log probability of belonging to the other sample, were the estimate right.
        numerator = log_expit(at_proposal - estimate)
        denominator = log_expit(estimate - at_posterior)
        step = logsumexp(numerator) - logsumexp(denominator) - log_odds
        if abs(step) < TOLERANCE:
            break
        estimate += step / 2  # full steps would oscillate where the overlap is poor
    else:
        raise EvidenceError(
            f"Bridge sampling did not converge in {MAX_ITERATIONS} iterations. "
            "Draw more, and check the fit's diagnostics."
        )

    variance = log_mean(numerator[None], independent=True)[1] + log_mean(denominator)[1]
    draws_in_overlap = np.exp(numerator).sum()
    se = np.sqrt(variance) if draws_in_overlap >= MIN_EFFECTIVE_TERMS else np.inf
    return Evidence(float(shift + estimate), float(se), "bridge")
