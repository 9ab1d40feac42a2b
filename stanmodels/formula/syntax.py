"""Arithmetic and logic as users write them, parsed to a tree and walked. Nothing is executed."""

import ast
import copy
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from stanmodels.errors import FormulaError, LimitError, suggestion
from stanmodels.formula import limits

STRING = r"""'[^'\\\n]*'|"[^"\\\n]*\""""
NAME = r"[^\W\d][\w.\u0300-\u036f]*"
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_TOKEN = rf"(?P<quoted>`[^`]+`)|(?P<literal>{STRING}|{_NUMBER})|(?P<name>{NAME})"
_TOKEN += r"|%in%|%%|&&|\|\||\*\*|//|[<>=!]=|\S"
# As in R, & and | bind more loosely than comparisons, and ^ is a power.
_SPELLINGS = {"^": "**", "&": "and", "&&": "and", "|": "or", "||": "or", "!": "not", "~": "not"}
_SPELLINGS |= {"%in%": "in", "%%": "%", "TRUE": "True", "FALSE": "False"}
_SPELLINGS |= {word: word for word in ("and", "or", "not", "in", "True", "False")}
_SPELLINGS |= {sign: sign for sign in (*"+-*/%()[],<>=", "**", "//", "<=", ">=", "==", "!=")}

_ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.Mod: np.mod,
    ast.FloorDiv: np.floor_divide,
}
_COMPARISONS: dict[type, Callable[..., Any]] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
_NODES = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.Call, ast.Name, ast.Constant)
_NODES_INSIDE = (ast.List, ast.Tuple, ast.keyword, ast.Load)
_OPERATORS = (ast.operator, ast.unaryop, ast.boolop, ast.cmpop)

# Functions of one row's values, with the number of arguments that each takes.
ELEMENTWISE: dict[str, tuple[Callable[..., Any], int]] = {
    "abs": (np.abs, 1),
    "sqrt": (np.sqrt, 1),
    "exp": (np.exp, 1),
    "log": (np.log, 1),
    "log2": (np.log2, 1),
    "log10": (np.log10, 1),
    "log1p": (np.log1p, 1),
    "logit": (lambda p: np.log(p) - np.log1p(-p), 1),
    "inv_logit": (lambda x: np.exp(-np.logaddexp(0, -x)), 1),
    "floor": (np.floor, 1),
    "ceil": (np.ceil, 1),
    "sin": (np.sin, 1),
    "cos": (np.cos, 1),
    "asinh": (np.arcsinh, 1),
    "minimum": (np.minimum, 2),
    "maximum": (np.maximum, 2),
}


def check_text(text: object, what: str) -> None:
    if not isinstance(text, str):
        raise FormulaError(f"The {what} must be text, not {type(text).__name__}.")
    if len(text) > limits.CHARACTERS:
        raise LimitError(
            f"The {what} has {len(text):,} characters, and the limit is {limits.CHARACTERS:,}."
        )


def parse(text: str, bare_names: Iterable[str] = ()) -> ast.expr:
    """The tree of `text`. `bare_names` are odd names, such as 1|2, that need no backticks."""
    odd = sorted(bare_names, key=len, reverse=True)
    patterns = [rf"(?P<n{i}>{_loosely(name)})" for i, name in enumerate(odd)]
    names: list[str] = []
    pieces = []
    for token in re.finditer("|".join([*patterns, _TOKEN]), text):
        kind, word = token.lastgroup, token.group()
        if kind == "literal":
            pieces.append(word)
        elif kind in (None, "name") and word in _SPELLINGS:
            pieces.append(_SPELLINGS[word])
        elif kind is None:
            raise FormulaError(
                f"Cannot read {word!r} in {text!r}. Put an unusual name in `backticks`."
            )
        else:
            pieces.append(f"_{len(names)}")
            names.append(
                word[1:-1] if kind == "quoted" else word if kind == "name" else odd[int(kind[1:])]
            )
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(" ".join(pieces), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise FormulaError(
            f"Cannot read {text!r}. Check its brackets and operators, write == for equality, "
            "and put a name with spaces or signs in `backticks`."
        ) from None
    _restore_names(tree, names, text, depth=0)
    return tree


def _loosely(name: str) -> str:
    """A pattern for a whole name, whatever the spacing around its signs."""
    parts = map(re.escape, re.findall(r"\w+|\S", name))
    return r"(?<![\w.])" + r"\s*".join(parts) + r"(?![\w.])"


def _restore_names(node: ast.AST, names: list[str], text: str, depth: int) -> None:
    if depth > limits.NESTING:
        raise LimitError(f"An expression may nest {limits.NESTING} operations at most.")
    if (
        not isinstance(node, _NODES + _NODES_INSIDE + _OPERATORS)
        or (isinstance(node, ast.Call) and not isinstance(node.func, ast.Name))
        or (isinstance(node, ast.keyword) and node.arg is None)
    ):
        raise FormulaError(
            f"{text!r} may hold only names, numbers, arithmetic, comparisons and the documented "
            "functions. Put a name with brackets in `backticks`."
        )
    if isinstance(node, ast.Name):
        node.id = names[int(node.id[1:])]
    elif isinstance(node, ast.keyword) and node.arg:
        node.arg = names[int(node.arg[1:])]
    elif isinstance(node, ast.Constant) and isinstance(node.value, int) and node.value > 1e300:
        raise FormulaError(f"A number in {text!r} is too large.")
    for child in ast.iter_child_nodes(node):
        _restore_names(child, names, text, depth + 1)


def spell(tree: ast.expr) -> str:
    """The tree as text, with standard spacing."""
    if isinstance(tree, ast.Name):
        return tree.id
    tree = copy.deepcopy(tree)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not re.fullmatch(NAME, node.id):
            node.id = f"`{node.id}`"
    return ast.unparse(tree)


def called(node: ast.Call) -> str:
    """The function's name. NumPy's prefix is optional."""
    assert isinstance(node.func, ast.Name)
    return node.func.id.removeprefix("np.")


class Evaluator:
    """Computes a tree over arrays. Numbers are floats, so no power can exhaust the memory."""

    def __init__(self, variables: Mapping[str, Any]) -> None:
        self.variables = variables

    def evaluate(self, node: ast.expr) -> Any:
        with np.errstate(all="ignore"):
            return self.value(node)

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.Name(id=name):
                if name not in self.variables:
                    raise FormulaError(f"{name!r} is unknown. {suggestion(name, self.variables)}")
                return self.variables[name]
            case ast.Constant(value=bool(truth)):
                return np.bool_(truth)
            case ast.Constant(value=int(number) | float(number)):
                return np.float64(number)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
                return _ARITHMETIC[type(op)](self.number(left), self.number(right))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return np.logical_not(self.truth(operand))
            case ast.UnaryOp(op=op, operand=operand):
                return -self.number(operand) if isinstance(op, ast.USub) else self.number(operand)
            case ast.BoolOp(op=op, values=values):
                join = np.logical_and if isinstance(op, ast.And) else np.logical_or
                return reduce(join, map(self.truth, values))
            case ast.Compare(left=left, ops=ops, comparators=rights):
                lefts = [left, *rights]
                if len(ops) > 1 and any(isinstance(side, ast.Compare) for side in lefts):
                    raise FormulaError(f"Join the comparisons in {spell(node)!r} with and or or.")
                return reduce(np.logical_and, map(self.compare, lefts, ops, rights))
            case ast.Call():
                return self.call(node)
        raise FormulaError(f"{spell(node)} stands where a number is needed.")

    def number(self, node: ast.expr) -> Any:
        return np.asarray(self.value(node), dtype=float)

    def truth(self, node: ast.expr) -> Any:
        value = self.value(node)
        if value.dtype != bool:
            raise FormulaError(
                f"{spell(node)!r} is not true or false. Write a comparison, such as "
                f"{spell(node)} > 0."
            )
        return value

    def compare(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Any:
        if isinstance(op, ast.In | ast.NotIn):
            if isinstance(right, ast.Call) and called(right) == "c":
                right = ast.List(right.args)
            if not isinstance(right, ast.List | ast.Tuple) or not right.elts:
                raise FormulaError(f"'in' needs a list such as [1, 2], not {spell(right)!r}.")
            found = reduce(np.logical_or, (self.compare(left, ast.Eq(), x) for x in right.elts))
            return found if isinstance(op, ast.In) else np.logical_not(found)
        sides = self.number(left), self.number(right)
        for node, side in zip((left, right), sides, strict=True):
            if np.isnan(side).any():
                raise FormulaError(
                    f"{spell(node)!r} is undefined for some values, so it cannot be compared."
                )
        return self.compared(_COMPARISONS[type(op)], *sides)

    def compared(self, operation: Callable[..., Any], left: Any, right: Any) -> Any:
        return operation(left, right)

    def call(self, node: ast.Call) -> Any:
        name = called(node)
        if name not in ELEMENTWISE:
            raise FormulaError(
                f"{spell(node)!r} is neither a known name nor a call of an allowed function "
                f"({', '.join(ELEMENTWISE)}). {suggestion(spell(node), self.variables)}"
            )
        function, count = ELEMENTWISE[name]
        if node.keywords or len(node.args) != count:
            raise FormulaError(f"{name} takes {count} unnamed argument(s): see {spell(node)!r}.")
        return function(*map(self.number, node.args))
