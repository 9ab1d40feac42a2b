"""An unordered outcome: the highest of utilities with correlated normal errors."""

from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats
from stanmodels.data.types import Sample, WeightedRows
from stanmodels.engine.assembly import fragment
from stanmodels.errors import LimitError, ModelError, Option
from stanmodels.models.regression.families.family import Family, Parameter, Values, centred_on_zero
from stanmodels.models.regression.families.links import IDENTITY, PROBIT
from stanmodels.numerics.orthant import differences, orthant, path_nodes

MAX_CATEGORIES = 7


class MultinomialProbit(Family):
    name, title, kind = "multinomial_probit", "Multinomial probit", "nominal"
    has_long_tail = True
    parameters = (
        Parameter("eta", PROBIT, centred_on_zero),
        Parameter("errors", IDENTITY, centred_on_zero, width="errors"),
    )

    def check(self, name: str, sample: Sample) -> None:
        instead = Option("family", "multinomial_logit")
        if sample.groups:
            raise ModelError("The multinomial probit takes no group effects. Use ", instead, ".")
        if (size := int(sample.y.max()) + 1) > MAX_CATEGORIES:
            raise LimitError(
                f"{name!r} has {size} categories, and the multinomial probit's limit is "
                f"{MAX_CATEGORIES}. Merge some, or use ",
                instead,
                ".",
            )
        if size == 2:
            raise ModelError(f"{name!r} has two categories. Use ", Option("family", "probit"), ".")

    def log_likelihood(self, y: Floats, trials: Floats, values: Values) -> Floats:
        eta = values["eta"]
        chances = np.empty(eta.shape[:2])
        for k in np.unique(y).astype(int):
            chances[:, y == k] = _chance(k, eta[:, y == k], values["errors"])
        return np.log(np.maximum(chances, 1e-300))

    def expected(self, values: Values, sd: Floats | None = None) -> Floats:
        eta = values["eta"]
        layers = np.maximum([_chance(k, eta, values["errors"]) for k in range(eta.shape[2])], 0)
        return np.moveaxis(layers / layers.sum(axis=0), 0, 2)

    def simulate(self, rng: np.random.Generator, trials: Floats, values: Values) -> np.ndarray:
        eta, root = values["eta"], values["errors"]
        noise = rng.standard_normal((*eta.shape[:2], root.shape[2]))
        return (eta + noise @ root.swapaxes(1, 2)).argmax(axis=2)

    def stan_code(self, flags: Collection[str], categories: int) -> list[str]:
        """With a function for each number of dimensions."""
        found = [fragment(self.stan_file, flags, {"most": str(categories - 1)})]
        for n in range(2, categories):
            slots = {"n": str(n), "less_1": str(n - 1), "less_2": str(n - 2)}
            found.append(fragment("shared/orthant.stan", ["others"] if n > 2 else [], slots))
        return found

    def stan_data(self, rows: WeightedRows, categories: int) -> dict[str, ArrayLike]:
        (chosen, first), (node, weight) = (
            np.unique(rows.y, return_index=True),
            path_nodes(categories - 1),
        )
        return {
            "n_chosen": len(chosen),
            "first_row": np.append(first, len(rows)) + 1,
            "against": [differences(categories, int(k)) for k in chosen],
            "n_nodes": len(node),
            "node": node,
            "node_weight": weight,
        }


def _chance(k: int, eta: Floats, root: Floats) -> Floats:
    size = eta.shape[2]
    own = differences(size, k) @ root
    covariance = np.moveaxis(own @ own.swapaxes(1, 2), 0, 2)[..., None]
    limits = np.array([eta[..., k] - eta[..., j] for j in range(size) if j != k])
    return orthant(limits, covariance, path_nodes(size - 1))


FAMILY = MultinomialProbit()
