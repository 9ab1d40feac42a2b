"""One chain of the urn sampler: the urn's moves on a table, and then HMC given the clusters."""

from __future__ import annotations

from copy import copy
from itertools import count

import numpy as np
from scipy.special import ndtr

from stanmodels.arrays import Floats
from stanmodels.engine.interface import SamplingFailure
from stanmodels.inference.short_paths import leapfrog
from stanmodels.inference.threaded_chains import Chain
from stanmodels.models.regression.dirichlet import urn_moves
from stanmodels.models.regression.dirichlet.given_units import GivenUnits
from stanmodels.models.regression.dirichlet.urn_moves import Surrogate, Urn

TUNINGS = (0, 4, 10, 20, 40, 70, 110)  # iterations, after the last of which the chain is exact
WARMUP = 150
NODES, REACH = 11, 4.5  # of a unit's table, to either side in its posterior SDs
ROUNDS = 12
PATH, MAX_STEPS, ACCEPTANCE = 1.6, 10, 0.8
POOLING = 0.1


class UrnChain:
    def __init__(self, given: GivenUnits, rng: np.random.Generator) -> None:
        """From the units' own estimates, cut into a random number of clusters."""
        self.given, self.rng, self.gradient = given, rng, copy(given.target).gradient
        model, size, units = given.model, given.size, given.units
        self.point = np.r_[rng.normal(0, 0.5, size), np.zeros(units)]
        unit = model.family.unit(model.sample)
        for _ in range(6):
            information = np.maximum(given.curvature(self.gradient, self.point)[1], 0)
            pull = self.gradient(self.point)[1][size:] - self.point[size:] / unit**2
            self.point[size:] += np.clip(pull / (information + unit**-2), -unit, unit)
        self.clusters = int(rng.integers(1, min(units, 30) + 1) + min(units, 4)) // 2
        labels = self.point[size:].argsort().argsort() * self.clusters // units
        sizes = np.bincount(labels, minlength=units + urn_moves.NEW_ATOMS)
        atoms = np.bincount(labels, self.point[size:], len(sizes)) / np.maximum(sizes, 1)
        self.point[size:] = atoms[labels]
        scales = given.coordinates.decode(self.point[None, :size])
        log_scales = np.log([scales["dp_precision"][0], scales["dp_sd"][0]])
        self.urn = Urn(labels, atoms, sizes, given.slopes @ self.point[:size], log_scales)
        self.log_density, self.slope = self.gradient(self.point)
        self.log_step = np.log(0.3)
        if self.log_density == -np.inf:
            raise SamplingFailure("the density is zero at the start")

    def __iter__(self) -> Chain:
        recent = [self.point]
        for iteration in count():
            if iteration in TUNINGS:
                self._tune(np.array(recent))
                recent = []
            accepted = self._move_urn(is_exact=iteration > TUNINGS[-1])
            chance = self._move_rest()
            if iteration < WARMUP:
                self.log_step += (chance - ACCEPTANCE) / (iteration + 4) ** 0.5
                self.log_step = min(self.log_step, 0)
                recent.append(self.point)
            yield {"point": self.point, "acceptance_rate": accepted}

    def _without_slopes(self, points: Floats) -> tuple[Floats, Floats]:
        """z with the urn's slopes at their reference, and the effects that make up for that."""
        z, effects = np.split(points, [self.given.size], axis=-1)
        slopes = z @ self.given.slopes.T - self.reference
        return z - slopes @ self.given.directions.T, effects + slopes @ self.given.shifts.T

    def _tune(self, points: Floats) -> None:
        given, size = self.given, self.given.size
        self.reference = given.slopes @ points[len(points) // 4 :, :size].mean(axis=0)
        self.urn.slopes[:] = given.slopes @ self.point[:size] - self.reference
        some = points[len(points) // 2 :: max(1, len(points) // 8)]
        each = zip(*(given.curvature(self.gradient, x) for x in some), strict=True)
        columns, information = (np.mean(x, axis=0) for x in each)
        self.of_z, self.cross = (columns[:size] + columns[:size].T) / 2, columns[size:]
        self.information = np.maximum(information, 0)
        # Each unit's table is centred where z leads one to expect its effect.
        follow = self.cross + POOLING * self.cross.mean(axis=0)
        self.follow = (
            -follow / (self.information + POOLING * self.information.mean() + 1e-300)[:, None]
        )
        z, effects = self._without_slopes(points[len(points) // 4 :])
        rest = effects - z @ self.follow.T
        own = (self.information + np.exp(-2 * self.urn.log_scales[1])) ** -0.5
        self.centre, self.spacing = rest.mean(axis=0), np.maximum(rest.std(axis=0), own)
        self.spacing *= 2 * REACH / (NODES - 1)
        self._tune_slopes(points[len(points) // 4 :], z)
        self.of_scales = self._scale_tables()

    def _tune_slopes(self, points: Floats, z: Floats) -> None:
        """Where the effects make up for the slopes, what is left is their prior and what the
        differences within units say. That is taken as normal, about a mean that follows z."""
        given = self.given
        ways = np.vstack([given.directions, -given.shifts])
        ends = [[self.gradient(self.point + k * x)[1] @ ways for x in ways.T] for k in (-1, 1)]
        below, above = np.reshape(ends, (2, ways.shape[1], ways.shape[1]))
        values, vectors = np.linalg.eigh((below - above + below.T - above.T) / 4)
        prior = vectors * np.maximum(values, 0) @ vectors.T
        precision = given.shifts.T * self.information @ given.shifts + prior
        self.of_slopes = (prior, _root(precision))
        of_effects = self.cross + self.information[:, None] * self.follow
        of_z = self.of_z + self.cross.T @ self.follow
        self.pull_by_z = given.shifts.T @ of_effects - given.directions.T @ of_z
        self.pull_by_z[:, list(given.scales.values())] = 0
        pulls = np.array([self.gradient(x)[1] @ ways for x in points])
        pulls += (points[:, : given.size] @ given.slopes.T - self.reference) @ prior
        self.pull = (pulls - z @ self.pull_by_z.T).mean(axis=0)

    def _scale_tables(self) -> tuple[Floats, Floats, np.ndarray]:
        """With whatever else depends on them, as the slopes' prior may on the base SD."""
        given, levels = self.given, ndtr(np.linspace(-5, 5, 41))
        grids, densities = np.tile(np.arange(61.0), (2, 1)), np.zeros((2, 61))
        for which, name in enumerate(("dp_precision", "dp_sd")):
            if name in given.scales:
                spread = np.log(np.clip(given.model.priors.quantile(name, levels), 1e-8, 1e12))
                near = self.urn.log_scales[which] + np.linspace(-3, 3, 20)
                grids[which] = np.sort(np.r_[spread, near]) + 1e-9 * np.arange(61)
                for node, value in enumerate(grids[which]):
                    point = self._with_scale(self.point.copy(), name, value)
                    densities[which, node] = max(self.gradient(point)[0] - self.log_density, -1e6)
        return grids, densities, np.isin(["dp_precision", "dp_sd"], list(given.scales)).astype(int)

    def _with_scale(self, point: Floats, name: str, log_value: float) -> Floats:
        at, coordinates = self.given.scales[name], self.given.coordinates
        point[at] = (log_value - coordinates.origin[at]) / coordinates.basis[at, at]
        return point

    def _move_urn(self, is_exact: bool) -> float:
        given, z = self.given, self._without_slopes(self.point)[0]
        steps = np.arange(NODES) - NODES // 2
        centre = self.centre + self.follow @ z
        with np.errstate(all="ignore"):
            table = given.table(z, centre + steps[:, None] * self.spacing)
        table = np.ascontiguousarray(np.fmax(table, np.nanmax(table, axis=0) - 1e4).T)
        rise = (table[:, NODES // 2 + 1] - table[:, NODES // 2 - 1]) / (2 * self.spacing)
        likelihood = (table, centre + steps[0] * self.spacing, self.spacing, self.information)
        pull = rise + self.information * centre
        slopes = (given.shifts, self.pull + self.pull_by_z @ z, *self.of_slopes)
        surrogate = Surrogate(*likelihood, pull, *slopes, *self.of_scales)
        urn = Urn._make(part.copy() for part in self.urn)
        clusters = urn_moves.run(surrogate, urn, self.clusters, ROUNDS, self.rng)
        point = np.r_[z + given.directions @ urn.slopes, urn.atoms[urn.labels]]
        for name in given.scales:
            self._with_scale(point, name, urn.log_scales[int(name == "dp_sd")])
        log_density, slope = self.gradient(point)
        error = log_density - urn_moves.log_density(surrogate, urn, clusters)
        error -= self.log_density - urn_moves.log_density(surrogate, self.urn, self.clusters)
        if np.log(self.rng.random()) < error or (not is_exact and error > -20):
            self.urn, self.clusters = urn, clusters
            self.point, self.log_density, self.slope = point, log_density, slope
        return float(np.exp(np.fmin(error, 0)))

    def _move_rest(self) -> float:
        """All other parameters and the atoms, with their curvature as the metric."""
        size, moved, (labels, atoms, *_) = self.given.size, self.given.moved, self.urn
        free, clusters, base = len(moved), self.clusters, np.exp(-2 * self.urn.log_scales[1])
        cross = np.zeros((clusters, size))
        np.add.at(cross, labels, self.cross)
        precision = np.diag(np.r_[np.zeros(free), np.bincount(labels, self.information) + base])
        precision[:free, :free] = self.of_z[np.ix_(moved, moved)]
        precision[free:, :free], precision[:free, free:] = cross[:, moved], cross[:, moved].T
        whole = (self.point, self.log_density, self.slope)

        def reduced(at: Floats) -> tuple[float, Floats]:
            own = at[free:]
            of_atoms = np.bincount(labels, whole[2][size:]) - base * own
            return whole[1] - base * (own @ own) / 2, np.concatenate([whole[2][moved], of_atoms])

        def gradient(at: Floats) -> tuple[float, Floats]:
            nonlocal whole
            point = self.point.copy()
            point[moved], point[size:] = at[:free], at[free:][labels]
            whole = (point, *self.gradient(point))
            return reduced(at)

        start, step = np.r_[self.point[moved], atoms[:clusters]], np.exp(self.log_step)
        steps = int(min(PATH / step + self.rng.random(), MAX_STEPS))
        step *= self.rng.uniform(0.5, 1.2)
        here = (start, *reduced(start))
        there, _, error = leapfrog(gradient, here, _root(precision), step, steps, self.rng)
        chance = float(np.exp(np.fmin(-error, 0)))
        if self.rng.random() < chance:
            (self.point, self.log_density, self.slope), atoms[:clusters] = whole, there[0][free:]
            self.urn.slopes[:] = self.given.slopes @ self.point[:size] - self.reference
        return chance


def _root(precision: Floats) -> Floats:
    """Of its inverse. Where the density is not concave, it is taken as if it were."""
    try:
        return np.ascontiguousarray(np.linalg.inv(np.linalg.cholesky(precision)).T)
    except np.linalg.LinAlgError:
        scale = (np.abs(precision.diagonal()[:, None]) + 1e-12) ** -0.5
        values, vectors = np.linalg.eigh(scale * precision * scale.T)
        return np.ascontiguousarray(scale * vectors / np.sqrt(np.maximum(np.abs(values), 1e-2)))
