"""A normal approximation to a scaling model's posterior, with every row and column on its own.

Each Newton step uses the log likelihood averaged over the uncertainty in eta. At the mode itself,
an item that splits the members perfectly would seem to have no curvature at all.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse.linalg import svds

from stanmodels.arrays import Floats

if TYPE_CHECKING:
    from stanmodels.models.measurement.scaling import Scaling

MAX_ROUNDS, SETTLED = 60, 0.02  # the root mean square of a round's moves, in posterior SDs
MAX_STEP, SHAPE_STEP = 1.0, 0.02
MIN_PRIOR_PRECISION = 0.3
MIN_KNOWN = 0.1  # the share of a dimension's variance that stays with the means


@dataclass(eq=False)
class Side:
    """The rows or the columns: each one's mean and precision."""

    mean: Floats
    precision: Floats

    @property
    def covariance(self) -> Floats:
        return np.linalg.inv(self.precision)


@dataclass(eq=False)
class MeanField:
    model: Scaling
    rows: Side  # the position, and any effect
    columns: Side  # the slopes, and the intercept
    shapes: Floats
    shape_sd: Floats
    slope_sd: float

    @classmethod
    def of(cls, model: Scaling) -> MeanField:
        (residuals, effects, intercepts, shapes), D = model.first_guess(), model.dimensions
        start = np.random.default_rng(0).normal(size=min(residuals.shape))
        positions = svds(residuals, D, v0=start)[0][:, ::-1] * np.sqrt(len(residuals))
        means = (
            np.c_[positions - positions.mean(axis=0), effects],
            np.c_[np.zeros((len(intercepts), D)), intercepts],
        )
        rows, columns = (Side(x, np.tile(100 * np.eye(x.shape[1]), (len(x), 1, 1))) for x in means)
        field = cls(model, rows, columns, shapes, shapes * 0 + 1, model.column_sds[0] or 1.0)
        for number in range(MAX_ROUNDS):
            moved = field._move_columns()
            field._move_shapes()
            if number > 2 and max(moved, field._move_rows()) < SETTLED:
                break
        return field

    def factors(self, side: Side) -> Floats:
        """What the other side's parameters are multiplied by in eta."""
        D, ones = self.model.dimensions, 1 if side is self.rows else self.model.row_effects
        return np.c_[side.mean[:, :D], np.ones((len(side.mean), ones))]

    def eta(self) -> tuple[Floats, Floats]:
        """Its mean and SD in each cell."""
        by_row, by_column = self.factors(self.rows), self.factors(self.columns)
        effects = self.rows.mean[:, self.model.dimensions :].sum(axis=1, keepdims=True)
        variance = _squares(by_row) @ _flat(self.columns.covariance).T
        variance += _flat(self.rows.covariance) @ _squares(by_column).T
        return by_row @ self.columns.mean.T + effects, np.sqrt(variance)

    def derivatives(self) -> tuple[Floats, Floats]:
        """Each cell's mean gradient and information in eta, by Gauss-Hermite's three nodes."""
        eta, sd = self.eta()
        step = np.minimum(np.sqrt(3) * sd, 2.5)
        low, middle, high = (
            self.model.table_log_likelihood(eta + k * step, self.shapes) for k in (-1, 0, 1)
        )
        return (high - low) / (2 * step), np.maximum(2 * middle - low - high, 0) / step**2

    def _newton(self, own: Side, other: Side, score: Floats, weight: Floats) -> Floats:
        """Sets the likelihood's precision, and returns its gradient."""
        factors, D, size = self.factors(other), self.model.dimensions, own.mean.shape[1]
        covariance = other.covariance
        spread = (weight @ _flat(covariance)).reshape(-1, *covariance.shape[1:])
        own.precision = (weight @ _squares(factors)).reshape(-1, size, size)
        own.precision[:, :D, :D] += spread[:, :D, :D]
        gradient = score @ factors
        gradient[:, :D] -= np.einsum("nab,nb->na", spread[:, :D], self.factors(own))
        return gradient

    def _move_columns(self) -> float:
        columns, D = self.columns, self.model.dimensions
        score, weight = self.derivatives()
        prior = np.r_[[self.slope_sd] * D, self.model.column_sds[1]] ** -2.0
        gradient = self._newton(columns, self.rows, score.T, weight.T) - prior * columns.mean
        columns.precision += np.diag(prior)
        moved = _stepped(columns, gradient)
        if self.model.column_sds[0] is None:
            squares = columns.mean[:, 0] ** 2 + columns.covariance[:, 0, 0]
            self.slope_sd = float(np.sqrt(squares.mean()))
        return moved

    def _move_rows(self) -> float:
        """The positions' constraints act as a normal prior, of the precision that balances them."""
        rows, D = self.rows, self.model.dimensions
        gradient = self._newton(rows, self.columns, *self.derivatives())
        gradient[:, :D] += self.model.position_pull(rows.mean[:, :D])
        gradient -= gradient.mean(axis=0)
        balance = np.linalg.lstsq(rows.mean[:, :D], gradient[:, :D])[0]
        gradient[:, :D] -= rows.mean[:, :D] @ balance
        prior = np.maximum(balance.diagonal(), MIN_PRIOR_PRECISION)
        rows.precision += np.diag(np.r_[prior, [1e-2] * self.model.row_effects])
        moved = _stepped(rows, gradient)
        rows.mean -= rows.mean.mean(axis=0)
        left, _, right = np.linalg.svd(rows.mean[:, :D], full_matrices=False)
        known = np.maximum(1 - rows.covariance.mean(axis=0).diagonal()[:D], MIN_KNOWN)
        rows.mean[:, :D] = left @ right * np.sqrt(known * (len(left) - 1))
        return moved

    def _move_shapes(self) -> None:
        if not self.shapes.size:
            return
        (eta, sd), (centre, scale) = self.eta(), self.model.shape_prior
        # One antithetic pair serves every cell.
        nodes = eta - sd, eta + sd

        def log_density(k: int, step: float) -> Floats:
            shapes = self.shapes + step * np.eye(self.shapes.shape[1])[k]
            each = sum(self.model.table_log_likelihood(x, shapes).sum(axis=0) for x in nodes) / 2
            prior = ((shapes[:, k] - centre) / scale) ** 2 / 2
            return np.reshape(each, (len(shapes), -1)).sum(axis=1) - prior

        for k in range(self.shapes.shape[1]):
            low, middle, high = (log_density(k, x * SHAPE_STEP) for x in (-1, 0, 1))
            precision = np.maximum((2 * middle - low - high) / SHAPE_STEP**2, scale**-2)
            self.shapes[:, k] += np.clip((high - low) / (2 * SHAPE_STEP * precision), -0.5, 0.5)
            self.shape_sd[:, k] = precision**-0.5


def _stepped(side: Side, gradient: Floats) -> float:
    step = np.linalg.solve(side.precision, gradient[..., None])[..., 0]
    step /= np.abs(step / MAX_STEP).max(axis=1, keepdims=True, initial=1)
    side.mean += step
    return float(np.sqrt((step * gradient).mean()))


def _squares(factors: Floats) -> Floats:
    return _flat(factors[:, :, None] * factors[:, None])


def _flat(matrices: Floats) -> Floats:
    return matrices.reshape(len(matrices), -1)
