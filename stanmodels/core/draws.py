"""Draws of a model's variables, by name."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from stanmodels.arrays import Ints
from stanmodels.waiting import watched

CHUNK_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class Draws:
    """Each array is (draws, *dims), with the chains one after another. The values are those that
    users see, never the sampler's coordinates."""

    arrays: Mapping[str, np.ndarray]

    def __len__(self) -> int:
        return len(next(iter(self.arrays.values())))

    def __getitem__(self, name: str) -> np.ndarray:
        return self.arrays[name]

    def __contains__(self, name: str) -> bool:
        return name in self.arrays

    def __or__(self, more: Mapping[str, np.ndarray]) -> "Draws":
        return Draws({**self.arrays, **more})

    def flat(self, name: str) -> np.ndarray:
        """As (draws, elements)."""
        values = self.arrays[name]
        return values.reshape(len(values), prod(values.shape[1:]))

    def take(self, which: slice | Ints) -> "Draws":
        return Draws({name: values[which] for name, values in self.arrays.items()})

    def chunks(self, cells_per_draw: int) -> Iterator["Draws"]:
        """The draws in order, few enough at a time that the work on them stays small."""
        step = max(1, CHUNK_CELLS // max(1, cells_per_draw))
        starts = watched(range(0, len(self), step), "Going through the draws")
        return (self.take(slice(start, start + step)) for start in starts)

    @staticmethod
    def concatenate(parts: Sequence["Draws"]) -> "Draws":
        """Of the variables that every part has."""
        shared = [name for name in parts[0].arrays if all(name in part for part in parts)]
        return Draws({name: _padded([part[name] for part in parts]) for name in shared})


def _padded(arrays: list[np.ndarray]) -> np.ndarray:
    """Runs of a mixture differ in their number of components. Added ones have no weight."""
    if len({array.shape[1:] for array in arrays}) > 1:
        width = max(array.shape[1] for array in arrays)
        arrays = [np.pad(array, ((0, 0), (0, width - array.shape[1]))) for array in arrays]
    return np.concatenate(arrays)
