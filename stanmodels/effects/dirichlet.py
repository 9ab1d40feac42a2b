"""Dirichlet-process effects.

`latent` holds, for each draw: G as `dp_weights` and centred `dp_atoms`; its mean `dp_mean`; each
unit's atom `dp_labels`; their number `dp_clusters`; and `dp_scale`, by which the reported
parameters and atoms are multiplied to reach the link's scale (1 unless the model is rescaled).
Draws from Stan also keep its `dp_stick_z` and `dp_atom_z`.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import log_ndtr

from stanmodels.arrays import Floats
from stanmodels.data.types import Rows
from stanmodels.effects.base import Effects, stream
from stanmodels.families import Family
from stanmodels.parameters import Parameters
from stanmodels.priors import Gamma, Prior

LAST_WEIGHT = 0.001
MOST_ATOMS = 400


@dataclass(frozen=True)
class DirichletEffects(Effects):
    error_variance: float = 0.0  # of the link, where results are on the identified scale; else 0

    kind = "dp"
    program = "effects/dirichlet.stan"

    @property
    def names(self) -> tuple[str, ...]:
        return ("dp_precision", "dp_sd")

    @property
    def per_row(self) -> bool:
        return not self.terms[0].columns

    @property
    def rescaled(self) -> bool:
        return self.error_variance > 0

    def default_priors(self, unit: float) -> tuple[Prior, ...]:
        return Gamma(2, 2), Gamma(2, 2 / unit)

    def predictor(self, given: Parameters, rows: Rows) -> tuple[Floats, Parameters]:
        eta, _ = super().predictor(given, rows)
        scale = given.latent["dp_scale"][:, None]
        latent = given.latent | {"dp_atoms": scale * given.latent["dp_atoms"]}
        return scale * eta, replace(given, thresholds=scale * given.thresholds, latent=latent)

    def of_rows(self, given: Parameters, rows: Rows, seed: int) -> Floats:
        """With dp(), every row is a new unit."""
        size = len(self.terms[0].levels)
        unit = np.arange(len(rows.offset)) if self.per_row else rows.groups[0]
        labels = np.zeros((len(given), len(unit)), dtype=np.intp)
        labels[:, unit < size] = given.latent["dp_labels"][:, unit[unit < size]]
        reached = np.cumsum(given.latent["dp_weights"], axis=1)
        for new in np.unique(unit[unit >= size]):
            chance = stream(seed, new).random((len(given), 1)) * reached[:, -1:]
            labels[:, unit == new] = (chance > reached).sum(axis=1, keepdims=True)
        return np.take_along_axis(given.latent["dp_atoms"], labels, axis=1)

    def averaged(self, family: Family, eta: Floats, given: Parameters) -> Floats:
        total = np.zeros(())
        for weight, atom in zip(
            given.latent["dp_weights"].T, given.latent["dp_atoms"].T, strict=True
        ):
            if weight.any():
                total = total + weight[:, None, None] * family.expected(eta + atom[:, None], given)
        return total


def atoms_needed(precisions: Floats, last_weight: float = LAST_WEIGHT) -> int:
    """The fewest atoms that leave the last one this weight, on average over these precisions."""
    left = precisions / (1 + precisions)
    enough = (H for H in range(2, MOST_ATOMS) if np.mean(left ** (H - 1)) < last_weight)
    return next(enough, MOST_ATOMS)


@dataclass(frozen=True)
class Truncation:
    """The stick-breaking of stan/effects/dirichlet.stan."""

    effects: DirichletEffects
    atoms: int

    @property
    def blocks(self) -> dict[str, int]:
        return {"stick_z": self.atoms - 1, "atom_z": self.atoms}

    def decode(self, z: Floats, hyper: Floats, points: Floats) -> dict[str, np.ndarray]:
        stick_z, atom_z = np.split(points, [self.atoms - 1], axis=1)
        log_left = log_ndtr(-stick_z) / hyper[:, :1]
        ones = np.ones((len(points), 1))
        weights = np.hstack([-np.expm1(log_left), ones])
        weights *= np.hstack([ones, np.exp(np.cumsum(log_left, axis=1))])
        mean = hyper[:, 1] * (weights * atom_z).sum(axis=1)
        atoms = hyper[:, 1:] * atom_z - mean[:, None]
        scale = ones[:, 0]
        if self.effects.rescaled:
            scale = np.sqrt(1 + (weights * atoms**2).sum(axis=1) / self.effects.error_variance)
            mean = 0 * mean  # it has no part in the rescaled model
        return {
            "dp_weights": weights,
            "dp_atoms": atoms / scale[:, None],
            "dp_mean": mean,
            "dp_scale": scale,
            "dp_stick_z": stick_z,
            "dp_atom_z": atom_z,
        }

    def encode(self, z: Floats, given: Parameters) -> Floats:
        return np.hstack([given.latent["dp_stick_z"], given.latent["dp_atom_z"]])

    def stan_data(self, membership: Any) -> dict[str, Any]:
        """`membership` is a sparse matrix of units by rows, in CSR form."""
        return {
            "H": self.atoms,
            "J": membership.shape[0],
            "entries": membership.nnz,
            "entry_count": membership.data,
            "entry_row": membership.indices + 1,
            "unit_start": membership.indptr + 1,
            "per_row": int(self.effects.per_row),
            "error_variance": self.effects.error_variance,
        }
