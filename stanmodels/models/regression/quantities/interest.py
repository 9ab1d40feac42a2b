"""Quantities of interest. Each changes the data's columns and encodes them again, so that
interactions and transforms follow."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stanmodels.analysis.derived import Derived
from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.observations import measure
from stanmodels.core.posterior import Posterior
from stanmodels.data.types import Rows
from stanmodels.errors import DataError, ModelError
from stanmodels.io.columns import require_columns
from stanmodels.io.reading import as_frame
from stanmodels.models.regression.quantities import cases, nesting, prediction, scenarios
from stanmodels.models.regression.quantities.scenarios import Scenarios, value_label, with_columns
from stanmodels.numerics.rubin import Bounds

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression


@dataclass(frozen=True)
class Request:
    """What every quantity is asked with."""

    at: Mapping[str, Any] | None = None
    over: Any = "observed"
    groups: str | None = None
    seed: int | None = None
    draws: int | None = None


@dataclass(frozen=True)
class _Scene:
    """One data set's cases under one setting of `at`."""

    model: Regression
    draws: Draws
    frame: pd.DataFrame
    weights: Floats
    groups: str
    seed: int
    setting: Mapping[str, Any]

    def rows(self, changes: Mapping[str, Any]) -> Rows:
        changes = nesting.followed(self.model, {**self.setting, **changes})
        return cases.encode(self.model, with_columns(self.frame, changes), self.groups)

    def total(self, rows: Rows, weights: Floats) -> Floats:
        averaged = cases.is_averaged(self.model, self.groups)
        return prediction.weighted_sum(self.model, self.draws, rows, weights, averaged, self.seed)

    def mean(self, changes: Mapping[str, Any]) -> Floats:
        return self.total(self.rows(changes), self.weights)


def expected(posterior: Posterior[Regression], request: Request) -> Derived[Regression]:
    """The expected outcome, or each category's probability."""
    model = posterior.model
    title = subject(model)
    title = title[0].upper() + title[1:]
    return _compute(posterior, request, lambda s: s.mean({}), measure(model.family.kind), title)


def first_difference(
    posterior: Posterior[Regression], variable: str, low: Any, high: Any, request: Request
) -> Derived[Regression]:
    """The expected outcome with `variable` at `high`, less that with it at `low`."""
    model = posterior.model
    scenarios.check_variable(model, variable)
    low, high = (scenarios.checked_value(variable, value) for value in (low, high))
    _refuse_set(model, variable, request)

    def change(scene: _Scene) -> Floats:
        return scene.mean({variable: high}) - scene.mean({variable: low})

    title = (
        f"Change in {subject(model)} as {model.design.label(variable)} goes from "
        f"{value_label(model, variable, low)} to {value_label(model, variable, high)}"
    )
    return _compute(posterior, request, change, "difference", title, variable)


def marginal_effect(
    posterior: Posterior[Regression], variable: str, request: Request
) -> Derived[Regression]:
    """The average slope; for a factor or a 0/1 column, each level against the reference."""
    model = posterior.model
    scenarios.check_variable(model, variable)
    if variable not in model.design.predictors:
        raise ModelError(f"{variable!r} names groups. Compare two with first_difference().")
    title = f"Marginal effect of {model.design.label(variable)} on {subject(model)}"
    if levels := scenarios.levels_of(model, variable):
        _refuse_set(model, variable, request)
        reference = _reference(model, variable)
        others = [i for i in range(len(levels.names)) if i != reference]

        def contrasts(scene: _Scene) -> Floats:
            base = scene.mean({variable: levels.values[reference]})
            return np.hstack([scene.mean({variable: levels.values[i]}) - base for i in others])

        names = [f"{levels.names[i]} vs {levels.names[reference]}" for i in others]
        return _compute(posterior, request, contrasts, "effect", title, variable, names)
    seen = scenarios.population(model, request.over if not model.has_data else "observed")[0]
    values = scenarios.numbers(seen[variable]) if variable in seen else np.zeros(1)
    if np.array_equal(np.unique(values), [0, 1]):
        _refuse_set(model, variable, request)

        def switch(scene: _Scene) -> Floats:
            return scene.mean({variable: 1}) - scene.mean({variable: 0})

        return _compute(posterior, request, switch, "effect", f"{title}, from 0 to 1", variable)
    return _compute(
        posterior, request, lambda s: _slope(s, variable, values), "effect", f"{title}, per unit"
    )


def forecast(
    posterior: Posterior[Regression], newdata: Any, groups: str, seed: int | None, draws: int | None
) -> Derived[Regression]:
    """Simulated outcomes, a row for each case. A binary outcome is 1 for the modelled value."""
    model = posterior.model
    if model.family.kind == "ordinal":
        raise ModelError(
            "An ordinal outcome is no number to forecast. Use predict() or expected() for each "
            "category's probability, or simulate() for outcomes."
        )
    frame = as_frame(newdata)
    values = prediction.simulate(posterior, frame, groups, seed, draws).astype(float, copy=False)
    outcome = model.design.outcome
    title = f"Forecast of {model.design.label(outcome.name)}"
    notes = [f"1 stands for {label}." for label in outcome.categories[1:]]
    notes.append("Simulated outcomes: they vary by chance as well as with the parameters.")
    forecasts = Derived(
        posterior, values, frame.index, "outcome", title, tuple(notes), outcome.name
    )
    return replace(forecasts, may_lack_mean=groups == "new" and model.averages_fitted_groups)


def subject(model: Regression) -> str:
    """The expected outcome in words."""
    outcome = model.design.outcome
    name = model.design.label(outcome.name)
    if outcome.kind == "binary":
        return f"P({name} = {outcome.categories[1]})"
    if outcome.kind == "successes":
        return f"probability of {name} per trial"
    return f"P({name})" if outcome.kind == "ordinal" else f"expected {name}"


def _compute(
    posterior: Posterior[Regression],
    request: Request,
    compute: Callable[[_Scene], Floats],
    measure: str,
    title: str,
    moved: str = "",
    contrasts: list[str] | None = None,
) -> Derived[Regression]:
    model, over = posterior.model, request.over
    at = Scenarios.of(model, request.at)
    named = [*at.names, moved]
    following = nesting.followers(model, named)
    groups = scenarios.group_treatment(model, over, request.groups, named, following)
    by_part = []
    for own, draws, seed in posterior.parts(request.draws, request.seed):
        frame, weights = scenarios.population(own, over)
        draws = own.for_averaging(draws) if cases.is_averaged(own, groups) else draws
        scenes = (_Scene(own, draws, frame, weights, groups, seed, x) for x in at.settings())
        by_part.append(np.hstack([compute(scene) for scene in scenes]))
    levels: list[tuple[str, Any]] = list(at.varied.items())
    if contrasts:
        levels.append(("contrast", contrasts))
    if model.family.kind == "ordinal":
        levels.append(("category", model.design.outcome.categories))
    notes = ["From the prior alone."] if model.prior_only else []
    notes += scenarios.in_words(model, over, groups, at, moved)
    index = _crossed(levels) if levels else pd.Index([measure])
    notes += [f"{x} is that of each {':'.join(key)}." for x, key in following.items()]
    return Derived(
        posterior,
        np.vstack(by_part),
        index,
        measure,
        title,
        tuple(notes),
        bounds=_bounds(model, measure),
        may_lack_mean=groups == "new" and model.averages_fitted_groups,
    )


def _bounds(model: Regression, measure: str) -> Bounds | None:
    if measure == "probability":
        return 0.0, 1.0
    return (0.0, np.inf) if measure == "mean" and model.family.kind == "count" else None


def _crossed(levels: list[tuple[str, Any]]) -> pd.Index:
    """Every level keeps its order, also when the table is sorted or unstacked."""
    names, values = zip(*levels, strict=True)
    if len(levels) == 1:
        return pd.Index(list(values[0]), name=names[0])
    codes = np.indices([len(x) for x in values]).reshape(len(levels), -1)
    distinct = [f"outcome {x}" if x in names[:i] else x for i, x in enumerate(names)]
    return pd.MultiIndex([list(x) for x in values], list(codes), names=distinct)


def _refuse_set(model: Regression, variable: str, request: Request) -> None:
    if variable in Scenarios.of(model, request.at).names:
        raise ModelError(f"{variable!r} is what changes, so at= cannot hold it fixed. Remove it.")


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


def _slope(scene: _Scene, variable: str, seen: Floats) -> Floats:
    """By central differences. `seen` holds the variable's observed values."""
    frame = with_columns(scene.frame, nesting.followed(scene.model, scene.setting))
    require_columns(frame, [variable], "The data in over=")
    here = scene.rows({})  # a fault in the data is reported as such
    x = scenarios.numbers(frame[variable])
    spread, lowest, highest = seen.std() or 1.0, seen.min(), seen.max()
    # Smaller near zero, where a logarithm or a root bends sharply.
    step = 1e-4 * np.clip(np.abs(x), 1e-4 * spread, spread)

    def encoded(*values: Any) -> list[Rows]:
        return [scene.rows({variable: value}) for value in values]

    no_slope = ModelError(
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
    weights = scene.weights / (high - low)
    return scene.total(up, weights) - scene.total(down, weights)


def _design_change(up: Rows, down: Rows) -> Floats:
    """It halves with the step, except at a jump."""
    return np.r_[np.abs(up.X - down.X).max(axis=0), np.abs(up.offset - down.offset).max()]
