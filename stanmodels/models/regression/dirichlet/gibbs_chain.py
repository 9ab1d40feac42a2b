"""One chain of the untruncated Polya-urn Gibbs sampler, for normal and probit outcomes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy.linalg import block_diag
from scipy.special import ndtri

from stanmodels.arrays import Floats, Ints
from stanmodels.errors import ModelError, PriorError
from stanmodels.models.regression.dirichlet.gibbs_clusters import BASE_SD, PRECISION, SIGMA
from stanmodels.models.regression.dirichlet.gibbs_sweeps import run_sweeps
from stanmodels.models.regression.dirichlet.measures import draw_measures
from stanmodels.models.regression.dirichlet.urn import polya_urn
from stanmodels.models.regression.termwise_prior import TermwisePrior

Outcome = Literal["normal", "probit", "ordered_probit"]
ScalePrior = float | Callable[[Floats], Floats]


@dataclass(frozen=True, kw_only=True)
class GibbsPriors:
    """Priors on the uncentred parameters.

    The coefficients are jointly normal; their precision matrix may be singular. The thresholds
    are independent normals restricted to increasing order; an infinite SD is flat. Each of
    `precision` (m), `base_sd` (tau) and `sigma` is a fixed number, or a function from an array of
    log(value) to the log density of log(value), Jacobian included, up to a constant.

    `termwise` is a further prior on the last coefficients: a mixture of normals, whose variances
    are drawn between sweeps. If it has a unit, that is the root of sigma^2 + tau^2.
    """

    coefficient_mean: Floats
    coefficient_precision: Floats
    precision: ScalePrior
    base_sd: ScalePrior
    sigma: ScalePrior = 1.0
    termwise: TermwisePrior | None = None
    threshold_mean: Floats = field(default_factory=lambda: np.zeros(0))
    threshold_sd: Floats = field(default_factory=lambda: np.zeros(0))


@dataclass(frozen=True)
class GibbsDraws:
    """A row per draw. The intercept and thresholds are uncentred.

    `weights` and `atoms` are G, padded with zero weights. The occupied atoms come first, and
    unit j's effect in draw s is atoms[s, labels[s, j]].
    """

    coefficients: Floats
    thresholds: Floats
    sigma: Floats
    precision: Floats
    base_sd: Floats
    labels: Ints
    weights: Floats
    atoms: Floats


def collapsed_gibbs(
    outcome: Outcome,
    X: Floats,
    y: Floats | Ints,
    n_categories: int,
    offset: Floats,
    unit: Ints,
    n_units: int,
    priors: GibbsPriors,
    rng: np.random.Generator,
    *,
    draws: int,
    warmup: int,
    thin: int = 8,
) -> GibbsDraws:
    """Run one chain from an overdispersed start, with `thin` sweeps per draw or warm-up step.

    X includes the intercept's column, except for the ordered probit, where
    P(y <= r) = Phi(threshold_r - x'beta - psi - offset) and y is in 0, ..., n_categories - 1.
    `unit` gives each row's unit, from 0; every unit needs a row.
    """
    y, offset = np.array(y, dtype=float), np.array(np.broadcast_to(offset, len(y)), dtype=float)
    unit = np.array(unit, dtype=np.int64)
    unit_rows = np.bincount(unit, minlength=n_units).astype(float)
    count = {"normal": 0, "probit": 2, "ordered_probit": n_categories}[outcome]
    p, free = X.shape[1], count - 1 if outcome == "ordered_probit" else 0
    # Compiled code checks no bounds.
    if not len(X) == len(y) == len(unit) or len(unit_rows) != n_units or not unit_rows.all():
        raise ModelError("Every row needs one outcome and one unit, and every unit a row.")
    if not np.isfinite(np.c_[X, y, offset]).all() or (count and not np.isin(y, range(count)).all()):
        raise ModelError(f"The data hold a value that a {outcome} model cannot take.")

    columns, restore = _centre(np.asarray(X, dtype=float), free)
    moves = block_diag(np.eye(p), -np.ones((free, min(free, 1))))
    unit_sums = np.zeros((n_units, columns.shape[1]))
    np.add.at(unit_sums, unit, columns)
    design = tuple(map(np.ascontiguousarray, (columns, unit_sums, columns.T @ columns, moves)))
    precision, linear = _normal_prior(priors, p, free, restore)
    order = np.argsort(y, kind="stable")
    starts = np.searchsorted(y[order], np.arange(count + 1))
    data = (y, offset, unit, unit_rows, (order, starts))

    spread = 1.0 if count else float(np.std(y - offset)) or 1.0
    scales, scale_priors = _scales(priors, spread, not count, rng)
    theta = np.zeros(p + free)
    theta[:p] = rng.normal(size=p) * spread / np.sqrt(np.sum(columns[:, :p] ** 2, 0) / len(y) + 1)
    theta[:p] /= np.sqrt(max(p, 1))
    if free:
        shares = (starts[1:-1] + np.arange(1, count)) / (len(y) + count)
        theta[p:] = ndtri(shares) * rng.uniform(0.7, 2) + rng.normal() + offset.mean()
    elif not count:
        theta += np.linalg.lstsq(columns, y - offset)[0]
    labels = polya_urn(n_units, float(np.exp(rng.uniform(0, 3))), seed=rng).labels.astype(np.int64)
    atoms, k = rng.normal(0, spread, n_units), int(labels.max()) + 1
    cuts = np.r_[-np.inf, np.zeros(count - 1), np.inf] if count else np.zeros(0)
    state = (theta, scales, labels, atoms, cuts, np.full(free + 1, 2 / np.sqrt(len(y))))

    kept_theta, kept_scales = np.empty((draws, p + free)), np.empty((draws, 3))
    kept_labels, occupied = np.empty((draws, n_units), dtype=np.int32), []
    for step in range(-warmup, draws):
        adaptation = (warmup + step + 4) ** -0.5 if step < 0 else 0.0
        added, tilt = _given_variances(priors.termwise, theta[:p], scales, len(theta), rng)
        prior = (precision + added, linear, moves.T @ (precision + added) @ moves)
        k = run_sweeps(state, k, data, design, prior, scale_priors, tilt, thin, adaptation, rng)
        if k < 0:
            raise ModelError(
                "The Gibbs sampler cannot tell the coefficients apart. Drop predictors that "
                "repeat others, or give the coefficients and dp_sd narrower priors."
            )
        if step >= 0:
            kept_theta[step], kept_scales[step], kept_labels[step] = restore @ theta, scales, labels
            occupied.append(atoms[:k].copy())
    sigma, m, tau = kept_scales.T
    measures = draw_measures(kept_labels, occupied, m, tau, rng)
    return GibbsDraws(kept_theta[:, :p], kept_theta[:, p:], sigma, m, tau, kept_labels, *measures)


def _centre(X: Floats, thresholds: int) -> tuple[Floats, Floats]:
    """The sampler's centred columns, and the matrix that takes its parameters to the model's."""
    p, means = X.shape[1], X.mean(axis=0)
    restore = np.eye(p + thresholds)
    if thresholds:
        restore[p:, :p] = means
        return np.c_[X - means, np.ones(len(X))], restore
    ones = np.flatnonzero((X == 1).all(axis=0))
    if not len(ones):
        return X, restore
    means[ones[0]] = 0
    restore[ones[0]] -= means
    return X - means, restore


def _normal_prior(priors: GibbsPriors, p: int, free: int, restore: Floats) -> tuple[Floats, Floats]:
    """The precision matrix and linear term of the prior on the sampler's parameters."""
    precision = block_diag(
        np.reshape(priors.coefficient_precision, (p, p)),
        np.diag(np.reshape(priors.threshold_sd, free) ** -2.0),
    )
    mean = np.r_[priors.coefficient_mean, priors.threshold_mean]
    return restore.T @ precision @ restore, restore.T @ precision @ mean


def _given_variances(
    prior: TermwisePrior | None,
    coefficients: Floats,
    scales: Floats,
    size: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Draws each term's variance. Returns what they add to the precision, and the scales' tilt."""
    added = np.zeros((size, size))
    if prior is None:
        return added, np.zeros(2)
    slopes = slice(len(coefficients) - prior.root.shape[1], len(coefficients))
    unexplained = scales[SIGMA] ** 2 + scales[BASE_SD] ** 2 if prior.relative else 1.0
    rates = prior.df * unexplained + prior.squares(coefficients[slopes])
    weights = rng.chisquare(prior.df + prior.sizes) / rates
    added[slopes, slopes] = prior.precision(weights)
    tilt = prior.df / 2 * np.array([len(weights), weights.sum()])
    return added, tilt if prior.relative else np.zeros(2)


def _scales(
    priors: GibbsPriors, spread: float, has_sigma: bool, rng: np.random.Generator
) -> tuple[Floats, tuple[Floats, Floats, Ints]]:
    """Starting values of sigma, m and tau, and (grid, tabulated log priors, which are sampled)."""
    far = np.linspace(30, 150, 1201)[1:]
    grid = np.r_[-far[::-1], np.linspace(-30, 30, 120_001), far]
    scales, table, sampled = np.ones(3), np.zeros((3, len(grid))), []
    for which, name, prior, guess in (
        (SIGMA, "sigma", priors.sigma if has_sigma else 1.0, spread),
        (PRECISION, "dp_precision", priors.precision, 1.0),
        (BASE_SD, "dp_sd", priors.base_sd, spread),
    ):
        if not callable(prior):
            scales[which] = prior
            continue
        with np.errstate(all="ignore"):
            density = np.nan_to_num(prior(grid), nan=-1e300, neginf=-1e300, posinf=-1e300)
        # The data bound sigma. They cannot tell a small m or tau from a smaller, nor a large m.
        open_ends = {SIGMA: [], PRECISION: [0, -1], BASE_SD: [0]}[which]
        if np.any(density[open_ends] > density.max() - 7):
            raise PriorError(
                f"The prior on {name} has much of its mass below 1e-65 or above 1e65. "
                "Use a less diffuse one, such as Gamma(2, 2)."
            )
        table[which] = density
        start = density - 0.5 * (grid - np.log(guess) - rng.normal()) ** 2
        scales[which] = np.exp(grid[1 + np.argmax(start[1:-1])] + rng.uniform(-1e-4, 1e-4))
        sampled.append(which)
    return scales, (grid, table, np.array(sampled, dtype=np.int64))
