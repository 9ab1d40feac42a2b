"""The rows that a prediction is for, as numbers, and what becomes of their groups."""

from collections.abc import Iterator
from hashlib import sha256
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.arrays import Ints
from stanmodels.data.levels import folded, show
from stanmodels.data.types import EffectTerm, Rows
from stanmodels.errors import DataError, ModelError, suggestion
from stanmodels.model import Model
from stanmodels.parameters import Parameters
from stanmodels.posterior import Posterior
from stanmodels.posterior.options import SEEDS, checked_seed

GROUPS = ("known", "new", "average")
CACHED_CELLS = 2**16  # draws x rows at a time, so that the work stays in the processor's cache


def group_columns(model: Model) -> list[str]:
    return list(dict.fromkeys(name for term in model.effects.terms for name in term.columns))


def is_averaged(model: Model, groups: str) -> bool:
    """Whether the rows have effects, but no group to take them from."""
    if not isinstance(groups, str) or groups not in GROUPS:
        raise ModelError(f"groups cannot be {groups!r}. Choose 'known', 'new' or 'average'.")
    return bool(model.effects.terms) and (groups == "average" or not group_columns(model))


def encode(model: Model, frame: pd.DataFrame | None, groups: str) -> Rows:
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
    placed = tuple(
        _place_unseen(term, positions, frame, groups)
        for term, positions in zip(model.effects.terms, rows.groups, strict=True)
    )
    return Rows(rows.X, rows.offset, rows.trials, placed)


def _place_unseen(term: EffectTerm, positions: Ints, frame: pd.DataFrame, groups: str) -> Ints:
    distinct, first, which = np.unique(positions, return_index=True, return_inverse=True)
    unseen = np.flatnonzero(distinct >= len(term.levels))
    labels = frame[list(term.columns)].iloc[first[unseen]].itertuples(index=False)
    for i, values in zip(unseen, labels, strict=True):
        if groups == "known":
            label = ":".join(map(show, values))
            raise DataError(
                f"{term.name!r} has the group {label!r}, which the model was not fitted to. "
                f"{suggestion(label, term.levels)} For unseen groups, pass groups='new' to draw "
                "their effects, or groups='average' to average over them."
            )
        digest = sha256("\0".join(map(folded, values)).encode()).digest()
        distinct[i] = len(term.levels) + int.from_bytes(digest[:7])
    return distinct[which]


def take(rows: Rows, which: Any) -> Rows:
    groups = tuple(group[which] for group in rows.groups)
    return Rows(rows.X[which], rows.offset[which], rows.trials[which], groups)


def distinct_rows(rows: Rows, averaged: bool) -> tuple[Rows, Ints]:
    """One of each set of rows with the same expected outcome, and each row's place among them."""
    columns = [*rows.X.T, rows.offset, *(() if averaged else rows.groups)]
    which = np.zeros(len(rows.offset), dtype=np.int64)
    for column in columns:
        codes, values = pd.factorize(column)
        which, seen = pd.factorize(which * len(values) + codes)
        if len(seen) == len(which):
            return rows, which
    return take(rows, np.unique(which, return_index=True)[1]), which


def blocks(rows: Rows, draws: int) -> Iterator[tuple[slice, Rows]]:
    step = max(8, CACHED_CELLS // draws)
    for start in range(0, len(rows.offset), step):
        block = slice(start, start + step)
        yield block, take(rows, block)


def parts(
    posterior: Posterior, draws: int | None = None, seed: int | None = None
) -> Iterator[tuple[Model, Parameters, int]]:
    """For each imputed data set: its model, its draws and its seed.

    With `draws`, each chain gives an equal, evenly spaced share of at least that many.
    """
    options = posterior.options
    seed = options.seed if seed is None else checked_seed(seed)
    if draws is not None and (not isinstance(draws, Integral) or draws < 10):
        raise ModelError(f"draws must be a whole number from 10 up, not {draws!r}.")
    for i, part in enumerate(posterior.each):
        given = part.parameters
        if draws is not None and draws < len(posterior.parameters):
            length = max(-(-draws // posterior.chains), 1)
            kept = np.linspace(0, options.draws - 1, length).round().astype(int)
            given = given[part.by_chain(np.arange(len(given)))[:, kept].ravel()]
        yield part.model, given, seed + i * SEEDS
