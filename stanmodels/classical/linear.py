"""Linear algebra for normal proposals and for regressions with a normal prior."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from stanmodels.arrays import Floats
from stanmodels.errors import ModelError, PriorError
from stanmodels.numerics.spectrum import Spectrum

# For a prior that is not normal: the log of its ratio to the normal one that a sampler is given.
# It takes coefficients along the last axis and, in a normal regression, the variance.
Correction = Callable[..., Floats]


def cholesky_factor(covariance: Floats | None, dim: int, name: str = "proposal_cov") -> Floats:
    """L with L L' = covariance. A number or a vector is a diagonal, and None the identity."""
    matrix = np.asarray(1.0 if covariance is None else covariance, dtype=float)
    if matrix.shape in ((), (dim,)):
        matrix = np.eye(dim) * matrix
    problem = ModelError(f"{name} must be a symmetric, positive definite {dim} x {dim} matrix.")
    if matrix.shape != (dim, dim) or not np.isfinite(matrix).all():
        raise problem
    try:
        root = np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        raise problem from None
    sd = np.sqrt(np.diag(matrix))
    if (np.abs(matrix - matrix.T) > 1e-4 * np.outer(sd, sd)).any():
        raise problem
    return root


def precision_root(precision: Floats) -> Floats:
    """R with R'R = precision, with one row for each direction in which the prior is not flat."""
    spectrum = Spectrum(precision)
    if not spectrum.semidefinite:
        raise PriorError("The coefficients' prior precision must be positive semi-definite.")
    return spectrum.root()


@dataclass(frozen=True)
class Whitened:
    """A regression with unit error variance, in the coordinates u = triangle @ beta.

    Given the response, u is normal with identity covariance, and X @ beta = design @ u.
    """

    design: Floats
    prior_design: Floats
    prior_pull: Floats
    triangle: Floats

    def mean(self, response: Floats) -> Floats:
        return response @ self.design + self.prior_pull

    def coefficients(self, whitened: Floats) -> Floats:
        """beta for one u, or for each row of many."""
        return solve_triangular(self.triangle, whitened.T).T

    @property
    def log_jacobian(self) -> float:
        return float(np.log(np.abs(np.diag(self.triangle))).sum())


def whiten(X: Floats, prior_mean: Floats, prior_precision: Floats) -> Whitened:
    """Treat the prior as extra rows and take a QR decomposition: X'X would lose half the digits."""
    root = precision_root(prior_precision)
    stacked = np.vstack([X, root])
    orthogonal, triangle = np.linalg.qr(stacked)
    lengths = np.linalg.norm(stacked, axis=0)
    if len(stacked) < X.shape[1] or not (np.abs(np.diag(triangle)) > 1e-13 * lengths).all():
        raise ModelError(
            "Neither the data nor the prior identifies every coefficient. "
            "Drop a collinear predictor, or give the coefficients a proper prior."
        )
    design, prior_design = orthogonal[: len(X)], orthogonal[len(X) :]
    return Whitened(design, prior_design, (root @ prior_mean) @ prior_design, triangle)
