"""Columns that are constant within a group, and so follow it when a scenario sets the group."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stanmodels.arrays import Ints
from stanmodels.data import Design
from stanmodels.errors import ModelError
from stanmodels.formula.levels import Levels

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

Nesting = list[tuple[list[str], list[str]]]  # the columns of a grouping, and those that follow it


def nesting_of(design: Design, frame: pd.DataFrame) -> Nesting:
    groupings = [one.columns for one in design.effects if one.columns]
    columns = list(dict.fromkeys([*design.predictors, *(x for one in groupings for x in one)]))
    codes = {name: pd.factorize(frame[name])[0] for name in columns}
    found = []
    for key in dict.fromkeys([*groupings, *((name,) for name in design.levels)]):
        group = frame.groupby(list(key), sort=False, observed=True).ngroup().to_numpy()
        first = np.unique(group, return_index=True)[1][group]
        followers = [x for x in columns if x not in key and (codes[x] == codes[x][first]).all()]
        found += [(list(key), followers)] if followers else []
    return found


def followers(model: Regression, named: Collection[str]) -> dict[str, list[str]]:
    """The columns that follow when these are set, each with its grouping's columns."""
    if not any(name in model.design.column_levels for name in named):
        return {}
    within = (pair for pair in model.nesting if set(pair[0]) <= set(named))
    return {name: key for key, names in within for name in names if name not in named}


def followed(model: Regression, setting: Mapping[str, Any]) -> dict[str, Any]:
    """The setting with its groups' own values of those columns."""
    completed = dict(setting)
    for name, key in followers(model, setting).items():
        if not model.has_data:
            raise ModelError(
                f"{name!r} is constant within {':'.join(key)}, and the fit was saved without the "
                f"data that say its value. Set {name!r} in at= too."
            )
        frame, members = model.sample.frame, np.ones(len(model.sample), dtype=bool)
        for column in key:
            levels = model.design.column_levels[column]
            members &= _positions(levels, frame[column]) == levels.find(setting[column])
        if members.any():  # a group that the fit has not seen has no values of its own
            completed[name] = frame[name].iloc[members.argmax()]
    return completed


def _positions(levels: Levels, column: pd.Series) -> Ints:
    codes, distinct = pd.factorize(column)
    return np.array([levels.find(value) for value in distinct.tolist()])[codes]
