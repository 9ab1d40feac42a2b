"""Expected and simulated outcomes, a few rows at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.observations import measure
from stanmodels.core.options import Stream, generator
from stanmodels.core.posterior import Posterior
from stanmodels.data.types import Rows
from stanmodels.errors import DataError, LimitError
from stanmodels.io.reading import as_frame
from stanmodels.models.regression.quantities import cases

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

MAX_SIMULATED = 250_000_000


def columns(model: Regression) -> list[str]:
    outcome = model.design.outcome
    return list(outcome.categories) if outcome.kind == "ordinal" else [measure(outcome.kind)]


def predict(
    posterior: Posterior[Regression],
    newdata: object = None,
    groups: str = "known",
    seed: int | None = None,
    draws: int | None = None,
) -> pd.DataFrame:
    """The posterior mean of each row's expected outcome, or of each category's probability."""
    frame = None if newdata is None else as_frame(newdata)
    index = posterior.model.sample.frame.index if frame is None else frame.index
    averaged = cases.is_averaged(posterior.model, groups)
    names = columns(posterior.model)
    total = np.zeros((len(index), len(names)))
    for model, own, own_seed in posterior.parts(draws, seed):
        rows, which = cases.distinct_rows(cases.encode(model, frame, groups), averaged)
        means = np.empty((len(rows), len(names)))
        own = model.for_averaging(own) if averaged or groups == "new" else own
        # The mean count of an unseen group is that of the fitted ones.
        new = None if groups == "new" and model.averages_fitted_groups else own_seed
        over_draws = np.full(len(own), 1 / len(own)).__matmul__
        for block, some in cases.blocks(rows, len(own)):
            means[block] = _summed(model, own, some, averaged, new, over_draws, 1.0)
        total += means[which]
    return pd.DataFrame(total / len(posterior.each), index=index, columns=names)


def weighted_sum(
    model: Regression, draws: Draws, rows: Rows, weights: Floats, averaged: bool, seed: int
) -> Floats:
    """The rows' expected outcomes times their weights, summed: (draws, 1 or categories)."""
    rows, which = cases.distinct_rows(rows, averaged)
    weights = np.bincount(which, weights).astype(float, copy=False)
    total = np.zeros((len(draws), len(columns(model))))
    for block, some in cases.blocks(rows, len(draws)):
        own = weights[block]
        total += _summed(model, draws, some, averaged, seed, own.__rmatmul__, own.sum())
    return total


def _summed(
    model: Regression,
    draws: Draws,
    rows: Rows,
    averaged: bool,
    seed: int | None,
    total: Callable[[Floats], Floats],
    whole: float,
) -> Floats:
    """As `Family.summed`."""
    if not averaged:
        return model.family.summed(model.evaluate(draws, rows, seed), total, whole)
    expected = model.expected_on_average(draws, rows)
    return np.column_stack([total(layer) for layer in np.moveaxis(expected, 2, 0)])


def simulate(
    posterior: Posterior[Regression],
    newdata: object = None,
    groups: str = "known",
    seed: int | None = None,
    draws: int | None = None,
) -> np.ndarray:
    """Outcomes as (draws, rows); for categories, their positions in the scale."""
    frame = None if newdata is None else as_frame(newdata)
    trials = posterior.model.design.trials
    if frame is not None and trials is not None and trials not in frame.columns:
        raise DataError(f"Simulated counts need the number of trials. Add the column {trials!r}.")
    averaged = cases.is_averaged(posterior.model, groups)
    parts = list(posterior.parts(draws, seed))
    size = len(posterior.model.sample if frame is None else frame)
    length = len(parts[0][1])
    if size * length * len(parts) > MAX_SIMULATED:
        raise LimitError(
            f"{length * len(parts):,} draws of {size:,} rows are more than {MAX_SIMULATED:,} "
            "outcomes. Pass fewer rows, or draws= to use fewer draws."
        )
    kind = {"continuous": float, "ordinal": np.int16, "binary": np.int16}
    outcomes = np.empty((len(parts), length, size), kind.get(posterior.model.family.kind, np.int64))
    for simulated, (model, own, own_seed) in zip(outcomes, parts, strict=True):
        rng = generator(own_seed, Stream.SIMULATION)
        for block, rows in cases.blocks(cases.encode(model, frame, groups), length):
            values = model.evaluate(own, rows, own_seed, model.effects if averaged else ())
            if averaged:
                values = cases.with_new_effects(model, own, values, rng)
            simulated[:, block] = model.family.simulate(rng, rows.trials, values)
    return outcomes.reshape(-1, size)
