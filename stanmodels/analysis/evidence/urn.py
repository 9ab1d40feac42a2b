"""The marginal likelihood with Dirichlet-process effects, over label-free parameters alone."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.effects import Effects
from stanmodels.model.coordinates import initial_coordinates
from stanmodels.numerics.dirichlet.evidence import urn_evidence
from stanmodels.numerics.evidence import Evidence
from stanmodels.posterior import Posterior


def partitions_summed_out(
    posterior: Posterior, rng: np.random.Generator, target_se: float
) -> Evidence:
    model, at, draws = posterior.model, posterior.model.layout, posterior.parameters
    rows, membership = model.merged.rows, model.merged.membership
    assert membership is not None
    if not model.effects.terms[0].columns:  # with dp(), each case of a merged row is a unit
        membership = membership[np.repeat(np.arange(len(rows.y)), rows.weights.astype(int))]
    coordinates = initial_coordinates(model)
    theta = at.moved(model.theta(draws), -draws.latent["dp_mean"], model.design.has_intercept)
    uncentred = model.from_theta(theta)
    # The location moves by itself, in eta's own units.
    location = at.intercept if model.design.has_intercept else at.thresholds.start
    position = list(coordinates.free).index(location)
    basis = coordinates.basis.copy()
    basis[position, position] = 1.0
    coordinates = replace(coordinates, basis=basis)

    def log_prior(z: Floats) -> float:
        point = coordinates.decode(z[None])
        return float((model.log_prior(point) + coordinates.log_jacobian(z[None]))[0])

    def conditional(z: Floats) -> tuple[float, float, Callable[[Floats], Floats]]:
        eta, given = Effects().predictor(coordinates.decode(z[None]), rows)

        def unit_log_likelihood(grid: Floats) -> Floats:
            with np.errstate(over="ignore"):
                log_p = model.family.log_likelihood(rows.y, rows.trials, eta + grid[:, None], given)
            return membership @ log_p.T

        return float(given.hyper[0, 0]), float(given.hyper[0, 1]), unit_log_likelihood

    points = posterior.by_chain(coordinates.encode(uncentred))
    return urn_evidence(
        points, log_prior, conditional, rng, target_se=target_se, location=[position]
    )
