"""Independent draws from a regression's prior, without Stan."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.errors import PriorError
from stanmodels.priors import Prior

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression


def draw_from_prior(model: Regression, rng: np.random.Generator, size: int) -> Draws:
    """What has a flat prior is nan, and so is whatever depends on it. Effects lack what the Stan
    program sums out."""
    priors, undefined = model.priors, np.full(size, np.nan)
    columns: dict[str, Floats] = {}
    if priors.joint is not None and priors.joint.proper:
        columns |= zip(priors.joint_rows, priors.joint.sample(rng, size).T, strict=True)
    for variable in priors.variables:
        if variable.support == "ordered":
            each = [priors.marginal(row) for row in variable.rows]
            if all(prior.proper for prior in each):
                columns |= zip(variable.rows, _increasing(each, rng, size), strict=True)
            continue
        for row in variable.rows:
            if priors.entry(row) is not None and priors.name(row) not in priors.improper:
                columns[row] = priors.quantile(row, rng.random(size))
    draws = Draws(
        {
            x.name: np.column_stack([columns.get(r, undefined) for r in x.rows]).reshape(
                size, *x.shape
            )
            for x in priors.variables
        }
    )
    if termwise := priors.termwise:
        slopes = draws["coefficients"]
        slopes[:, termwise.places] = termwise.sample(
            rng, slopes, model.prior_unit(draws) ** termwise.relative
        )
    for effect in model.effects:
        draws |= effect.draw_prior(draws, rng)
    return model.with_derived(model.moved(draws, -model.prior_shift(draws)))


def _increasing(priors: Sequence[Prior], rng: np.random.Generator, size: int) -> list[Floats]:
    """Independent priors restricted to increasing order: filter upward, then draw downward."""
    if len(set(priors)) == 1:
        return list(np.sort(priors[0].sample(rng, (len(priors), size)), axis=0))
    levels = 1 / (1 + np.exp(-np.linspace(-30, 30, 4001)))
    grid = np.unique([prior.quantile(levels) for prior in priors])
    below = [np.ones(len(grid))]
    for prior in priors:
        mass = np.diff(prior.cdf(grid)) * (below[-1][1:] + below[-1][:-1])
        if not mass.sum() > 0:
            raise PriorError("The thresholds' priors never come out increasing. Check their order.")
        below.append(np.r_[0, np.cumsum(mass)] / mass.sum())
    drawn = [np.full(size, grid[-1])]
    for reached in below[:0:-1]:
        chance = rng.random(size) * np.interp(drawn[-1], grid, reached)
        drawn.append(np.interp(chance, reached, grid))
    return drawn[:0:-1]
