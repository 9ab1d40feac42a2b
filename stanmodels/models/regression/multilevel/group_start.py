"""The start for normal effects. The likelihood is expanded, the spreads go to the mode of the
linear mixed model that this leaves, all else goes to its mean there, and so on until it settles."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg import block_diag

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.protocol import Method
from stanmodels.inference.stan_methods import stan_methods
from stanmodels.models.regression.coordinates import initial_coordinates
from stanmodels.models.regression.multilevel.expansion import Likelihood
from stanmodels.models.regression.multilevel.group_program import coarse
from stanmodels.models.regression.multilevel.linear_mixed import LinearMixed
from stanmodels.models.regression.multilevel.mixed_proposals import MixedProposals
from stanmodels.models.regression.multilevel.standardisation import Standardisation, coarse_effects
from stanmodels.models.regression.stan_target import RegressionStart, StanTarget, in_either_form
from stanmodels.numerics.laplace import Laplace, laplace

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression
    from stanmodels.models.regression.terms.varying import Varying

MAX_ROUNDS, UNDAMPED, MAX_FAILURES = 40, 6, 3
SETTLED, NEAR, ASTRAY = 0.25, 1.0, 5.0  # the length of a round's move, in posterior SDs
MAX_SHAPE_STEP, MAX_WIDENING = 1.5, 4.0
MAX_DENSE = 150
FEW_GROUPS = 8
TAIL = 3.0  # in posterior SDs
KNEE = 6.0  # times an SD's mode and the variance of its log


@dataclass(frozen=True, eq=False)
class GroupStart(RegressionStart):
    propose: MixedProposals = field(kw_only=True)

    # Many effects, each a little skewed, cost efficiency without hiding a tail.
    min_efficiency = 0.35

    @property
    def has_long_tail(self) -> bool:
        """As the SD of a few groups has."""
        sizes = [one.size for one in self.propose.mixed.likelihood.grouped]
        return min(sizes) < FEW_GROUPS or super().has_long_tail

    def why_no_proposals(self) -> str:
        """Given the spreads, which come first in z, the other parameters must be nearly normal."""
        likelihood = self.propose.mixed.likelihood
        if not self.found:
            return super().why_no_proposals()
        if len(likelihood.dense) > MAX_DENSE:
            return "the model has too many coefficients and crossed effects"
        axes = np.eye(len(likelihood.others), len(self.mean), len(likelihood.spreads))
        return "" if self.is_normal_along(axes) else "the posterior is skewed"

    def proposals(self, rng: np.random.Generator, count: int) -> tuple[Draws, Floats]:
        return self.propose(rng, count)


def group_methods(term: Varying) -> Mapping[str, Method[Regression]]:
    return stan_methods(lambda model, _: group_start(model, term))


def group_start(model: Regression, term: Varying) -> GroupStart:
    """It is kept with the model, whose evidence needs it again."""
    if "group_start" not in vars(model):
        with np.errstate(all="ignore"):  # a search that goes astray says so in `found`
            start = in_either_form(partial(_searched, term), model)
        for one in (model, start.parameterisation.model):
            vars(one)["group_start"] = start
    return vars(model)["group_start"]


def _searched(term: Varying, model: Regression) -> GroupStart:
    """An expansion about the effects' means is the better one, but with large effects in small
    groups it may never settle. One about their modes does, though at too small an SD."""
    start = _by_turns(term, model, about_means=True)
    return start if start.found else _by_turns(term, model, about_means=False)


def _by_turns(term: Varying, model: Regression, about_means: bool) -> GroupStart:
    likelihood = Likelihood(initial_coordinates(model), term.grouped)
    point: Floats = np.zeros(len(likelihood.scale))
    spreads: Floats = np.zeros(len(likelihood.spreads))
    tilt, marginal = 0 * point, Laplace(spreads, np.eye(len(spreads)), False)
    is_near = settled = False
    shapes = likelihood.shapes
    reach, last = np.full(len(shapes), MAX_SHAPE_STEP), np.zeros(len(shapes))
    failures, best = 0, None  # `best` is the round that moved least, in case that none settles
    for number in range(MAX_ROUNDS):
        mixed = LinearMixed(likelihood, likelihood.expanded(point, spreads, tilt))
        moved = np.inf
        if is_near:
            marginal = laplace(mixed.gradient, spreads)
            moved = float(np.linalg.norm(np.linalg.solve(marginal.root, marginal.mode - spreads)))
            spreads = marginal.mode
        step = mixed.mean_point(spreads) - point
        dense = float(np.linalg.norm(step[likelihood.dense] @ mixed.given(spreads[None]).factor[0]))
        # A shape goes no further than `reach`, which is halved whenever it turns back.
        reach = np.minimum(reach * np.where(step[shapes] * last < 0, 0.5, 1.2), MAX_SHAPE_STEP)
        step[shapes] = last = np.clip(step[shapes], -reach, reach)
        point, gain = _uphill(mixed, point, step, spreads, tilt)
        distance = max(moved, dense) if marginal.found else np.inf
        if (failures := failures + (moved < np.inf and not marginal.found)) == MAX_FAILURES:
            break
        if settled := distance < SETTLED and gain < 0.01 * len(point):
            break
        if best is None or distance <= best[0]:
            best = distance, mixed, marginal
        elif distance > ASTRAY * max(best[0], 1) and number > UNDAMPED:
            break
        is_near = is_near or gain < len(point)
        if is_near and about_means:
            draws = mixed.decoded(spreads[None])[1]
            # Later rounds are damped, since a dispersion and an SD can trade places for ever.
            fresh = likelihood.tilt(point, draws, mixed.expansion.information)
            tilt = tilt + (fresh - tilt) / (1 + number // UNDAMPED)
    if best and not settled:
        (_, mixed, marginal), settled = best, best[0] < NEAR
        spreads = marginal.mode
    elif len(shapes):
        mixed, marginal = _coupled(mixed, marginal, point, tilt)
    knees = _knees(mixed, marginal)
    if marginal.found and (knees != likelihood.plain.knees).any():
        mixed, spreads = mixed.with_knees(knees, spreads)
        marginal = laplace(mixed.gradient, spreads)
    return _start(mixed, marginal, marginal.found and settled)


def _coupled(
    mixed: LinearMixed, marginal: Laplace, point: Floats, tilt: Floats
) -> tuple[LinearMixed, Laplace]:
    """With the way in which a dispersion and the effects make up for each other, if the
    expansion still holds together then."""
    likelihood, mode = mixed.likelihood, marginal.mode
    joint = LinearMixed(likelihood, likelihood.expanded(point, mode, tilt, coupled=True))
    around = mode + TAIL * np.vstack([0 * mode, marginal.root.T, -marginal.root.T])
    apart, together = (x.given(around).factor.diagonal(0, 1, 2) for x in (mixed, joint))
    if not (apart < MAX_WIDENING * together).all():
        return mixed, marginal
    wider = laplace(joint.gradient, mode)
    is_near = np.linalg.norm(np.linalg.solve(marginal.root, wider.mode - mode)) < TAIL
    return (joint, wider) if wider.found and is_near else (mixed, marginal)


def _uphill(
    mixed: LinearMixed, point: Floats, step: Floats, spreads: Floats, tilt: Floats
) -> tuple[Floats, float]:
    """As much of the step as raises the density given the spreads, and by how much."""
    likelihood, draws = mixed.likelihood, mixed.decoded(spreads[None])[1]
    inverses = [np.linalg.inv(one.root(draws)[0]) for one in likelihood.grouped]
    sharpness = (likelihood.sigma / draws["sigma"][0]) ** 2 if likelihood.sigma else 1.0

    def log_density(point: Floats) -> float:
        z, effects = likelihood.z(point, spreads)[None], point[None, len(likelihood.others) :]
        plain, pairs = likelihood.plain, zip(likelihood.grouped, inverses, strict=True)
        prior = (plain.model.log_prior(plain.decode(z)) + plain.log_jacobian(z))[0]
        prior -= sum(((one.of(effects) @ inverse.T) ** 2).sum() for one, inverse in pairs) / 2
        return float(sharpness * likelihood.at(point)[0] + tilt @ point + prior)

    before = log_density(point)
    with np.errstate(all="ignore"):
        for halvings in range(40):
            if (gain := log_density(point + step / 2**halvings) - before) >= 0:
                return point + step / 2**halvings, gain * 2**halvings
    return point, 0.0


def _knees(mixed: LinearMixed, marginal: Laplace) -> Floats:
    """Lowered for each SD whose log has its longer tail toward zero. An SD that is known only
    roughly keeps a higher one, or its upper tail would grow long instead."""
    plain, covariance = mixed.likelihood.plain, marginal.covariance
    knees = plain.knees.copy()
    for k, place in enumerate(plain.layout.soft):
        i = int(np.flatnonzero(mixed.likelihood.spreads == place)[0])
        spread = np.sqrt(covariance[i, i])
        step = TAIL * covariance[i] / spread
        below, above = mixed.given(marginal.mode + np.array([-step, step])).log_density
        if below > above:
            at_mode = knees[k] * np.logaddexp(0, plain.origin[place] + marginal.mode[i])
            knees[k] = KNEE * at_mode * spread**2
    return knees


def _start(mixed: LinearMixed, marginal: Laplace, found: bool) -> GroupStart:
    """Coordinates in which the posterior is about standard normal. The spreads come first in z."""
    likelihood, size, count = mixed.likelihood, len(mixed.likelihood.others), len(marginal.mode)
    around = mixed.given(
        marginal.mode + np.vstack([np.zeros(count), marginal.root.T, -marginal.root.T]) / 2
    )
    covariance = np.linalg.inv(around.factor[0] @ around.factor[0].T)
    root = np.zeros((size + count, size + count))
    root[likelihood.spreads, :count] = marginal.root
    root[likelihood.others, :count] = np.subtract(*np.split(around.mean[1:, :size], 2)).T
    root[likelihood.others, count:] = np.linalg.cholesky(covariance[:size, :size])
    z, draws = likelihood.z(around.mean[0], marginal.mode), mixed.decoded(marginal.mode[None])[1]
    standard, among_coarse = _with_coarse(mixed, draws, around.mean[0], around.factor[0])
    coordinates = replace(likelihood.plain, latent=(standard,)).about(z, root)
    metric: Floats = np.ones(coordinates.dimension)
    if len(among_coarse) and len(metric) <= MAX_DENSE:
        metric = block_diag(
            np.eye(len(z)), among_coarse, np.eye(len(metric) - len(z) - len(among_coarse))
        )
    return GroupStart(
        StanTarget(coordinates),
        np.zeros(len(metric)),
        metric,
        found,
        propose=MixedProposals(mixed, marginal),
    )


def _with_coarse(
    mixed: LinearMixed, draws: Draws, mean: Floats, factor: Floats
) -> tuple[Standardisation, Floats]:
    """The coarse effects are standardised by their normal given z, with the fine ones integrated
    out. Also returns their covariance after that."""
    standard, likelihood, size = (
        mixed.standardisation,
        mixed.likelihood,
        len(mixed.likelihood.others),
    )
    places, precision = coarse_effects(likelihood.grouped), (factor @ factor.T)[size:]
    if not len(places):
        return standard, np.zeros((0, 0))
    sharpness = (likelihood.sigma / draws["sigma"][0]) ** 2 if likelihood.sigma else 1.0
    covariance = np.linalg.inv(precision[:, size:])
    slopes = -covariance @ precision[:, :size]
    information, own_precisions, whitening, start = list(standard.information), [], [], size
    for i in coarse(likelihood.grouped):
        one = likelihood.grouped[i]
        root, own = (
            one.root(draws)[0],
            (start + np.arange(one.size * one.each)).reshape(one.size, -1),
        )
        each, inverse = precision[own[:, :, None] - size, own[:, None]], np.linalg.inv(root)
        values, vectors = np.linalg.eigh(each - inverse.T @ inverse)
        information[i] = (
            (vectors * np.maximum(values, 0)[:, None]) @ vectors.swapaxes(1, 2) / sharpness
        )
        each = sharpness * information[i] + inverse.T @ inverse
        own_precisions += list(each)
        whitening += list(np.linalg.cholesky(root.T @ each @ root).swapaxes(1, 2) @ inverse)
        start += own.size
    pull, by_z = standard.pull.copy(), standard.pull_by_z.copy()
    to_pull, whiten = block_diag(*own_precisions) / sharpness, block_diag(*whitening)
    pull[places] = to_pull @ (mean[size:] - slopes @ mean[:size])
    by_z[np.ix_(places, likelihood.others)] = to_pull @ slopes
    among = whiten @ covariance @ whiten.T
    return replace(standard, information=information, pull=pull, pull_by_z=by_z), (
        among + among.T
    ) / 2
