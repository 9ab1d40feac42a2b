"""eta plus sigma times a Student-t with nu degrees of freedom."""

from dataclasses import replace

import numpy as np
from scipy.special import betaln

from stanmodels.arrays import Floats
from stanmodels.data.types import Sample
from stanmodels.models.regression.families.family import Family, Parameter, Values
from stanmodels.models.regression.families.links import LOG
from stanmodels.models.regression.families.normal import MEAN, SIGMA
from stanmodels.priors import Gamma

NU = Parameter(
    "nu",
    LOG,
    lambda *_: Gamma(2, 0.1),
    "Degrees of freedom (nu)",
    fixable=True,
    needs_proper_prior=True,
    start=6.0,
)


class StudentT(Family):
    name, title, is_eponym, kind = "student_t", "Student-t regression", True, "continuous"
    parameters = (MEAN, replace(SIGMA, label="Residual scale", square=None), NU)

    def log_likelihood(self, y: Floats, trials: Floats, values: Values) -> Floats:
        sigma, nu = values["sigma"], values["nu"]
        kernel = -0.5 * (nu + 1) * np.log1p(((y - values["eta"]) / sigma) ** 2 / nu)
        return kernel - np.log(sigma * np.sqrt(nu)) - betaln(nu / 2, 0.5)

    def simulate(self, rng: np.random.Generator, trials: Floats, values: Values) -> np.ndarray:
        eta = values["eta"]
        return eta + values["sigma"] * rng.standard_t(values["nu"], eta.shape)

    def typical_eta(self, sample: Sample) -> float:
        return _quantile(sample.y - sample.offset, sample, 0.5)

    def unit(self, sample: Sample) -> float:
        """About a normal outcome's SD, which a few wild values do not change."""
        distance = np.abs(sample.y - sample.offset - self.typical_eta(sample))
        return _quantile(distance, sample, 0.8) / 1.28 or float(distance.max()) or 1.0


def _quantile(values: Floats, sample: Sample, level: float) -> float:
    """The same from either end, so that the outcome's sign does not matter."""
    low = np.quantile(values, level, weights=sample.weights, method="inverted_cdf")
    high = -np.quantile(-values, 1 - level, weights=sample.weights, method="inverted_cdf")
    return float(low + high) / 2


FAMILY = StudentT()
