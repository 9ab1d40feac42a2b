"""Counts with extra zeros, whose log odds are the parameter `zero`."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats
from stanmodels.data.types import WeightedRows
from stanmodels.models.regression.families.count import Count
from stanmodels.models.regression.families.family import Parameter, Values
from stanmodels.models.regression.families.links import IDENTITY, log_logistic, logistic
from stanmodels.priors import Normal

ZERO = Parameter(
    "zero", IDENTITY, lambda *_: Normal(0, 2.5), "Extra zero", submodel="always", start=-1.0
)


class ZeroInflated(Count):
    counts: ClassVar[Count]
    has_long_tail = True
    cost = 3

    def log_likelihood(self, y: Floats, trials: Floats, values: Values) -> Floats:
        log_p, zero = self.counts.log_likelihood(y, trials, values), values["zero"]
        log_p[:, y == 0] = np.logaddexp(log_p[:, y == 0], zero[:, y == 0])
        return log_p + log_logistic(-zero)

    def simulate(self, rng: np.random.Generator, trials: Floats, values: Values) -> np.ndarray:
        counts = self.counts.simulate(rng, trials, values)
        return counts * (rng.random(counts.shape) >= logistic(values["zero"]))

    def expected(self, values: Values, sd: Floats | None = None) -> Floats:
        return self.counts.expected(values, sd) * logistic(-values["zero"])[..., None]

    def stan_data(self, rows: WeightedRows, categories: int) -> dict[str, ArrayLike]:
        return self.counts.stan_data(rows, categories) | {"is_zero": (rows.y == 0).astype(int)}
