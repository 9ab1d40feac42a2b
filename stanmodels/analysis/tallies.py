"""Observed and simulated outcomes, counted by class within subgroups."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from stanmodels.analysis.bins import Bins
from stanmodels.analysis.subgroups import Subgroups
from stanmodels.arrays import Floats, Ints
from stanmodels.core.capabilities import Replication
from stanmodels.core.observations import Observations

MAX_KEPT = 20_000_000


@dataclass(frozen=True, eq=False)
class Simulated:
    """One data set's observations, and their replications."""

    observed: Observations
    replication: Replication
    draws: int

    def outcomes(self) -> Iterable[np.ndarray]:
        """In blocks of draws. They are kept, unless they are very many."""
        is_small = self.draws * len(self.replication.row_of) <= MAX_KEPT
        return self._kept if is_small else self.replication.outcomes()

    @cached_property
    def _kept(self) -> list[np.ndarray]:
        return list(self.replication.outcomes())

    @property
    def weights(self) -> Floats:
        """Of each case."""
        survey = self.observed.weight_kind == "survey"
        return self.observed.weights if survey else np.ones(len(self.replication.row_of))


@dataclass(frozen=True, eq=False)
class Tally:
    """A cell is a subgroup, and they stand side by side. The last axis has each class's weighted
    count and then, for a numeric outcome, its weighted sum."""

    observed: Floats  # (imputations, cells, statistics)
    replicated: Floats  # (imputations, draws, cells, statistics)
    sizes: Floats  # (imputations, cells)
    crossed: Floats  # (observed, predicted) classes: the mean weighted count over draws

    def shares(self) -> tuple[Floats, Floats]:
        """Observed, as (cells, statistics), and replicated, with all draws in front."""
        sizes = np.where(self.sizes > 0, self.sizes, np.nan)[..., None]
        replicated = (self.replicated / sizes[:, None]).reshape(-1, *self.observed.shape[1:])
        return self.observed.sum(axis=0) / self.sizes.sum(axis=0)[:, None], replicated


def tally(parts: Sequence[Simulated], bins: Bins, subgroups: Sequence[Subgroups]) -> Tally:
    each = (_one(part, bins, _membership(subgroups, i)) for i, part in enumerate(parts))
    observed, replicated, sizes, crossed = map(np.array, zip(*each, strict=True))
    return Tally(observed, replicated, sizes, crossed.mean(axis=0))


def _membership(subgroups: Sequence[Subgroups], part: int) -> sparse.csr_array:
    """(cells, rows)."""
    return sparse.vstack([_indicators(x.of_rows[part], len(x.labels)) for x in subgroups], "csr")


def _indicators(codes: Ints, size: int) -> sparse.csr_array:
    rows = np.flatnonzero(codes >= 0)
    return sparse.csr_array((np.ones(len(rows)), (codes[rows], rows)), (size, len(codes)))


def _one(part: Simulated, bins: Bins, cells: sparse.csr_array) -> tuple[Floats, ...]:
    sample, size = part.observed, len(bins.labels)
    values = sample.y / sample.trials

    def summed(members: sparse.csr_array, values: Floats) -> Floats:
        """From (draws, cases) to (draws, cells, statistics)."""
        by_case = np.ascontiguousarray(values.T)
        classes = by_case if sample.categories else bins.of(by_case)
        totals = [members @ (classes == k).astype(float) for k in range(size)]
        return np.transpose(totals if sample.categories else [*totals, members @ by_case])

    observed = summed(cells * sample.weights, values[None])[0]
    # The observed classes are further cells, which make the cross-table.
    both = sparse.vstack([cells, _indicators(bins.of(values), size)], "csr")
    if sample.weight_kind == "frequency" and sample.categories:
        counts = part.replication.category_counts()
        replicated = np.array([both @ one for block in counts for one in block])
    else:
        row_of = part.replication.row_of
        members, trials = (both[:, row_of] * part.weights).tocsr(), sample.trials[row_of]
        replicated = np.vstack([summed(members, x / trials) for x in part.outcomes()])
    crossed = replicated[:, -size:, :size].mean(axis=0)
    return observed, replicated[:, :-size], cells @ sample.weights, crossed
