"""The Stan program given each unit's effect, and its quadratic expansion, for the urn sampler."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats, Ints
from stanmodels.core.draws import Draws
from stanmodels.models.regression.coordinates import Coordinates
from stanmodels.models.regression.dirichlet.stick_breaking import first_coordinates
from stanmodels.models.regression.merging import merge
from stanmodels.models.regression.stan_target import StanTarget
from stanmodels.numerics.laplace import Gradient

if TYPE_CHECKING:
    from stanmodels.models.regression.dirichlet.process import Dirichlet
    from stanmodels.models.regression.model import Regression

STEP = 1e-4
MAX_WITHIN = 0.4  # of a predictor's variance


@dataclass(frozen=True)
class _Effects:
    size: int

    @property
    def blocks(self) -> dict[str, int]:
        return {"unit_effect": self.size}

    def in_terms_of(self, shift: Floats, matrix: Floats) -> _Effects:
        return self

    def decode(self, z: Floats, draws: Draws, points: Floats) -> dict[str, np.ndarray]:
        return {}

    def encode(self, z: Floats, draws: Draws) -> Floats:
        raise NotImplementedError

    def stan_data(self, model: Regression) -> dict[str, ArrayLike]:
        return {"U": self.size}


class GivenUnits:
    """Its points are the `size` coordinates of all other parameters, and then the units' effects.
    With dp(), each of a row's frequency is a unit."""

    def __init__(self, model: Regression, process: Dirichlet) -> None:
        self.model, self.process, source = model, process, model.merged.source
        self.coordinates = first_coordinates(model, process)
        groups, place = list(source.groups), process.places[0]
        if process.per_row:
            source = source.take(np.arange(len(source)).repeat(source.weights.astype(int)))
            groups = [*source.groups[:place], np.arange(len(source)), *source.groups[place + 1 :]]
            source = replace(source, weights=np.ones(len(source)))
        merged = merge(replace(source, groups=tuple(groups)))
        self.rows, self.size = merged.rows, self.coordinates.dimension
        self.unit: Ints = merged.rows.groups[place]
        self.units = int(self.unit.max()) + 1
        given = replace(model)
        vars(given).update(terms=(*model.terms[:-1], process.given()), merged=merged)
        latent = (*self.coordinates.latent, _Effects(self.units))
        self.target = StanTarget(replace(self.coordinates, model=given, latent=latent)).target
        places = self.coordinates.layout.places
        # The urn moves these, and HMC the rest.
        self.scales = {
            x.name: places[x.name].start for x in process.variables() if x.name in places
        }
        self.moved = np.setdiff1d(np.arange(self.size), list(self.scales.values()))
        self.slopes, self.directions, self.shifts = self._between(self.coordinates)

    def _between(self, coordinates: Coordinates) -> tuple[Floats, Floats, Floats]:
        """For the slopes of predictors that differ mostly between units: their values from z, the
        way in which z goes with each, and what each adds to every unit's mean eta."""
        model, X = self.model, self.rows.X[:, self.model.design.parts["eta"].span]
        of_unit, weights = np.zeros((self.units, X.shape[1])), self.rows.weights
        np.add.at(of_unit, self.unit, X * weights[:, None])
        of_unit /= np.bincount(self.unit, weights)[:, None]
        within, whole = (
            weights @ (X - x) ** 2 for x in (of_unit[self.unit], weights @ X / weights.sum())
        )
        is_real = [model.priors.support(row) == "real" for row in model.design.columns]
        which = np.flatnonzero((within < MAX_WITHIN * whole) & np.array(is_real, bool))
        if not len(which) or coordinates.latent:  # normal effects are standardised given z
            return np.zeros((0, self.size)), np.zeros((self.size, 0)), of_unit[:, :0]
        places = coordinates.layout.places["coefficients"].start + which
        # In combinations that the model without effects knows to about 1.
        root = np.linalg.qr(coordinates.basis[places].T).R.T
        directions = np.linalg.inv(coordinates.basis)[:, places] @ root
        centres = model.at_mean(coordinates.decode(np.vstack([np.zeros(self.size), directions.T])))
        shifts = of_unit[:, which] @ root - model.is_centred * (centres[1:] - centres[0])
        return np.linalg.solve(root, coordinates.basis[places]), directions, shifts

    def table(self, z: Floats, effects: Floats) -> Floats:
        """Each unit's log likelihood at some effects, both as (nodes, units)."""
        rows = self.rows
        values = self.model.evaluate(self.coordinates.decode(z[None]), rows, 0, [self.process])
        values["eta"] = values["eta"] + effects[:, self.unit]
        each = self.model.family.log_likelihood(rows.y, rows.trials, values) * rows.weights
        return np.array([np.bincount(self.unit, one) for one in each])

    def curvature(self, gradient: Gradient, point: Floats) -> tuple[Floats, Floats]:
        """The columns of minus the Hessian for z, and its diagonal for the effects."""
        steps = STEP * np.eye(self.size + 1, len(point))
        steps[-1, self.size :] = STEP * self.model.family.unit(self.model.sample)
        changes = np.array([gradient(point - x)[1] - gradient(point + x)[1] for x in steps])
        changes /= 2 * steps.max(axis=1, keepdims=True)
        return changes[:-1].T, changes[-1, self.size :]
