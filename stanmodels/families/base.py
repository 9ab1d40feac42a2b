"""What every family provides. Its Stan twin is stan/families/<name>.stan.

Throughout, `eta` is (draws, rows), `y` and `trials` are (rows,), and `given` holds the same draws.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.data.types import OutcomeKind, Sample
from stanmodels.families.links import Link
from stanmodels.parameters import Parameters
from stanmodels.priors import Prior, StudentT


class Family(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    kind: ClassVar[OutcomeKind]
    link: ClassVar[Link]
    dispersion: ClassVar[str | None] = None

    @abstractmethod
    def log_likelihood(self, y: Floats, trials: Floats, eta: Floats, given: Parameters) -> Floats:
        """Each row's, with every constant."""

    @abstractmethod
    def simulate(
        self, rng: np.random.Generator, trials: Floats, eta: Floats, given: Parameters
    ) -> np.ndarray:
        """Outcomes; for categories, their positions in the scale."""

    def expected(self, eta: Floats, given: Parameters, sd: Floats | None = None) -> Floats:
        """The mean or success probability, or each category's: (draws, rows, 1 or categories).

        With `sd`, one per draw, it is averaged over a normal effect.
        """
        mean = self.link.inverse(eta) if sd is None else self.link.average(eta, sd[:, None])
        return mean[..., None]

    def typical_eta(self, sample: Sample) -> float:
        """About the value of eta, less the offset, that gives the sample's mean outcome."""
        share = (sample.weights @ sample.y + 0.5) / (sample.weights @ sample.trials + 1)
        offset = np.average(sample.offset, weights=sample.weights)
        return float(self.link.forward(share) - offset)

    def unit(self, sample: Sample) -> float:
        """The unit of eta, which only a continuous outcome brings with it."""
        return 1.0

    def intercept_prior(self, sample: Sample) -> tuple[float, float]:
        """The mean and SD of the default prior on the intercept, or thresholds, at the mean x."""
        return -float(np.average(sample.offset, weights=sample.weights)), 2 * self.link.large

    def dispersion_prior(self, sample: Sample) -> Prior:
        # Its heavy tail lets counts that are barely overdispersed reach a phi in the thousands.
        return StudentT(3, 0, 30)
