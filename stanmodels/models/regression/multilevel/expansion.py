"""A multilevel model's log likelihood to second order, read off its Stan program's gradient.

Its coordinates are of three kinds. `spreads` are the SDs and correlations, and a normal model's
sigma. `dense` are the other parameters and then the effects of any coarse groupings. `fine` are
the other effects, whose curvature is a small block for each group.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stanmodels.arrays import Floats, Ints
from stanmodels.core.draws import Draws
from stanmodels.models.regression.coordinates import Coordinates
from stanmodels.models.regression.multilevel.group_program import coarse, is_sharpened
from stanmodels.models.regression.multilevel.grouped import Grouped
from stanmodels.models.regression.multilevel.standardisation import Standardisation, coarse_effects
from stanmodels.models.regression.stan_target import StanTarget

STEP = 1e-4
MIN_SHAPE_PRECISION = 0.1
SPREADS = ("sd", "centred_sd", "partial_cor")


@dataclass(frozen=True, eq=False)
class Expansion:
    """value + linear'd + pull'u - d' curvature d / 2 - u' cross d - u' information u / 2, for the
    dense d and the fine u. The coarse groupings have no information, pull or cross of their own."""

    value: float
    linear: Floats
    curvature: Floats
    pull: Floats
    cross: Floats  # (effects, dense)
    information: Sequence[Floats]
    # The same for the priors of the dense parameters, without any effects.
    prior_linear: Floats
    prior_curvature: Floats
    about: Floats  # the z at which it was taken
    dense_about: Floats


class Likelihood:
    """Its points are z, without the spreads, and then all effects."""

    def __init__(self, plain: Coordinates, grouped: Sequence[Grouped]) -> None:
        model, self.plain, self.grouped = plain.model, plain, grouped
        names = (*SPREADS, "sigma") if is_sharpened(model) else SPREADS
        places = [np.r_[at] for name, at in plain.layout.places.items() if name in names]
        self.spreads: Ints = np.concatenate(places)
        self.others: Ints = np.setdiff1d(np.arange(len(plain.origin)), self.spreads)
        # Those of the others, such as a dispersion, in which the likelihood need not be concave.
        dispersions = [x for x in model.terms if x.parameter.link.name == "log"]
        shapes = {v.name for x in dispersions if x.parameter.name != "eta" for v in x.variables()}
        own = [at for name, at in plain.layout.places.items() if name in shapes]
        self.shapes = np.flatnonzero(np.isin(self.others, np.r_[0:0, *own]))
        self.coarse = len(self.others) + coarse_effects(grouped)
        self.dense = np.r_[np.arange(len(self.others)), self.coarse]
        self.fine = [i for i in range(len(grouped)) if i not in coarse(grouped)]
        # The program is held at the first guess of the spreads, in its non-centred form.
        self.guess = plain.decode(np.zeros((1, len(plain.origin))))
        self.sigma = float(self.guess["sigma"][0]) if is_sharpened(model) else 0.0
        standard = Standardisation.non_centred(grouped, len(plain.origin))
        self._standard = replace(standard, sigma=self.sigma)
        coordinates = replace(plain, latent=(self._standard,))
        self._whole = StanTarget(coordinates).target
        self._prior = StanTarget(replace(coordinates, model=model.with_no_rows())).target

    @cached_property
    def scale(self) -> Floats:
        """Of each coordinate."""
        each = (np.tile(np.diag(x.root(self.guess)[0]), x.size) for x in self.grouped)
        return np.r_[np.ones(len(self.others)), *each]

    @cached_property
    def _inverse_roots(self) -> list[Floats]:
        return [np.linalg.inv(one.root(self.guess)[0]) for one in self.grouped]

    def z(self, point: Floats, spreads: Floats) -> Floats:
        """For one or many of each."""
        z = np.zeros(
            (*np.broadcast_shapes(point.shape[:-1], spreads.shape[:-1]), len(self.plain.origin))
        )
        z[..., self.others], z[..., self.spreads] = point[..., : len(self.others)], spreads
        return z

    def at(self, point: Floats) -> tuple[float, Floats]:
        """The log likelihood and its gradient."""
        z, places = self.z(point, np.zeros(1)), self._standard.places
        pairs = list(zip(self.grouped, self._inverse_roots, strict=True))
        standard = np.concatenate(
            [(x.of(point[None, len(self.others) :]) @ root.T).ravel() for x, root in pairs]
        )
        stan = np.r_[z, standard[places]]
        (whole, gradient), (prior, of_prior) = (
            self._whole.gradient(stan),
            self._prior.gradient(stan),
        )
        gradient, by_effect = gradient - of_prior, np.empty((1, len(places)))
        by_effect[0, places] = gradient[len(z) :]
        parts = [(one.of(by_effect) @ root).ravel() for one, root in pairs]
        return whole - prior if prior > -np.inf else prior, np.r_[gradient[self.others], *parts]

    def _prior_gradient(self, z: Floats) -> Floats:
        return self._prior.gradient(np.r_[z, np.zeros(len(self._standard.pull))])[1][self.others]

    def _curvature(self, point: Floats, moved: Ints | int) -> Floats:
        step = np.zeros(len(point))
        step[moved] = STEP * self.scale[moved]
        return (self.at(point - step)[1] - self.at(point + step)[1]) / (2 * step.max())

    def expanded(
        self, point: Floats, spreads: Floats, tilt: Floats, coupled: bool = False
    ) -> Expansion:
        """`tilt` is added to the gradient. Unless `coupled`, the shapes are taken as orthogonal to
        eta. They about are on average, and far from the mode small groups can show anything."""
        size, dense = len(self.others), self.dense
        value, gradient = self.at(point)
        columns = np.zeros((len(point), len(dense)))
        for column, j in zip(columns.T, dense, strict=True):
            column[:] = self._curvature(point, j)
        curvature, cross = (columns[dense] + columns[dense].T) / 2, columns[size:]
        information = [np.zeros((one.size, one.each, one.each)) for one in self.grouped]
        is_shape = np.isin(np.arange(len(dense)), self.shapes) & (not coupled)
        cross[:, is_shape], curvature[is_shape[:, None] != is_shape] = 0, 0
        effects, pull = point[None, size:], (gradient + tilt)[size:].copy()
        cross[self.coarse - size], pull[self.coarse - size] = 0, 0
        largest = max(self.fine, key=lambda i: information[i].size)
        for i in self.fine:
            one = self.grouped[i]
            for q in range(one.each):
                moved = size + np.r_[one.effects][q :: one.each]
                information[i][..., q] = one.of(self._curvature(point, moved)[None, size:])[0]
            information[i] = positive(information[i] + information[i].swapaxes(1, 2)) / 2
            pull[one.effects] += np.einsum("jab,jb->ja", information[i], one.of(effects)[0]).ravel()
            if i != largest:  # only one fine grouping may make up for a change in the others
                cross[one.effects] = 0
        d, u = point[dense], effects[0]
        linear = (gradient + tilt)[dense] + curvature @ d + cross.T @ u
        pull += cross @ d
        value -= (gradient + tilt) @ point + (linear @ d + pull @ u - (gradient + tilt) @ point) / 2

        z = self.z(point, spreads)
        steps = STEP * np.eye(len(z))[self.others]
        changes = [self._prior_gradient(z - x) - self._prior_gradient(z + x) for x in steps]
        prior = np.reshape(changes, (size, size)) / (2 * STEP)
        prior = positive(prior + prior.T) / 2
        least = MIN_SHAPE_PRECISION - prior.diagonal()[self.shapes]
        prior[self.shapes, self.shapes] += np.maximum(least, 0)
        prior_linear = self._prior_gradient(z) + prior @ point[:size]
        return Expansion(
            value, linear, curvature, pull, cross, information, prior_linear, prior, z, d
        )

    def tilt(self, point: Floats, draws: Draws, information: Sequence[Floats]) -> Floats:
        """How the gradient changes when it is averaged over the fine effects' uncertainty. With it,
        the expansion is about a mean and not a mode, which small groups would bias."""
        total, gradient = np.zeros(len(point)), self.at(point)[1]
        for i in self.fine if not self.sigma else ():
            one = self.grouped[i]
            root = one.root(draws)[0]
            precision = root.T @ information[i] @ root + np.eye(one.each)
            deviations = root @ np.linalg.inv(np.linalg.cholesky(precision)).swapaxes(1, 2)
            for q in range(one.each):
                step = np.zeros(len(point))
                step[len(self.others) :][one.effects] = (
                    np.sqrt(one.each) * deviations[..., q].ravel()
                )
                (low, below), (high, above) = self.at(point - step), self.at(point + step)
                if np.isfinite(low + high):
                    total += ((below + above) / 2 - gradient) / one.each
        return total


def positive(symmetric: Floats) -> Floats:
    """Without negative eigenvalues."""
    values, vectors = np.linalg.eigh(symmetric)
    return (vectors * np.maximum(values, 0)[..., None, :]) @ vectors.swapaxes(-1, -2)
