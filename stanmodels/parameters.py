"""Draws of every parameter of a model, as reported: in the data's units, at x = 0."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from stanmodels.arrays import Floats, Ints

CHUNK_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class Parameters:
    """Each array's first axis is the draw, with the chains one after another."""

    coefficients: Floats  # (draws, slopes)
    intercept: Floats  # zeros where the model has none
    dispersion: Floats  # sigma or phi; ones where the family has neither
    thresholds: Floats  # (draws, categories - 1), or no columns
    hyper: Floats  # the effects' own parameters, in the order of `Effects.names`
    latent: dict[str, np.ndarray] = field(default_factory=dict)  # see each kind of effect

    def __len__(self) -> int:
        return len(self.intercept)

    def __getitem__(self, draws: slice | Ints) -> "Parameters":
        return Parameters(
            self.coefficients[draws],
            self.intercept[draws],
            self.dispersion[draws],
            self.thresholds[draws],
            self.hyper[draws],
            {name: values[draws] for name, values in self.latent.items()},
        )

    def chunks(self, cells_per_draw: int) -> Iterator["Parameters"]:
        """The draws in order, few enough at a time that the work on them stays small."""
        step = max(1, CHUNK_CELLS // max(1, cells_per_draw))
        return (self[start : start + step] for start in range(0, len(self), step))

    @staticmethod
    def concatenate(parts: Sequence["Parameters"]) -> "Parameters":
        return Parameters(
            np.concatenate([part.coefficients for part in parts]),
            np.concatenate([part.intercept for part in parts]),
            np.concatenate([part.dispersion for part in parts]),
            np.concatenate([part.thresholds for part in parts]),
            np.concatenate([part.hyper for part in parts]),
            {name: _padded([part.latent[name] for part in parts]) for name in parts[0].latent},
        )


def _padded(arrays: list[np.ndarray]) -> np.ndarray:
    """Runs of a Dirichlet process differ in their atoms' number; added ones have no weight."""
    if arrays[0].ndim == 1:
        return np.concatenate(arrays)
    width = max(array.shape[1] for array in arrays)
    return np.concatenate([np.pad(a, ((0, 0), (0, width - a.shape[1]))) for a in arrays])
