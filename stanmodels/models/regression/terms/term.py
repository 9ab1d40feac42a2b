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
from stanmodels.models.regression.default_slopes import Mask
from stanmodels.models.regression.families.family import Family, Parameter
from stanmodels.models.regression.termwise_prior import TermwisePrior
from stanmodels.priors import Prior

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression
    from stanmodels.models.regression.structure import Structure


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
    slopes: tuple[str, ...] = ()  # the rows that a prior on "coefficients" is for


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
    stan_at_prior_centre: ClassVar[str] = ""  # the twin of `at_prior_centre`
    restriction: ClassVar[str] = ""  # what its prior does at the price of an unknown constant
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
        own = [name for x in sampled_variables([self]) for name in (*x.rows, x.square) if name]
        return [*own, *self.shared_names()]

    def shared_names(self) -> dict[str, list[str]]:
        """Those that stand for several rows."""
        return {}

    @property
    def frame(self) -> object:
        """Whatever the meaning of the draws depends on, among what it has learnt."""
        return self.rescales

    def shown_priors(self, model: Regression) -> dict[str, tuple[str, str, str]]:
        """For rows whose priors are shown otherwise: under what name, as what, and on what."""
        return {}

    def default_priors(self, family: Family, sample: Sample) -> dict[str, Prior]:
        """By row. Slopes have none here: see `default_slopes`."""
        return {}

    def default_slopes(self, family: Family, sample: Sample, default: Mask) -> TermwisePrior | None:
        """For the `default` rows of its first variable. Those of eta's slopes depend on the others'
        priors, and are in `prior_choice`."""
        return None

    def resolved(self, stated: dict[str, object], sample: Sample) -> dict[str, object]:
        """The user's priors, with any that only this term understands as plain distributions."""
        shared = {name: rows for name, rows in self.shared_names().items() if name in stated}
        spread = {row: stated[name] for name, rows in shared.items() for row in rows}
        return spread | {name: prior for name, prior in stated.items() if name not in shared}

    def guesses(self, model: Regression) -> dict[str, Guess]:
        """By variable: where the search for the mode begins."""
        return {}

    def contribution(self, draws: Draws, rows: Rows) -> Floats:
        """It broadcasts to (draws, rows), unless it is a constant of a greater width."""
        raise NotImplementedError

    def at_mean(self, draws: Draws) -> Floats | float:
        """Its contribution at the mean of the predictors, for a term that is not centred."""
        return 0.0

    def at_prior_centre(self, draws: Draws) -> Floats | float:
        """What it adds to each threshold's eta where the thresholds have their default prior."""
        return 0.0

    def stan_bend(self, model: Structure) -> list[str]:
        """The twin of `bent`, with the log Jacobian as `log_bend`. Most terms have none."""
        return []

    def bent(self, model: Regression, draws: Draws) -> tuple[dict[str, np.ndarray], Floats]:
        """A part of the sampler's rescaling that depends on other parameters, and its log Jacobian.
        Any location is at the mean of x here."""
        raise NotImplementedError

    def straightened(self, model: Regression, draws: Draws) -> dict[str, np.ndarray]:
        """The inverse of `bent`."""
        raise NotImplementedError

    def allows(self, model: Regression, draws: Draws) -> np.ndarray:
        """Which draws meet its `restriction`."""
        return np.full(len(draws), True)

    @property
    def rescales(self) -> bool:
        """Whether draws on the latent scale are shown times its `reporting_scale`."""
        return False

    def reporting_scale(self, draws: Draws) -> Floats:
        raise NotImplementedError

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

    def conventions(self, model: Regression) -> list[str]:
        return []

    def stan_model_data(self, model: Regression) -> dict[str, ArrayLike]:
        """What it needs beside `stan_data`, which is of the merged rows."""
        return {}

    def stan_code(self, model: Regression, flags: set[str]) -> list[str]:
        return [fragment(self.stan_file, flags)] if self.stan_file else []

    def stan_flags(self, model: Regression) -> set[str]:
        return set()

    def stan_data(self, rows: Rows) -> dict[str, ArrayLike]:
        return {}


def sampled_variables(terms: Iterable[Term]) -> tuple[Sampled, ...]:
    return tuple(x for term in terms for x in term.variables() if isinstance(x, Sampled))
