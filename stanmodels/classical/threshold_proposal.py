"""A tailored Metropolis proposal for ordered thresholds given the coefficients."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stanmodels.arrays import Floats

DEGREES_OF_FREEDOM = 10


def to_gaps(cuts: Floats, anchor: int) -> Floats:
    """Unconstrained coordinates: one well-determined threshold, then the log of every gap."""
    return np.concatenate([cuts[anchor : anchor + 1], np.log(cuts[1:] - cuts[:-1])])


def from_gaps(gaps: Floats, anchor: int) -> Floats:
    cuts = np.concatenate([[0.0], np.exp(gaps[1:]).cumsum()])
    return cuts - cuts[anchor] + gaps[0]


@dataclass(frozen=True)
class ThresholdProposal:
    """A multivariate t around the conditional mean of the posterior's normal approximation."""

    gaps_mode: Floats
    coefficients_mode: Floats
    slope: Floats
    root: Floats
    inverse_root: Floats

    def centre(self, coefficients: Floats) -> Floats:
        return self.gaps_mode + self.slope @ (coefficients - self.coefficients_mode)

    def normal_step(self, rng: np.random.Generator) -> Floats:
        return self.root @ rng.standard_normal(len(self.root))

    def draw(self, coefficients: Floats, rng: np.random.Generator) -> Floats:
        spread = np.sqrt(DEGREES_OF_FREEDOM / rng.chisquare(DEGREES_OF_FREEDOM))
        return self.centre(coefficients) + spread * self.normal_step(rng)

    def log_density(self, gaps: Floats, coefficients: Floats) -> float:
        standard = self.inverse_root @ (gaps - self.centre(coefficients))
        power = (DEGREES_OF_FREEDOM + len(gaps)) / 2
        return float(-power * np.log1p(standard @ standard / DEGREES_OF_FREEDOM))


def tailor(
    log_posterior: Callable[[Floats, Floats], float], gaps: Floats, coefficients: Floats
) -> ThresholdProposal:
    """Climb to the mode from the given point and measure the curvature there.

    The coefficients should be scaled to a posterior spread near 1. A rough answer slows the
    sampler but cannot bias it.
    """
    from scipy.optimize import minimize

    count = len(gaps)

    def cost(point: Floats) -> float:
        return min(1e100, -log_posterior(point[:count], point[count:]))

    start = np.concatenate([gaps, coefficients])
    mode = minimize(cost, start, method="BFGS", options={"gtol": 1e-2}).x
    step = 1e-3
    moves = step * np.eye(len(mode))
    differences = [
        [
            cost(mode + a + b) - cost(mode + a - b) - cost(mode - a + b) + cost(mode - a - b)
            for b in moves
        ]
        for a in moves[:count]
    ]
    curvature = np.array(differences) / (2 * step) ** 2
    values, vectors = np.linalg.eigh(curvature[:, :count])
    sd = np.maximum(values, 1e-3) ** -0.5
    root = vectors * sd
    slope = -root @ root.T @ curvature[:, count:]
    return ThresholdProposal(mode[:count], mode[count:], slope, root, (vectors / sd).T)
