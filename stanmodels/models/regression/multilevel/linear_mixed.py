"""The linear mixed model that an expansion leaves. Given the spreads, all else is normal in it."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.core.draws import CHUNK_CELLS, Draws
from stanmodels.models.regression.multilevel.expansion import Expansion, Likelihood, positive
from stanmodels.models.regression.multilevel.group_program import coarse
from stanmodels.models.regression.multilevel.standardisation import Standardisation
from stanmodels.numerics import blocks

STEP = 1e-3


@dataclass(frozen=True, eq=False)
class Dense:
    """For each value of the spreads: its log marginal density, and the dense ones' normal."""

    log_density: Floats
    mean: Floats
    factor: Floats  # of the precision


@dataclass(frozen=True, eq=False)
class LinearMixed:
    likelihood: Likelihood
    expansion: Expansion

    @cached_property
    def standardisation(self) -> Standardisation:
        """Of the fine effects, given the dense ones."""
        likelihood, expansion, size = self.likelihood, self.expansion, len(self.likelihood.others)
        by_z = np.zeros((len(expansion.pull), len(expansion.about)))
        by_z[:, likelihood.others] = -expansion.cross[:, :size]
        return Standardisation(
            likelihood.grouped,
            expansion.information,
            expansion.pull,
            by_z,
            -expansion.cross[:, size:],
            likelihood.sigma,
        )

    def decoded(self, spreads: Floats) -> tuple[Floats, Draws]:
        z = np.tile(self.expansion.about, (len(spreads), 1))
        z[:, self.likelihood.spreads] = spreads
        return z, self.likelihood.plain.decode(z)

    def given(self, spreads: Floats) -> Dense:
        """`spreads` is (values, coordinates)."""
        size = len(self.expansion.linear) + 1
        step = max(1, CHUNK_CELLS // (size * (size + len(self.expansion.pull))))
        z, draws = self.decoded(spreads)
        plain, cuts = self.likelihood.plain, [slice(i, i + step) for i in range(0, len(z), step)]
        with np.errstate(all="ignore"):
            parts = [self._given(draws.take(some)) for some in cuts]
            density, mean, factor = map(np.concatenate, zip(*parts, strict=True))
            density += plain.model.log_prior(draws) + plain.log_jacobian(z)
        return Dense(np.nan_to_num(density, nan=-np.inf), mean, factor)

    def log_marginal(self, spreads: Floats) -> Floats:
        """Without keeping a matrix for each."""
        step = max(1, CHUNK_CELLS // len(self.expansion.linear) ** 2)
        cuts = range(0, len(spreads), step)
        return np.hstack([self.given(spreads[i : i + step]).log_density for i in cuts])

    def _given(self, draws: Draws) -> tuple[Floats, Floats, Floats]:
        likelihood, expansion = self.likelihood, self.expansion
        size, count = len(likelihood.others), len(draws)
        sharpness, density = np.ones(count), np.zeros(count)
        if likelihood.sigma:
            sharpness, cases = (
                (likelihood.sigma / draws["sigma"]) ** 2,
                likelihood.plain.model.sample.weights.sum(),
            )
            misfit = expansion.value + cases * np.log(likelihood.sigma * np.sqrt(2 * np.pi))
            density += sharpness * misfit - cases * np.log(draws["sigma"])
        # The last column is the linear term.
        joined = np.column_stack([expansion.curvature, expansion.linear]) * sharpness[:, None, None]
        joined[:, :size, :size] += expansion.prior_curvature
        joined[:, :size, -1] += expansion.prior_linear
        start = size
        for i in coarse(likelihood.grouped):
            one = likelihood.grouped[i]
            root = one.root(draws)
            inverse = np.linalg.inv(root + 1e-150 * np.eye(one.each))
            own = (start + np.arange(one.size * one.each)).reshape(one.size, one.each)
            joined[:, own[:, :, None], own[:, None, :]] += (inverse.swapaxes(1, 2) @ inverse)[
                :, None
            ]
            density -= one.size * np.linalg.slogdet(root)[1]
            start += own.size
        for i in likelihood.fine:
            given = self.standardisation.conditional(i, draws)
            absorbed = self._absorbed(i, given.root * sharpness[:, None, None], given.factor)
            joined -= absorbed[:, :-1]
            density += given.log_narrowing + absorbed[:, -1, -1] / 2
        joined, change = self._concave(np.nan_to_num(joined))
        density += change
        factor = _factor(joined[..., :-1])
        whitened = np.linalg.solve(factor, joined[..., -1:])
        density += (whitened**2).sum(axis=(1, 2)) / 2 - np.log(factor.diagonal(0, 1, 2)).sum(axis=1)
        return density, np.linalg.solve(factor.swapaxes(1, 2), whitened)[..., 0], factor

    def _concave(self, joined: Floats) -> tuple[Floats, Floats | float]:
        """With at least half of the prior's curvature, and the change in the constant. Without it,
        the spreads would be drawn to where the precision is singular."""
        size, about = len(self.likelihood.others), self.expansion.dense_about
        rest = joined[..., :-1].copy()
        rest[:, :size, :size] -= self.expansion.prior_curvature / 2
        try:
            np.linalg.cholesky(rest)
        except np.linalg.LinAlgError:
            added = positive(-np.clip(rest, -1e100, 1e100))
            pull = added @ about
            return joined + np.concatenate([added, pull[..., None]], axis=2), -pull @ about / 2
        return joined, 0.0

    def _absorbed(self, i: int, root: Floats, factor: Floats) -> Floats:
        """The sum over a grouping's groups of B' V B, for the variance V of a group's effects and
        their cross and pull B."""
        one = self.likelihood.grouped[i]
        rows = np.broadcast_to(root.transpose(2, 1, 0)[..., None], (*factor.shape,)).copy()
        half = blocks.solve_lower(factor, rows)  # (each, each, draws, groups): V is half' half
        B = self._sides[i]
        if one.each == 1 and (products := self._products.get(i)) is not None:
            return (half[0, 0] ** 2 @ products).reshape(-1, B.shape[2], B.shape[2])
        total = np.zeros(())
        for row in half:
            whitened = np.einsum("anj,jab->njb", row, B)
            total = total + whitened.swapaxes(1, 2) @ whitened
        return total

    @cached_property
    def _sides(self) -> dict[int, Floats]:
        both = np.column_stack([self.expansion.cross, self.expansion.pull])
        grouped = self.likelihood.grouped
        return {
            i: both[grouped[i].effects].reshape(grouped[i].size, grouped[i].each, -1)
            for i in self.likelihood.fine
        }

    @cached_property
    def _products(self) -> dict[int, Floats]:
        """Where they fit, these make the sum one product of matrices."""
        small = {
            i: B[:, 0] for i, B in self._sides.items() if B.size * B.shape[2] < 20 * CHUNK_CELLS
        }
        return {i: (B[:, :, None] * B[:, None]).reshape(len(B), -1) for i, B in small.items()}

    def gradient(self, spreads: Floats) -> tuple[float, Floats]:
        """Of their log marginal density."""
        steps = STEP * np.eye(len(spreads))
        values = self.given(spreads + np.vstack([0 * spreads, steps, -steps])).log_density
        if not np.isfinite(values).all():
            return -np.inf, 0 * spreads
        ahead, behind = np.split(values[1:], 2)
        return float(values[0]), (ahead - behind) / (2 * STEP)

    def points(self, spreads: Floats, dense: Floats, noise: Floats) -> tuple[Floats, Floats]:
        """The likelihood's points, with the fine effects at their conditional means plus `noise`
        in their SDs; and the log density of those effects, but for the noise's own."""
        likelihood, size = self.likelihood, len(self.likelihood.others)
        points = np.zeros((len(spreads), size + len(self.expansion.pull)))
        points[:, likelihood.dense], draws = dense, self.decoded(spreads)[1]
        pull, density = self.expansion.pull - dense @ self.expansion.cross.T, np.zeros(len(dense))
        for i in likelihood.fine:
            one, given = likelihood.grouped[i], self.standardisation.conditional(i, draws)
            standard = given.standard(one.of(pull), one.of(noise))
            points[:, size:][:, one.effects] = given.effects(standard).reshape(len(dense), -1)
            density -= given.log_narrowing + one.size * np.linalg.slogdet(given.root)[1]
        return points, density

    def mean_point(self, spreads: Floats) -> Floats:
        dense = self.given(spreads[None]).mean
        return self.points(spreads[None], dense, np.zeros((1, len(self.expansion.pull))))[0][0]

    def with_knees(self, knees: Floats, spreads: Floats) -> tuple[LinearMixed, Floats]:
        likelihood = copy(self.likelihood)
        likelihood.plain, z = likelihood.plain.with_knees(knees, self.decoded(spreads[None])[0][0])
        return LinearMixed(likelihood, replace(self.expansion, about=z)), z[likelihood.spreads]


def _factor(precisions: Floats) -> Floats:
    """Cholesky factors. Where the likelihood is not concave, it is taken as if it were."""
    try:
        return np.linalg.cholesky(precisions)
    except np.linalg.LinAlgError:
        scale = np.sqrt(np.abs(precisions.diagonal(0, 1, 2)) + 1e-6)[..., None]
        values, vectors = np.linalg.eigh(precisions / scale / scale.swapaxes(1, 2))
        root = scale * vectors * np.sqrt(np.maximum(np.abs(values), 1e-9))[:, None]
        return np.linalg.cholesky(root @ root.swapaxes(1, 2))
