"""The fitted cases' outcomes simulated again, a few draws at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stanmodels.analysis import cases
from stanmodels.analysis.prediction import new_effects
from stanmodels.arrays import Floats, Ints
from stanmodels.errors import LimitError
from stanmodels.model import Model
from stanmodels.parameters import Parameters

MOST_CASES = 10_000_000
_REPLICATION = 2**62 + 1


@dataclass(frozen=True, eq=False)
class Replication:
    model: Model
    given: Parameters
    seed: int
    groups: str

    @cached_property
    def row_of(self) -> Ints:
        """Each case's row: one of frequency w stands for w cases."""
        sample = self.model.sample
        if self.model.design.weight_kind != "frequency":
            return np.arange(len(sample.y))
        if self.model.n > MOST_CASES:
            raise LimitError(
                f"The frequency weights stand for {self.model.n:,} cases, and at most "
                f"{MOST_CASES:,} can be simulated one by one. Check a fit to a subsample."
            )
        return np.repeat(np.arange(len(sample.y)), sample.weights.astype(np.int64))

    @property
    def weights(self) -> Floats:
        """Of each case."""
        survey = self.model.design.weight_kind == "survey"
        return self.model.sample.weights if survey else np.ones(len(self.row_of))

    def outcomes(self) -> Iterator[np.ndarray]:
        """Blocks of (draws, cases). Categories are given by their positions."""
        model, rng = self.model, np.random.default_rng([self.seed, _REPLICATION])
        trials = model.sample.trials[self.row_of]
        alone = (np.arange(len(trials)),) * len(model.effects.terms)
        for chunk in self.given.chunks(len(trials)):
            eta, given = self._predictor(chunk, rng)
            eta = eta[:, self.row_of]
            if cases.is_averaged(model, self.groups):
                eta += new_effects(model.effects, given, alone, rng)
            yield model.family.simulate(rng, trials, eta, given)

    def category_counts(self) -> Iterator[Ints]:
        """Blocks of (draws, rows, categories): how each row's frequency is split, however large."""
        model, rng = self.model, np.random.default_rng([self.seed, _REPLICATION])
        frequencies = model.sample.weights.astype(np.int64)
        for chunk in self.given.chunks(len(frequencies) * len(model.counts)):
            eta, given = self._predictor(chunk, rng)
            if cases.is_averaged(model, self.groups):
                chances = model.effects.averaged(model.family, eta, given)
            else:
                chances = model.family.expected(eta, given)
            if model.family.kind == "binary":
                chances = np.concatenate([np.maximum(1 - chances, 0), chances], axis=2)
            yield rng.multinomial(frequencies, chances / chances.sum(axis=2, keepdims=True))

    def _predictor(self, chunk: Parameters, rng: np.random.Generator) -> tuple[Floats, Parameters]:
        """With the effects that a group's rows share."""
        effects, sample = self.model.effects, self.model.sample
        eta, given = effects.predictor(chunk, sample)
        if not effects.terms or cases.is_averaged(self.model, self.groups):
            return eta, given
        if self.groups == "new":
            return eta + new_effects(effects, given, sample.groups, rng), given
        return eta + effects.of_rows(given, sample, self.seed), given
