"""Statements about parameters, such as "0.5 < selfLR < 1.2", computed draw by draw."""

import ast
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stanmodels.errors import FormulaError
from stanmodels.formula import syntax
from stanmodels.numerics.widening import NO_WIDENING, Widening


class _Widened(syntax.Evaluator):
    def __init__(self, variables: Mapping[str, Any], widening: Widening) -> None:
        super().__init__(variables)
        self.widening = widening

    def compared(self, operation: Callable[..., Any], left: Any, right: Any) -> Any:
        return self.widening.compared(operation, left, right)


def evaluate(
    expression: str, variables: Mapping[str, NDArray[Any]], widening: Widening = NO_WIDENING
) -> NDArray[Any]:
    """The expression's value for each draw: floats, or booleans for a comparison."""
    syntax.check_text(expression, "expression")
    arrays = {name: np.asarray(values) for name, values in dict(variables).items()}
    # A misspelt level, as in region[T.Wein], is read as a name so that it gets a suggestion.
    levels = re.findall(r"(?<![\w.])[\w.]+(?:\(\w+\))?\[[^][`]+\]", expression)
    tree = syntax.parse(expression, [*_bare_names(expression, arrays), *levels])
    result = np.asarray(_Widened(arrays, widening).evaluate(tree))
    if result.dtype != bool and np.isnan(result).any():
        raise FormulaError(f"{expression!r} is undefined for some draws.")
    if result.ndim == 0 and arrays:
        return np.full(next(iter(arrays.values())).shape, result)
    return result


def probability(
    expression: str, variables: Mapping[str, NDArray[Any]], widening: Widening = NO_WIDENING
) -> float:
    """The share of draws for which the statement holds."""
    holds = evaluate(expression, variables, widening)
    if holds.dtype != bool:
        raise FormulaError(
            f"{expression!r} is a number, not a statement that is true or false. "
            f"Write a comparison, such as '{expression} > 0'."
        )
    return float(holds.mean())


def _bare_names(expression: str, variables: Mapping[str, Any]) -> list[str]:
    """The unusual names that the expression holds outside backticks."""
    squeezed = "".join(re.sub("`[^`]*`", "`", expression).split())
    found = [
        name
        for name in variables
        if name.strip()
        and not re.fullmatch(syntax.NAME, name)
        and "".join(name.split()) in squeezed
    ]
    for name in found:
        if _is_computable(name, variables):
            raise FormulaError(
                f"{name} is ambiguous: it is a name, and also something to compute. Write "
                f"`{name}` in backticks for the name, or put the names inside it in backticks."
            )
    return [name for name in found if not re.fullmatch(r"[-+]?[0-9.]+", name)]


def _is_computable(name: str, variables: Mapping[str, Any]) -> bool:
    try:
        tree = syntax.parse(name)
        syntax.Evaluator(dict.fromkeys(variables, np.float64(0.5))).evaluate(tree)
    except FormulaError:
        return False
    return any(isinstance(node, ast.Name) for node in ast.walk(tree))
