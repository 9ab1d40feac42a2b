"""Moves of the Polya urn on a table of each unit's log likelihood. They know no family.

Each kind of move is reversible, and a run goes through them forward or backward at random, so it is
reversible too. It can then be accepted or rejected by the exact density, and the table's error
does no harm.
"""

from math import lgamma
from typing import NamedTuple

import numpy as np

from stanmodels.arrays import Floats, Ints
from stanmodels.numerics.compiling import compiled

NEW_ATOMS = 2  # that a unit is offered
WIDENING = 1.3


class Surrogate(NamedTuple):
    """What stands in for the Stan program, and stays fixed in a run."""

    table: Floats  # (units, nodes), of a unit's atom plus its shift
    first: Floats  # each unit's first node
    spacing: Floats
    information: Floats  # with `pull`, a normal approximation to each unit's likelihood
    pull: Floats
    shifts: Floats  # (units, slopes)
    slope_pull: Floats  # with `slope_precision`, one to all else that the slopes change
    slope_precision: Floats
    slope_root: Floats  # of their proposals
    scale_grid: Floats  # (2, nodes): the logs of the precision and of the base SD
    scale_density: Floats
    is_sampled: Ints


class Urn(NamedTuple):
    """The occupied clusters come first."""

    labels: Ints
    atoms: Floats
    sizes: Ints
    slopes: Floats
    log_scales: Floats


@compiled
def _at(table: Floats, unit: int, x: float) -> float:
    """By the cubic through four nodes. Beyond them it stays level or goes on falling."""
    last = table.shape[1] - 1
    if not 0 < x < last:
        end, inward = (0, 1) if x <= 0 else (last, -1)
        a, b, c = table[unit, end], table[unit, end + inward], table[unit, end + 2 * inward]
        out, bend = abs(x - end), min(a - 2 * b + c, 0.0)
        return a + out * (a - b + bend * (out + 1) / 2) if a < b else a
    node = min(max(int(x), 1), last - 2)
    a, b, c, d = (
        table[unit, node - 1],
        table[unit, node],
        table[unit, node + 1],
        table[unit, node + 2],
    )
    t = x - node
    return b + t * (c - b + (t - 1) * ((a - 2 * b + c) / 2 + (t + 1) * (d - 3 * c + 3 * b - a) / 6))


@compiled
def _likelihoods(given: Surrogate, labels: Ints, atoms: Floats, slopes: Floats) -> Floats:
    """Summed within clusters."""
    totals, table, shifts = np.zeros(len(atoms)), given.table, given.shifts
    first, spacing = given.first, given.spacing
    for unit in range(len(labels)):
        effect = atoms[labels[unit]]
        for k in range(len(slopes)):
            effect += shifts[unit, k] * slopes[k]
        totals[labels[unit]] += _at(table, unit, (effect - first[unit]) / spacing[unit])
    return totals


@compiled
def _slope_prior(given: Surrogate, slopes: Floats) -> float:
    total = 0.0
    for a in range(len(slopes)):
        total += slopes[a] * given.slope_pull[a]
        for b in range(len(slopes)):
            total -= slopes[a] * given.slope_precision[a, b] * slopes[b] / 2
    return total


@compiled
def _scale_prior(given: Surrogate, which: int, value: float) -> float:
    grid, density = given.scale_grid[which], given.scale_density[which]
    node = 0
    while node < len(grid) - 2 and grid[node + 1] < value:
        node += 1
    slope = (density[node + 1] - density[node]) / (grid[node + 1] - grid[node])
    return density[node] + slope * (value - grid[node])


@compiled
def log_density(given: Surrogate, urn: Urn, clusters: int) -> float:
    """The part that the Stan program also has."""
    total = _likelihoods(given, urn.labels, urn.atoms[:clusters], urn.slopes).sum()
    for which in range(2):
        total += given.is_sampled[which] * _scale_prior(given, which, urn.log_scales[which])
    return total + _slope_prior(given, urn.slopes)


@compiled
def _reassign(given: Surrogate, urn: Urn, clusters: int, rng: np.random.Generator) -> int:
    """Neal's algorithm 8, with new atoms from about the unit's own posterior."""
    labels, atoms, sizes, table = urn.labels, urn.atoms, urn.sizes, given.table
    shifts, slopes, first, spacing = given.shifts, urn.slopes, given.first, given.spacing
    information, pull = given.information, given.pull
    precision, base_sd = np.exp(urn.log_scales[0]), np.exp(urn.log_scales[1])
    weights, logs = np.empty(len(atoms)), np.empty(len(atoms))
    start, way = int(rng.random() * len(labels)), 1 if rng.random() < 0.5 else -1
    for turn in range(len(labels)):
        unit = (start + way * turn) % len(labels)
        own, shift, fresh = labels[unit], 0.0, clusters
        for k in range(len(slopes)):
            shift += shifts[unit, k] * slopes[k]
        sizes[own] -= 1
        if sizes[own] == 0:  # Its atom becomes the first new one.
            clusters -= 1
            atoms[own], atoms[clusters] = atoms[clusters], atoms[own]
            sizes[own], sizes[clusters] = sizes[clusters], 0
            for other in range(len(labels)):
                if labels[other] == clusters:
                    labels[other] = own
        variance = 1 / (information[unit] + 1 / base_sd**2)
        mean, sd = variance * (pull[unit] - information[unit] * shift), WIDENING * variance**0.5
        offered, top = clusters + NEW_ATOMS, -np.inf
        for c in range(fresh, offered):
            atoms[c] = mean + sd * rng.standard_normal()
        scale = 1 / spacing[unit]
        for c in range(offered):
            logs[c], weights[c] = (
                _at(table, unit, (atoms[c] + shift - first[unit]) * scale),
                sizes[c],
            )
            if c >= clusters:
                logs[c] += (((atoms[c] - mean) / sd) ** 2 - (atoms[c] / base_sd) ** 2) / 2
                weights[c] = precision / NEW_ATOMS * sd / base_sd
            top = max(top, logs[c])
        total = 0.0
        for c in range(offered):
            total += weights[c] * np.exp(logs[c] - top) if logs[c] > top - 25 else 0.0
            weights[c] = total
        target, c = rng.random() * total, 0
        while c < offered - 1 and weights[c] <= target:
            c += 1
        if c >= clusters:
            atoms[clusters], c = atoms[c], clusters
            clusters += 1
        labels[unit] = c
        sizes[c] += 1
    return clusters


@compiled
def _move_atoms(given: Surrogate, urn: Urn, clusters: int, rng: np.random.Generator) -> None:
    atoms, base = urn.atoms[:clusters], np.exp(-2 * urn.log_scales[1])
    precision, proposed = np.full(clusters, base), np.empty(clusters)
    for unit in range(len(urn.labels)):
        precision[urn.labels[unit]] += given.information[unit]
    for c in range(clusters):
        proposed[c] = atoms[c] + 2 * rng.standard_normal() / precision[c] ** 0.5
    before = _likelihoods(given, urn.labels, atoms, urn.slopes)
    after = _likelihoods(given, urn.labels, proposed, urn.slopes)
    for c in range(clusters):
        gain = after[c] - before[c] + base * (atoms[c] ** 2 - proposed[c] ** 2) / 2
        if np.log(rng.random()) < gain:
            atoms[c] = proposed[c]


@compiled
def _move_slopes(given: Surrogate, urn: Urn, clusters: int, rng: np.random.Generator) -> None:
    slopes, atoms, proposed = urn.slopes, urn.atoms[:clusters], urn.slopes.copy()
    here = _likelihoods(given, urn.labels, atoms, slopes).sum() + _slope_prior(given, slopes)
    for _ in range(min(2 * len(slopes), 12)):
        axis, step = int(rng.random() * len(slopes)), 2.4 * rng.standard_normal()
        for k in range(len(slopes)):
            proposed[k] = slopes[k] + step * given.slope_root[k, axis]
        there = _likelihoods(given, urn.labels, atoms, proposed).sum()
        there += _slope_prior(given, proposed)
        if np.log(rng.random()) < there - here:
            here = there
            for k in range(len(slopes)):
                slopes[k] = proposed[k]


@compiled
def _move_scales(given: Surrogate, urn: Urn, clusters: int, rng: np.random.Generator) -> None:
    squares, units = 0.0, len(urn.labels)
    for atom in urn.atoms[:clusters]:
        squares += atom**2
    for which in range(2):
        here = -np.inf
        for turn in range(5 * given.is_sampled[which]):
            value = urn.log_scales[which]
            value += min(turn, 1) * rng.standard_normal() * (2 * rng.random()) ** 2 / clusters**0.5
            there, scale = _scale_prior(given, which, value), np.exp(value)
            if which == 0:
                there += clusters * value + lgamma(scale) - lgamma(scale + units)
            else:
                there -= clusters * value + squares / (2 * scale**2)
            if np.log(rng.random()) < there - here:
                here, urn.log_scales[which] = there, value


@compiled
def run(given: Surrogate, urn: Urn, clusters: int, rounds: int, rng: np.random.Generator) -> int:
    """Returns the number of clusters."""
    is_backward = rng.random() < 0.5
    for move in range(4 * rounds):
        kind = 3 - move % 4 if is_backward else move % 4
        if kind == 0:
            clusters = _reassign(given, urn, clusters, rng)
        elif kind == 1:
            _move_atoms(given, urn, clusters, rng)
        elif kind == 2:
            _move_scales(given, urn, clusters, rng)
        elif len(urn.slopes):
            _move_slopes(given, urn, clusters, rng)
    return clusters
