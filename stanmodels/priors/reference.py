"""The reference prior of the normal linear model."""

from dataclasses import dataclass

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.priors.real import Flat
from stanmodels.priors.univariate import Prior


@dataclass(frozen=True)
class LogFlat(Flat):
    """The improper prior 1 / x, which is flat in the logarithm."""

    support = "positive"  # type: ignore[assignment]
    stan_kind, stan_density = "log_flat", "-log({})"

    def _logpdf(self, x: Floats) -> Floats:
        return -np.log(x)


def reference_prior() -> dict[str, Prior]:
    """The reference prior of a `normal` regression: flat in the coefficients and in log(sigma).

    Its credible intervals are the confidence intervals of least squares. It is improper, so a fit
    with it has no marginal likelihood.

    Examples:
        ```python
        stm.fit("age ~ educ", anes, "normal", priors=stm.reference_prior(), seed=1)
        ```
    """
    return {"Intercept": Flat(), "coefficients": Flat(), "sigma": LogFlat()}
