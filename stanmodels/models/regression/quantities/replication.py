"""The fitted cases' outcomes simulated again, a few draws at a time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from stanmodels.arrays import Floats, Ints
from stanmodels.core.draws import Draws
from stanmodels.core.options import Stream, generator
from stanmodels.data.types import Rows
from stanmodels.errors import LimitError, ModelError
from stanmodels.models.regression.families.family import Values
from stanmodels.models.regression.quantities import cases

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

MAX_CASES = 10_000_000


@dataclass(frozen=True, eq=False)
class ReplicatedCases:
    """groups: "known" keeps each group's effect, "new" draws it afresh, and "average" draws one
    for each case."""

    model: Regression
    draws: Draws
    seed: int
    groups: str

    def __post_init__(self) -> None:
        cases.is_averaged(self.model, self.groups)

    @cached_property
    def row_of(self) -> Ints:
        sample = self.model.sample
        if self.model.design.weight_kind != "frequency":
            return np.arange(len(sample))
        if self.model.n > MAX_CASES:
            raise LimitError(
                f"The frequency weights stand for {self.model.n:,} cases, and at most "
                f"{MAX_CASES:,} can be simulated one by one. Check a fit to a subsample."
            )
        return np.repeat(np.arange(len(sample)), sample.weights.astype(np.int64))

    def outcomes(self) -> Iterator[np.ndarray]:
        model, rng = self.model, generator(self.seed, Stream.REPLICATION)
        trials = model.sample.trials[self.row_of]
        for chunk in self.draws.chunks(len(trials)):
            values = self._shared(chunk, rng)
            values |= {
                name: values[name][:, self.row_of] for name in model.predictors if name != "errors"
            }
            if cases.is_averaged(model, self.groups):
                values = cases.with_new_effects(
                    model, chunk, model.sample.take(self.row_of), values, rng
                )
            yield model.family.simulate(rng, trials, values)

    def category_counts(self) -> Iterator[Ints]:
        model, rng = self.model, generator(self.seed, Stream.REPLICATION)
        frequencies = model.sample.weights.astype(np.int64)
        for chunk in self.draws.chunks(len(frequencies) * len(model.counts)):
            if cases.is_averaged(model, self.groups):
                chances = model.expected_on_average(chunk, model.sample)
            else:
                chances = model.family.expected(self._shared(chunk, rng))
            chances = self._by_category(chances)
            yield rng.multinomial(frequencies, chances / chances.sum(axis=2, keepdims=True))

    def average_case(self, at_mean: bool) -> Floats:
        """At the mean of every column of the design, averaged over any effects. Their distribution
        keeps its draws, since a mean of atoms has no meaning."""
        model, draws, sample = self.model, self.draws, self.model.sample
        if sample.rivals:
            raise ModelError("A conditional logit has no average case, since that has no rivals.")
        if at_mean:
            names = [x.name for x in model.variables if x.role in ("coefficient", "threshold")]
            draws |= {x: np.broadcast_to(draws[x].mean(axis=0), draws[x].shape) for x in names}
        shares = sample.weights / sample.weights.sum()
        case = Rows((shares @ sample.X)[None], np.array([shares @ sample.offset]), np.ones(1), ())
        with np.errstate(over="ignore"):
            return self._by_category(model.expected_on_average(draws, case))[:, 0]

    def _by_category(self, expected: Floats) -> Floats:
        if self.model.family.kind != "binary":
            return expected
        return np.concatenate([np.maximum(1 - expected, 0), expected], axis=2)

    def _shared(self, chunk: Draws, rng: np.random.Generator) -> Values:
        """With the effects that a group's rows share."""
        model, sample = self.model, self.model.sample
        averaged = cases.is_averaged(model, self.groups)
        if not averaged and self.groups != "new":
            return model.evaluate(chunk, sample, self.seed)
        values = model.evaluate(chunk, sample, leaving_out=model.effects)
        return (
            values
            if averaged
            else cases.with_new_effects(model, chunk, sample, values, rng, sample.groups)
        )
