"""The rows that a prediction is for, as numbers, and what becomes of their groups."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from stanmodels.arrays import Ints
from stanmodels.core.draws import Draws
from stanmodels.data.groups import combinations
from stanmodels.data.types import Grouping, Rows
from stanmodels.errors import DataError, ModelError, suggestion
from stanmodels.formula.levels import row_words, show
from stanmodels.io.columns import plain_column
from stanmodels.models.regression.families.family import Values
from stanmodels.models.regression.merging import distinct
from stanmodels.models.regression.terms.effect import shifted
from stanmodels.waiting import watched

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

GROUPS = ("known", "new", "average")
CACHED_CELLS = 2**16  # draws x rows at a time, so that the work stays in the processor's cache


def group_columns(model: Regression) -> list[str]:
    return list(dict.fromkeys(name for term in model.design.effects for name in term.columns))


def used_columns(model: Regression, frame: pd.DataFrame) -> list[str]:
    return [x for x in frame if x in (*group_columns(model), *model.design.predictors)]


def is_averaged(model: Regression, groups: str) -> bool:
    """Whether the rows have effects, but no group to take them from."""
    if not isinstance(groups, str) or groups not in GROUPS:
        raise ModelError(f"groups cannot be {groups!r}. Choose 'known', 'new' or 'average'.")
    sets = model.design.choice_sets
    if sets and groups == "average" and not set(group_columns(model)) <= set(sets.shared):
        raise ModelError("groups='average' needs groups that are the same throughout a choice set.")
    return bool(model.design.effects) and (groups == "average" or not group_columns(model))


def encode(model: Regression, frame: pd.DataFrame | None, groups: str) -> Rows:
    """None stands for the fitted rows. An unseen group's position depends only on its label."""
    averaged = is_averaged(model, groups)
    if frame is None:
        return model.sample
    if not len(frame):
        raise DataError("The new data has no rows. Check any filter that made it.")
    if averaged:
        return model.design.encode(frame, ignore_groups=True)
    for name in group_columns(model):
        if name not in frame.columns:
            raise DataError(
                f"The new data has no column {name!r}, which names the groups. Add it, or pass "
                "groups='average' to average over the groups."
            )
    rows = model.design.encode(frame, new_groups=True)
    names = used_columns(model, frame)
    placed = tuple(
        _place_unseen(term, positions, frame, groups, names)
        for term, positions in zip(model.design.effects, rows.groups, strict=True)
    )
    return replace(rows, groups=placed).in_sets(rows.rivals.sets if rows.rivals else None)


def _place_unseen(
    term: Grouping, positions: Ints, frame: pd.DataFrame, groups: str, names: list[str]
) -> Ints:
    distinct, first, which = np.unique(positions, return_index=True, return_inverse=True)
    unseen = np.flatnonzero(distinct >= len(term.levels))
    labels = frame[list(term.columns)].iloc[first[unseen]].itertuples(index=False)
    for i, values in zip(unseen, labels, strict=True):
        if groups == "known" and term.withheld:
            raise DataError(
                f"The fit was saved without the effects of {term.withheld:,} small groups of "
                f"{term.name!r}, and has none for {':'.join(map(show, values))!r}. Pass "
                "groups='average' or groups='new'."
            )
        if groups == "known":
            label = ":".join(map(show, values))
            raise DataError(
                f"{term.name!r} has the group {label!r}, which the model was not fitted to. It is "
                f"in {row_words(frame, names, first[i])}. {suggestion(label, term.levels)} For "
                "unseen groups, pass groups='new' to draw their effects, or groups='average' to "
                "average over them."
            )
        digest = sha256("\0".join(map(show, values)).encode()).digest()
        distinct[i] = len(term.levels) + int.from_bytes(digest[:7])
    return distinct[which]


def unseen_groups(model: Regression, frame: pd.DataFrame) -> dict[str, list[str]]:
    """The labels of each grouping's groups that the model was not fitted to."""
    found = {}
    for one in model.design.effects:
        if one.columns and set(one.columns) <= set(frame.columns):
            own = frame[list(one.columns)].drop_duplicates()
            columns = {name: plain_column(name, own[name]).values for name in own}
            labels = combinations(one.columns, columns, model.design.column_levels)[1]
            found[one.name] = sorted(set(labels) - set(one.levels))
    return {name: labels for name, labels in found.items() if labels}


def distinct_rows(rows: Rows, averaged: bool) -> tuple[Rows, Ints]:
    """One of each set of rows with the same expected outcome, and each row's place among them."""
    if rows.rivals:
        return rows, np.arange(len(rows))
    first, which = distinct([*rows.X.T, rows.offset, *(() if averaged else rows.groups)], len(rows))
    return rows if len(first) == len(rows) else rows.take(first), which


def blocks(rows: Rows, draws: int) -> Iterator[tuple[slice, Rows]]:
    step = max(8, CACHED_CELLS // draws)
    for start in watched(range(0, len(rows), step), "Predicting"):
        block = slice(start, start + step)
        yield block, rows.take(block)


def with_new_effects(
    model: Regression,
    draws: Draws,
    rows: Rows,
    values: Values,
    rng: np.random.Generator,
    groups: tuple[Ints, ...] | None = None,
) -> Values:
    """Drawn afresh for each of these groups, or else for each row, from what an average is over."""
    for effect in model.effects:
        if groups is None and model.averages_fitted_groups and model.has_units(effect):
            weights = model.sample.weights if effect.per_row else None
            drawn = effect.resampled(draws, rows, weights, rng)
        else:
            case = rows.rivals.sets if rows.rivals else np.arange(len(rows))
            drawn = effect.afresh(draws, rows, groups or (case,) * len(model.design.effects), rng)
        values = shifted(values, drawn)
    return values
