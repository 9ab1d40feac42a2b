"""An average over very many rows, without every pair of a row and a draw.

Every draw gets the average over a sample of the rows, and some also get that over all. The gap
between the two is small and almost linear in the parameters, so a regression gives it for the rest.
If that leaves more than 4% of the posterior SD in a draw, everything is computed in full.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.models.regression.quantities import cases

if TYPE_CHECKING:
    from stanmodels.models.regression.quantities.averaging import Scene

SAMPLED_ROWS, MIN_ROWS = 2_000, 10_000
MAX_SUBGROUPS = 8
MAX_ERROR = 0.04  # it moves a mean by a fifth of the Monte Carlo error of 4,000 draws


def computed(compute: Callable[[Scene], Floats], scene: Scene) -> Floats:
    """As (draws, results)."""
    draws = scene.draws
    found = _from_a_sample(compute, scene) if _suits(scene) else None
    return compute(scene).reshape(len(draws), -1) if found is None else found


def _suits(scene: Scene) -> bool:
    model, population = scene.model, scene.population
    if len(population.frame) < MIN_ROWS or population.size > MAX_SUBGROUPS:
        return False
    # New groups' effects are simulated, and a choice set must stay whole.
    return model.geometry != "mixture" and scene.groups != "new" and not model.design.choice_sets


def _from_a_sample(compute: Callable[[Scene], Floats], scene: Scene) -> Floats | None:
    model, draws, population = scene.model, scene.draws, scene.population
    names = [x.name for x in model.priors.free]
    names += ["effects"] if model.effects and not cases.is_averaged(model, scene.groups) else []
    design = np.hstack([draws.flat(name) for name in names])
    if (count := 2 * design.shape[1] + 60) > len(draws) / 4:
        return None
    design = np.c_[np.ones(len(draws)), (design - design.mean(axis=0)) / design.std(axis=0)]
    # Systematic sampling by weight, within each subgroup.
    order = np.argsort(population.subgroup, kind="stable")
    each = SAMPLED_ROWS // population.size
    marks = (np.arange(each * population.size) + 0.5) / each
    rows = order[np.cumsum(population.weights[order]).searchsorted(marks)]
    frame, weights = population.frame.iloc[rows], np.full(len(rows), 1 / each)
    few = replace(population, frame=frame, weights=weights, subgroup=population.subgroup[rows])
    some = np.linspace(0, len(draws) - 1, count).astype(int)
    exact = compute(replace(scene, draws=draws.take(some))).reshape(count, -1)
    rough = compute(replace(scene, population=few)).reshape(len(draws), -1)
    if not np.isfinite(design).all() or not np.isfinite(gaps := exact - rough[some]).all():
        return None
    slopes = np.linalg.lstsq(design[some], gaps)[0]
    squares = ((gaps - design[some] @ slopes) ** 2).sum(axis=0) / (count - design.shape[1])
    return rough + design @ slopes if (squares <= MAX_ERROR**2 * exact.var(axis=0)).all() else None
