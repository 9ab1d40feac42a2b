"""The prior of each parameter as it is reported.

That is not the stated prior where it sits at the centre of x, is ordered, is cut off at zero, is
on the variance, follows sigma, or precedes the centring of a Dirichlet process.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.models.regression.prior_draws import draw_from_prior

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

MAX_DRAWS, MIN_DRAWS, MAX_CELLS = 100_000, 4_000, 10_000_000
DRAWS_AT_ONCE = 4_000


class ReportedPriors:
    def __init__(self, model: Regression) -> None:
        self._model = model
        self._roots = {x.square: x.name for x in model.priors.variables if x.square}

    def exact(self, row: str) -> Callable[[Floats], Floats] | None:
        model, priors = self._model, self._model.priors
        if root := self._roots.get(row):
            return lambda x: np.exp(priors.log_pdf(root, np.sqrt(x))) / (2 * np.sqrt(x))
        variable = priors.variable_of.get(row)
        if variable is None or not variable.is_summarised:
            return None
        if variable.location and (model.prior_is_shifted or variable.size > 1):
            return None
        if model.restrictions or model.is_rescaled(variable.name):
            return None
        default, place = priors.termwise_rows.get(row, (None, 0))
        if default and (default.relative or default.is_shifted(place)):
            return None
        return lambda x: np.exp(priors.log_pdf(row, x))

    def is_proper(self, row: str) -> bool:
        if self.exact(row) is None:
            return bool(np.isfinite(self.sample(row)).all())
        priors = self._model.priors
        return priors.name(self._roots.get(row, row)) not in priors.improper

    def sample(self, row: str) -> Floats:
        """Independent draws."""
        return self._draws[row]

    @cached_property
    def _draws(self) -> dict[str, Floats]:
        model, rng = self._model, np.random.default_rng(0)
        variables = [x for x in model.variables if x.is_summarised and x.support != "count"]
        width = sum(x.size for x in model.variables if not x.minor)
        rounds = int(np.clip(MAX_CELLS // width, MIN_DRAWS, MAX_DRAWS)) // DRAWS_AT_ONCE
        each = (draw_from_prior(model, rng, DRAWS_AT_ONCE) for _ in range(rounds))
        table = np.vstack(
            [np.hstack([model.values(x.name, draws) for x in variables]) for draws in each]
        )
        return dict(zip((row for x in variables for row in x.rows), table.T, strict=True))
