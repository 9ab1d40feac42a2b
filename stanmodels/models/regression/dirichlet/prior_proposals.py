"""Independent proposals for the model on the identified scale. There G mostly follows its prior,
and the other parameters are about as in the model without effects."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtr

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.options import Options
from stanmodels.models.regression.dirichlet.stick_breaking import (
    first_atoms,
    first_coordinates,
    with_sticks,
)
from stanmodels.models.regression.dirichlet.truncation import MAX_ATOMS, Truncation
from stanmodels.models.regression.stan_target import RegressionStart, StanTarget
from stanmodels.waiting import watched

if TYPE_CHECKING:
    from stanmodels.models.regression.dirichlet.process import Dirichlet
    from stanmodels.models.regression.model import Regression

WIDENING = 1.03


@dataclass(frozen=True, eq=False)
class PriorProposals(RegressionStart):
    min_efficiency = 0.35

    def why_no_proposals(self) -> str:
        return "" if self.found else "it does not suit this mixture"

    def proposals(self, rng: np.random.Generator, count: int) -> tuple[Draws, Floats]:
        stan, coordinates = self.parameterisation, self.parameterisation.coordinates
        model, points = stan.model, rng.standard_normal((count, coordinates.dimension))
        densities = -(points**2) / 2
        places = coordinates.layout.places
        own = {name: places[name].start for name in ("dp_precision", "dp_sd") if name in places}
        for name, at in own.items():
            value = np.maximum(model.priors.quantile(name, ndtr(points[:, at])), 1e-100)
            points[:, at] = (np.log(value) - coordinates.origin[at]) / coordinates.basis[at, at]
            densities[:, at] = model.priors.log_pdf(name, value) + np.log(value)
        ratios, others = -densities.sum(axis=1), slice(len(coordinates.origin) - len(own))
        for number, point in enumerate(watched(points, "Weighing draws")):
            # One Newton step finds the others' mode given G.
            noise, point[others] = point[others].copy(), 0
            point[others] = stan.target.gradient(point)[1][others] + WIDENING * noise
            ratios[number] += stan.target.log_density(point)
        return model.effects[-1].completed(model, stan.decode(points), rng), ratios


def prior_proposals(process: Dirichlet, model: Regression, options: Options) -> PriorProposals:
    atoms = first_atoms(model)
    stan = StanTarget(with_sticks(first_coordinates(model, process), Truncation(process, atoms)))
    suits = process.rescaled and atoms < MAX_ATOMS and not process.has_bounded_prior(model)
    size = stan.coordinates.dimension
    return PriorProposals(stan, np.zeros(size), np.ones(size), suits)
