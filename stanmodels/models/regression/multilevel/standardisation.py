"""The change of variables in stan/regression/multilevel, between effects and `effect_z`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats, Ints
from stanmodels.core.draws import CHUNK_CELLS, Draws
from stanmodels.models.regression.multilevel.group_program import coarse, suffixes
from stanmodels.models.regression.multilevel.grouped import Grouped
from stanmodels.numerics import blocks

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression


@dataclass(frozen=True, eq=False)
class Conditional:
    """A grouping's effects are normal, given their `root` and the likelihood's pull on them.

    Arrays of effects are (draws, groups, each).
    """

    root: Floats  # (draws, each, each)
    sharpness: Floats  # (draws,)
    factor: Floats  # (each, each, draws, groups), of the precision of root^-1 effects

    @classmethod
    def of(cls, root: Floats, sharpness: Floats, information: Floats) -> Conditional:
        draws, each, _ = root.shape
        products = np.einsum("n,naq,nbr->qrnab", sharpness, root, root).reshape(-1, each**2)
        precision = (products @ information.reshape(-1, each**2).T).reshape(each, each, draws, -1)
        precision[np.diag_indices(each)] += 1
        return cls(root, sharpness, blocks.cholesky(precision))

    def whitened(self, pull: Floats) -> Floats:
        """As (each, draws, groups)."""
        scaled = _times(pull, self.root * self.sharpness[:, None, None])
        return blocks.solve_lower(self.factor, np.moveaxis(scaled, 2, 0))

    def standard(self, pull: Floats, z: Floats) -> Floats:
        """root^-1 effects."""
        shifted = self.whitened(pull) + np.moveaxis(z, 2, 0)
        return np.moveaxis(blocks.solve_upper(self.factor, shifted), 0, 2)

    def effects(self, standard: Floats) -> Floats:
        return _times(standard, self.root.swapaxes(1, 2))

    def z(self, pull: Floats, effects: Floats) -> Floats:
        standard = np.moveaxis(_times(effects, np.linalg.inv(self.root).swapaxes(1, 2)), 2, 0)
        return np.moveaxis(blocks.times_upper(self.factor, standard) - self.whitened(pull), 0, 2)

    @property
    def log_narrowing(self) -> Floats:
        return -blocks.log_determinant(self.factor).sum(axis=1)


def _times(vectors: Floats, matrices: Floats) -> Floats:
    return vectors * matrices if matrices.shape[-1] == 1 else vectors @ matrices


@dataclass(frozen=True, eq=False)
class Standardisation:
    """Its arrays have the effects of all groupings side by side, each in its frame."""

    grouped: Sequence[Grouped]
    information: Sequence[Floats]  # for each grouping: (groups, each, each)
    pull: Floats
    pull_by_z: Floats
    pull_by_coarse: Floats  # with rows of zeros for the coarse effects
    sigma: float = 0.0  # at which these hold, if they are over sigma^2

    @classmethod
    def non_centred(cls, grouped: Sequence[Grouped], n_free: int) -> Standardisation:
        size = grouped[-1].effects.stop
        information = [np.zeros((one.size, one.each, one.each)) for one in grouped]
        by_coarse = np.zeros((size, len(coarse_effects(grouped))))
        return cls(grouped, information, np.zeros(size), np.zeros((size, n_free)), by_coarse)

    @cached_property
    def order(self) -> list[int]:
        """Of the groupings in the Stan program, which has the coarse ones first."""
        first = coarse(self.grouped)
        return sorted(range(len(self.grouped)), key=lambda i: i not in first)

    @cached_property
    def places(self) -> Ints:
        """Of the program's `effect_z` among the effects."""
        return np.concatenate([np.r_[self.grouped[i].effects] for i in self.order])

    @property
    def blocks(self) -> dict[str, int]:
        names, grouped = suffixes(self.grouped), self.grouped
        return {f"effect_z{names[i]}": grouped[i].size * grouped[i].each for i in self.order}

    def in_terms_of(self, shift: Floats, matrix: Floats) -> Standardisation:
        by_z = self.pull_by_z
        return replace(self, pull=self.pull + by_z @ shift, pull_by_z=by_z @ matrix)

    def conditional(self, i: int, draws: Draws) -> Conditional:
        sharpness = (self.sigma / draws["sigma"]) ** 2 if self.sigma else np.ones(len(draws))
        return Conditional.of(self.grouped[i].root(draws), sharpness, self.information[i])

    def _pull(self, one: Grouped, z: Floats, effects: Floats) -> Floats:
        own, given = one.effects, effects[:, coarse_effects(self.grouped)]
        total = (
            self.pull[own]
            + np.hstack([z, given]) @ np.hstack([self.pull_by_z[own], self.pull_by_coarse[own]]).T
        )
        return total.reshape(len(z), one.size, one.each)

    def _chunks(self, draws: Draws) -> Iterator[tuple[slice, Draws]]:
        step = max(1, CHUNK_CELLS // (4 * len(self.pull)))
        for start in range(0, len(draws), step):
            yield slice(start, start + step), draws.take(slice(start, start + step))

    def decode(self, z: Floats, draws: Draws, points: Floats) -> dict[str, np.ndarray]:
        return {"effects": self.decoded(z, draws, points)[0]}

    def decoded(self, z: Floats, draws: Draws, points: Floats) -> tuple[Floats, Floats]:
        """The reported effects, and what they add to the program's log density."""
        effects, density = (
            np.zeros(points.shape),
            np.full(len(z), -points.shape[1] * np.log(2 * np.pi) / 2),
        )
        back = np.argsort(self.places) if len(self.order) > 1 else slice(None)
        for some, chunk in self._chunks(draws):
            noise = points[some, back]
            for i in self.order:
                one, given = self.grouped[i], self.conditional(i, chunk)
                standard = given.standard(self._pull(one, z[some], effects[some]), one.of(noise))
                effects[some, one.effects] = given.effects(standard).reshape(len(chunk), -1)
                density[some] += (
                    given.log_narrowing - np.einsum("njq,njq->n", standard, standard) / 2
                )
        return self.reframed(effects), density

    def reframed(self, effects: Floats, back: bool = False) -> Floats:
        """From the frames to the reported effects, or `back`, in place."""
        for one in self.grouped:
            if (one.frame != np.eye(len(one.frame))).any():
                matrix = np.linalg.inv(one.to_reported) if back else one.to_reported
                effects[:, one.effects] = (one.of(effects) @ matrix.T).reshape(len(effects), -1)
        return effects

    def encode(self, z: Floats, draws: Draws) -> Floats:
        effects = self.reframed(draws["effects"].copy(), back=True)
        points = np.empty(effects.shape)
        for some, chunk in self._chunks(draws):
            for i, one in enumerate(self.grouped):
                pull = self._pull(one, z[some], effects[some])
                own = self.conditional(i, chunk).z(pull, one.of(effects[some]))
                points[some, one.effects] = own.reshape(len(chunk), -1)
        return points[:, self.places]

    def stan_data(self, model: Regression) -> dict[str, ArrayLike]:
        data: dict[str, ArrayLike] = {"sigma_0": self.sigma}
        for one, information, g in zip(
            self.grouped, self.information, suffixes(self.grouped), strict=True
        ):
            data[f"information{g}"] = information.reshape(
                (-1,) if one.is_scalar else (one.size, -1)
            )
            for name in ("pull", "pull_by_z", "pull_by_coarse"):
                data[name + g] = getattr(self, name)[one.effects]
        return data


def coarse_effects(grouped: Sequence[Grouped]) -> Ints:
    return np.array([j for i in coarse(grouped) for j in np.r_[grouped[i].effects]], dtype=np.intp)
