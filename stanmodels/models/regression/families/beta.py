"""A share that is Beta(mu phi, (1 - mu) phi), with mu = logistic(eta)."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, gammaln

from stanmodels.arrays import Floats
from stanmodels.data.types import Sample, WeightedRows
from stanmodels.errors import DataError
from stanmodels.formula.levels import show
from stanmodels.models.regression.families.family import (
    PHI,
    Family,
    Parameter,
    Values,
    centred_on_zero,
)
from stanmodels.models.regression.families.links import LOGIT, log_logistic
from stanmodels.priors import Dispersion

PRECISION = replace(
    PHI, default_prior=lambda *_: Dispersion(1e8), label="Precision (phi)", start=10.0
)
TINY = 1e-300


class Beta(Family):
    name, title, kind = "beta", "Beta regression", "continuous"
    parameters = (Parameter("eta", LOGIT, centred_on_zero), PRECISION)
    cost = 5

    def check(self, name: str, sample: Sample) -> None:
        y, index = sample.y, sample.frame.index
        if (outside := (y < 0) | (y > 1)).any():
            raise DataError(
                f"A beta outcome is a share between 0 and 1, but {name!r} is "
                f"{show(y[outside][0])} in row {index[outside.argmax()]}. Divide "
                "percentages by 100."
            )
        if (ends := (y == 0) | (y == 1)).any():
            raise DataError(
                f"{name!r} is exactly 0 or 1 in {ends.sum():,} row(s), first in row "
                f"{index[ends.argmax()]}, where a beta has no density. If the shares come from "
                "counts, fit those with the beta_binomial family. If they were only rounded, move "
                f"them inside, as with I(({name} * {len(y) - 1} + 0.5) / {len(y)})."
            )

    def log_likelihood(self, y: Floats, trials: Floats, values: Values) -> Floats:
        eta, phi = values["eta"], values["phi"]
        log_a = np.log(phi) + log_logistic(eta)
        log_b = np.log(phi) + log_logistic(-eta)
        a, b = np.exp(log_a), np.exp(log_b)
        log_beta = gammaln(a + 1) - log_a + gammaln(b + 1) - log_b - gammaln(phi)
        return (a - 1) * np.log(y) + (b - 1) * np.log1p(-y) - log_beta

    def simulate(self, rng: np.random.Generator, trials: Floats, values: Values) -> np.ndarray:
        eta = values["eta"]
        a, b = (np.maximum(values["phi"] * expit(x), TINY) for x in (eta, -eta))
        return np.clip(rng.beta(a, b), TINY, np.nextafter(1, 0))

    def stan_data(self, rows: WeightedRows, categories: int) -> dict[str, ArrayLike]:
        return {"log_y": np.log(rows.y), "log_rest": np.log1p(-rows.y)}


FAMILY = Beta()
