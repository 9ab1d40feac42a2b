"""Decides which variables are factors, and checks the columns that enter as numbers."""

import ast
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.data import codes
from stanmodels.errors import DataError, FormulaError, suggestion
from stanmodels.formula import limits, matrix
from stanmodels.formula.levels import Levels, listing
from stanmodels.formula.matrix import Coding
from stanmodels.formula.parsing import Formula, Variable
from stanmodels.formula.syntax import called, spell
from stanmodels.formula.transforms import Transformer, options
from stanmodels.io.columns import Column, check_finite

_FEW_LEVELS = 12


def settle_text(column: Column, index: pd.Index, notices: list[str]) -> None:
    """Makes sure that a column which is named bare does not become dummies by accident."""
    name = column.name
    if column.origin == "dates":
        raise DataError(
            f"{name!r} holds dates or times. Turn it into a number, such as the year or the days "
            f"since a start, or write C({name}) for one level each."
        )
    if column.origin != "text":
        return
    numbers = codes.numbers_in_text(column, column.values, index)
    size = len(pd.unique(column.values.codes))
    are_codes = column.values.categories.astype(str).str.fullmatch(r"0\d+").any()
    if numbers is not None and size > _FEW_LEVELS and not are_codes:
        column.values, column.origin = numbers, "numbers"
        notices.append(f"{name} holds numbers as text, and was read as numbers.")
    elif size > max(50, len(index) / 2):
        raise DataError(
            f"{name!r} is text with {size:,} distinct values in {len(index):,} rows, such as "
            f"{column.values[0]!r}. Make it a number, or write (1 | {name}) or C({name})."
        )


def learn_codings(
    formula: Formula,
    columns: Mapping[str, Column],
    transformer: Transformer,
    index: pd.Index,
    notices: list[str],
) -> dict[str, Coding]:
    codings = {}
    width = 0
    for name, variable in formula.variables.items():
        node = matrix.operand(variable)
        column = columns[node.id] if isinstance(node, ast.Name) else None
        explicit = matrix.factor_call(variable) is not None
        if column and (explicit or column.is_categorical or _is_labelled_factor(column, notices)):
            if column.name not in formula.group_columns:
                check_levels(column, notices)
            codings[name] = _factor(variable, column.values, column.labels)
            continue
        for source in variable.columns:
            check_number(columns[source], "number", transformer.weights)
        values = transformer.evaluate(node)
        if np.ndim(values) == 0 or (explicit and np.ndim(values) > 1):
            raise FormulaError(f"{name} does not give one value for each row. Remove it.")
        check_finite(name, values, index)
        if explicit:
            codings[name] = _factor(variable, values, {})
        elif values.ndim == 1:
            codings[name] = Coding()
        else:
            raw = isinstance(node, ast.Call) and called(node) == "poly" and options(node).get("raw")
            numbers = range(values.shape[1]) if raw else range(1, values.shape[1] + 1)
            codings[name] = Coding(suffixes=tuple(f"[{i}]" for i in numbers))
        width += len(codings[name].suffixes)
        limits.check_matrix(len(index), width, name)
    for offset in formula.offsets:
        for source in offset.columns:
            check_number(columns[source], "count", transformer.weights)
        transformer.evaluate(offset.tree)
    return codings


def check_levels(column: Column, notices: list[str]) -> None:
    """Of a factor or a grouping, for answers such as Refused."""
    found = codes.suspects(column, column.values, "factor")
    if found and column.is_categorical:
        notices.append(
            f"{column.name} has {listing(found)} among its levels. To drop those rows, name those "
            "answers as missing."
        )
    else:
        codes.refuse_suspects(column, found, is_scale=False)


def check_number(column: Column, use: codes.Use, weights: Any) -> None:
    """Stops codes for missing answers from entering as numbers, also when spelt as text."""
    values = column.values
    if column.is_categorical:
        numbers = pd.to_numeric(values.categories, errors="coerce").to_numpy(dtype=float)
        values = numbers[values.codes]
        if np.isnan(values).any():
            return
        column = replace(column, values=values)
    codes.refuse_suspects(column, codes.suspects(column, values, use, weights), is_scale=False)


def _is_labelled_factor(column: Column, notices: list[str]) -> bool:
    if not codes.is_nominal(column.values, column.labels):
        return False
    if len(pd.unique(column.values)) > 2:
        notices.append(
            f"{column.name} has labelled values, so it enters as a factor. "
            f"Write I({column.name}) to use its codes as numbers."
        )
    return True


def _factor(variable: Variable, values: Any, labels: Mapping[Any, str]) -> Coding:
    name = spell(matrix.operand(variable))
    call = matrix.factor_call(variable)
    given = options(call) if call else {}
    levels = Levels.observed(values, labels)
    if len(levels.names) < 2:
        raise DataError(
            f"{name!r} is constant ({levels.names[0]}) in the rows used, so its coefficient "
            "cannot be estimated. Remove it from the formula."
        )

    def position(level: Any) -> int:
        if (found := levels.find(level)) < 0:
            raise DataError(
                f"{variable.name} names the level {level!r}, which {name!r} does not have in the "
                f"rows used. {suggestion(level, levels.names)}"
            )
        return found

    if "levels" in given:
        listed = given["levels"] if isinstance(given["levels"], list) else [given["levels"]]
        order = [position(level) for level in listed]
        if sorted(order) != list(range(len(levels.names))):
            raise DataError(f"{variable.name} must list each of {listing(levels.names)} once.")
        levels = Levels.of([levels.values[i] for i in order], labels)
    return Coding(levels, position(given["ref"]) if "ref" in given else 0)
