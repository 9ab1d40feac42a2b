"""The start for normal effects: the standardisation of varying.stan, found by turns.

The likelihood is expanded about the effects' conditional mode. With `effect_z` at zero, the
program's density is then about the marginal posterior of z, whose mode gives the next expansion.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.models.regression.coordinates import Coordinates, initial_coordinates
from stanmodels.models.regression.stan_target import RegressionStart, StanTarget, in_either_form
from stanmodels.models.regression.standardisation import Standardisation
from stanmodels.numerics.laplace import Gradient, Laplace, laplace

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression
    from stanmodels.models.regression.terms.varying import Varying

ROUNDS = 6
NEWTON_STEPS = 12
DIFFERENCE = 1e-5
MAX_DENSE = 150
TAIL = 3.0  # in posterior SDs
KNEE = 6.0  # times an SD's mode and the variance of its log


def group_start(model: Regression, term: Varying) -> RegressionStart:
    return in_either_form(partial(_by_turns, term), model)


def _by_turns(term: Varying, model: Regression) -> RegressionStart:
    plain = initial_coordinates(model)
    n_free = len(plain.origin)
    likelihood = _Likelihood(plain, Standardisation.non_centred(term.grouping_of, n_free))
    z: Floats = np.zeros(n_free)
    u: Floats = np.zeros(len(term.grouping_of))
    for _ in range(ROUNDS):
        standard, upper_covariance = likelihood.expanded_at_mode(z, u)
        density = _marginal(plain, standard)
        marginal = laplace(density, z)
        moved = np.linalg.norm(np.linalg.solve(marginal.root, marginal.mode - z))
        z = marginal.mode
        u = standard.to_effects(z, likelihood.sds(z), 0 * u)
        if marginal.found and moved < 0.5:
            break
    knees = _knees(plain, density, marginal)
    if marginal.found and (knees != plain.knees).any():
        plain, z = plain.with_knees(knees, z)
        marginal = laplace(_marginal(plain, standard), z)
        z = marginal.mode
    standard = replace(
        standard,
        pull=standard.pull + standard.pull_by_z @ z,
        pull_by_z=standard.pull_by_z @ marginal.root,
    )
    coordinates = replace(plain.about(z, marginal.root), latent=(standard,))
    covariance: Floats = np.ones(coordinates.dimension)
    if len(standard.upper) and len(covariance) <= MAX_DENSE:
        covariance = np.diag(covariance)
        covariance[np.ix_(n_free + standard.upper, n_free + standard.upper)] = upper_covariance
    mean = np.zeros(len(covariance))
    return RegressionStart(StanTarget(coordinates), mean, covariance, marginal.found)


def _marginal(plain: Coordinates, standard: Standardisation) -> Gradient:
    target = StanTarget(replace(plain, latent=(standard,))).target

    def evaluate(z: Floats) -> tuple[float, Floats]:
        log_density, gradient = target.gradient(np.append(z, np.zeros(len(standard.pull))))
        return log_density, gradient[: len(z)]

    return evaluate


def _knees(plain: Coordinates, density: Gradient, marginal: Laplace) -> Floats:
    """Lowered for each SD whose log has its longer tail toward zero. An SD that is known only
    roughly keeps a higher one, or its upper tail would grow long instead."""
    knees, covariance = plain.knees.copy(), marginal.covariance
    for k, i in enumerate(plain.layout.soft):
        spread = np.sqrt(covariance[i, i])
        step = TAIL * covariance[i] / spread
        if density(marginal.mode - step)[0] > density(marginal.mode + step)[0]:
            at_mode = knees[k] * np.logaddexp(0, plain.origin[i] + marginal.mode[i])
            knees[k] = KNEE * at_mode * spread**2
    return knees


class _Likelihood:
    """The log likelihood's derivatives in the effects u, read off the non-centred program."""

    def __init__(self, plain: Coordinates, non_centred: Standardisation) -> None:
        self.plain, self.grouping_of, self.upper = plain, non_centred.grouping_of, non_centred.upper
        self.target = StanTarget(replace(plain, latent=(non_centred,))).target

    def sds(self, z: Floats) -> Floats:
        return self.plain.decode(z[None])["sd"][0]

    def at(self, z: Floats, u: Floats) -> tuple[float, Floats]:
        """The log posterior, and the gradient of the log likelihood alone."""
        sd = self.sds(z)[self.grouping_of]
        log_density, gradient = self.target.gradient(np.append(z, u / sd))
        return log_density, (gradient[len(z) :] + u / sd) / sd

    def expanded_at_mode(self, z: Floats, u: Floats) -> tuple[Standardisation, Floats]:
        for _ in range(NEWTON_STEPS):
            standard, upper_covariance = self._expanded(z, u)
            step = standard.to_effects(z, self.sds(z), 0 * u) - u
            if np.max(step**2 / standard.variance(self.sds(z))) < 0.01:
                break
            log_density = self.at(z, u)[0]
            while self.at(z, u + step)[0] < log_density and np.abs(step).max() > 1e-12:
                step /= 2
            u = u + step
        return standard, upper_covariance

    def _expanded(self, z: Floats, u: Floats) -> tuple[Standardisation, Floats]:
        grouping_of, upper = self.grouping_of, self.upper
        prior_precision = self.sds(z)[grouping_of] ** -2.0
        score = self.at(z, u)[1]
        size = DIFFERENCE * self.plain.model.family.unit(self.plain.model.sample)

        def curvature(groups: np.ndarray) -> Floats:
            return (score - self.at(z, u + size * groups)[1]) / size

        # The SDs, which come last in z, are not in the likelihood.
        by_z = np.zeros((len(u), len(z)))
        for i in range(len(z) - len(self.sds(z))):
            by_z[:, i] = (
                self.at(z + DIFFERENCE * (np.arange(len(z)) == i), u)[1] - score
            ) / DIFFERENCE
        cross = np.zeros((len(u), len(upper)))
        for column, j in enumerate(upper):
            cross[:, column] = curvature(np.arange(len(u)) == j)
        information = np.zeros(len(u))
        lower = np.setdiff1d(np.arange(len(u)), upper)
        for g in np.unique(grouping_of[lower]):
            members = grouping_of == g
            information[members] = np.maximum(curvature(members)[members], 0)
            if g != grouping_of[lower][-1]:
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
        standard = Standardisation(grouping_of, upper, information, pull, by_z, -cross)
        return standard, (standardised + standardised.T) / 2
