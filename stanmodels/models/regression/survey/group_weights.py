"""A survey's design in a model with group effects.

The size of the weights now matters, as it says how much a group's rows know beside the groups'
distribution. So they are scaled to each group's effective sample size. That settles the SDs and the
groups' effects. The other parameters then get the sandwich variance, as they do without effects.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from stanmodels.arrays import Floats, Ints
from stanmodels.core.draws import Draws
from stanmodels.data import Design, Sample
from stanmodels.errors import ModelError, Option
from stanmodels.models.regression.merging import distinct
from stanmodels.models.regression.multilevel.group_start import GroupStart, group_start
from stanmodels.models.regression.survey import scores
from stanmodels.models.regression.survey.scores import definite, mapped
from stanmodels.models.regression.terms.varying import Varying

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

PRIOR_DF = 2  # with which the design effect is taken to be one


def check_effects(design: Design, sample: Sample) -> None:
    if design.survey and any(grouping.kind == "dp" for grouping in design.effects):
        raise ModelError("dp() cannot allow for clusters or strata. Use normal effects: (1 | g).")
    place = finest(design)
    name, group = design.effects[place].name or "row", sample.groups[place]
    is_constant = not design.effects[place].columns or _is_within(group, sample.weights)
    if is_constant and np.ptp(sample.weights) > 0:
        raise ModelError(
            f"{design.weights!r} is the same within each {name}, and the weights of a model with "
            "group effects are scaled within groups, so they would do nothing. Leave out the "
            "weights, or leave out the effect",
            *([" and pass ", Option("clusters", name)] if name in sample.frame else []),
            ".",
        )


def finest(design: Design) -> int:
    """The place of the grouping with the most groups."""
    return int(np.argmax([one.size if one.columns else np.inf for one in design.effects]))


def scaled_within_groups(model: Regression) -> Regression:
    group, weights = model.sample.groups[finest(model.design)], model.sample.weights
    if not model.design.effects[finest(model.design)].columns:
        return model
    # Pfeffermann and others (1998), method 1: Kish's effective size.
    weights = weights * (np.bincount(group, weights) / np.bincount(group, weights**2))[group]
    scaled = model.with_weights(weights)
    if (start := _start(scaled)) is None or model.design.choice_sets:
        return scaled
    cells = _Cells.at(scaled, start.parameterisation.decode(start.mean[None]))
    return scaled.with_weights(weights / cells.design_effect)


def with_design_variance(model: Regression, draws: Draws) -> Draws:
    """The coefficients and thresholds are stretched about their mean, and the effects follow."""
    if (start := _start(model)) is None:
        return draws
    coordinates, weights = start.parameterisation.coordinates, model.sample.weights
    points = coordinates.encode(draws)
    own = slice(len(start.propose.marginal.mode), len(coordinates.origin))
    if own.start == own.stop:
        return draws
    at = points.mean(axis=0), np.eye(own.stop, coordinates.dimension)[own]
    gradient, total = scores.derivatives(coordinates, weights, *at)
    doubled = scores.derivatives(coordinates, 2 * weights, *at)
    likelihood, nearby = definite(doubled[1] - total), scores.around(coordinates, *at)
    nearby, within_clusters = _held_within_clusters(model, nearby)
    observed, hidden = scores.score_variance(
        model, nearby, True, _away(model, nearby.take(slice(1)))
    )
    observed += definite(scores.derivatives(coordinates, weights * (1 + hidden), *at)[1] - total)
    expected = likelihood + within_clusters
    seen = scores.not_below_the_model(observed, expected, doubled[0] - gradient)
    # What is left of the precision comes from the priors, and is as the model says.
    variance = seen + mapped(total - expected, lambda x: np.maximum(x, 0))
    root = mapped(definite(total), lambda x: x**-0.5)
    stretch = np.linalg.inv(root) @ mapped(root @ variance @ root, np.sqrt) @ root
    points[:, own] = at[0][own] + (points[:, own] - at[0][own]) @ stretch
    return coordinates.decode(points)


def _start(model: Regression) -> GroupStart | None:
    term = model.effects[-1]
    return group_start(model, term) if isinstance(term, Varying) else None


def _is_within(group: Ints, values: np.ndarray) -> bool:
    """Whether each group has one value."""
    return bool((values == values[np.unique(group, return_index=True)[1][group]]).all())


def _clusters(model: Regression) -> Ints:
    survey = model.design.survey
    return survey.clustering(model.sample.frame).cluster if survey else np.arange(len(model.sample))


@dataclass(frozen=True)
class _Cells:
    """The clusters within each of the finest groups, or else its rows."""

    of_row: Ints
    group: Ints
    score: Floats  # in eta
    information: Floats

    @classmethod
    def at(cls, model: Regression, draws: Draws) -> _Cells:
        sample, cluster = model.sample, _clusters(model)
        values, step = model.evaluate(draws, sample), 1e-3 * model.family.unit(sample)
        behind, here, ahead = (
            model.family.log_likelihood(
                sample.y, sample.trials, scores.nudged(model, values, np.array([[x]]))
            )[0]
            for x in (-step, 0.0, step)
        )
        group, rows = sample.groups[finest(model.design)], np.arange(len(sample))
        first, cell = distinct([group, rows if _is_within(group, cluster) else cluster], len(rows))
        score = np.bincount(cell, sample.weights * (ahead - behind) / (2 * step))
        information = np.bincount(cell, sample.weights * (2 * here - ahead - behind) / step**2)
        return cls(
            cell,
            group[first],
            score.astype(float),
            np.maximum(information, 1e-9 * information.mean()),
        )

    def in_group(self, values: Floats) -> Floats:
        return np.bincount(self.group, values).astype(float)[self.group]

    @property
    def design_effect(self) -> float:
        """How much more the cells of a group differ than the weighted model says."""
        if not (df := len(self.group) - self.group.max() - 1):
            return 1.0
        share = self.information / self.in_group(self.information)
        squares = (self.score - share * self.in_group(self.score)) ** 2
        ratio = squares.sum() / (self.information @ (1 - share))
        return float((df * ratio + PRIOR_DF) / (df + PRIOR_DF))

    def away(self, sd: float) -> Floats:
        """A group's intercept takes up part of each cell's residual. This change in each row's eta
        gives it back, as in Bell and McCaffrey (2002)."""
        leverage = self.information / (self.in_group(self.information) + sd**-2)
        restored = (1 - np.minimum(leverage, scores.MAX_LEVERAGE)) ** -0.5 - 1
        return -(restored * self.score / self.information)[self.of_row]


def _away(model: Regression, draws: Draws) -> Floats | None:
    place, term = finest(model.design), model.effects[-1]
    if not isinstance(term, Varying) or _is_within(model.sample.groups[place], _clusters(model)):
        return None
    one = term.grouped[term.places.index(place)]
    if model.design.choice_sets:
        return None
    return _Cells.at(model, draws).away(one.root(draws)[0, 0, 0]) if one.columns[0] < 0 else None


def _held_within_clusters(model: Regression, nearby: Draws) -> tuple[Draws, Floats]:
    """A group that lies within a cluster was drawn with it, so that its prior is part of the
    cluster's score. That score is the likelihood's with the group's effects held. Also returns the
    curvature of those priors."""
    size, term, cluster = len(nearby) // 2, model.effects[-1], _clusters(model)
    effects, curvature = nearby["effects"].copy(), np.zeros((size, size))
    for one in term.grouped if isinstance(term, Varying) else ():
        if _is_within(model.sample.groups[one.place], cluster):
            standard = one.of(effects) @ np.linalg.inv(one.to_reported @ one.root(nearby)[0]).T
            slopes = (standard[1 : 1 + size] - standard[0]).reshape(size, -1) / scores.STEP
            curvature += slopes @ slopes.T
            effects[:, one.effects] = effects[0, one.effects]
    return nearby | {"effects": effects}, curvature
