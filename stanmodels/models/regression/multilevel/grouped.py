"""One grouping's effects: their terms, their covariance and their places among all effects."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stanmodels.arrays import Floats, Ints
from stanmodels.core.draws import Draws
from stanmodels.data.types import Grouping, Rows
from stanmodels.numerics.blocks import correlation_root


@dataclass(frozen=True, eq=False)
class Grouped:
    """A group has an effect for each term and, in a multinomial model, each other category.

    The priors and the sampler may have the terms' columns centred: `Z @ frame`. The reported
    effects are then `frame` times theirs.
    """

    grouping: Grouping
    place: int  # among the design's groupings
    terms: tuple[str, ...]  # "Intercept", and the names of the slopes
    columns: Ints  # each term's in X, or -1
    blocks: Ints  # terms are correlated if they have the same number here
    frame: Floats
    categories: tuple[str, ...]  # those with effects of their own, or none
    reference: int  # the other one's place
    sd_name: str  # of the variable that has the SDs in the frame
    first_effect: int
    first_sd: int
    first_partial: int

    @property
    def name(self) -> str:
        return self.grouping.name

    @property
    def size(self) -> int:
        return len(self.grouping.levels)

    @property
    def width(self) -> int:
        return len(self.categories) or 1

    @property
    def each(self) -> int:
        """How many effects a group has."""
        return len(self.terms) * self.width

    @property
    def has_slopes(self) -> bool:
        return bool((self.columns >= 0).any())

    @property
    def is_scalar(self) -> bool:
        """Whether a group has an intercept and nothing else."""
        return not self.has_slopes and not self.categories

    @property
    def effects(self) -> slice:
        return slice(self.first_effect, self.first_effect + self.size * self.each)

    @property
    def sds(self) -> slice:
        return slice(self.first_sd, self.first_sd + len(self.terms))

    @property
    def partials(self) -> slice:
        return slice(self.first_partial, self.first_partial + len(self.pairs))

    @cached_property
    def are_correlated(self) -> np.ndarray:
        """For each pair of terms below the diagonal, row by row."""
        later, earlier = np.tril_indices(len(self.terms), -1)
        return self.blocks[later] == self.blocks[earlier]

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """The correlated ones, each with the earlier term first."""
        later, earlier = np.array(np.tril_indices(len(self.terms), -1))[:, self.are_correlated]
        return list(zip(earlier.tolist(), later.tolist(), strict=True))

    @property
    def sd_rows(self) -> list[str]:
        return [
            f"sd({self.name}{f': {x}' if j >= 0 else ''})"
            for x, j in zip(self.terms, self.columns, strict=True)
        ]

    @property
    def cor_rows(self) -> list[str]:
        return [f"cor({self.name}: {self.terms[a]}, {self.terms[b]})" for a, b in self.pairs]

    @property
    def effect_names(self) -> list[str]:
        """Of one group's effects."""
        return [f"{k}: {x}" for x in self.terms for k in self.categories] or list(self.terms)

    def Z(self, rows: Rows) -> Floats:
        """(rows, terms)."""
        Z = np.ones((len(rows), len(self.terms)))
        Z[:, self.columns >= 0] = rows.X[:, self.columns[self.columns >= 0]]
        return Z

    def of(self, effects: Floats) -> Floats:
        """Its part of all effects, as (draws, groups, each)."""
        return effects[:, self.effects].reshape(len(effects), self.size, self.each)

    def term_root(self, draws: Draws) -> Floats:
        """A root of the terms' covariance in the frame: (draws, terms, terms)."""
        partials = np.zeros((len(draws), len(self.are_correlated)))
        if self.pairs:
            partials[:, self.are_correlated] = 2 * draws["partial_cor"][:, self.partials] - 1
        return draws[self.sd_name][:, self.sds, None] * correlation_root(partials, len(self.terms))

    @cached_property
    def contrast_root(self) -> Floats:
        """Each category has an independent effect. These are differences from the reference."""
        return np.linalg.cholesky((np.eye(self.width) + 1) / 2)

    def root(self, draws: Draws) -> Floats:
        """The same for all of a group's effects."""
        return np.kron(self.term_root(draws), self.contrast_root)

    @cached_property
    def to_reported(self) -> Floats:
        return np.kron(self.frame, np.eye(self.width))

    def drawn(self, draws: Draws, count: int, rng: np.random.Generator) -> Floats:
        """The reported effects of new groups: (draws, count, each)."""
        noise = rng.standard_normal((len(draws), count, self.each))
        root = self.to_reported @ self.root(draws)
        return root * noise if self.each == 1 else noise @ root.swapaxes(1, 2)

    def added(self, effects: Floats, group: Ints, rows: Rows) -> Floats:
        """What the effects (draws, groups, each) add to eta for rows in these groups."""
        by_term = effects.reshape(*effects.shape[:2], len(self.terms), self.width)
        total: Floats = np.zeros(())
        for term, column in enumerate(self.columns):
            own = by_term[:, :, term].take(group, axis=1)
            if column >= 0:
                own *= rows.X[:, column, None]
            total = own if term == 0 else np.add(total, own, out=total)
        return np.insert(total, self.reference, 0, axis=2) if self.categories else total[..., 0]
