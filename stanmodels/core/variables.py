"""The named things that a model has draws of."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal, NamedTuple

Role = Literal[
    "coefficient", "threshold", "auxiliary", "parameter", "derived", "effect", "internal"
]
Support = Literal["real", "positive", "unit", "ordered", "count", "correlation"]


class Place(NamedTuple):
    """Where a row stands in a table that gives its model several columns."""

    name: str
    label: str
    column: str


@dataclass(frozen=True)
class Variable:
    """A scalar or an array. Its role decides where it is shown.

    A regression has coefficients, thresholds and auxiliary parameters, and a user's program has
    parameters and derived quantities. Each of their elements is a row of the summary. Effects are
    too many for that, and internal variables are only stored.
    """

    name: str
    role: Role
    support: Support = "real"
    dims: tuple[str, ...] = ()
    coords: tuple[Sequence[str] | range, ...] = ()  # the labels along each of `dims`
    row_names: tuple[str, ...] = ()  # in C order; by default `name` or `name[coords]`
    row_labels: tuple[str, ...] = ()  # for readers; by default the rows' names
    minor: bool = False  # left out of tables and figures, unless it is asked for
    may_be_constant: bool = False  # so that draws which never move are no fault
    places: tuple[Place, ...] = ()  # for every row, or none

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.coords))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_summarised(self) -> bool:
        return self.role not in ("effect", "internal")

    @cached_property
    def rows(self) -> tuple[str, ...]:
        if self.row_names or not self.dims:
            return self.row_names or (self.name,)
        return tuple(f"{self.name}[{','.join(map(str, at))}]" for at in product(*self.coords))

    @property
    def labels(self) -> tuple[str, ...]:
        return self.row_labels or self.rows
