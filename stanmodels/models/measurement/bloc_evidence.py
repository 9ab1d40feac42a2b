"""The marginal likelihood of a fixed number of blocs.

The K! labellings cut the space into parts of equal mass. Aligned draws come from one part: that in
which no other labelling matches a reference better. The bridge is confined to it, so that
multiplying by K! is exact, however much the blocs overlap.
"""

from __future__ import annotations

from math import lgamma
from typing import TYPE_CHECKING

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.core.posterior import Posterior
from stanmodels.models.measurement.alignment import matching, permuted
from stanmodels.numerics.bridge import bridge_sample
from stanmodels.numerics.evidence import Evidence

if TYPE_CHECKING:
    from stanmodels.models.measurement.blocs import Blocs

TARGET_SE = 0.15


def bridge(posterior: Posterior[Blocs], rng: np.random.Generator, _: float) -> Evidence:
    model, draws = posterior.model, posterior.draws
    reference = model.features(draws.take(slice(None, None, 10))).mean(axis=0)
    orders = [matching(model.features(x), reference) for x in draws.chunks(reference.size)]
    stan, in_order = model.stan_target(draws), np.arange(model.number)

    def log_density(point: Floats) -> float:
        own = matching(model.features(stan.decode(point[None])), reference)[0]
        return stan.target.log_density(point) if (own == in_order).all() else -np.inf

    points = posterior.by_chain(stan.encode(permuted(draws, np.vstack(orders))))
    part = bridge_sample(log_density, points, rng)
    return Evidence(part.log + lgamma(model.number + 1), part.se, f"{part.method}, aligned labels")
