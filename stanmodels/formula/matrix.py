"""From terms to the columns of the design matrix, named and ordered as formulaic does."""

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.errors import LimitError
from stanmodels.formula import limits
from stanmodels.formula.levels import Levels
from stanmodels.formula.parsing import Variable
from stanmodels.formula.syntax import called
from stanmodels.formula.transforms import FACTORS

# A block of columns is a product of variables. True marks a factor without its reference level.
Block = tuple[tuple[str, bool], ...]


@dataclass(frozen=True)
class Coding:
    """How one variable becomes columns."""

    levels: Levels | None = None  # of a factor
    reference: int = 0
    suffixes: tuple[str, ...] = ("",)  # of a numeric variable's columns

    def parts(self, reduced: bool) -> list[tuple[int, str]]:
        """For each column, its level or its place in the basis, and the end of its name."""
        if self.levels is None:
            return list(enumerate(self.suffixes))
        names = enumerate(self.levels.names)
        if reduced:
            return [(i, f"[T.{name}]") for i, name in names if i != self.reference]
        return [(i, f"[{name}]") for i, name in names]


@dataclass(frozen=True)
class Part:
    """A list of terms, and its stretch of the design matrix."""

    blocks: tuple[Block, ...]
    columns: tuple[str, ...]
    start: int
    has_intercept: bool
    has_constant: bool  # an intercept, or what stands for one, such as thresholds

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + len(self.columns))

    @property
    def size(self) -> int:
        return len(self.columns) + self.has_intercept


def factor_call(variable: Variable) -> ast.Call | None:
    tree = variable.tree
    return tree if isinstance(tree, ast.Call) and called(tree) in FACTORS else None


def operand(variable: Variable) -> ast.expr:
    """What is computed for a variable: g for C(g), and otherwise all of it."""
    call = factor_call(variable)
    return call.args[0] if call else variable.tree


def plan(
    terms: Sequence[tuple[str, ...]],
    codings: Mapping[str, Coding],
    present: Iterable[tuple[str, ...]],
    rows: int,
) -> tuple[Block, ...]:
    """The blocks that span the terms once each, beside those that are `present`, of which the
    intercept is the empty one. Refuses a matrix past the limits."""
    spanned = set(map(frozenset, present))
    blocks: list[Block] = []
    widths: dict[str, int] = {}
    for term in terms:
        # With factors, a term spans one piece for each subset of them, each without references.
        choices = [
            [(name, True), None] if codings[name].levels else [(name, False)] for name in term
        ]
        pieces = [tuple(filter(None, choice)) for choice in product(*choices)]
        new = [piece for piece in pieces if frozenset(dict(piece)) not in spanned]
        spanned.update(frozenset(dict(piece)) for piece in new)
        merged = _merge(new)
        blocks += merged
        widths[":".join(term)] = sum(
            prod(len(codings[name].parts(reduced)) for name, reduced in block) for block in merged
        )
        limits.check_matrix(rows, sum(widths.values()), max(widths, key=widths.__getitem__))
    return tuple(blocks)


def _merge(pieces: list[Block]) -> list[Block]:
    """Joins B and B:g without g's reference level into B:g with all of its levels."""
    done: list[Block] = []
    for piece in sorted(pieces, key=len):
        while pair := next(_partners(piece, done), None):
            done.remove(pair[0])
            piece = pair[1]
        done.append(piece)
    return done


def _partners(piece: Block, done: list[Block]) -> Iterator[tuple[Block, Block]]:
    for other in done:
        extra = set(piece) - set(other)
        if len(piece) == len(other) + 1 and len(extra) == 1 and next(iter(extra))[1]:
            yield other, tuple((part[0], False) if part in extra else part for part in piece)


def layout(
    blocks: Sequence[Block], codings: Mapping[str, Coding]
) -> Iterator[list[tuple[str, int, str]]]:
    """For each column, its (variable, part, suffix) triples. The first variable runs fastest."""
    for block in blocks:
        parts = [[(name, *part) for part in codings[name].parts(cut)] for name, cut in block]
        for combination in product(*reversed(parts)):
            yield list(reversed(combination))


def column_name(parts: list[tuple[str, int, str]]) -> str:
    return ":".join(name + suffix for name, _, suffix in parts)


def build(
    blocks: Sequence[Block], codings: Mapping[str, Coding], values: Mapping[str, Any], rows: int
) -> Floats:
    """`values` holds each variable's numbers, or its positions among a factor's levels."""
    columns = list(layout(blocks, codings))
    limits.check_matrix(rows, len(columns), "the number of rows")
    try:
        X = np.ones((rows, len(columns)), order="F")
    except MemoryError:
        raise LimitError(
            f"A design matrix of {rows:,} rows and {len(columns):,} columns does not fit in "
            "memory. Use fewer terms or rows."
        ) from None
    with np.errstate(over="ignore", invalid="ignore"):
        for column, parts in zip(X.T, columns, strict=True):
            for name, part, _ in parts:
                value = values[name]
                if codings[name].levels:
                    column *= value == part
                else:
                    column *= value if value.ndim == 1 else value[:, part]
    return X
