"""Expected and simulated outcomes, a few rows at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.analysis import cases
from stanmodels.arrays import Floats, Ints
from stanmodels.data.files import as_frame
from stanmodels.data.types import Rows
from stanmodels.effects import DirichletEffects, Effects
from stanmodels.errors import DataError, LimitError
from stanmodels.families.ordinal import Ordinal
from stanmodels.model import Model
from stanmodels.parameters import Parameters
from stanmodels.posterior import Posterior

MOST_SIMULATED = 250_000_000
_SIMULATION = 2**62  # keeps the outcomes' random stream apart from every group's


def measure(model: Model) -> str:
    """What the expected outcome is."""
    return "mean" if model.family.kind in ("continuous", "count") else "probability"


def columns(model: Model) -> list[str]:
    ordinal = model.family.kind == "ordinal"
    return list(model.design.outcome.categories) if ordinal else [measure(model)]


def predict(
    posterior: Posterior,
    newdata: Any = None,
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
    for model, given, own_seed in cases.parts(posterior, draws, seed):
        rows, which = cases.distinct_rows(cases.encode(model, frame, groups), averaged)
        means = np.empty((len(rows.offset), len(names)))
        over_draws = np.full(len(given), 1 / len(given)).__matmul__
        for block, some in cases.blocks(rows, len(given)):
            means[block] = _reduced(model, given, some, averaged, own_seed, over_draws, 1.0)
        total += means[which]
    return pd.DataFrame(total / len(posterior.each), index=index, columns=names)


def weighted_sum(
    model: Model, given: Parameters, rows: Rows, weights: Floats, averaged: bool, seed: int
) -> Floats:
    """The rows' expected outcomes times their weights, summed: (draws, 1 or categories)."""
    rows, which = cases.distinct_rows(rows, averaged)
    weights = np.bincount(which, weights).astype(float, copy=False)
    total = np.zeros((len(given), len(columns(model))))
    for block, some in cases.blocks(rows, len(given)):
        own = weights[block]
        total += _reduced(model, given, some, averaged, seed, own.__rmatmul__, own.sum())
    return total


def _reduced(
    model: Model,
    given: Parameters,
    rows: Rows,
    averaged: bool,
    seed: int,
    reduce: Callable[[Floats], Floats],
    whole: float,
) -> Floats:
    """A weighted sum of each (draws, rows) layer of expected values. Its weights sum to `whole`."""
    family, effects = model.family, model.effects
    eta, given = effects.predictor(given, rows)
    if averaged:
        values = effects.averaged(family, np.asfortranarray(eta), given)
        return np.column_stack([reduce(layer) for layer in np.moveaxis(values, 2, 0)])
    if effects.terms:
        eta += effects.of_rows(given, rows, seed)
    if not isinstance(family, Ordinal):
        return reduce(family.expected(eta, given)[..., 0])[:, None]
    up_to = np.array([reduce(layer) for layer in family.cumulative(eta, given)])
    return np.maximum(np.diff(up_to, axis=0, prepend=0.0, append=whole), 0.0).T


def simulate(
    posterior: Posterior,
    newdata: Any = None,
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
    parts = list(cases.parts(posterior, draws, seed))
    size = len(posterior.model.sample.y if frame is None else frame)
    length = len(parts[0][1])
    if size * length * len(parts) > MOST_SIMULATED:
        raise LimitError(
            f"{length * len(parts):,} draws of {size:,} rows are more than {MOST_SIMULATED:,} "
            "outcomes. Pass fewer rows, or draws= to use fewer draws."
        )
    kind = {"continuous": float, "ordinal": np.int16, "binary": np.int16}
    outcomes = np.empty((len(parts), length, size), kind.get(posterior.model.family.kind, np.int64))
    for own, (model, given, own_seed) in zip(outcomes, parts, strict=True):
        rng = np.random.default_rng([own_seed, _SIMULATION])
        for block, rows in cases.blocks(cases.encode(model, frame, groups), length):
            eta, scaled = model.effects.predictor(given, rows)
            if averaged:
                alone = (np.arange(len(rows.offset)),) * len(rows.groups)
                eta += new_effects(model.effects, scaled, alone, rng)
            else:
                eta += model.effects.of_rows(scaled, rows, own_seed)
            own[:, block] = model.family.simulate(rng, rows.trials, eta, scaled)
    return outcomes.reshape(-1, size)


def new_effects(
    effects: Effects, given: Parameters, units: tuple[Ints, ...], rng: np.random.Generator
) -> Floats:
    """(draws, rows) of effects drawn afresh. `units` numbers each row's unit, in each grouping."""
    if isinstance(effects, DirichletEffects):
        reached = np.cumsum(given.latent["dp_weights"], axis=1)
        chance = rng.random((len(given), units[0].max() + 1)) * reached[:, -1:]
        labels = np.zeros(chance.shape, dtype=np.intp)
        for edge in reached.T[:-1]:
            labels += chance > edge[:, None]
        return np.take_along_axis(given.latent["dp_atoms"], labels, axis=1)[:, units[0]]
    total = np.zeros((len(given), len(units[0])))
    for sd, unit in zip(given.hyper.T, units, strict=True):
        total += sd[:, None] * rng.standard_normal((len(given), unit.max() + 1))[:, unit]
    return total


def as_coded(model: Model, outcomes: np.ndarray) -> np.ndarray:
    """Positions in a scale as the data's own codes or words."""
    scale = model.design.scale
    if scale is None:
        return outcomes
    words = any(isinstance(value, str) for value in scale.values)
    return np.array(scale.values, dtype=object if words else None)[outcomes]
