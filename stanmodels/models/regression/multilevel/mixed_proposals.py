"""Independent proposals from the linear mixed model that stands in for a multilevel one.

The spreads are drawn from a Student-t, and one of a few such candidates is picked by their marginal
density in that model. All else is normal given them. A proposal's ratio counts the mean weight of
its candidates, which keeps a Metropolis chain exact (Andrieu, Doucet and Holenstein, 2010).
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln, logsumexp, softmax

from stanmodels.arrays import Floats
from stanmodels.core.draws import CHUNK_CELLS, Draws
from stanmodels.models.regression.likelihood import total_log_likelihood
from stanmodels.models.regression.multilevel.linear_mixed import LinearMixed
from stanmodels.numerics.laplace import Laplace

DF = 6
TUNING_DRAWS = 400
CANDIDATES = 5
MANY_EFFECTS, EFFICIENT = 1000, 0.85  # with these, candidates are dear and one is enough


@dataclass(frozen=True, eq=False)
class _Student:
    mean: Floats
    root: Floats

    def drawn(self, rng: np.random.Generator, count: int) -> tuple[Floats, Floats]:
        """With their log density."""
        size = len(self.mean)
        noise = rng.standard_normal((count, size)) / np.sqrt(rng.chisquare(DF, (count, 1)) / DF)
        constant = gammaln((DF + size) / 2) - gammaln(DF / 2) - size / 2 * np.log(DF * np.pi)
        density = constant - (DF + size) / 2 * np.log1p((noise**2).sum(axis=1) / DF)
        return self.mean + noise @ self.root.T, density - np.linalg.slogdet(self.root)[1]


@dataclass(frozen=True, eq=False)
class MixedProposals:
    mixed: LinearMixed
    marginal: Laplace  # of the spreads

    @cached_property
    def _tuned(self) -> tuple[_Student, int]:
        """It is moved to the spreads' moments, with random numbers of its own."""
        student, rng = _Student(self.marginal.mode, self.marginal.root), np.random.default_rng(0)
        for _ in range(2):
            spreads, density = student.drawn(rng, TUNING_DRAWS)
            weights = softmax(self.mixed.log_marginal(spreads) - density)
            effective = 1 / (weights @ weights)
            if len(self.mixed.expansion.pull) > MANY_EFFECTS and effective > EFFICIENT * len(
                weights
            ):
                return student, 1
            mean, trust = weights @ spreads, effective / (effective + 5 * len(student.mean))
            seen = (spreads - mean).T * weights @ (spreads - mean)
            covariance = trust * seen + (1 - trust) * student.root @ student.root.T
            student = _Student(mean, np.linalg.cholesky(covariance * (DF - 1) / DF))
        return student, CANDIDATES

    def __call__(self, rng: np.random.Generator, count: int) -> tuple[Draws, Floats]:
        """And the log of the joint density over theirs."""
        expansion = self.mixed.expansion
        step = max(1, 2 * CHUNK_CELLS // (len(expansion.linear) ** 2 + len(expansion.pull)))
        parts = [self._some(rng, min(step, count - i)) for i in range(0, count, step)]
        draws, ratios = Draws.concatenate([x for x, _ in parts]), np.hstack([x for _, x in parts])
        return draws, ratios + total_log_likelihood(self.mixed.likelihood.plain.model, draws)

    def _some(self, rng: np.random.Generator, count: int) -> tuple[Draws, Floats]:
        mixed, likelihood, (student, each) = self.mixed, self.mixed.likelihood, self._tuned
        spreads, density = student.drawn(rng, count * each)
        given = mixed.given(spreads)
        log_weights = (given.log_density - density).reshape(count, each)
        picked = each * np.arange(count) + (log_weights + rng.gumbel(size=(count, each))).argmax(1)
        spreads, factor = spreads[picked], given.factor[picked]
        ratios = logsumexp(log_weights, axis=1) - np.log(each) - given.log_density[picked]

        noise = rng.standard_normal((count, len(likelihood.scale)))
        of_dense, size = noise[:, likelihood.dense], len(likelihood.others)
        dense = given.mean[picked] + np.linalg.solve(factor.mT, of_dense[..., None])[..., 0]
        points, of_fine = mixed.points(spreads, dense, noise[:, size:])
        ratios += (noise**2).sum(axis=1) / 2 + size / 2 * np.log(2 * np.pi) - of_fine
        ratios -= np.log(factor.diagonal(0, 1, 2)).sum(axis=1)

        z, plain = likelihood.z(points, spreads), likelihood.plain
        draws, effects = plain.decode(z), points[:, size:].copy()
        ratios += plain.model.log_prior(draws) + plain.log_jacobian(z)
        for one in likelihood.grouped:
            root = one.root(draws)
            standard = one.of(effects) @ np.linalg.inv(root).mT
            ratios -= (standard**2).sum(axis=(1, 2)) / 2 + one.size * np.linalg.slogdet(root)[1]
        return draws | {"effects": mixed.standardisation.reframed(effects)}, ratios
