"""The constant of independent priors that are restricted to increasing order."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy import special

from stanmodels.arrays import Floats
from stanmodels.errors import PriorError
from stanmodels.priors.univariate import Prior

_TOLERANCE = 2e-5
_MAX_CELLS = 8_000_000  # summed over the priors
_NEGLIGIBLE = 40.0  # in log probability


def log_probability_increasing(priors: Sequence[Prior]) -> float:
    """log P(X_1 < X_2 < ... < X_n) for independent draws from priors on the real line.

    Equal priors give -log n! exactly, and so by convention do priors that are all Flat().
    """
    for prior in priors:
        if not isinstance(prior, Prior) or prior.support != "real":
            raise PriorError(
                f"Ordered parameters need a Normal, StudentT or Cauchy prior, not {prior}."
            )
    if len(set(priors)) <= 1:
        return -math.lgamma(len(priors) + 1)
    if not all(prior.proper for prior in priors):
        raise PriorError(
            "Ordered priors that include Flat() have no normalising constant. "
            "Give every one of them a proper prior."
        )
    return _integrate(tuple(priors))


@lru_cache(maxsize=64)
def _integrate(priors: tuple[Prior, ...]) -> float:
    """Halve the cells that matter until the extrapolated answer settles."""
    grid = _first_grid(priors)
    coarse = settled = math.nan
    while grid.size * len(priors) <= _MAX_CELLS:
        masses = [_log_masses(prior, grid) for prior in priors]
        below = _log_chains(masses)
        above = [chain[::-1] for chain in _log_chains([m[::-1] for m in masses[::-1]])][::-1]
        fine = float(special.logsumexp(below[-1] + masses[-1]))
        estimate = fine + (fine - coarse) / 3  # the error falls with the square of the width
        if abs(estimate - settled) < _TOLERANCE and abs(fine - coarse) < 0.01:
            return min(estimate, 0.0)
        coarse, settled = fine, estimate
        share = np.max([b + m + a for b, m, a in zip(below, masses, above, strict=True)], axis=0)
        matters = share[1:-1] > fine - _NEGLIGIBLE
        refined = np.union1d(grid, ((grid[:-1] + grid[1:]) / 2)[matters])
        if refined.size == grid.size or share[[0, -1]].max() > fine + math.log(_TOLERANCE):
            break
        grid = refined
    raise PriorError(
        f"The priors {', '.join(map(str, priors))} are too extreme to be restricted to "
        "increasing order. Give them locations that increase, wider scales or lighter tails."
    )


def _first_grid(priors: Sequence[Prior]) -> Floats:
    """Points that resolve each prior's centre and then spread geometrically into its tails."""
    lower, medians, upper = np.transpose([prior.quantile([0.4, 0.5, 0.6]) for prior in priors])
    widths = upper - lower
    points = np.unique(medians + widths * np.sinh(np.linspace(-60, 60, 481))[:, None])
    # Where priors overlap, keep only as many points as the narrowest of them needs.
    steps = np.diff(np.arcsinh((points[:, None] - medians) / widths), axis=0).max(axis=1)
    _, kept = np.unique(np.r_[0, np.cumsum(steps)] // 0.2, return_index=True)
    return points[kept]


def _log_masses(prior: Prior, grid: Floats) -> Floats:
    """The log probability of each cell, the two unbounded ones included."""
    median = prior.quantile(0.5)
    # All three families are symmetric, so the upper tail serves for both sides.
    tail = prior.log_survival(median + np.abs(grid - median))
    rest = np.log1p(-np.exp(tail))
    log_cdf = np.r_[-np.inf, np.where(grid < median, tail, rest), 0]
    log_survival = np.r_[0, np.where(grid < median, rest, tail), -np.inf]
    left = np.r_[grid <= median, False]
    larger = np.where(left, log_cdf[1:], log_survival[:-1])
    smaller = np.where(left, log_cdf[:-1], log_survival[1:])
    with np.errstate(divide="ignore", invalid="ignore"):
        return larger + np.log(-np.expm1(np.fmin(smaller - larger, 0)))


def _log_chains(masses: Sequence[Floats]) -> list[Floats]:
    """For each draw and cell: log P(the earlier draws increase and stay below mid-cell)."""
    chains = [np.zeros_like(masses[0])]
    for mass in masses[:-1]:
        through = np.logaddexp.accumulate(chains[-1] + mass)
        chains.append(np.logaddexp(through, np.r_[-np.inf, through[:-1]]) - math.log(2))
    return chains
