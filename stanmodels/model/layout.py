"""Where each parameter stands in theta, the vector that priors and the Stan programs share."""

from dataclasses import dataclass

import numpy as np

from stanmodels.arrays import Floats


@dataclass(frozen=True)
class Layout:
    """Slopes, intercept, dispersion, thresholds, then the effects' parameters.

    The intercept and the dispersion keep their places in a model that lacks them.
    """

    n_slopes: int
    n_thresholds: int
    n_hyper: int

    @property
    def size(self) -> int:
        return self.n_slopes + 2 + self.n_thresholds + self.n_hyper

    @property
    def slopes(self) -> slice:
        return slice(0, self.n_slopes)

    @property
    def intercept(self) -> int:
        return self.n_slopes

    @property
    def dispersion(self) -> int:
        return self.n_slopes + 1

    @property
    def thresholds(self) -> slice:
        return slice(self.n_slopes + 2, self.n_slopes + 2 + self.n_thresholds)

    @property
    def hyper(self) -> slice:
        return slice(self.size - self.n_hyper, self.size)

    def moved(self, theta: Floats, shift: Floats, has_intercept: bool) -> Floats:
        """The same draws with `shift` taken out of eta and into the intercept or thresholds."""
        theta = np.array(theta)
        if has_intercept:
            theta[:, self.intercept] += shift
        theta[:, self.thresholds] -= shift[:, None]
        return theta
