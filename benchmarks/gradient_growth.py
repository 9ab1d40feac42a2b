"""The time of one gradient as the predictors grow, on 1,000 simulated rows and the embedded engine.

A smooth cost has no step between neighbouring sizes that is much larger than their ratio.
"""

import timeit

import common
import numpy as np

from stanmodels.models.regression.coordinates import initial_coordinates
from stanmodels.models.regression.families import FAMILIES
from stanmodels.models.regression.model import Regression
from stanmodels.models.regression.specification import Specification
from stanmodels.models.regression.stan_target import StanTarget

SIZES = (10, 20, 28, 30, 32, 34, 50, 100, 200)


def microseconds(family, predictors):
    data = common.simulated(family, 1000, predictors)
    model = Regression.specified(Specification("y ~ .", FAMILIES[family]), data)
    target = StanTarget(initial_coordinates(model)).target
    point = np.full(target.dimension, 0.01)
    return min(timeit.repeat(lambda: target.gradient(point), number=500, repeat=7)) / 500 * 1e6


if __name__ == "__main__":
    common.use_one_core()
    families = ("normal", "logit", "ordered_logit")
    rows = [{"predictors": p} | {x: microseconds(x, p) for x in families} for p in SIZES]
    common.show(rows, digits=0)
