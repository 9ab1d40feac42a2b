"""A regression's marginal likelihood with the partitions summed out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.core.posterior import Posterior
from stanmodels.models.regression.coordinates import initial_coordinates
from stanmodels.models.regression.dirichlet.unit_labels import membership
from stanmodels.models.regression.dirichlet.urn_sampling import urn_evidence
from stanmodels.models.regression.terms.effect import shifted
from stanmodels.numerics.evidence import Evidence

if TYPE_CHECKING:
    from stanmodels.models.regression.dirichlet.process import Dirichlet
    from stanmodels.models.regression.model import Regression


def partitions_summed_out(
    process: Dirichlet, posterior: Posterior[Regression], rng: np.random.Generator, target_se: float
) -> Evidence:
    model, draws = posterior.model, posterior.draws
    rows, counts = model.merged.rows, membership(model, process)
    if process.per_row:  # each case of a merged row is a unit
        counts = counts[np.repeat(np.arange(len(rows)), rows.weights.astype(int))]
    coordinates = initial_coordinates(model)
    # The location moves by itself, in eta's own units.
    (location,) = (variable for variable in model.priors.free if variable.location)
    position = coordinates.layout.places[location.name].start
    basis = coordinates.basis.copy()
    basis[position, position] = 1.0
    coordinates = replace(coordinates, basis=basis)

    def log_prior(z: Floats) -> float:
        uncentred = coordinates.decode(z[None]) | {"dp_mean": np.zeros(1)}
        return float((model.log_prior(uncentred) + coordinates.log_jacobian(z[None]))[0])

    def conditional(z: Floats) -> tuple[float, float, Callable[[Floats], Floats]]:
        point = coordinates.decode(z[None])
        values = model.evaluate(point, rows, leaving_out=(process,))

        def unit_log_likelihood(grid: Floats) -> Floats:
            with np.errstate(over="ignore"):
                on_grid = shifted(values, grid[:, None])
                return counts @ model.family.log_likelihood(rows.y, rows.trials, on_grid).T

        return float(point["dp_precision"][0]), float(point["dp_sd"][0]), unit_log_likelihood

    points = posterior.by_chain(coordinates.encode(model.moved(draws, -draws["dp_mean"])))
    return urn_evidence(
        points, log_prior, conditional, rng, target_se=target_se, location=[position]
    )
