"""The change of variables in stan/regression/terms/varying.stan, between effects and `effect_z`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats, Ints
from stanmodels.core.draws import Draws

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

MAX_UPPER_GROUPS = 300


@dataclass(frozen=True, eq=False)
class Standardisation:
    grouping_of: Ints  # each group's
    upper: Ints  # the groups of coarser groupings, on which the others' effects are conditioned
    information: Floats
    pull: Floats
    pull_by_z: Floats
    pull_by_upper: Floats  # (groups, upper groups), with rows of zeros for the upper groups

    @classmethod
    def non_centred(cls, grouping_of: Ints, n_free: int) -> Standardisation:
        sizes, J = np.bincount(grouping_of), len(grouping_of)
        coarser = np.argsort(sizes, kind="stable")[:-1]
        coarser = coarser[np.cumsum(sizes[coarser]) <= MAX_UPPER_GROUPS]
        upper = np.flatnonzero(np.isin(grouping_of, coarser))
        zeros = np.zeros(J), np.zeros(J), np.zeros((J, n_free)), np.zeros((J, len(upper)))
        return cls(grouping_of, upper, *zeros)

    @property
    def blocks(self) -> dict[str, int]:
        return {"effect_z": len(self.pull)}

    def variance(self, sds: Floats) -> Floats:
        return 1 / (self.information + sds[..., self.grouping_of] ** -2.0)

    def to_effects(self, z: Floats, sds: Floats, effect_z: Floats) -> Floats:
        variance = self.variance(sds)
        own = variance * (self.pull + z @ self.pull_by_z.T) + np.sqrt(variance) * effect_z
        return own + variance * (own[..., self.upper] @ self.pull_by_upper.T)

    def decode(self, z: Floats, draws: Draws, points: Floats) -> dict[str, np.ndarray]:
        return {"effects": self.to_effects(z, draws["sd"], points)}

    def encode(self, z: Floats, draws: Draws) -> Floats:
        effects, variance = draws["effects"], self.variance(draws["sd"])
        pull = self.pull + z @ self.pull_by_z.T + effects[:, self.upper] @ self.pull_by_upper.T
        return (effects - variance * pull) / np.sqrt(variance)

    def stan_data(self, model: Regression) -> dict[str, ArrayLike]:
        return {
            "information": self.information,
            "pull": self.pull,
            "pull_by_z": self.pull_by_z,
            "J_upper": len(self.upper),
            "upper_groups": self.upper + 1,
            "pull_by_upper": self.pull_by_upper,
        }
