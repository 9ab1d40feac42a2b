"""The values that a quantity of interest sets columns to."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats
from stanmodels.errors import LimitError, ModelError, suggestion
from stanmodels.formula.levels import Levels, show
from stanmodels.models.regression.quantities import cases

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

MAX_SCENARIOS = 2_000
MAX_CODES = 20


@dataclass(frozen=True)
class Scenarios:
    """`at=`: single values hold throughout, and lists are crossed."""

    fixed: dict[str, Any]
    varied: dict[str, list[Any]]

    @classmethod
    def of(cls, model: Regression, at: Mapping[str, Any] | None) -> Scenarios:
        if at is not None and not isinstance(at, Mapping):
            raise ModelError("at= maps columns to values, as in at={'age': [30, 60], 'educ': 4}.")
        fixed, varied = {}, {}
        for name, stated in (at or {}).items():
            check_variable(model, name)
            if pd.api.types.is_list_like(stated):
                varied[name] = _distinct(name, stated)
                if not varied[name]:
                    raise ModelError(f"at= lists no values for {name!r}. Give at least one.")
            else:
                fixed[name] = checked_value(name, stated)
        if (count := prod(map(len, varied.values()))) > MAX_SCENARIOS:
            raise LimitError(
                f"at= makes {count:,} combinations, and the limit is {MAX_SCENARIOS:,}. "
                "List fewer values."
            )
        return cls(fixed, varied)

    @property
    def names(self) -> list[str]:
        return [*self.fixed, *self.varied]

    def settings(self) -> list[dict[str, Any]]:
        crossed = product(*self.varied.values())
        return [self.fixed | dict(zip(self.varied, values, strict=True)) for values in crossed]


def _distinct(name: str, values: Iterable[Any]) -> list[Any]:
    found = {}
    for value in values:
        found[checked_value(name, value)] = True
        if len(found) > MAX_SCENARIOS:
            raise LimitError(
                f"at= lists over {MAX_SCENARIOS:,} values for {name!r}, which is the limit of "
                "combinations. List fewer values."
            )
    return list(found)


def check_variable(model: Regression, name: Any) -> None:
    known = [*model.design.predictors, *cases.group_columns(model)]
    if not isinstance(name, str) or name not in known:
        raise ModelError(
            f"{name!r} is not a column on the right of the formula. {suggestion(name, known)} "
            "Name the data's column: terms made from it follow."
        )


def checked_value(name: str, value: Any) -> Any:
    if not pd.api.types.is_scalar(value) or pd.isna(value):
        raise ModelError(f"{name!r} cannot be set to {value!r}. Give one number or level.")
    return value.item() if isinstance(value, np.generic) else value


def group_treatment(
    model: Regression, over: Any, groups: str | None, named: Iterable[str], following: Iterable[str]
) -> str:
    """Cases keep their groups. The typical case has none, unless it is given one."""
    columns, named = cases.group_columns(model), set(named)
    chosen = [name for name in columns if name in named]
    typical = isinstance(over, str) and over == "typical"
    if groups is None:
        groups = "average" if typical and not chosen else "known"
    if cases.is_averaged(model, groups):
        if unused := [name for name in chosen if name not in model.design.predictors]:
            raise ModelError(f"groups='average' leaves no group for {unused[0]!r} to set.")
    elif typical and (lacking := [name for name in columns if name not in {*named, *following}]):
        raise ModelError(
            f"The typical case has no {lacking[0]!r}. Give it one in at=, or pass groups='average'."
        )
    return groups


def typical_case(model: Regression) -> dict[str, Any]:
    """Each factor at its commonest level and each number at its mean. A number that the formula
    compares with something is at its median, which is a value that occurs."""
    if model.design.choice_sets:
        raise ModelError("A typical case has no rivals. Pass whole choice sets as over=.")
    sample, case = model.sample, {}
    for name in model.design.predictors:
        uses = model.design.uses[name]
        if name in model.design.levels or uses == {"match"}:
            codes, values = pd.factorize(sample.frame[name], sort=True)
            case[name] = values.tolist()[np.bincount(codes, sample.weights).argmax()]
            continue
        x, weights = numbers(sample.frame[name]), sample.weights
        x, weights = x[~np.isnan(x)], weights[~np.isnan(x)]
        if model.design.alternatives and name in model.design.alternatives.ballot:
            case[name] = 1.0
            continue
        median = np.quantile(x, 0.5, weights=weights, method="inverted_cdf")
        case[name] = float(np.average(x, weights=weights) if uses == {"number"} else median)
    return case


def levels_of(model: Regression, name: str) -> Levels | None:
    """Of a factor, or of a column of a few codes that the formula only matches against values."""
    design = model.design
    if name in design.levels:
        return design.column_levels[name]
    if design.uses.get(name) != {"match"}:
        return None
    labels = design.value_labels.get(name, {})
    if model.has_data:
        codes = np.unique(numbers(model.sample.frame[name])).tolist()
    else:
        codes = [code for code in sorted(labels) if code not in design.missing_codes[name]]
    return Levels.of(codes, labels) if 1 < len(codes) <= max(len(labels), MAX_CODES) else None


def numbers(column: pd.Series) -> Floats:
    """With nan for what is no number."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    return pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)


def with_columns(frame: pd.DataFrame, values: Mapping[str, Any]) -> pd.DataFrame:
    changed = frame.copy(deep=False)
    for name, value in values.items():
        changed[name] = value
    return changed


def value_label(model: Regression, name: str, value: Any) -> str:
    """A level or a code by its label, and any other number briefly."""
    if name in model.design.levels:
        levels = model.design.column_levels[name]
        if (position := levels.find(value)) >= 0:
            return levels.names[position]
    value = model.design.value_labels.get(name, {}).get(value, value)
    return f"{value:.6g}" if isinstance(value, float) and value % 1 else show(value)
