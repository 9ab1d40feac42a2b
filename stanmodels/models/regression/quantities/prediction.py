"""Expected and simulated outcomes, a few rows at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats, Ints
from stanmodels.core.draws import CHUNK_CELLS, Draws
from stanmodels.core.observations import CATEGORICAL, measure
from stanmodels.core.options import Stream, generator
from stanmodels.core.posterior import Posterior
from stanmodels.data.types import Rows
from stanmodels.errors import DataError, LimitError
from stanmodels.io.reading import as_frame
from stanmodels.models.regression.merging import distinct
from stanmodels.models.regression.quantities import cases
from stanmodels.numerics.intervals import check_probability
from stanmodels.numerics.widening import Bounds

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

MAX_SIMULATED = 250_000_000


def columns(model: Regression) -> list[str]:
    outcome = model.design.outcome
    return (
        list(outcome.categories)
        if outcome.kind in ("ordinal", "nominal")
        else [measure(outcome.kind)]
    )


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


def with_intervals(
    posterior: Posterior[Regression],
    newdata: object,
    groups: str,
    seed: int | None,
    draws: int | None,
    probability: float,
) -> pd.DataFrame:
    """`predict`, with the ends of a central interval beside each column."""
    check_probability(probability)
    frame = None if newdata is None else as_frame(newdata)
    means = predict(posterior, frame, groups, seed, draws)
    averaged, parts = cases.is_averaged(posterior.model, groups), list(posterior.parts(draws, seed))
    encoded = [cases.encode(model, frame, groups) for model, _, _ in parts]
    first, which = distinct((cases.distinct_rows(x, averaged)[1] for x in encoded), len(means))
    parts = [(x, x.for_averaging(own) if averaged else own, number) for x, own, number in parts]
    ends, levels = np.empty((2, len(first), means.shape[1])), [-probability, probability]
    step = max(1, CHUNK_CELLS // (len(posterior.draws) * means.shape[1]))
    for start in range(0, len(first), step):
        some = first[start : start + step]
        values = np.vstack(
            [
                _expected(model, own, rows.take(some), averaged, number)
                for (model, own, number), rows in zip(parts, encoded, strict=True)
            ]
        )
        spread = posterior.widening.for_intervals(values, bounds(posterior.model))
        ends[:, start : start + step] = np.quantile(spread, 0.5 + np.array(levels) / 2, axis=0)
    table = np.stack([means.to_numpy(), *ends[:, which]], axis=2).reshape(len(means), -1)
    names = [measure(posterior.model.family.kind), "lower", "upper"]
    if means.shape[1] == 1:
        return pd.DataFrame(table, means.index, names)
    return pd.DataFrame(table, means.index, pd.MultiIndex.from_product([means.columns, names]))


def bounds(model: Regression) -> Bounds | None:
    """Of the expected outcome."""
    if measure(model.family.kind) == "probability" or model.family.link.name == "logit":
        return 0.0, 1.0
    return (0.0, np.inf) if model.family.kind == "count" else None


def weighted_sums(
    model: Regression,
    draws: Draws,
    rows: Rows,
    weights: Floats,
    subgroup: Ints,
    averaged: bool,
    seed: int,
) -> Floats:
    """The rows' expected outcomes times their weights: (draws, subgroups, 1 or categories)."""
    total = np.zeros((subgroup.max() + 1, len(draws), len(columns(model))))
    which = cases.distinct_rows(rows, averaged)[1]
    first, kind = distinct([which, subgroup], len(rows))
    weights = np.bincount(kind, weights).astype(float, copy=False)
    # In this order a block has few subgroups and few groups.
    order = np.lexsort([*(group[first] for group in rows.groups), subgroup[first]])
    order = order[weights[order] != 0]
    weights, subgroup = weights[order], subgroup[first[order]]
    for block, some in cases.blocks(rows.take(first[order]), len(draws)):
        present = np.unique(subgroup[block])
        own = weights[block, None] * (subgroup[block, None] == present)
        sums = _summed(model, draws, some, averaged, seed, own.__rmatmul__, own.sum(axis=0))
        total[present] += sums.swapaxes(0, 1)
    return total.swapaxes(0, 1)


def _expected(model: Regression, draws: Draws, rows: Rows, averaged: bool, seed: int) -> Floats:
    if averaged:
        return model.expected_on_average(draws, rows)
    return model.family.expected(model.evaluate(draws, rows, seed))


def _summed(
    model: Regression,
    draws: Draws,
    rows: Rows,
    averaged: bool,
    seed: int | None,
    total: Callable[[Floats], Floats],
    whole: Floats | float,
) -> Floats:
    """As `Family.summed`."""
    if not averaged:
        return model.family.summed(model.evaluate(draws, rows, seed), total, whole)
    expected = model.expected_on_average(draws, rows)
    return np.stack([total(layer) for layer in np.moveaxis(expected, 2, 0)], axis=-1)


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
    kind = {"continuous": float, **dict.fromkeys(CATEGORICAL, np.int16)}
    outcomes = np.empty((len(parts), length, size), kind.get(posterior.model.family.kind, np.int64))
    for simulated, (model, own, own_seed) in zip(outcomes, parts, strict=True):
        rng = generator(own_seed, Stream.SIMULATION)
        encoded = cases.encode(model, frame, groups)
        # A choice set is simulated as a whole.
        for block, rows in (
            [(slice(None), encoded)] if encoded.rivals else cases.blocks(encoded, length)
        ):
            values = model.evaluate(own, rows, own_seed, model.effects if averaged else ())
            if averaged:
                values = cases.with_new_effects(model, own, rows, values, rng)
            simulated[:, block] = model.family.simulate(rng, rows.trials, values)
    return outcomes.reshape(-1, size)
