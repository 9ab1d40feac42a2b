"""A model together with its draws."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import repeat
from numbers import Integral
from typing import Generic, TypeVar

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.options import SEEDS, Options, checked_seed
from stanmodels.core.protocol import Model
from stanmodels.core.variables import Variable
from stanmodels.core.verdict import MAX_DIVERGENT, MAX_DIVERGENT_MIXTURE, Verdict, combined, judge
from stanmodels.errors import ModelError
from stanmodels.numerics import mixing
from stanmodels.numerics.widening import Widening

# Among thousands of single effects, some pass 1.01 by chance.
MAX_EFFECT_R_HAT = 1.05
MAX_CHECKED = 200  # elements of an effect or a derived quantity

M = TypeVar("M", bound=Model, covariant=True)


@dataclass(frozen=True, eq=False)
class Posterior(Generic[M]):
    model: M
    draws: Draws
    options: Options  # with the method and the engine that ran
    statistics: dict[str, np.ndarray] = field(default_factory=dict)  # each (chains, draws)
    strategy: str = ""  # how the draws were made, for the reader
    problems: tuple[str, ...] = ()  # faults that the draws alone do not show
    versions: dict[str, str] = field(default_factory=dict)
    # If there are any, this holds their chains and the first's model.
    imputations: tuple[Posterior[M], ...] = ()
    saved_verdict: Verdict | None = None  # where it rested on variables that were not saved

    @classmethod
    def pooled(cls, parts: Sequence[Posterior[M]], options: Options) -> Posterior[M]:
        first = parts[0]
        shared = [name for name in first.statistics if all(name in p.statistics for p in parts)]
        return cls(
            first.model,
            Draws.concatenate([part.draws for part in parts]),
            options,
            {name: np.concatenate([part.statistics[name] for part in parts]) for name in shared},
            f"{len(parts)} imputations, fitted one by one and pooled",
            versions=first.versions,
            imputations=tuple(parts),
        )

    @property
    def each(self) -> tuple[Posterior[M], ...]:
        """One posterior for each data set, in the order of the pooled draws."""
        return self.imputations or (self,)

    @property
    def widening(self) -> Widening:
        return Widening(len(self.each), self.model.design_df())

    @property
    def chains(self) -> int:
        return self.options.chains * len(self.each)

    def by_chain(self, values: np.ndarray) -> np.ndarray:
        """(all draws, ...) as (chains, draws, ...)."""
        return values.reshape(self.chains, len(values) // self.chains, *values.shape[1:])

    @cached_property
    def variable_of(self) -> dict[str, Variable]:
        """Each summary row's."""
        summarised = (variable for variable in self.model.variables if variable.is_summarised)
        return {row: variable for variable in summarised for row in variable.rows}

    @cached_property
    def labels(self) -> dict[str, str]:
        """Each summary row's."""
        summarised = (variable for variable in self.model.variables if variable.is_summarised)
        return {row: x for v in summarised for row, x in zip(v.rows, v.labels, strict=True)}

    @cached_property
    def rows(self) -> dict[str, Floats]:
        """The draws of each summary row."""
        rows: dict[str, Floats] = {}
        for variable in self.model.variables:
            if variable.is_summarised:
                values = self.model.values(variable.name, self.draws).astype(float, copy=False)
                rows |= zip(variable.rows, values.T, strict=True)
        return rows

    @property
    def main_rows(self) -> list[str]:
        """Those that tables and figures show unless others are asked for."""
        return [row for row, variable in self.variable_of.items() if not variable.minor]

    def table(self, rows: Sequence[str] | None = None) -> Floats:
        """Summary rows as (chains, draws, rows)."""
        return self.by_chain(np.column_stack([self.rows[row] for row in rows or self.rows]))

    def bounds(self, rows: Sequence[str]) -> tuple[Floats, Floats]:
        """The ends of these rows' supports."""
        supports = np.array([self.variable_of[row].support for row in rows])
        low = np.where(np.isin(supports, ["positive", "unit", "count"]), 0, -np.inf)
        high = np.where(np.isin(supports, ["unit", "correlation"]), 1, np.inf)
        return np.where(supports == "correlation", -1, low), high

    def parts(
        self, draws: int | None = None, seed: int | None = None
    ) -> Iterator[tuple[M, Draws, int]]:
        """For each imputed data set: its model, its draws and a seed for simulating from them.

        With `draws`, each chain gives an equal, evenly spaced share of at least that many.
        """
        seed = self.options.seed if seed is None else checked_seed(seed)
        if draws is not None and (not isinstance(draws, Integral) or draws < 10):
            raise ModelError(f"draws must be a whole number from 10 up, not {draws!r}.")
        for i, part in enumerate(self.each):
            own = part.draws
            if draws is not None and draws < len(self.draws):
                length = max(-(-draws // self.chains), 1)
                kept = np.linspace(0, self.options.draws - 1, length).round().astype(int)
                own = own.take(part.by_chain(np.arange(len(own)))[:, kept].ravel())
            yield part.model, own, seed + i * SEEDS

    def without_data(self, small_groups: bool) -> Posterior[M]:
        """The first imputation decides what is left out of all."""
        parts = []
        for part in self.each:
            model, draws = self.model.without_data(part.draws, small_groups)
            kept = {v.name: draws[v.name] for v in model.variables if v.name in draws}
            parts.append(replace(part._under(model), draws=Draws(kept)))
        return self._of_parts(parts)

    def anonymised(self) -> Posterior[M]:
        model = self.model.anonymised()
        return self._of_parts([part._under(model) for part in self.each])

    def _under(self, model: M) -> Posterior[M]:  # type: ignore[misc]
        """With the same verdict, in which rows have the names that this model gives them."""
        theirs = {x.name: x.rows for x in model.variables}
        problems = self.verdict.problems
        for variable in (x for x in self.model.variables if x.role in ("coefficient", "parameter")):
            names = theirs.get(variable.name) or repeat(variable.name)
            for old, new in zip(variable.rows, names, strict=False):
                problems = tuple(problem.replace(old, new) for problem in problems)
        return replace(self, model=model, saved_verdict=replace(self.verdict, problems=problems))

    def _of_parts(self, parts: Sequence[Posterior[M]]) -> Posterior[M]:
        if not self.imputations:
            return parts[0]
        pooled = Posterior.pooled(parts, self.options)
        return replace(pooled, strategy=self.strategy, problems=self.problems)

    @cached_property
    def verdict(self) -> Verdict:
        if self.saved_verdict:
            return self.saved_verdict
        if self.imputations:
            verdicts = [part.verdict for part in self.imputations]
            return combined(verdicts).with_problems(*self.problems)
        rows = [
            row
            for variable in self.model.variables
            if variable.is_summarised
            for row in variable.rows[
                _spaced(variable) if variable.role == "derived" else slice(None)
            ]
        ]
        verdict = judge(
            self.table(rows),
            rows,
            self.statistics,
            MAX_DIVERGENT_MIXTURE if self.model.geometry == "mixture" else MAX_DIVERGENT,
            {row for row in rows if self.variable_of[row].may_be_constant},
        )
        return verdict.with_problems(*self._unmixed_effects(), *self.problems)

    def _unmixed_effects(self) -> Iterator[str]:
        for variable in self.model.variables:
            if variable.role == "effect":
                values = self.model.values(variable.name, self.draws, _spaced(variable))
                r_hat = np.nan_to_num(mixing.r_hat(self.by_chain(values)), nan=1).max()
                if r_hat > MAX_EFFECT_R_HAT:
                    yield (
                        f"The chains disagree about single effects (R-hat {r_hat:.2f}): take more "
                        "draws."
                    )
                    return


def _spaced(variable: Variable) -> slice:
    return slice(None, None, -(-variable.size // MAX_CHECKED))
