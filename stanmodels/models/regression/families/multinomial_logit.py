"""An unordered outcome with P(y = k) proportional to exp(eta_k)."""

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats
from stanmodels.data.types import WeightedRows
from stanmodels.models.regression.families.family import Family, Parameter, Values, centred_on_zero
from stanmodels.models.regression.families.links import LOGIT


class MultinomialLogit(Family):
    name, title, kind = "multinomial_logit", "Multinomial logit", "nominal"
    parameters = (Parameter("eta", LOGIT, centred_on_zero),)
    cost = 1.5

    def log_likelihood(self, y: Floats, trials: Floats, values: Values) -> Floats:
        layers = _below_the_top(values["eta"])
        chosen = layers[y.astype(np.intp), :, np.arange(len(y))].T
        return chosen - np.log(np.exp(layers, out=layers).sum(axis=0))

    def expected(self, values: Values, sd: Floats | None = None) -> Floats:
        layers = _below_the_top(values["eta"])
        np.exp(layers, out=layers)
        layers /= layers.sum(axis=0)
        return np.moveaxis(layers, 0, 2)

    def simulate(self, rng: np.random.Generator, trials: Floats, values: Values) -> np.ndarray:
        eta = values["eta"]
        return (eta + rng.gumbel(size=eta.shape)).argmax(axis=2)

    def stan_data(self, rows: WeightedRows, categories: int) -> dict[str, ArrayLike]:
        return {"chosen": rows.y.astype(int) * len(rows) + np.arange(len(rows)) + 1}


def _below_the_top(eta: Floats) -> Floats:
    """A copy with the categories in front, along which NumPy sums much faster."""
    layers = np.moveaxis(eta, 2, 0).copy()
    layers -= layers.max(axis=0)
    return layers


FAMILY = MultinomialLogit()
