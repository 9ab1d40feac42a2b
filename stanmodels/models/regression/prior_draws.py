"""Independent draws from a regression's prior, without Stan."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.errors import Option, PriorError
from stanmodels.priors import Prior

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression


MAX_PROPOSED = 20_000_000  # numbers


def draw_from_prior(model: Regression, rng: np.random.Generator, size: int) -> Draws:
    """What has a flat prior is nan, and so is whatever depends on it. Effects lack what the Stan
    program sums out."""
    if not model.restrictions:
        return _unrestricted(model, rng, size)
    kept, width = list[Draws](), sum(variable.size for variable in model.variables)
    for _ in range(max(1, MAX_PROPOSED // (width * (batch := max(size, 1000))))):
        draws = _unrestricted(model, rng, batch)
        centred = model.moved(draws, model.at_mean(draws))
        allowed = np.all([term.allows(model, centred) for term in model.terms], axis=0)
        kept.append(draws.take(np.flatnonzero(allowed)))
        if sum(map(len, kept)) >= size:
            return Draws.concatenate(kept).take(slice(size))
    raise PriorError(
        f"Hardly any independent draw from the prior {model.restrictions[0]}. Fit with ",
        Option("prior_only", True),
        ", which samples it in Stan.",
    )


def _unrestricted(model: Regression, rng: np.random.Generator, size: int) -> Draws:
    priors, undefined = model.priors, np.full(size, np.nan)
    columns: dict[str, Floats] = {}
    if priors.joint is not None and priors.joint.proper:
        columns |= zip(priors.joint_rows, priors.joint.sample(rng, size).T, strict=True)
    for variable in priors.variables:
        # With cs(), a stated prior is at an x where the thresholds need not be in order.
        if variable.support == "ordered" and (priors.centre or not model.restrictions):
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
    for default in sorted(priors.defaults, key=lambda default: default.relative):
        unit = model.prior_unit(draws) if default.relative else np.ones(size)
        slopes = draws[default.variable]
        slopes[:, default.places] = default.sample(rng, slopes, unit)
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
