"""A scaling model as Stan samples it: in coordinates in which it is about standard normal."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import orth

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.options import Options, Stream
from stanmodels.engine import Chains, Target
from stanmodels.errors import EvidenceError
from stanmodels.inference.start import Start
from stanmodels.models.measurement.mean_field import MeanField

if TYPE_CHECKING:
    from stanmodels.models.measurement.scaling import Scaling

MAX_WIDENING = 10.0  # of an SD, against that given the other side


@dataclass(frozen=True, eq=False)
class ScalingTarget:
    model: Scaling
    data: dict[str, Any]  # of the rescaling
    options: Options
    correlated = 0

    @cached_property
    def target(self) -> Target:
        return Target(self.model.stan_code, self.model.stan_data() | self.data)

    def read(self, chains: Chains) -> Draws:
        """Stan's points have each matrix column by column."""
        each = (np.concatenate(x) for x in chains.variables.values())
        return self.decode(np.hstack([x.reshape(len(x), -1, order="F") for x in each]))

    def parameters(self, points: Floats) -> Draws:
        """As the program has them."""
        data, model, count = self.data, self.model, len(points)
        F, G, Q, D = (data[name] for name in "FGQD")
        few_z, many_z, rest = np.split(points, [F, F + G * Q], axis=1)
        few = data["few_origin"] + few_z @ data["few_root"].T
        many = (data["many_origin"] + few_z @ data["many_by_few"].T).reshape(count, Q, G)
        roots = data["many_root"].reshape(G, Q, Q)
        many += np.einsum("gba,nbg->nag", roots, many_z.reshape(count, Q, G))
        sides = (few, many) if model.has_few_rows else (many, few)
        rows, columns = (x.reshape(count, -1, data[y]).mT for x, y in zip(sides, "NJ", strict=True))
        rows = rows - rows.mean(axis=1, keepdims=True)
        unit = _orthonormal(rows[..., :D])
        position = unit @ _orthonormal(unit.mT @ data["guide"]) * np.sqrt(data["N"] - 1)
        size = data["shape_origin"].size
        rest, shape_z = np.split(rest, [rest.shape[1] - size], axis=1)
        shapes = shape_z.reshape(count, *data["shape_origin"].shape, order="F")
        shapes = data["shape_origin"] + data["shape_scale"] * shapes
        own = {"position": position, model.slopes: columns[..., :D]}
        if model.column_sds[0] is None:
            own["slope_sd"] = np.exp(data["spread_origin"] + data["spread_scale"] * rest[:, 0])
            follow = np.exp(data["lean"] * data["spread_scale"] * rest)
            own[model.slopes] = columns[..., :D] * follow[..., None]
        return Draws(own | model.named(rows[..., D:], columns[..., D].copy(), shapes))

    def decode(self, points: Floats) -> Draws:
        model, draws = self.model, self.parameters(points)
        turn = _turns(draws["position"], draws[model.slopes], model.positive)
        draws |= {name: draws[name] @ turn for name in ("position", model.slopes)}
        return model.completed(draws, self.options.rng(Stream.GENERATED_QUANTITIES))

    def encode(self, draws: Draws) -> Floats:
        raise EvidenceError(f"This fit {self.model.why_no_evidence()}")

    def log_density(self, points: Floats, draws: Draws) -> Floats:
        return np.array([self.target.gradient(point)[0] for point in points])

    def guarded(self, draws: Draws | None) -> ScalingTarget:
        return self


def _orthonormal(matrices: Floats) -> Floats:
    columns, triangles = np.linalg.qr(matrices)
    return columns * np.sign(triangles.diagonal(0, 1, 2))[:, None]


def _turns(positions: Floats, slopes: Floats, positive: list[int]) -> Floats:
    """Each draw is turned toward their mean, and then all to the slopes' principal axes. The signs
    are set once for all draws, since a draw that is flipped on its own would be a mirror image."""
    left, _, right = np.linalg.svd(positions.mT @ positions.mean(axis=0))
    mean = (slopes @ left @ right).mean(axis=0)
    turn = left @ right @ np.linalg.svd(mean, full_matrices=False)[2].T
    return turn * np.copysign(1, (positions[:, positive].mean(axis=1)[:, None] @ turn).mean((0, 1)))


def scaling_start(model: Scaling, options: Options) -> Start[Scaling]:
    field = MeanField.of(model)
    if not model.positive:
        model = model.with_default_orientation(field.rows.mean[:, 0], field.columns.mean[:, 0])
    stan = ScalingTarget(model, rescaling(field), options)
    size = field.rows.mean.size + field.columns.mean.size + field.shapes.size
    size += model.column_sds[0] is None
    return Start(stan, np.zeros(size), np.ones(size), found=True)


def rescaling(field: MeanField) -> dict[str, ArrayLike]:
    """The mean field, with the rows and columns coupled again. Vectors go column by column."""
    model, rows, columns = field.model, field.rows, field.columns
    (N, P), D, (score, weight) = rows.mean.shape, model.dimensions, field.derivatives()
    factors = field.factors(columns), field.factors(rows)
    cross = np.einsum("nj,jp,nq->pnqj", weight, *factors)
    for d in range(D):
        cross[d, :, d] -= score
    cross = cross.reshape(N * P, -1)
    pin = np.sqrt(rows.covariance.mean(axis=0).diagonal() / N)
    # The directions in which the program holds the rows' mean, scale and rotation.
    held = orth(
        np.c_[np.kron(np.eye(P), np.ones((N, 1))), np.kron(np.eye(P)[:, :D], rows.mean[:, :D])]
    )
    few, many = (rows, columns) if model.has_few_rows else (columns, rows)
    cross = cross.T if model.has_few_rows else cross
    covariance = many.covariance
    follow = -_blockwise(covariance, cross)
    if not model.has_few_rows:
        spread = _blockwise(covariance, held)
        follow -= spread @ np.linalg.solve(held.T @ spread, held.T @ follow)
    own = _blockwise(few.precision, np.eye(few.mean.size))
    precision = own + cross.T @ follow
    if model.has_few_rows:
        free, pinned = np.eye(N * P) - held @ held.T, held.T * np.repeat(pin**-2 / N, N) @ held
        precision, follow = free @ precision @ free + held @ pinned @ held.T, follow @ free
    scale = own.diagonal()[:, None] ** -0.5
    values, vectors = np.linalg.eigh(scale * precision * scale.T)
    root = scale * vectors / np.sqrt(np.maximum(np.abs(values), MAX_WIDENING**-2))
    roots = np.linalg.cholesky(covariance)
    data: dict[str, ArrayLike] = {
        "N": N,
        "J": len(columns.mean),
        "D": D,
        "P": P,
        "intercept_sd": model.column_sds[1],
        "F": few.mean.size,
        "G": len(many.mean),
        "Q": many.mean.shape[1],
        "few_origin": few.mean.ravel("F"),
        "few_root": root,
        "many_origin": many.mean.ravel("F"),
        "many_by_few": follow @ root,
        "many_root": roots.mT.reshape(len(roots), -1),
        "guide": rows.mean[:, :D],
        "pin": pin,
        "shape_origin": field.shapes,
        "shape_scale": field.shape_sd,
    }
    log_scale = np.linalg.slogdet(root)[1] + np.linalg.slogdet(roots)[1].sum()
    log_scale += np.log(field.shape_sd).sum()
    if model.column_sds[0] is None:
        lean = columns.covariance[:, 0, 0] / field.slope_sd**2
        spread_scale = (2 * ((1 - lean) ** 2).sum() + 1) ** -0.5
        data |= {"spread_origin": np.log(field.slope_sd), "spread_scale": spread_scale}
        data["lean"], log_scale = lean, log_scale + np.log(spread_scale)
    return data | {"log_constant": log_scale}


def _blockwise(blocks: Floats, matrix: Floats) -> Floats:
    """Their block-diagonal matrix times another."""
    parts = matrix.reshape(blocks.shape[1], len(blocks), -1)
    return np.einsum("gab,bgk->agk", blocks, parts).reshape(matrix.shape)
