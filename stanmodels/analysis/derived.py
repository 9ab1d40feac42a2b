"""Labelled draws of something computed from a fit."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any, Generic

import numpy as np
import pandas as pd

from stanmodels.analysis import row_labels
from stanmodels.analysis.summary import few_imputations, summarise
from stanmodels.arrays import Floats
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import M
from stanmodels.errors import FormulaError, ModelError
from stanmodels.formula import expressions
from stanmodels.formula.levels import listing, show
from stanmodels.numerics.widening import Bounds, Widening

ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "**": np.power}
COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
MAX_TAIL_SHAPE = 0.7
NO_MEAN = "Its tails are too heavy for a mean and an SD, which a few draws would make."


@dataclass(frozen=True, eq=False)
class Derived(Generic[M]):
    posterior: Posterior[M]
    values: Floats  # (draws, rows), with the chains one after another
    index: pd.Index
    measure: str  # a row's name in a statement: "probability", "mean", "difference", ...
    title: str
    notes: tuple[str, ...] = ()
    alias: str = ""  # a further name for each row in a statement
    bounds: Bounds | None = None
    may_lack_mean: bool = False  # as a ratio may, or a count in a group that was never seen
    # For readers: the labels of the index's levels, and those of their values.
    level_labels: Mapping[str, str] = field(default_factory=dict)
    value_labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)
    subject: str = ""  # the outcome, for a figure's title
    contrast: str = ""  # what changes, in a few words

    @property
    def labelled_index(self) -> pd.Index:
        names = self.index.names
        levels = [
            [self.value_labels.get(name, {}).get(x, x) for x in self.index.get_level_values(i)]
            for i, name in enumerate(names)
        ]
        index = pd.MultiIndex.from_arrays(
            levels, names=[self.level_labels.get(x, x) for x in names]
        )
        return index if len(names) > 1 else index.get_level_values(0)

    @property
    def widening(self) -> Widening:
        return self.posterior.widening

    @cached_property
    def lacks_mean(self) -> np.ndarray:
        """The rows in which a few draws would make the mean."""
        if not self.may_lack_mean:
            return np.zeros(len(self.index), dtype=bool)
        # Hill's estimate of the tail's Pareto shape, from the farthest twentieth.
        distances = np.sort(np.abs(self.values - np.median(self.values, axis=0)), axis=0)
        tail = distances[-max(len(distances) // 20, 2) :]
        with np.errstate(all="ignore"):
            return ~(np.log(tail / tail[0]).mean(axis=0) <= MAX_TAIL_SHAPE) & (tail[0] > 0)

    def summary(
        self, quantiles: Sequence[float] | None, probability: float, rows: slice = slice(None)
    ) -> pd.DataFrame:
        draws, index = self.by_chain[..., rows], self.index[rows]
        table = summarise(draws, index, quantiles, probability, self.widening, self.bounds)
        table.loc[self.lacks_mean[rows], ["mean", "sd", "mcse"]] = np.nan
        return table

    @property
    def cautions(self) -> list[str]:
        labels = list(map(", ".join, self.keys))
        few = few_imputations(self.values, labels, self.widening.imputations)
        return [*few, NO_MEAN] if self.lacks_mean.any() else few

    @property
    def by_chain(self) -> Floats:
        return self.posterior.by_chain(self.values)

    @property
    def keys(self) -> list[tuple[str, ...]]:
        """Each row's labels as text."""
        return row_labels.keys(self.index)

    def probability(self, expression: str) -> float | pd.Series:
        """`measure` or `value` stands for each row in turn, and `measure[label]` for one row."""
        if _names_nothing(expression):
            raise FormulaError(
                f"{expression!r} names no row. Write {self.measure} for each row in turn, or "
                f"{self.measure}[{', '.join(self.keys[0])}] for one."
            )
        named: dict[str, Floats] = {}
        if self.index.is_unique:
            for key, column in zip(self.keys, self.values.T, strict=True):
                label = ", ".join(key)
                named |= dict.fromkeys([f"{self.measure}[{label}]", f"value[{label}]"], column)
                if len(key) == 1 and label:
                    named[label] = column
        generic = [name for name in (self.measure, "value", self.alias) if name]
        bare = "|".join(map(re.escape, generic))
        if not re.search(rf"(?<!\w)({bare})(?!\w|\s*\[)", re.sub(r"\[.*?\]", "[]", expression)):
            return expressions.probability(expression, named, self.widening)
        named = {name: column for name, column in named.items() if _within(name, expression)}
        each = [
            expressions.probability(
                expression, named | dict.fromkeys(generic, column), self.widening
            )
            for column in self.values.T
        ]
        return each[0] if len(each) == 1 else pd.Series(each, self.index, name=expression)

    def select(self, labels: Any) -> "Derived[M]":
        """By the index's own values, or by the labels that are printed for them."""
        try:
            rows, index, words = row_labels.picked(self.index, labels)
        except ModelError:
            rows, shown, words = row_labels.picked(self.labelled_index, labels)
            names = zip(self.index.names, self.labelled_index.names, strict=True)
            index = self.index[rows].droplevel([x for x, own in names if own not in shown.names])
        title = f"{self.title} [{words}]" if words else self.title
        is_named = self.subject and (index.nlevels < self.index.nlevels or len(index) == 1)
        subject = f"{self.subject}: {words}" if words and is_named else self.subject
        return replace(self, values=self.values[:, rows], index=index, title=title, subject=subject)

    def total(self, level: str | None = None) -> "Derived[M]":
        """Of all rows, or of those that differ only in one level."""
        title, others = f"Sum of ({self.title})", [x for x in self.index.names if x != level]
        if level is not None and level not in self.index.names:
            raise ModelError(f"There is no level {level!r}: {row_labels.level_words(self.index)}")
        if level is None or not others:
            values = self.values.sum(axis=1, keepdims=True)
            return self._new(values, pd.Index(["total"]), "total", title)
        rest = self.index.droplevel(level)
        kind, index = pd.factorize(rest)[0], rest.unique()
        values = np.zeros((len(index), len(self.values)))
        np.add.at(values, kind, self.values.T)
        if level == "category":  # of which a case has only one
            added = " or ".join(map(show, self.index.unique(level)))
            subject = self.subject and f"{self.subject}: {added}"
            return replace(self, values=values.T, index=index, subject=subject)
        return self._new(values.T, index, "total", title)

    def mapped(self, function: Callable[[Floats], Floats], name: str) -> "Derived[M]":
        """Draw by draw. `name` has {} for the present title."""
        index = pd.Index(["value"]) if list(self.index) == [self.measure] else self.index
        return self._new(function(self.values), index, "value", name.format(f"({self.title})"))

    def _new(self, values: Floats, index: pd.Index, measure: str, title: str) -> "Derived[M]":
        changed = {"values": values, "index": index, "measure": measure, "title": title}
        return replace(self, **changed, alias="", bounds=None, subject="", contrast="")

    def combine(self, sign: str, other: Any, reflected: bool = False) -> "Derived[M]":
        """Draw by draw, with a number or with the same fit's draws of something else."""
        measure = "difference" if sign == "-" else "value"
        index, notes = self.index, self.notes
        divides = sign in ("/", "**") and (reflected or sign == "**" or isinstance(other, Derived))
        heavy = self.may_lack_mean or divides or getattr(other, "may_lack_mean", False)
        if isinstance(other, Derived):
            if other.posterior is not self.posterior or len(other.values) != len(self.values):
                raise ModelError(
                    "These quantities come from different fits or different draws=, so their "
                    "draws do not pair up. Compute both from one fit, with an interaction if they "
                    "are for different cases."
                )
            if len(index) == 1:
                index = other.index if len(other.index) > 1 else pd.Index([measure])
            elif len(other.index) > 1 and self.keys != other.keys:
                raise ModelError(
                    "These quantities have different rows. Pick one from each, as in q[label]."
                )
            notes = tuple(dict.fromkeys(notes + other.notes))
            right, name = other.values, f"({other.title})"
        elif isinstance(other, Real):
            right, name = np.array(other), show(other)
            index = pd.Index([measure]) if list(index) == [self.measure] else index
        elif isinstance(other, pd.Series):
            right, unused = row_labels.matched(self.index, other)
            name = str(other.name or "a Series")
            if unused:
                notes += (f"Of {name}, these have no row and are left out: {listing(unused)}.",)
        else:
            raise ModelError(
                f"A quantity combines with a number, a Series or a quantity, not {other!r}."
            )
        order = -1 if reflected else 1
        sides, names = (self.values, right)[::order], (f"({self.title})", name)[::order]
        if sign in COMPARISONS:
            values, heavy = self.widening.compared(COMPARISONS[sign], *sides), False
        else:
            with np.errstate(all="ignore"):
                values = ARITHMETIC[sign](*sides)
        result = self._new(np.asarray(values, float), index, measure, f" {sign} ".join(names))
        return replace(result, notes=notes, may_lack_mean=heavy)


def _names_nothing(expression: str) -> bool:
    """A row labelled 7 must not turn "7 > 0.5" into a certainty."""
    if not isinstance(expression, str):
        raise FormulaError(f"Give a statement such as 'value > 0', not {expression!r}.")
    try:
        expressions.evaluate(expression, {})
    except FormulaError:
        return False
    return True


def _within(name: str, expression: str) -> bool:
    return "".join(name.split()) in "".join(expression.split())
