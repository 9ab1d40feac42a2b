"""What only some models can do. Generic code asks with `isinstance`, and refuses by name."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats, Ints
from stanmodels.core.draws import Draws

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Cases:
    """The distinct cases of a model, whose log likelihoods come a bounded block at a time."""

    row_weights: Floats  # how many cases each row stands for
    case_of: Ints  # each row's
    index: pd.Index  # of the rows
    left_out: str  # what a case is, in words
    # For draws and the wanted cases: some of those cases, with values as (draws, cases).
    blocks: Callable[[Draws, Ints], Iterator[tuple[Ints, Floats]]]
    is_integrated: bool = False  # over each case's own effect, which is dear

    @property
    def weights(self) -> Floats:
        return np.bincount(self.case_of, self.row_weights).astype(float)


@runtime_checkable
class Pointwise(Protocol):
    def cases(self) -> Cases:
        """Raises EvidenceError where this model, unlike others of its class, has none."""


class Replication(Protocol):
    """The observed cases simulated again. A row of frequency w stands for w cases."""

    @property
    def row_of(self) -> Ints:
        """Each case's row."""

    def outcomes(self) -> Iterator[np.ndarray]:
        """Blocks of (draws, cases). Categories are given by their positions."""

    def category_counts(self) -> Iterator[Ints]:
        """Blocks of (draws, rows, categories): how each row's frequency is split."""

    def average_case(self, at_mean: bool) -> Floats:
        """Its expected outcome as (draws, 1 or categories), or that at the mean coefficients."""


@runtime_checkable
class Simulates(Protocol):
    def replicate(self, draws: Draws, seed: int, groups: str) -> Replication: ...


class MarginalPriors(Protocol):
    """The prior of each summary row as it is reported."""

    def exact(self, row: str) -> Callable[[Floats], Floats] | None:
        """The density, or None where it must be simulated with `sample`."""

    def sample(self, row: str) -> Floats: ...

    def is_proper(self, row: str) -> bool: ...


@runtime_checkable
class Generative(Protocol):
    """A model whose prior can be drawn from without Stan."""

    def without_likelihood(self) -> Self: ...

    def draw_prior(self, rng: np.random.Generator, size: int) -> Draws: ...

    def marginal_priors(self) -> MarginalPriors: ...

    def with_simulated_outcome(self, truth: Draws, rng: np.random.Generator) -> Self:
        """The model of outcomes simulated from one draw."""


@runtime_checkable
class VariablePrior(Protocol):
    def log_prior(self, draws: Draws) -> Floats: ...

    def with_prior_scaled(self, factor: float) -> Self:
        """With the slopes' priors so many times as wide."""

    def with_priors(self, stated: Mapping[str, object]) -> Self:
        """What `stated` does not mention stays as it was."""

    def shares_draws_with(self, other: Self) -> bool:
        """Whether the same draws stand for the same parameters in both."""

    def with_priors_of(self, other: Self) -> Self: ...


@runtime_checkable
class Refittable(Protocol):
    def on_rows(self, kept: np.ndarray) -> Self:
        """The same specification on the observations that a mask keeps."""


@runtime_checkable
class Illustrated(Protocol):
    """A model with figures of its own. Each takes a posterior first."""

    def figures(self) -> Mapping[str, Callable[..., Figure]]:
        """By the kind that `plot` is asked for."""

    def report_figures(self) -> Mapping[str, Callable[..., Figure]]:
        """By their captions. None may show a single row or group."""
