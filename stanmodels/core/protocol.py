"""All that generic code may know of a model, of a way to sample it, and of its evidence."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol, Self, TypeVar

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.core.description import Description
from stanmodels.core.draws import Draws
from stanmodels.core.observations import Observations
from stanmodels.core.options import Options
from stanmodels.core.variables import Variable
from stanmodels.engine import Chains, Target
from stanmodels.errors import StanModelsError
from stanmodels.numerics.evidence import Evidence

if TYPE_CHECKING:
    from stanmodels.core.posterior import Posterior

# The posterior's shape: close to a normal, with a scale that governs many effects, or with modes.
Geometry = Literal["regular", "hierarchical", "mixture"]
Record = dict[str, Any]  # JSON data
Arrays = dict[str, np.ndarray]

M = TypeVar("M", bound="Model")


class Model(Protocol):
    """A model with its data, frozen. `core.capabilities` has what only some models can do."""

    kind: ClassVar[str]  # names the class in a saved file

    @property
    def variables(self) -> tuple[Variable, ...]: ...

    @property
    def geometry(self) -> Geometry: ...

    @property
    def stan_code(self) -> str: ...

    @property
    def prior_only(self) -> bool: ...

    @property
    def has_data(self) -> bool:
        """False in a fit that was saved without them."""

    def observations(self) -> Observations | None:
        """None where the outcome cannot be told from the other data."""

    def values(self, name: str, draws: Draws, elements: slice = slice(None)) -> np.ndarray:
        """Some elements of a variable, as (draws, elements). They need not be stored as such."""
        return draws.flat(name)[:, elements]

    def design_df(self) -> float:
        """Where the draws' spread is estimated from a survey's clusters: its degrees of freedom."""
        return np.inf

    def describe(self) -> Description: ...

    def relabelled(self, labels: Mapping[str, str]) -> Self:
        """With these labels for its rows, or for whatever else `label_keys` lists."""

    def label_keys(self) -> list[str]:
        return [row for variable in self.variables for row in variable.rows]

    def methods(self) -> Mapping[str, Method[Any]]: ...

    def stan_target(self, draws: Draws) -> Parameterisation[Any]:
        """The Stan program with its data, in coordinates that suit these draws."""

    def estimators(self) -> Mapping[str, Estimator]:
        """Of the marginal likelihood."""

    def for_evidence(self) -> Self:
        """The same density, without what further draws for its evidence do not need."""
        return self

    def why_no_likelihood(self) -> str:
        """The end of a sentence that begins "This fit", or nothing."""
        return ""

    def why_no_evidence(self) -> str:
        """The same, where only the marginal likelihood is lacking."""
        return ""

    def without_data(self, draws: Draws, small_groups: bool) -> tuple[Self, Draws]:
        """Nor any variable that has an element for each case, or for groups that may be people."""

    def anonymised(self) -> Self:
        """For display: with its data, but with no word that names a respondent."""
        return self

    def private_columns(self) -> list[str]:
        """The columns of its data whose values may be people."""
        return []

    def disclosure(self) -> str:
        """What a saved file holds about the people in the data."""

    def to_record(self) -> tuple[Record, Arrays]: ...


class Parameterisation(Protocol[M]):
    """A model for Stan, and the way between draws and the program's unconstrained points."""

    @property
    def model(self) -> M: ...

    @property
    def target(self) -> Target: ...

    @property
    def correlated(self) -> int:
        """How many of the first coordinates may be strongly correlated."""

    def encode(self, draws: Draws) -> Floats: ...

    def decode(self, points: Floats) -> Draws: ...

    def read(self, chains: Chains) -> Draws:
        """The draws of a run of the program."""

    def log_density(self, points: Floats, draws: Draws) -> Floats:
        """The program's, at points that `draws` were decoded from."""

    def guarded(self, draws: Draws | None) -> Parameterisation[M]:
        """This, or a slower form of the program if this one underflows near the draws. Without
        draws, the form that holds everywhere."""


class Method(Protocol[M]):
    """A way to sample."""

    def refusal(self, model: M) -> StanModelsError | None:
        """Why it cannot sample this model, if so."""

    def sample(self, model: M, options: Options) -> Posterior[M]: ...


@dataclass(frozen=True)
class Estimator:
    """A way to a marginal likelihood. `estimate` also takes the error to aim for."""

    estimate: Callable[[Posterior[Any], np.random.Generator, float], Evidence]
    target_se: float
    sampler: str | None = None  # the method whose output it is defined on
    gains_from_draws: bool = True
    refusal: str = ""
