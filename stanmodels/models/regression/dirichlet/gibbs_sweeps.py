"""The compiled loop of the collapsed Gibbs sampler. `gibbs_chain.py` prepares its arguments."""

import math
from functools import partial

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.models.regression.dirichlet.gibbs_clusters import (
    BASE_SD,
    SIGMA,
    cluster_sums,
    draw_scale,
    reassign,
    split_or_merge,
)
from stanmodels.models.regression.dirichlet.gibbs_regression import (
    draw_coefficients_and_atoms,
    move_extreme_atoms,
    move_thresholds_and_scale,
    truncated_normal,
)
from stanmodels.numerics.compiling import compiled


@partial(compiled, fastmath=True)
def _predict(X: Floats, theta: Floats, p: int, offset: Floats, fixed: Floats) -> None:
    for i in range(len(fixed)):
        total = offset[i]
        for a in range(p):
            total += X[i, a] * theta[a]
        fixed[i] = total


@compiled
def run_sweeps(
    state: tuple,
    k: int,
    data: tuple,
    design: tuple,
    prior: tuple,
    scale_priors: tuple,
    tilt: Floats,
    sweeps: int,
    adaptation: float,
    rng: np.random.Generator,
) -> int:
    """Advance `state` in place, and return the number of clusters; -1 if the numbers broke down."""
    theta, scales, labels, atoms, cuts, steps = state
    y, offset, unit, unit_rows, categories = data
    grid, log_priors, sampled = scale_priors
    n, units, free = len(y), len(labels), len(steps) - 1
    p, latent = len(theta) - free, len(cuts) > 0
    fixed, eta, residuals = np.zeros(n), np.zeros(n), np.zeros(n)
    _predict(design[0], theta, p, offset, fixed)
    for sweep in range(sweeps):
        for r in range(free):
            cuts[r + 1] = theta[p + r]
        if latent:
            move_extreme_atoms(atoms[:k], labels, unit, y, fixed, cuts, scales[BASE_SD], rng)
        for i in range(n):
            if latent:
                atom, r = atoms[labels[unit[i]]], int(y[i])
                mean = fixed[i] + atom
                residuals[i] = atom + truncated_normal(cuts[r] - mean, cuts[r + 1] - mean, rng)
            else:
                residuals[i] = y[i] - fixed[i]
        unit_totals = cluster_sums(unit, residuals, units)
        k = split_or_merge(labels, k, unit_rows, unit_totals, scales, rng)
        k = reassign(labels, k, unit_rows, unit_totals, scales, rng)

        rows, totals = cluster_sums(labels, unit_rows, k), cluster_sums(labels, unit_totals, k)
        within = 0.0
        if not latent:
            for i in range(n):
                c = labels[unit[i]]
                within += (residuals[i] - totals[c] / rows[c]) ** 2
        for which in sampled:
            draw_scale(which, scales, (grid, log_priors, units, rows, totals, within, tilt), rng)

        noise, base = scales[SIGMA] ** 2, scales[BASE_SD] ** 2
        draw_coefficients_and_atoms(
            theta, atoms, residuals, labels, rows, totals, noise, base, design, prior, rng
        )
        if not math.isfinite(atoms[0]):
            return -1
        _predict(design[0], theta, p, offset, fixed)
        if latent and sweep % 2 == 0:  # these moves cost as much as all the rest
            for r in range(free):
                cuts[r + 1] = theta[p + r]
            for i in range(n):
                eta[i] = fixed[i] + atoms[labels[unit[i]]]
            move_thresholds_and_scale(
                theta, atoms[:k], cuts, eta, offset, categories, base, prior, steps, adaptation, rng
            )
            _predict(design[0], theta, p, offset, fixed)
    return k
