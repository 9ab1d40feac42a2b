"""A regression as Stan samples it, and where it starts without effects."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.options import Options
from stanmodels.engine import Chains, Target
from stanmodels.inference.start import Start
from stanmodels.models.regression.coordinates import Coordinates, initial_coordinates
from stanmodels.models.regression.likelihood import total_log_likelihood
from stanmodels.models.regression.program import program_with_data
from stanmodels.numerics.laplace import laplace

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

MAX_DENSE = 60
MIN_ROWS_FOR_THREADS = 20_000
# Underflow is looked for at so many draws, each moved so many times as far from their mean.
PROBES, REACH = 60, 3.0


@dataclass(frozen=True, eq=False)
class StanTarget:
    coordinates: Coordinates

    @property
    def model(self) -> Regression:
        return self.coordinates.model

    @cached_property
    def target(self) -> Target:
        code, data = program_with_data(self.coordinates)
        return Target(code, data, self.coordinates.blocks, self.model.threads, optimised=True)

    @property
    def correlated(self) -> int:
        dimension = self.coordinates.dimension
        return dimension if dimension <= MAX_DENSE else len(self.coordinates.origin)

    def encode(self, draws: Draws) -> Floats:
        return self.coordinates.encode(draws)

    def decode(self, points: Floats) -> Draws:
        return self.coordinates.decode(points)

    def points(self, chains: Chains) -> Floats:
        """(chains, draws, dimension)."""
        blocks = [name for name, size in self.coordinates.blocks.items() if size]
        return np.concatenate([chains.variables[name] for name in blocks], axis=2)

    def read(self, chains: Chains) -> Draws:
        return self.decode(self.points(chains).reshape(-1, self.coordinates.dimension))

    def log_density(self, points: Floats, draws: Draws) -> Floats:
        """In NumPy, for a model without effects."""
        log_prior = self.model.log_prior(draws) + self.coordinates.log_jacobian(points)
        return log_prior + total_log_likelihood(self.model, draws)

    def guarded(self, draws: Draws | None) -> StanTarget:
        if self.model.far_tails or (draws is not None and self._holds_around(draws)):
            return self
        return StanTarget(replace(self.coordinates, model=self.model.in_form(far_tails=True)))

    def _holds_around(self, draws: Draws) -> bool:
        points = self.encode(draws.take(slice(None, None, -(-len(draws) // PROBES))))
        mean = points.mean(axis=0)
        return all(np.isfinite(self.target.gradient(mean + REACH * x)[0]) for x in points - mean)


@dataclass(frozen=True, eq=False)
class RegressionStart(Start["Regression"]):
    parameterisation: StanTarget

    @property
    def has_long_tail(self) -> bool:
        return self.parameterisation.model.family.has_long_tail


def in_either_form(
    search: Callable[[Regression], RegressionStart], model: Regression
) -> RegressionStart:
    """A search for the mode can fail because the fast form of the likelihood underflows."""
    start = search(model)
    return start if start.found or model.far_tails else search(model.in_form(far_tails=True))


def laplace_start(model: Regression, options: Options | None = None) -> RegressionStart:
    """For a model without effects."""

    def search(model: Regression) -> RegressionStart:
        stan = StanTarget(initial_coordinates(model))
        normal = laplace(stan.target.gradient, np.zeros(stan.coordinates.dimension))
        return RegressionStart(stan, normal.mode, normal.covariance, normal.found)

    return in_either_form(search, model.in_form(threads=_threads(model, options)))


def _threads(model: Regression, options: Options | None) -> int:
    """For each chain. Only on request: sharing a sum changes its rounding, and so the draws."""
    if options is None or options.method != "nuts" or not model.design.columns:
        return 1
    if not model.is_linear:
        return 1
    pays = len(model.merged.rows) >= MIN_ROWS_FOR_THREADS
    return max(1, (options.cores or 1) // options.chains) if pays else 1
