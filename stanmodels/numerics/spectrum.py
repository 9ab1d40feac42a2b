"""Roots and inverses of a symmetric matrix that may be singular, whatever its units."""

import numpy as np

from stanmodels.arrays import Floats

ZERO_EIGENVALUE = 1e-13  # per dimension


class Spectrum:
    """The eigendecomposition of a symmetric matrix, rescaled to a unit diagonal."""

    def __init__(self, matrix: Floats) -> None:
        diagonal = np.diag(matrix)
        self.scale = np.sqrt(np.where(diagonal > 0, diagonal, 1))
        self.values, self.vectors = np.linalg.eigh(matrix / np.outer(self.scale, self.scale))
        zero = ZERO_EIGENVALUE * len(matrix)
        self.kept = self.values > zero
        self.semidefinite = (self.values >= -zero).all() and not matrix[diagonal <= 0].any()

    def root(self) -> Floats:
        """R, such that R'R is the matrix, with as many rows as its rank."""
        return (self.vectors[:, self.kept] * np.sqrt(self.values[self.kept])).T * self.scale

    def inverse_root(self) -> Floats:
        """R, such that R R' is the matrix's (generalised) inverse."""
        return self.vectors[:, self.kept] / np.sqrt(self.values[self.kept]) / self.scale[:, None]

    def inverse(self) -> Floats:
        root = self.inverse_root()
        return root @ root.T

    def log_determinant(self) -> float:
        return float(np.log(self.values).sum() + 2 * np.log(self.scale).sum())
