"""What every term provides."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.protocol import Record
from stanmodels.core.variables import Variable
from stanmodels.data import Design
from stanmodels.data.types import Rows, Sample
from stanmodels.engine.assembly import fragment
from stanmodels.models.regression.families.family import Family, Parameter
from stanmodels.priors import Prior

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression


@dataclass(frozen=True)
class Sampled(Variable):
    """A variable whose rows have priors, and places among the sampler's coordinates."""

    stan_name: str = ""
    stan_size: str = ""  # the name of a vector's length
    location: int = 0  # 1 if it rises with eta, as an intercept does; -1 if it falls
    square: str = ""  # the name of its square, on which the prior may be stated instead
    fixable: bool = False
    needs_proper_prior: bool = False
    soft: bool = False  # kept positive by a softplus, not by exp: see `Coordinates.knees`


@dataclass(frozen=True)
class Guess:
    """A rough value of a variable, and a root of its covariance as if from one case."""

    values: ArrayLike
    root: Floats | float = 1.0  # for elements without bounds; the others move on a log scale


@dataclass(frozen=True, eq=False)
class Term:
    """A part of one of the family's parameters. A subclass's own fields are what it has learnt from
    the sample: JSON data, which a saved fit keeps."""

    design: Design
    parameter: Parameter

    name: ClassVar[str]
    stan_file: ClassVar[str] = ""
    stan_addend: ClassVar[str] = ""  # its part of eta, in Stan
    stan_at_mean: ClassVar[str] = ""  # the twin of `at_mean`
    varies_by_row: ClassVar[bool] = True

    @classmethod
    def learn(
        cls, design: Design, family: Family, sample: Sample, stated: Collection[str]
    ) -> Record | None:
        """Its fields, or None if the formula has no such term. `stated` has the user's priors."""
        return None

    @property
    def shifts_location(self) -> bool:
        """Whether a part of it is moved into the intercept or thresholds, as they are reported."""
        return False

    def variables(self) -> tuple[Variable, ...]:
        return ()

    def prior_names(self) -> list[str]:
        """Those under which a prior may be stated."""
        return [name for x in sampled_variables([self]) for name in (*x.rows, x.square) if name]

    def shown_priors(self, model: Regression) -> dict[str, tuple[str, str, str]]:
        """For rows whose priors are shown otherwise: under what name, as what, and on what."""
        return {}

    def default_priors(self, family: Family, sample: Sample) -> dict[str, Prior]:
        """By row. Slopes have none here: see `default_slopes`."""
        return {}

    def resolved(self, stated: dict[str, object], sample: Sample) -> dict[str, object]:
        """The user's priors, with any that only this term understands as plain distributions."""
        return stated

    def guesses(self, model: Regression) -> dict[str, Guess]:
        """By variable: where the search for the mode begins."""
        return {}

    def contribution(self, draws: Draws, rows: Rows) -> Floats:
        """It broadcasts to (draws, rows), unless it is a constant of a greater width."""
        raise NotImplementedError

    def at_mean(self, draws: Draws) -> Floats | float:
        """Its contribution at the mean of the predictors, for a term that is not centred."""
        return 0.0

    def derived(self, draws: Draws) -> dict[str, np.ndarray]:
        """Its variables that are functions of the others."""
        return {}

    def variance(self, draws: Draws) -> Floats | float:
        """Its part of what eta leaves unexplained, in eta's units."""
        return 0.0

    @property
    def stan_variance(self) -> str:
        return ""

    def cautions(self, sample: Sample) -> list[str]:
        return []

    def stan_code(self, model: Regression, flags: set[str]) -> list[str]:
        return [fragment(self.stan_file, flags)] if self.stan_file else []

    def stan_flags(self, model: Regression) -> set[str]:
        return set()

    def stan_data(self, rows: Rows) -> dict[str, ArrayLike]:
        return {}


def sampled_variables(terms: Iterable[Term]) -> tuple[Sampled, ...]:
    return tuple(x for term in terms for x in term.variables() if isinstance(x, Sampled))
