"""What the data layer hands to the rest of the package."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats, Ints
from stanmodels.core.observations import OutcomeKind


@dataclass(frozen=True)
class Outcome:
    """The left side of the formula."""

    name: str  # as written, such as "trust" or "log(income)"
    kind: OutcomeKind
    categories: tuple[str, ...] = ()  # distinct labels, lowest first; binary: (failure, success)
    reference: int = 0  # among a nominal outcome's


@dataclass(frozen=True)
class Grouping:
    """One `(1 | group)`, `dp(group)` or `dp()`. `(1 | a/b)` makes two: "a" and "a:b"."""

    kind: Literal["normal", "dp"]
    name: str  # "judge" or "state:county"; "" for dp()
    columns: tuple[str, ...]  # empty for dp()
    levels: tuple[str, ...]  # the groups' labels; empty for dp()
    withheld: int = 0  # further groups, which were left out of a saved fit

    @property
    def size(self) -> int:
        return len(self.levels) + self.withheld


@dataclass(frozen=True)
class Rows:
    """Cases as numbers: what a linear predictor needs."""

    X: Floats  # the columns of every part of the design, in the data's units and with no intercept
    offset: Floats
    trials: Floats  # ones unless the outcome counts successes
    # Per effect, each row's position in its `levels`. In new data, positions from len(levels) up
    # stand for unseen groups. For dp() it is -1.
    groups: tuple[Ints, ...]
    rivals: "Rivals | None" = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.offset)

    def take(self, which: slice | Ints) -> "Rows":
        groups = tuple(group[which] for group in self.groups)
        rivals = self.rivals and replace(self.rivals, own=self.rivals.own[which])
        return Rows(self.X[which], self.offset[which], self.trials[which], groups, rivals=rivals)

    def in_sets(self, sets: Ints | None) -> "Rows":
        """As each other's rivals, in the choice sets that these number."""
        alone = Rows(self.X, self.offset, self.trials, self.groups)
        if sets is None:
            return alone
        return replace(alone, rivals=Rivals(alone, sets, members_of(sets), np.arange(len(sets))))


@dataclass(frozen=True)
class Rivals:
    """The other rows of each row's choice set, which stay with it when some rows are taken."""

    whole: Rows
    sets: Ints  # of the whole's rows
    members: Ints  # from `members_of`
    own: Ints  # the row of the whole that each row stands in for

    def others(self) -> tuple[Rows, Ints]:
        """Those that matter, and each row's among them as (rows, rivals), with -1 for none."""
        members = self.members[self.sets[self.own]]
        is_rival = (members >= 0) & (members != self.own[:, None])
        needed = np.unique(np.maximum(members, 0))
        return self.whole.take(needed), np.where(is_rival, np.searchsorted(needed, members), -1)


def members_of(sets: Ints) -> Ints:
    """Each set's rows, filled up with -1."""
    place = pd.Series(sets).groupby(sets).cumcount().to_numpy()
    members = np.full((sets.max() + 1, place.max() + 1), -1)
    members[sets, place] = np.arange(len(sets))
    return members


@dataclass(frozen=True)
class WeightedRows(Rows):
    """Rows with their outcomes: what a likelihood needs."""

    y: Floats  # ordinal and binary outcomes: the position in `Outcome.categories`
    weights: Floats  # ones, frequency weights, or survey weights scaled to a mean of one

    def take(self, which: slice | Ints) -> "WeightedRows":
        rows = super().take(which)
        return WeightedRows(**vars(rows), y=self.y[which], weights=self.weights[which])


@dataclass(frozen=True)
class Sample(WeightedRows):
    """The rows that a model is fitted to."""

    frame: pd.DataFrame  # the used rows and columns, cleaned, under the input's index
    positions: Ints  # where each used row stood in the input


@dataclass(frozen=True)
class Accounting:
    """What became of the input's rows, and what the user should know about them."""

    n_given: int
    n_used: int
    missing: dict[str, int]  # rows lacking a value, for each column that lacks any
    notices: tuple[str, ...]
