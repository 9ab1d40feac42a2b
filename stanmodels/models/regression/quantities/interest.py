"""Expected values, first differences and forecasts."""

from __future__ import annotations

from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from stanmodels.analysis.derived import Derived
from stanmodels.arrays import Floats
from stanmodels.core.observations import measure
from stanmodels.core.posterior import Posterior
from stanmodels.errors import ModelError
from stanmodels.io.reading import as_frame
from stanmodels.models.regression.quantities import prediction, scenarios
from stanmodels.models.regression.quantities.averaging import (
    Recipe,
    Request,
    Scene,
    derive,
    refuse_set,
    subject,
)
from stanmodels.models.regression.quantities.scenarios import value_label

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression


def expected(posterior: Posterior[Regression], request: Request) -> Derived[Regression]:
    """The expected outcome, or each category's probability."""
    model, title = posterior.model, subject(posterior.model)
    recipe = Recipe(lambda x: x.mean({}), measure(model.family.kind), title[0].upper() + title[1:])
    return derive(posterior, request, recipe)


def first_difference(
    posterior: Posterior[Regression], variable: str, low: Any, high: Any, request: Request
) -> Derived[Regression]:
    """The expected outcome with `variable` at `high`, less that with it at `low`."""
    model = posterior.model
    scenarios.check_variable(model, variable)
    low, high = (scenarios.checked_value(variable, value) for value in (low, high))
    refuse_set(model, variable, request)

    def change(scene: Scene) -> Floats:
        return scene.mean({variable: high}) - scene.mean({variable: low})

    label = model.design.label(variable)
    span = f"from {value_label(model, variable, low)} to {value_label(model, variable, high)}"
    title = f"Change in {subject(model)} as {label} goes {span}"
    recipe = Recipe(change, "difference", title, variable, contrast=f"{label} {span}")
    return derive(posterior, request, recipe)


def shifted_difference(
    posterior: Posterior[Regression], variable: str, shift: float | str, request: Request
) -> Derived[Regression]:
    """The same from each case's own value to that plus `shift`, which may be "sd"."""
    model = posterior.model
    scenarios.check_variable(model, variable)
    if variable not in model.design.predictors or scenarios.levels_of(model, variable):
        raise ModelError(f"{variable!r} has levels, which cannot be shifted. Give low and high.")
    if isinstance(shift, str) and shift.lower() == "sd":
        size = float(np.mean([_sd(part.model, variable) for part in posterior.each]))
        words = f"rises by one SD ({size:.3g})"
    elif isinstance(shift, Real) and np.isfinite(shift):
        size = float(shift)
        words = f"{'falls' if size < 0 else 'rises'} by {abs(size):g}"
    else:
        raise ModelError(f"shift= is a number, or 'sd' for one standard deviation, not {shift!r}.")

    def change(scene: Scene) -> Floats:
        before = scene.mean({})
        return scene.mean({variable: scene.numbers(variable) + size}) - before

    words = f"{model.design.label(variable)} {words}"
    title = f"Change in {subject(model)} as {words}"
    return derive(posterior, request, Recipe(change, "difference", title, contrast=words))


def _sd(model: Regression, variable: str) -> float:
    """Among the fitted cases, with their weights."""
    values = scenarios.numbers(model.sample.frame[variable])
    weights = model.sample.weights[~np.isnan(values)]
    variance = np.cov(values[~np.isnan(values)], aweights=weights, ddof=0)
    return float(np.sqrt(variance / (1 - 1 / weights.sum())))


def forecast(
    posterior: Posterior[Regression], newdata: Any, groups: str, seed: int | None, draws: int | None
) -> Derived[Regression]:
    """Simulated outcomes, a row for each case. A binary outcome is 1 for the modelled value."""
    model = posterior.model
    if model.family.kind in ("ordinal", "nominal"):
        raise ModelError(
            "A category is no number to forecast. Use predict() or expected() for each "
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
