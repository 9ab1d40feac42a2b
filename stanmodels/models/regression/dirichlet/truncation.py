"""The stick-breaking of stan/regression/dirichlet/process.stan, and how many atoms it needs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.errors import EvidenceError, Option
from stanmodels.models.regression.dirichlet.unit_labels import membership

if TYPE_CHECKING:
    from stanmodels.models.regression.dirichlet.process import Dirichlet
    from stanmodels.models.regression.model import Regression

LAST_WEIGHT = 0.001
MAX_ATOMS = 400


def atoms_needed(precisions: Floats, last_weight: float = LAST_WEIGHT) -> int:
    """The fewest atoms that leave the last one this weight, on average over these precisions."""
    left = precisions / (1 + precisions)
    enough = (H for H in range(2, MAX_ATOMS) if np.mean(left ** (H - 1)) < last_weight)
    return next(enough, MAX_ATOMS)


@dataclass(frozen=True)
class Truncation:
    process: Dirichlet
    atoms: int

    @property
    def blocks(self) -> dict[str, int]:
        return {"stick_z": self.atoms - 1, "atom_z": self.atoms}

    def broken(self, draws: Draws, normals: Floats) -> dict[str, np.ndarray]:
        """G, from standard normals for its sticks and its atoms."""
        stick_z, atom_z = np.split(normals, [self.atoms - 1], axis=1)
        log_left = log_ndtr(-stick_z) / draws.flat("dp_precision")
        ones = np.ones((len(normals), 1))
        weights = np.hstack([-np.expm1(log_left), ones])
        weights *= np.hstack([ones, np.exp(np.cumsum(log_left, axis=1))])
        mean = draws["dp_sd"] * (weights * atom_z).sum(axis=1)
        atoms = draws.flat("dp_sd") * atom_z - mean[:, None]
        scale = ones[:, 0]
        if self.process.rescaled:
            scale = np.sqrt(1 + (weights * atoms**2).sum(axis=1) / self.process.error_variance)
            mean = 0 * mean  # it has no part in the rescaled model
        return {
            "dp_weights": weights,
            "dp_atoms": atoms / scale[:, None],
            "dp_mean": mean,
            "dp_scale": scale,
            "dp_stick_z": stick_z,
            "dp_atom_z": atom_z,
        }

    def in_terms_of(self, shift: Floats, matrix: Floats) -> Truncation:
        return self

    def decode(self, z: Floats, draws: Draws, points: Floats) -> dict[str, np.ndarray]:
        return self.broken(draws, points)

    def encode(self, z: Floats, draws: Draws) -> Floats:
        if "dp_stick_z" not in draws:
            raise EvidenceError(
                "With dp(), this needs draws from ",
                Option("method", "nuts"),
                ". Compare two fits with stm.bayes_factor instead.",
            )
        return np.hstack([draws["dp_stick_z"], draws["dp_atom_z"]])

    def stan_data(self, model: Regression) -> dict[str, ArrayLike]:
        counts = membership(model, self.process)
        return {
            "H": self.atoms,
            "U": counts.shape[0],
            "entries": counts.nnz,
            "entry_count": counts.data,
            "entry_row": counts.indices + 1,
            "group_start": counts.indptr + 1,
        }
