"""Where sampling starts: coordinates in which the posterior is roughly a known normal."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.core.options import Options
from stanmodels.core.protocol import M, Parameterisation

OVERDISPERSION = 2.0
MAX_MISFIT = 0.4


@dataclass(frozen=True, eq=False)
class Start(Generic[M]):
    parameterisation: Parameterisation[M]
    mean: Floats
    covariance: Floats  # a diagonal or a matrix
    found: bool  # False if no mode was, so that the normal is a guess
    blind: bool = False  # not even a guess: Stan's own random starts are better

    def log_density(self, point: Floats) -> float:
        return self.parameterisation.target.gradient(point)[0]

    def is_nearly_normal(self) -> bool:
        """Whether the density falls as the normal does, two SDs out along each of its axes."""
        steps = 2 * np.linalg.cholesky(self.covariance).T
        peak = self.log_density(self.mean)
        falls = [peak - self.log_density(self.mean + step) for step in (*steps, *-steps)]
        return bool(np.all(np.abs(np.array(falls) - 2) < MAX_MISFIT))

    def inits(self, rng: np.random.Generator, chains: int) -> Floats:
        """Wider than the posterior, so that R-hat can tell; drawn in where the density is nil."""
        noise = OVERDISPERSION * rng.standard_normal((chains, len(self.mean)))
        if self.covariance.ndim == 2:
            offsets = noise @ np.linalg.cholesky(self.covariance).T
        else:
            offsets = noise * np.sqrt(self.covariance)
        lowest = self.log_density(self.mean) - 25 - OVERDISPERSION**2 * len(self.mean)
        for offset in offsets:
            for _ in range(30):
                if self.log_density(self.mean + offset) > lowest:
                    break
                offset /= 2
        return self.mean + offsets


FindStart = Callable[[M, Options], Start[M]]
