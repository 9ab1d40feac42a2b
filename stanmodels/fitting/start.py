"""Where sampling starts: coordinates in which the posterior is roughly a known normal."""

from dataclasses import dataclass

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.engine import Target, program
from stanmodels.model import Model
from stanmodels.model.coordinates import Coordinates, initial_coordinates
from stanmodels.model.stan_data import stan_data
from stanmodels.numerics.laplace import laplace

OVERDISPERSION = 2.0
MOST_MISFIT = 0.4


def stan_code(model: Model) -> str:
    return program(model.effects.program, model.family.name)


def target_for(coordinates: Coordinates, safe: bool = True, threads: int = 1) -> Target:
    data = stan_data(coordinates, safe, threads)
    return Target(stan_code(coordinates.model), data, coordinates.blocks, threads)


@dataclass(frozen=True, eq=False)
class Start:
    coordinates: Coordinates
    target: Target
    mean: Floats
    covariance: Floats  # a diagonal or a matrix
    found: bool  # False if no mode was, so that the normal is a guess

    def is_nearly_normal(self) -> bool:
        """Whether the density falls as the normal does, two SDs out along each of its axes."""
        steps = 2 * np.linalg.cholesky(self.covariance).T
        peak = self.target.gradient(self.mean)[0]
        falls = [peak - self.target.gradient(self.mean + step)[0] for step in (*steps, *-steps)]
        return bool(np.all(np.abs(np.array(falls) - 2) < MOST_MISFIT))

    def inits(
        self, rng: np.random.Generator, chains: int, spread: float = OVERDISPERSION
    ) -> Floats:
        """Wider than the posterior, so that R-hat can tell; drawn in where the density is nil."""
        noise = spread * rng.standard_normal((chains, len(self.mean)))
        if self.covariance.ndim == 2:
            offsets = noise @ np.linalg.cholesky(self.covariance).T
        else:
            offsets = noise * np.sqrt(self.covariance)
        lowest = self.target.gradient(self.mean)[0] - 25 - spread**2 * len(self.mean)
        for offset in offsets:
            for _ in range(30):
                if self.target.gradient(self.mean + offset)[0] > lowest:
                    break
                offset /= 2
        return self.mean + offsets


def laplace_start(model: Model, safe: bool = True, threads: int = 1) -> Start:
    """For a model without effects."""
    coordinates = initial_coordinates(model)
    target = target_for(coordinates, safe, threads)
    normal = laplace(target.gradient, np.zeros(coordinates.dimension))
    return Start(coordinates, target, normal.mode, normal.covariance, normal.found)
