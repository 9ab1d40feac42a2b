"""Average slopes, and each level of a factor against its reference."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stanmodels.analysis.derived import Derived
from stanmodels.arrays import Floats
from stanmodels.core.posterior import Posterior
from stanmodels.data.types import Rows
from stanmodels.errors import DataError, ModelError
from stanmodels.models.regression.quantities import scenarios
from stanmodels.models.regression.quantities.averaging import (
    Recipe,
    Request,
    Scene,
    derive,
    refuse_set,
    subject,
)
from stanmodels.models.regression.quantities.population import populations

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression


class _NoSlope(ModelError):
    """The variable moves the outcome in steps."""


def marginal_effect(
    posterior: Posterior[Regression], variable: str, request: Request
) -> Derived[Regression]:
    recipe, contrast = _recipe(posterior.model, variable, request)
    if contrast:
        recipe = replace(recipe, title=f"{recipe.title}, {contrast}")
    label = posterior.model.design.label(variable)
    recipe = replace(recipe, contrast=", ".join(filter(None, [f"Effect of {label}", contrast])))
    return derive(posterior, request, recipe)


def all_marginal_effects(posterior: Posterior[Regression], request: Request) -> Derived[Regression]:
    """A row for each predictor's slope or contrasts, but for a factor that `at` holds fixed."""
    model, parts, stepped = posterior.model, list[Derived["Regression"]](), []
    fixed = scenarios.Scenarios.of(model, request.at).names
    for variable in model.design.explanatory:
        recipe, contrast = _recipe(model, variable, replace(request, at=None))
        if recipe.moved in fixed:
            continue
        names = [contrast] if recipe.contrasts is None else recipe.contrasts.get_level_values(0)
        contrasts = _contrasts(list(names), variable)
        try:
            parts.append(derive(posterior, request, replace(recipe, contrasts=contrasts)))
        except _NoSlope:
            stepped.append(variable)
    if not parts:
        raise ModelError("No predictor has a slope or levels to compare. Use first_difference().")
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    if stepped:
        notes.append(f"No slope, so use first_difference(): {', '.join(stepped)}.")
    keys = pd.concat([part.index.to_frame(index=False) for part in parts])
    codes, levels = zip(*(pd.factorize(keys[name]) for name in keys), strict=True)
    return replace(
        parts[0],
        values=np.hstack([part.values for part in parts]),
        index=pd.MultiIndex(levels, codes, names=list(keys)),
        title=f"Marginal effects on {subject(model)}",
        notes=tuple(notes),
    )


def _recipe(model: Regression, variable: str, request: Request) -> tuple[Recipe, str]:
    """With words for its one contrast, unless it has several."""
    scenarios.check_variable(model, variable)
    if variable not in model.design.predictors:
        raise ModelError(f"{variable!r} names groups. Compare two with first_difference().")
    title = f"Marginal effect of {model.design.label(variable)} on {subject(model)}"
    if levels := scenarios.levels_of(model, variable):
        refuse_set(model, variable, request)
        reference = _reference(model, variable)
        others = [i for i in range(len(levels.names)) if i != reference]

        def contrasts(scene: Scene) -> Floats:
            base = scene.mean({variable: levels.values[reference]})
            return np.dstack([scene.mean({variable: levels.values[i]}) - base for i in others])

        names = [f"{levels.names[i]} vs {levels.names[reference]}" for i in others]
        return Recipe(contrasts, "effect", title, variable, _contrasts(names)), ""
    seen = model.sample.frame if model.has_data else populations([model], request.over)[0].frame
    values = scenarios.numbers(seen[variable]) if variable in seen else np.zeros(1)
    values = values[~np.isnan(values)] if variable in model.design.per_alternative else values
    if np.array_equal(np.unique(values), [0, 1]):
        refuse_set(model, variable, request)

        def switch(scene: Scene) -> Floats:
            return scene.mean({variable: 1}) - scene.mean({variable: 0})

        return Recipe(switch, "effect", title, variable), "from 0 to 1"
    return Recipe(lambda scene: _slope(scene, variable, values), "effect", title), "per unit"


def _contrasts(names: list[str], variable: str = "") -> pd.MultiIndex:
    codes = np.arange(len(names))
    if variable:
        return pd.MultiIndex(
            [[variable], names], [0 * codes, codes], names=["variable", "contrast"]
        )
    return pd.MultiIndex([names], [codes], names=["contrast"])


def _reference(model: Regression, variable: str) -> int:
    design = model.design
    for name, term in design.variables.items():
        coding = design.codings[name]
        if (
            variable in term.columns
            and coding.levels
            and coding.levels == design.column_levels.get(variable)
        ):
            return coding.reference
    return 0


def _slope(scene: Scene, variable: str, seen: Floats) -> Floats:
    """By central differences. `seen` holds the variable's observed values."""
    x, here = scene.numbers(variable), scene.rows({})  # a fault in the data is reported as such
    spread, lowest, highest = seen.std() or 1.0, seen.min(), seen.max()
    # Smaller near zero, where a logarithm or a root bends sharply.
    step = 1e-4 * np.clip(np.abs(x), 1e-4 * spread, spread)

    def encoded(*values: Any) -> list[Rows]:
        return [scene.rows({variable: value}) for value in values]

    no_slope = _NoSlope(
        f"The model has no slope in {variable!r} at some of these values: it moves in steps, or "
        "is undefined beside them. Use first_difference() between two values."
    )
    low, high = x - step, x + step
    try:
        try:
            down, up = encoded(low, high)
        except DataError:  # a spline ends with the data, so its ends get a one-sided difference
            low, high = np.where(x == lowest, x, low), np.where(x == highest, x, high)
            down, up = encoded(low, high)
        nearer = encoded((x + low) / 2, (x + high) / 2)
        whole = _design_change(down, here) + _design_change(here, up)
        half = _design_change(nearer[0], here) + _design_change(here, nearer[1])
        only_steps = not whole.any() and _design_change(*encoded(lowest, highest)).any()
    except DataError:
        raise no_slope from None
    if (
        "number" not in scene.model.design.uses[variable]
        or only_steps
        or (half > 0.6 * whole)[whole > 1e-6].any()
        or (low == high).any()
    ):
        raise no_slope
    weights = np.nan_to_num(scene.population.weights / (high - low))  # nan if off the ballot
    return scene.total(up, weights) - scene.total(down, weights)


def _design_change(up: Rows, down: Rows) -> Floats:
    """It halves with the step, except at a jump."""
    return np.r_[np.abs(up.X - down.X).max(axis=0), np.abs(up.offset - down.offset).max()]
