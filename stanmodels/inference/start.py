"""Where sampling starts: coordinates in which the posterior is roughly a known normal."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Generic

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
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

    # Proposals that lose more than this belong to a posterior whose tails they may miss.
    min_efficiency: ClassVar[float] = 0.85
    origin: ClassVar[str] = "a Laplace start"

    @property
    def has_long_tail(self) -> bool:
        """Whether NUTS needs shorter steps than usual to come back from it."""
        return False

    def log_density(self, point: Floats) -> float:
        return self.parameterisation.target.gradient(point)[0]

    def is_nearly_normal(self) -> bool:
        """Whether the density falls as the normal does, two SDs out along each of its axes."""
        return self.is_normal_along(np.linalg.cholesky(self.covariance).T)

    def is_normal_along(self, axes: Floats) -> bool:
        peak = self.log_density(self.mean)
        falls = [peak - self.log_density(self.mean + 2 * axis) for axis in (*axes, *-axes)]
        return bool(np.all(np.abs(np.array(falls) - 2) < MAX_MISFIT))

    def why_no_proposals(self) -> str:
        return "" if self.found else "no mode was found"

    def proposals(self, rng: np.random.Generator, count: int) -> tuple[Draws, Floats]:
        """Independent draws, and the log of the joint density over theirs."""
        noise, root = (
            rng.standard_normal((count, len(self.mean))),
            np.linalg.cholesky(self.covariance),
        )
        points = self.mean + noise @ root.T
        draws = self.parameterisation.decode(points)
        own = -(noise**2).sum(axis=1) / 2 - np.log(np.sqrt(2 * np.pi) * root.diagonal()).sum()
        return draws, self.parameterisation.log_density(points, draws) - own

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
