"""Normal intercepts. `latent["group_effects"]` holds every grouping's effects side by side."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stanmodels.arrays import Floats, Ints
from stanmodels.data.types import Rows
from stanmodels.effects.base import Effects, stream
from stanmodels.families import Family
from stanmodels.parameters import Parameters
from stanmodels.priors import Exponential, Prior

MOST_UPPER_GROUPS = 300


@dataclass(frozen=True)
class NormalEffects(Effects):
    kind = "normal"
    program = "effects/normal.stan"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"sd({term.name})" for term in self.terms)

    @property
    def sizes(self) -> Ints:
        return np.array([len(term.levels) for term in self.terms])

    @property
    def starts(self) -> Ints:
        """Where each grouping begins among all groups."""
        return np.cumsum(self.sizes) - self.sizes

    @property
    def grouping(self) -> Ints:
        """The grouping that each group belongs to."""
        return np.repeat(np.arange(len(self.terms)), self.sizes)

    @property
    def upper(self) -> Ints:
        """The groups of the coarser groupings, on which the others' effects are conditioned."""
        coarser = np.argsort(self.sizes, kind="stable")[:-1]
        coarser = coarser[np.cumsum(self.sizes[coarser]) <= MOST_UPPER_GROUPS]
        return np.flatnonzero(np.isin(self.grouping, coarser))

    def default_priors(self, unit: float) -> tuple[Prior, ...]:
        return (Exponential(1 / unit),) * len(self.terms)

    def of_rows(self, given: Parameters, rows: Rows, seed: int) -> Floats:
        total = np.zeros((len(given), len(rows.offset)))
        for g, (group, start, size) in enumerate(
            zip(rows.groups, self.starts, self.sizes, strict=True)
        ):
            known = group < size
            total[:, known] += given.latent["group_effects"][:, start + group[known]]
            for new in np.unique(group[~known]):
                effect = given.hyper[:, g] * stream(seed, g, new).standard_normal(len(given))
                total[:, group == new] += effect[:, None]
        return total

    def averaged(self, family: Family, eta: Floats, given: Parameters) -> Floats:
        return family.expected(eta, given, sd=np.linalg.norm(given.hyper, axis=1))


@dataclass(frozen=True, eq=False)
class Standardisation:
    """The change of variables in stan/effects/normal.stan, between effects and `effect_z`."""

    effects: NormalEffects
    information: Floats
    pull: Floats
    pull_by_z: Floats
    pull_by_upper: Floats  # (groups, upper groups), with rows of zeros for the upper groups

    @classmethod
    def non_centred(cls, effects: NormalEffects, n_free: int) -> "Standardisation":
        J, upper = len(effects.grouping), len(effects.upper)
        return cls(effects, np.zeros(J), np.zeros(J), np.zeros((J, n_free)), np.zeros((J, upper)))

    @property
    def blocks(self) -> dict[str, int]:
        return {"effect_z": len(self.pull)}

    def variance(self, sds: Floats) -> Floats:
        return 1 / (self.information + sds[..., self.effects.grouping] ** -2.0)

    def to_effects(self, z: Floats, sds: Floats, effect_z: Floats) -> Floats:
        variance = self.variance(sds)
        own = variance * (self.pull + z @ self.pull_by_z.T) + np.sqrt(variance) * effect_z
        return own + variance * (own[..., self.effects.upper] @ self.pull_by_upper.T)

    def decode(self, z: Floats, hyper: Floats, points: Floats) -> dict[str, np.ndarray]:
        return {"group_effects": self.to_effects(z, hyper, points)}

    def encode(self, z: Floats, given: Parameters) -> Floats:
        effect, variance = given.latent["group_effects"], self.variance(given.hyper)
        by_upper = effect[:, self.effects.upper] @ self.pull_by_upper.T
        pull = self.pull + z @ self.pull_by_z.T + by_upper
        return (effect - variance * pull) / np.sqrt(variance)

    def stan_data(self, groups: tuple[Ints, ...]) -> dict[str, Any]:
        effects = self.effects
        return {
            "G": len(effects.terms),
            "J": len(self.pull),
            "grouping": effects.grouping + 1,
            "group": np.array(groups) + effects.starts[:, None] + 1,
            "information": self.information,
            "pull": self.pull,
            "pull_by_z": self.pull_by_z,
            "J_upper": len(effects.upper),
            "upper_groups": effects.upper + 1,
            "pull_by_upper": self.pull_by_upper,
        }
