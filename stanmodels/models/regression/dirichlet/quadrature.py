"""A grid on which the atom of every possible cluster can be integrated out.

No cluster's posterior is much narrower than that of the cluster of all units, and one that sits
far from it must be smaller, hence wider. So the nodes are centre + width * sinh(u) for evenly
spaced u: they resolve that cluster, and thin out only beyond the units' own modes. The trapezoid
rule in u is then good to about 1e-4 per cluster.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from stanmodels.arrays import Floats

UnitLogLikelihood = Callable[[Floats], Floats]

_MAX_NODES = 16_384
_MAX_CELLS = 8_000_000  # units times nodes
_SPACING = 1.2  # in SDs of the narrowest posterior
_NEGLIGIBLE = 12.0  # the fall in log density at the grid's ends
_FARTHEST = 30.0  # in base SDs; farther out the base density underflows
_INTERPOLATION_ERROR = 1e-3  # in the log likelihood of all units together


@dataclass(frozen=True)
class Quadrature:
    """The base measure's log mass at each node, and the units' log likelihoods (units, nodes).

    `resolved` is false where the grid is known to be inadequate.
    """

    log_base: Floats
    log_likelihood: Floats
    resolved: bool


def quadrature(base_sd: float, unit_log_likelihood: UnitLogLikelihood) -> Quadrature | None:
    """Choose the grid for one value of the parameters. None if the likelihood is zero."""

    def evaluate(nodes: Floats) -> Floats:
        with np.errstate(all="ignore"):
            values = unit_log_likelihood(nodes)
        return np.where(values > -1e100, values, -1e100)

    def log_base(nodes: Floats) -> Floats:
        return -0.5 * (nodes / base_sd) ** 2

    pooled = _peak(lambda nodes: evaluate(nodes).sum(axis=0) + log_base(nodes), base_sd)
    if pooled is None:
        return None
    centre, sd = pooled

    reach = abs(centre) + 8 * base_sd
    for _ in range(8):
        extent = np.ceil(2 * np.arcsinh(reach / (2 * sd)))
        probe = centre + 2 * sd * np.sinh(np.arange(-extent, extent + 1) / 2)
        values, base = evaluate(probe), log_base(probe)
        low, high = _end(values[:, ::-1], base[::-1]), _end(values, base)
        if low is not None and high is not None:
            break
        reach *= 4
    ends = np.array([probe[::-1][low or -1], probe[high or -1]])
    modes = np.r_[centre, probe[np.argmax(values + base, axis=1)]]
    width = max(1.5 * np.abs(modes - centre).max(), 8 * sd)
    first, last = np.arcsinh((ends - centre) / width)
    needed = int(np.ceil((last - first) * width / (_SPACING * sd))) + 1
    allowed = min(_MAX_NODES, max(1000, _MAX_CELLS // len(values)))
    u, step = np.linspace(first, last, min(needed, allowed), retstep=True)
    nodes = centre + width * np.sinh(u)
    values = _interpolate(lambda at: evaluate(centre + width * np.sinh(at)), u)
    mass = log_base(nodes) + np.log(step * width * np.cosh(u) / (base_sd * np.sqrt(2 * np.pi)))
    modes = np.r_[centre, nodes[np.argmax(values + mass, axis=1)]]
    covered = low is not None and high is not None and np.abs(modes).max() < _FARTHEST * base_sd
    return Quadrature(mass, values, bool(covered and needed <= allowed))


def _peak(log_density: Callable[[Floats], Floats], step: float) -> tuple[float, float] | None:
    """The mode of a unimodal density and the SD that its curvature implies, by zooming."""
    centre = 0.0
    for _ in range(200):
        nodes = centre + step * np.arange(-3, 4)
        values = log_density(nodes)
        best = int(np.argmax(values))
        if values[best] <= -1e100:
            return None
        centre = nodes[best]
        if best in (0, len(nodes) - 1):
            step *= 2
            continue
        before, top, after = values[best - 1 : best + 2]
        bend = 2 * top - before - after
        if 0 < bend < 6:
            return centre + step * (after - before) / (2 * bend), step / np.sqrt(bend)
        step /= np.clip(np.sqrt(bend) / 1.5, 1.5, 8)
    return None


def _end(values: Floats, base: Floats) -> int | None:
    """The first node by which every possible cluster's posterior has died away.

    Between two nodes, the cluster that falls least is made of the units whose likelihood rises.
    """
    for node in range(len(base) // 2 + 1, len(base)):
        rises = np.maximum(values[:, node, None] - values[:, :node], 0).sum(axis=0)
        # If no unit rises, the worst cluster is the one unit that falls least.
        gentlest = np.minimum((values[:, node, None] - values[:, :node]).max(axis=0), 0)
        if np.min(rises + gentlest + base[node] - base[:node]) < -_NEGLIGIBLE:
            return node
    return None


def _interpolate(function: UnitLogLikelihood, u: Floats) -> Floats:
    """`function(u)`, from a Chebyshev series where its last terms show that it has converged."""
    middle, half = (u[-1] + u[0]) / 2, (u[-1] - u[0]) / 2
    for terms in (32, 96):
        if len(u) < 2 * terms:
            break
        points = np.cos(np.pi * (np.arange(terms) + 0.5) / terms)
        series = function(middle + half * points) @ chebvander(points, terms - 1) * (2 / terms)
        series[:, 0] /= 2
        if np.abs(series[:, -3:]).sum() < _INTERPOLATION_ERROR:
            return series @ chebvander((u - middle) / half, terms - 1).T
    return np.hstack([function(part) for part in np.array_split(u, 1 + len(u) // 256)])
