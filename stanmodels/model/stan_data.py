"""A model as the data of its Stan program. stan/shared/data.stan describes each entry."""

from typing import Any

import numpy as np

from stanmodels import priors as distributions
from stanmodels.arrays import Floats
from stanmodels.effects.dirichlet import Truncation
from stanmodels.effects.normal import Standardisation
from stanmodels.model.coordinates import Coordinates
from stanmodels.model.prior_set import PriorSet

# The numbers of log_priors in stan/shared/functions.stan.
PRIOR_KINDS: dict[type, int] = {
    distributions.Normal: 1,
    distributions.StudentT: 2,
    distributions.Cauchy: 3,
    distributions.HalfNormal: 4,
    distributions.Exponential: 5,
    distributions.Gamma: 6,
    distributions.InverseGamma: 7,
    distributions.Beta: 8,
}

GRAIN = 5_000  # rows in each part of a likelihood that threads share


def stan_data(coordinates: Coordinates, safe: bool = True, threads: int = 1) -> dict[str, Any]:
    model, at = coordinates.model, coordinates.model.layout
    rows = model.merged.rows
    levels = np.arange(at.n_thresholds + 1) if at.n_thresholds else np.unique(rows.y)
    basis = np.zeros((at.size, len(coordinates.free)))
    basis[coordinates.free] = coordinates.basis
    data = {
        "N": len(rows.y),
        "P": at.n_slopes,
        "C": at.n_thresholds,
        "X": rows.X - coordinates.centre,
        "has_offset": int(rows.offset.any()),
        "eta_offset": rows.offset,
        "y": rows.y,
        "trials": rows.trials,
        "weight": rows.weights,
        "L": len(levels),
        "level": np.searchsorted(levels, rows.y) + 1,
        "first_row": np.append(np.searchsorted(rows.y, levels), len(rows.y)) + 1,
        "prior_only": int(model.prior_only),
        "safe": int(safe),
        "grain": GRAIN if threads > 1 else 0,
        "anchor": coordinates.anchor + 1,
        "D": at.size,
        "D_free": len(coordinates.free),
        "origin": coordinates.origin,
        "basis": basis,
        "log_det_basis": coordinates.log_det_basis,
        "support": coordinates.support,
        "dispersion_power": 0.5 if model.priors.on_variance else 1.0,
        "prior_shift": coordinates.centre - model.x_mean * model.priors.at_mean,
    } | _prior_data(model.priors)
    if isinstance(coordinates.latent, Standardisation):
        data |= coordinates.latent.stan_data(rows.groups)
    elif isinstance(coordinates.latent, Truncation):
        data |= coordinates.latent.stan_data(model.merged.membership)
    return data


def _prior_data(priors: PriorSet) -> dict[str, Any]:
    parameters = np.zeros((len(priors.entries), 3))
    for row, entry in zip(parameters, priors.entries, strict=True):
        if isinstance(entry, distributions.Prior):
            row[: len(entry.parameters)] = entry.parameters
    mean: Floats = np.zeros(0)
    root: Floats = np.zeros((0, 0))
    constant = priors.log_constant
    if priors.joint is not None:
        mean, root = priors.joint.mean, _root(priors.joint.precision)
        constant += float(priors.joint.logpdf(mean)) + len(root) * np.log(2 * np.pi) / 2
    return {
        "prior_kind": [PRIOR_KINDS.get(type(entry), 0) for entry in priors.entries],
        "prior_parameters": parameters,
        "M": len(mean),
        "M_rank": len(root),
        "joint_index": [i + 1 for i in priors.joint_index],
        "joint_mean": mean,
        "joint_root": root,
        "log_prior_constant": constant,
    }


def _root(precision: Floats) -> Floats:
    """A matrix with this crossproduct, and a row for each direction that is not flat."""
    scale = np.sqrt(np.where(np.diag(precision) > 0, np.diag(precision), 1))
    values, vectors = np.linalg.eigh(precision / np.outer(scale, scale))
    return (vectors * np.sqrt(np.abs(values))).T[values > 0] * scale
