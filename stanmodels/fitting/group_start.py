"""The start for normal effects: the standardisation of stan/effects/normal.stan, found by turns.

The likelihood is expanded about the effects' conditional mode. With `effect_z` at zero, the
program's density is then about the marginal posterior of z, whose mode gives the next expansion.
"""

from dataclasses import replace

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.effects import NormalEffects
from stanmodels.effects.normal import Standardisation
from stanmodels.engine import Target
from stanmodels.fitting.start import Start, target_for
from stanmodels.model import Model
from stanmodels.model.coordinates import Coordinates, initial_coordinates
from stanmodels.numerics.laplace import Laplace, laplace

ROUNDS = 6
NEWTON_STEPS = 12
DIFFERENCE = 1e-5
MOST_DENSE = 150


def group_start(model: Model, safe: bool = True) -> Start:
    effects = model.effects
    assert isinstance(effects, NormalEffects)
    coordinates = initial_coordinates(model)
    n_free = len(coordinates.free)
    plain = replace(coordinates, latent=Standardisation.non_centred(effects, n_free))
    likelihood = _Likelihood(plain, effects)
    z: Floats = np.zeros(n_free)
    u: Floats = np.zeros(len(effects.grouping))
    for _ in range(ROUNDS):
        standard, upper_covariance = likelihood.expanded_at_mode(z, u)
        marginal = _marginal(target_for(replace(plain, latent=standard)), z, len(u))
        moved = np.linalg.norm(np.linalg.solve(marginal.root, marginal.mode - z))
        z = marginal.mode
        u = standard.to_effects(z, likelihood.sds(z), 0 * u)
        if marginal.found and moved < 0.5:
            break
    standard = replace(
        standard,
        pull=standard.pull + standard.pull_by_z @ z,
        pull_by_z=standard.pull_by_z @ marginal.root,
    )
    coordinates = replace(plain.about(z, marginal.root), latent=standard)
    covariance: Floats = np.ones(coordinates.dimension)
    if len(effects.upper) and len(covariance) <= MOST_DENSE:
        covariance = np.diag(covariance)
        covariance[np.ix_(n_free + effects.upper, n_free + effects.upper)] = upper_covariance
    mean = np.zeros(len(covariance))
    return Start(coordinates, target_for(coordinates, safe), mean, covariance, marginal.found)


def _marginal(target: Target, z: Floats, groups: int) -> Laplace:
    def gradient(point: Floats) -> tuple[float, Floats]:
        height, slope = target.gradient(np.append(point, np.zeros(groups)))
        return height, slope[: len(z)]

    return laplace(gradient, z)


class _Likelihood:
    """The log likelihood's derivatives in the effects u, read off the non-centred program."""

    def __init__(self, plain: Coordinates, effects: NormalEffects) -> None:
        self.plain, self.effects, self.target = plain, effects, target_for(plain)

    def sds(self, z: Floats) -> Floats:
        return self.plain.decode(np.append(z, 0.0 * self.effects.grouping)[None]).hyper[0]

    def at(self, z: Floats, u: Floats) -> tuple[float, Floats]:
        """The log posterior, and the gradient of the log likelihood alone."""
        sd = self.sds(z)[self.effects.grouping]
        height, slope = self.target.gradient(np.append(z, u / sd))
        return height, (slope[len(z) :] + u / sd) / sd

    def expanded_at_mode(self, z: Floats, u: Floats) -> tuple[Standardisation, Floats]:
        for _ in range(NEWTON_STEPS):
            standard, upper_covariance = self._expanded(z, u)
            step = standard.to_effects(z, self.sds(z), 0 * u) - u
            if np.max(step**2 / standard.variance(self.sds(z))) < 0.01:
                break
            height = self.at(z, u)[0]
            while self.at(z, u + step)[0] < height and np.abs(step).max() > 1e-12:
                step /= 2
            u = u + step
        return standard, upper_covariance

    def _expanded(self, z: Floats, u: Floats) -> tuple[Standardisation, Floats]:
        effects, upper = self.effects, self.effects.upper
        prior_precision = self.sds(z)[effects.grouping] ** -2.0
        score = self.at(z, u)[1]
        size = DIFFERENCE * self.plain.model.family.unit(self.plain.model.sample)

        def curvature(groups: np.ndarray) -> Floats:
            return (score - self.at(z, u + size * groups)[1]) / size

        # The SDs, which come last in z, are not in the likelihood.
        by_z = np.zeros((len(u), len(z)))
        for i in range(len(z) - len(effects.terms)):
            by_z[:, i] = (
                self.at(z + DIFFERENCE * (np.arange(len(z)) == i), u)[1] - score
            ) / DIFFERENCE
        cross = np.zeros((len(u), len(upper)))
        for column, j in enumerate(upper):
            cross[:, column] = curvature(np.arange(len(u)) == j)
        information = np.zeros(len(u))
        lower = np.setdiff1d(np.arange(len(u)), upper)
        for g in np.unique(effects.grouping[lower]):
            members = effects.grouping == g
            information[members] = np.maximum(curvature(members)[members], 0)
            if g != effects.grouping[lower][-1]:
                by_z[members] = 0  # only one fine grouping may absorb a change in z
        pull = score + information * u + cross @ u[upper] - by_z @ z

        # The upper groups' conditional normal, with the lower ones integrated out.
        absorbed = cross[lower].T / (information + prior_precision)[lower]
        remaining = cross[upper] - absorbed @ cross[lower]
        values, vectors = np.linalg.eigh((remaining + remaining.T) / 2)
        remaining = (vectors * np.maximum(values, 0)) @ vectors.T
        information[upper] = np.diag(remaining)
        covariance = np.linalg.inv(remaining + np.diag(prior_precision[upper]))
        precision = (information + prior_precision)[upper]
        at_zero = pull[upper] + cross[lower].T @ u[lower] - absorbed @ pull[lower]
        pull[upper] = precision * (covariance @ at_zero)
        by_z[upper] = precision[:, None] * (covariance @ (by_z[upper] - absorbed @ by_z[lower]))
        cross[upper] = 0
        standardised = covariance * np.sqrt(np.outer(precision, precision))
        standard = Standardisation(effects, information, pull, by_z, -cross)
        return standard, (standardised + standardised.T) / 2
