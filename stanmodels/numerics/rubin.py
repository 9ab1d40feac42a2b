"""Rubin's (1987) rules, for draws that pool a finite number of imputations."""

from dataclasses import dataclass

import numpy as np

from stanmodels.arrays import Floats

STABLE_TO = 0.05  # the wanted relative error of an SD, over repeated imputing


@dataclass(frozen=True, eq=False)
class Rubin:
    parts: Floats  # (imputations, draws, ...)
    within: Floats
    between: Floats

    @classmethod
    def of(cls, values: Floats, imputations: int) -> "Rubin":
        """`values` is (draws, ...), with the imputations one after another."""
        parts = values.reshape(imputations, -1, *values.shape[1:])
        within = parts.var(axis=1, ddof=1).mean(axis=0)
        return cls(parts, within, parts.mean(axis=1).var(axis=0, ddof=1))

    @property
    def variance(self) -> Floats:
        return self.within + (1 + 1 / len(self.parts)) * self.between

    @property
    def missing_share(self) -> Floats:
        """Of the variance."""
        return 1 - (self.within + 1e-300) / (self.variance + 1e-300)

    @property
    def needed(self) -> Floats:
        """How many imputations make the SD stable (von Hippel, 2020)."""
        return np.ceil(1 + (self.missing_share / STABLE_TO) ** 2 / 2)
