"""One row of each choice set is chosen, with a probability proportional to exp(eta).

Beside eta, its values have "rivals", the log of the sum of exp(eta) over the other rows of each
row's set, and "sets", which numbers those. A set's likelihood is in its chosen row.
"""

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats
from stanmodels.data.types import WeightedRows, members_of
from stanmodels.models.regression.families.family import Family, Parameter, Values, centred_on_zero
from stanmodels.models.regression.families.links import LOGIT, log_logistic, logistic


class ConditionalLogit(Family):
    name, title, kind = "conditional_logit", "Conditional logit", "binary"
    parameters = (Parameter("eta", LOGIT, centred_on_zero),)
    has_choice_sets = True

    def log_likelihood(self, y: Floats, trials: Floats, values: Values) -> Floats:
        return y * log_logistic(values["eta"] - values["rivals"])

    def expected(self, values: Values, sd: Floats | None = None) -> Floats:
        return logistic(values["eta"] - values["rivals"])[..., None]

    def simulate(self, rng: np.random.Generator, trials: Floats, values: Values) -> np.ndarray:
        """The rows must be whole sets."""
        eta, members = values["eta"], members_of(values["sets"][0].astype(np.intp))
        utility = np.where(members >= 0, (eta + rng.gumbel(size=eta.shape))[:, members], -np.inf)
        chosen = np.zeros(eta.shape, dtype=np.int64)
        np.put_along_axis(chosen, members[np.arange(len(members)), utility.argmax(axis=2)], 1, 1)
        return chosen

    def stan_data(self, rows: WeightedRows, categories: int) -> dict[str, ArrayLike]:
        assert rows.rivals is not None
        sets, chosen = rows.rivals.sets[rows.rivals.own], np.flatnonzero(rows.y)
        members = members_of(sets)[sets[chosen]]
        # The chosen row is its set's last, and stands in for the rivals that a small set lacks.
        rivals = np.where(members < 0, chosen[:, None], members)[:, :-1]
        is_rival = (rivals != chosen[:, None]).astype(float)
        return {
            "S": len(chosen),
            "M": rivals.shape[1],
            "rivals": rivals.T + 1,
            "is_rival": is_rival,
        }


FAMILY = ConditionalLogit()
