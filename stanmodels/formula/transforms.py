"""The functions that a formula may call. What they learn from the sample is stored."""

import ast
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats
from stanmodels.errors import DataError, FormulaError, LimitError, Option, suggestion
from stanmodels.formula import bases, limits
from stanmodels.formula.levels import Levels
from stanmodels.formula.syntax import ELEMENTWISE, Evaluator, called, spell

FACTORS = ("C", "factor", "as.factor", "relevel")
_STATISTICS: dict[str, Callable[[Floats, Floats], float]] = {
    "mean": bases.mean,
    "sd": bases.sd,
    "std": bases.sd,
    "median": lambda x, weights: bases.quantiles(x, weights, np.array([0.5]))[0],
    "min": lambda x, _: float(x.min()),
    "max": lambda x, _: float(x.max()),
}
# Functions of one expression, and the constant options that may follow it, in order.
_OPTIONS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("I", "as.numeric", "center", "scale", *_STATISTICS), ()),
    **dict.fromkeys(FACTORS, ("ref", "levels")),
    "poly": ("degree", "raw"),
    "bs": ("df", "knots", "degree"),
    "ns": ("df", "knots"),
    "cr": ("df", "knots"),
}
FUNCTIONS = (*_OPTIONS, *ELEMENTWISE, "ifelse", "where")
ELSEWHERE = {"log": "ln", "scale": "standardize standardise", "center": "centre"}


def columns_read(node: ast.AST) -> tuple[str, ...]:
    """The columns in a tree. Refuses other functions, and turns x.mean() into mean(x)."""
    if isinstance(node, ast.Name):
        return (node.id,)
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Call):
        owner, _, method = called(node).rpartition(".")
        if owner and method in _STATISTICS and not node.args:
            node.func, node.args = ast.Name(method), [ast.Name(owner)]
        name = called(node)
        if name in _OPTIONS:
            options(node)
            children = [node.args[0]]
        elif name in FUNCTIONS or name == "c":
            children = [*node.args, *node.keywords]
        else:
            raise _not_allowed(name)
    return tuple(dict.fromkeys(column for child in children for column in columns_read(child)))


def _not_allowed(name: str) -> FormulaError:
    if name in ("offset", "dp"):
        return FormulaError(f"{name}() must be added on its own, as in y ~ x + {name}(z).")
    if name.rpartition(".")[2].lower() in ("lag", "lead", "diff", "shift"):
        return FormulaError(
            f"A formula cannot take {name}(), since it knows no order of the rows. Compute that "
            "column in the data first, as in data.sort_values('year').groupby('unit')['x'].shift()."
        )
    if name == "cbind":
        return FormulaError(
            "Put the successes left of ~, and name their totals with ", Option("trials"), "."
        )
    return FormulaError(
        f"A formula may not call {name!r}. Compute that column in the data first, or use an "
        f"allowed function. {suggestion(name, FUNCTIONS, ELSEWHERE)}"
    )


def options(node: ast.Call) -> dict[str, Any]:
    """The constant arguments of a call, by name."""
    known = _OPTIONS[called(node)]
    given = dict(zip(known, node.args[1:], strict=False))
    given |= {keyword.arg or "": keyword.value for keyword in node.keywords}
    count = len(node.args) - 1 + len(node.keywords)
    if not node.args or len(given) != count or not set(given) <= set(known):
        takes = f", then {', '.join(known)}" if known else " and nothing else"
        raise FormulaError(f"Cannot read {spell(node)}: {called(node)} takes a column{takes}.")
    return {name: _constant(value, node) for name, value in given.items()}


def _constant(node: ast.expr, call: ast.Call) -> Any:
    match node:
        case ast.Constant(value=value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number) | float(number))):
            return -number
        case (
            ast.List(elts=items) | ast.Tuple(elts=items) | ast.Call(func=ast.Name("c"), args=items)
        ):
            return [_constant(item, call) for item in items]
        case ast.Call(func=ast.Name("Treatment" | "contr.treatment")) if called(call) in FACTORS:
            given = [*node.args, *(keyword.value for keyword in node.keywords)]
            if len(given) == 1:
                return _constant(given[0], call)
    raise FormulaError(
        f"In {spell(call)}, {spell(node)} must be a number, a quoted word or a list of them."
    )


def _whole(value: object, what: str, node: ast.Call, lowest: int, limit: int) -> int:
    if type(value) is not int or value < lowest:
        raise FormulaError(f"In {spell(node)}, {what} must be a whole number from {lowest} up.")
    if value > limit:
        raise LimitError(f"In {spell(node)}, {what} is past its limit of {limit}.")
    return value


class Transformer(Evaluator):
    """Computes variables. Given `weights` it fills `learned`; without, it only reads it."""

    def __init__(
        self,
        columns: Mapping[str, Any],
        value_labels: Mapping[str, Mapping[Any, str]],
        learned: dict[str, list[float]],
        weights: Floats | None = None,
    ) -> None:
        super().__init__(columns)
        self.value_labels, self.learned, self.weights = value_labels, learned, weights

    def number(self, node: ast.expr) -> Any:
        value = self.value(node)
        if isinstance(value, pd.Categorical):
            numbers = pd.to_numeric(value.categories, errors="coerce").to_numpy(dtype=float)
            numbers = numbers[value.codes]
            if np.isnan(numbers).any():
                raise DataError(
                    f"{spell(node)!r} is used as a number, but holds the text "
                    f"{value[np.isnan(numbers).argmax()]!r}. Recode it, or list it in ",
                    Option("missing"),
                    ".",
                )
            return numbers
        if value.ndim > 1:
            raise FormulaError(f"{spell(node)} makes several columns, so it must stand alone.")
        return np.asarray(value, dtype=float)

    def compare(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Any:
        for side, word in ((left, right), (right, left)):
            if isinstance(word, ast.Constant) and isinstance(word.value, str):
                if not isinstance(op, ast.Eq | ast.NotEq):
                    raise FormulaError(f"Compare with {word.value!r} by ==, != or in [...].")
                same = self._equals(side, word.value)
                return same if isinstance(op, ast.Eq) else ~same
        return super().compare(left, op, right)

    def _equals(self, node: ast.expr, word: str) -> Any:
        values = self.value(node)
        if np.ndim(values) != 1:
            raise FormulaError(f"Only a column can be compared with {word!r}.")
        levels = Levels.observed(values, self.value_labels.get(spell(node), {}))
        position = levels.find(word)
        if position < 0 and self.weights is not None:
            raise DataError(f"{spell(node)!r} is never {word!r}. {suggestion(word, levels.names)}")
        return levels.positions(values, spell(node)) == position

    def call(self, node: ast.Call) -> Any:
        name = called(node)
        if name in ("ifelse", "where"):
            if len(node.args) != 3 or node.keywords:
                raise FormulaError(f"{name} takes a condition and two numbers: see {spell(node)}.")
            return np.where(self.truth(node.args[0]), *map(self.number, node.args[1:]))
        if name not in _OPTIONS:
            return super().call(node)
        if name in FACTORS:
            raise FormulaError(f"{spell(node)} makes a factor, so it must stand alone.")
        if name == "I" and not isinstance(node.args[0], ast.Name):
            return self.value(node.args[0])
        x = self.number(node.args[0])
        if name in ("I", "as.numeric"):
            return x
        if x.ndim == 0:
            raise FormulaError(f"{spell(node)} needs a column.")
        if not np.isfinite(x).all():
            raise DataError(f"In {spell(node)}, {spell(node.args[0])} is not finite in every row.")
        if name in _STATISTICS:
            return np.float64(self._stored(node, lambda w: [_STATISTICS[name](x, w)])[0])
        if name in ("center", "scale"):
            mean, sd = self._stored(node, lambda w: [bases.mean(x, w), bases.sd(x, w)])
            if name == "scale" and not sd > 0:
                raise DataError(f"{spell(node.args[0])!r} is constant. Remove {spell(node)}.")
            return (x - mean) / (sd if name == "scale" else 1)
        return self._polynomial(node, x) if name == "poly" else self._spline(node, x)

    def _stored(self, node: ast.Call, learn: Callable[[Floats], list[float]]) -> list[float]:
        key = spell(node)
        if key not in self.learned:
            if self.weights is None:
                raise DataError(f"The stored design lacks the values of {key}. Fit it again.")
            self.learned[key] = learn(self.weights)
        return self.learned[key]

    def _polynomial(self, node: ast.Call, x: Floats) -> Floats:
        given = options(node)
        degree = _whole(given.get("degree", 1), "the degree", node, 1, limits.DEGREE)
        limits.check_matrix(len(x), degree, spell(node))
        if not isinstance(given.get("raw", False), bool):
            raise FormulaError(f"In {spell(node)}, raw must be True or False.")
        if self.weights is not None and len(pd.unique(x)) <= degree:
            raise DataError(f"{spell(node)} needs over {degree} distinct values. Lower the degree.")
        if given.get("raw"):
            return x[:, None] ** np.arange(1, degree + 1)
        state = self._stored(node, lambda w: bases.polynomial_recurrence(x, w, degree))
        return bases.polynomials(x, state)

    def _spline(self, node: ast.Call, x: Floats) -> Floats:
        given = options(node)
        natural = called(node) != "bs"
        degree = 1 if natural else _whole(given.get("degree", 3), "the degree", node, 1, 5)
        inner = given.get("knots", [])
        inner = inner if isinstance(inner, list) else [inner]
        if ("df" in given) == ("knots" in given) or not all(type(k) in (int, float) for k in inner):
            raise FormulaError(f"{spell(node)} needs either df= or a list of numbers as knots=.")
        df = _whole(given.get("df", len(inner) + degree), "df", node, degree, limits.SPLINE_COLUMNS)
        limits.check_matrix(len(x), df, spell(node))

        def place(weights: Floats) -> list[float]:
            if "knots" in given:
                return [float(x.min()), *sorted(map(float, inner)), float(x.max())]
            return bases.quantiles(x, weights, np.linspace(0, 1, df - degree + 2))

        knots = self._stored(node, place)
        if not (np.diff(knots) > 0).all():
            raise DataError(
                f"The knots of {spell(node)} must differ and lie inside the data, but they are "
                f"{', '.join(f'{knot:g}' for knot in knots)}. Lower df, or give other knots."
            )
        if natural:
            return bases.natural_splines(x, knots)
        if (outside := x[(x < knots[0]) | (x > knots[-1])]).size:
            raise DataError(
                f"{spell(node)} is defined from {knots[0]:g} to {knots[-1]:g}, not at "
                f"{outside[0]:g}. Use ns() for a spline that goes on beyond the data."
            )
        return bases.b_splines(x, knots, degree)
