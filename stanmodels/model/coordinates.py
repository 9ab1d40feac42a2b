"""The sampler's coordinates, and the way between them and the reported parameters.

This mirrors stan/shared: theta = constrain(origin + basis z), for predictors less their centre.
No choice of origin and basis changes the model, only how easily it is sampled.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import expit, log_expit, logit

from stanmodels.arrays import Floats, Ints
from stanmodels.effects.dirichlet import Truncation
from stanmodels.effects.normal import Standardisation
from stanmodels.model.prior_choice import second_moments
from stanmodels.model.specification import Model
from stanmodels.parameters import Parameters
from stanmodels.priors import Prior

REAL, POSITIVE, UNIT = 0, 1, 2


@dataclass(frozen=True, eq=False)
class Coordinates:
    model: Model
    centre: Floats
    support: Ints
    free: Ints  # the entries of theta that are not fixed
    origin: Floats
    basis: Floats  # (free, free)
    latent: Standardisation | Truncation | None = None

    @property
    def blocks(self) -> dict[str, int]:
        """The Stan program's parameters and their lengths."""
        return {"z": len(self.free)} | (self.latent.blocks if self.latent else {})

    @property
    def dimension(self) -> int:
        return sum(self.blocks.values())

    @cached_property
    def log_det_basis(self) -> float:
        return float(np.linalg.slogdet(self.basis)[1])

    @property
    def anchor(self) -> int:
        return _anchor(self.model)

    def about(self, z: Floats, root: Floats) -> "Coordinates":
        """Coordinates in which N(z, root root') is standard normal."""
        return replace(self, origin=self._unconstrained(z[None])[0], basis=self.basis @ root)

    def decode(self, points: Floats) -> Parameters:
        model, at = self.model, self.model.layout
        z, rest = np.split(points, [len(self.free)], axis=1)
        theta = self._unconstrained(z)
        with np.errstate(over="ignore"):
            theta[:, self.support == POSITIVE] = np.exp(theta[:, self.support == POSITIVE])
        theta[:, self.support == UNIT] = expit(theta[:, self.support == UNIT])
        if at.n_thresholds:
            steps = np.cumsum(theta[:, at.thresholds], axis=1)
            theta[:, at.thresholds] = steps + (steps[:, [0]] - steps[:, [self.anchor]])
        theta = at.moved(theta, -theta[:, at.slopes] @ self.centre, model.design.has_intercept)
        latent = self.latent.decode(z, theta[:, at.hyper], rest) if self.latent else {}
        return model.from_theta(theta, latent)

    def encode(self, draws: Parameters) -> Floats:
        model, at = self.model, self.model.layout
        shift = draws.coefficients @ self.centre
        theta = at.moved(model.theta(draws), shift, model.design.has_intercept)
        theta[:, at.thresholds] = _anchor_and_gaps(theta[:, at.thresholds], self.anchor)
        positive = self.support == POSITIVE
        theta[:, positive] = np.log(np.maximum(theta[:, positive], 1e-300))
        theta[:, self.support == UNIT] = logit(theta[:, self.support == UNIT])
        # Rows of the basis differ in scale as the predictors' units do.
        scale = np.abs(self.basis).max(axis=1, initial=0)[:, None]
        z = np.linalg.solve(self.basis / scale, (theta - self.origin)[:, self.free].T / scale).T
        return np.hstack([z, self.latent.encode(z, draws)]) if self.latent else z

    def log_jacobian(self, z: Floats) -> Floats:
        free = self._unconstrained(z)
        unit = free[:, self.support == UNIT]
        total = free[:, self.support == POSITIVE].sum(axis=1) + self.log_det_basis
        return total + (log_expit(unit) + log_expit(-unit)).sum(axis=1)

    def _unconstrained(self, z: Floats) -> Floats:
        values = np.tile(self.origin, (len(z), 1))
        values[:, self.free] += z @ self.basis.T
        return values


def initial_coordinates(model: Model) -> Coordinates:
    """From the data alone: z = 0 is a model without slopes, and the predictors are whitened."""
    at, priors, sample, family = model.layout, model.priors, model.sample, model.family
    support = _supports(model)
    centre = model.x_mean if support[at.intercept] == REAL else 0 * model.x_mean
    unit = family.unit(sample)
    moments = second_moments(sample, centre)
    spread = np.sqrt(np.diag(moments))

    start, basis = np.full(at.size, 0.5 * unit), np.eye(at.size)
    start[at.slopes] = np.where(support[at.slopes] == REAL, 0, 0.1 * unit / spread)
    start[at.intercept] = family.typical_eta(sample)
    start[at.dispersion] = unit ** (2 if priors.on_variance else 1)
    if model.effects.kind == "dp":
        start[at.hyper.start] = 1.0
    if at.n_thresholds:
        shares = np.cumsum(np.add(model.counts, 0.5))
        cuts = family.link.forward(shares[:-1] / shares[-1]) - family.intercept_prior(sample)[0]
        start[at.thresholds] = _anchor_and_gaps(cuts, _anchor(model))

    real = np.flatnonzero(support[at.slopes] == REAL)
    correlation = (moments / np.outer(spread, spread))[np.ix_(real, real)]
    root = np.linalg.cholesky(correlation + 1e-14 * np.eye(len(real)))
    whitening = solve_triangular(root, np.eye(len(real)), lower=True).T
    basis[np.ix_(real, real)] = unit * whitening / spread[real, None]
    if support[at.intercept] == REAL:
        basis[at.intercept, at.intercept] = unit

    origin = start.copy()
    for i, entry in enumerate(priors.entries):
        if isinstance(entry, float):
            origin[i] = entry
        elif support[i] == POSITIVE:
            origin[i] = np.log(start[i] if start[i] > 0 else 0.1 * unit)
        elif support[i] == UNIT:
            origin[i] = logit(np.clip(start[i], 1e-6, 0.5))
    free = np.array([i for i in range(at.size) if not priors.is_fixed(i)], dtype=int)
    return Coordinates(model, centre, support, free, origin, basis[np.ix_(free, free)])


def _anchor(model: Model) -> int:
    """The threshold nearest the median. Anchored at a rare end category, the gaps would have to
    make up for its every move along a curve, and NUTS would diverge."""
    shares = np.cumsum(model.counts[:-1]) / model.n
    return int(np.abs(shares - 0.5).argmin()) if model.layout.n_thresholds else 0


def _anchor_and_gaps(thresholds: Floats, anchor: int) -> Floats:
    return np.concatenate([thresholds[..., anchor : anchor + 1], np.diff(thresholds)], axis=-1)


def _supports(model: Model) -> Ints:
    at, priors = model.layout, model.priors
    support = np.zeros(at.size, dtype=int)
    support[at.thresholds][1:] = POSITIVE  # the gaps
    for i, entry in enumerate(priors.entries):
        if isinstance(entry, Prior) and entry.support != "real":
            support[i] = POSITIVE if entry.support == "positive" else UNIT
        elif priors.is_cut_at_zero(i):
            support[i] = POSITIVE
    return support
