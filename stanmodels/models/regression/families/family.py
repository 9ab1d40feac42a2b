"""What a family declares. Its Stan twin is stan/regression/families/<name>.stan."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats
from stanmodels.core.observations import OutcomeKind
from stanmodels.data.types import Sample, WeightedRows
from stanmodels.engine.assembly import fragment
from stanmodels.models.regression.families.links import LOG, Link
from stanmodels.priors import Dispersion, Normal, Prior

# Each of a family's parameters for some draws and rows. "eta" is (draws, rows), on the link's
# scale, with a further axis for a nominal outcome's categories. The others are on their own scale,
# as (draws, rows), or as (draws, width) if constant.
Values = dict[str, Floats]


@dataclass(frozen=True)
class Parameter:
    """A parameter of the outcome's distribution."""

    name: str
    link: Link
    default_prior: Callable[["Family", Sample], Prior]  # on its constant, or on its intercept
    label: str = ""
    width: Literal["one", "thresholds", "errors"] = "one"  # or the name of the term that it is
    square: tuple[str, str] | None = None  # the name and label of its square, if that is reported
    fixable: bool = False  # whether a number may stand for its prior
    needs_proper_prior: bool = False  # as the likelihood can level off while it grows
    is_residual_sd: bool = False  # if so, the slopes' default prior follows it
    # Whether it has predictors: "only" if it is absent without them, and "always" has "~ 1".
    submodel: Literal["never", "optional", "always", "only"] = "never"
    start: float = 1.0  # a first guess; for a residual SD, in the outcome's unit

    def guess(self, family: "Family", sample: Sample) -> float:
        return self.start * (family.unit(sample) if self.is_residual_sd else 1)

    @property
    def is_on_latent_scale(self) -> bool:
        return self.name == "eta" or self.width == "thresholds"


def centred_on_zero(family: "Family", sample: Sample) -> Prior:
    offset = float(np.average(sample.offset, weights=sample.weights))
    return Normal(0.0 - offset, 2 * family.link.large)


def _overdispersion(family: "Family", sample: Sample) -> Prior:
    """It is cut off far beyond the largest phi that these data could tell from none."""
    size = np.average(np.maximum(sample.y, sample.trials), weights=sample.weights)
    detectable = size * np.sqrt(sample.weights.sum())
    return Dispersion(10.0 ** min(np.ceil(np.log10(detectable)) + 4, 12))


PHI = Parameter(
    "phi", LOG, _overdispersion, "Dispersion (phi)", needs_proper_prior=True, submodel="optional"
)


class Family(ABC):
    """Throughout, `y` and `trials` are (rows,)."""

    name: ClassVar[str]
    title: ClassVar[str]
    is_eponym: ClassVar[bool] = False  # so that the title keeps its capital within a sentence
    kind: ClassVar[OutcomeKind]  # how the outcome is read, checked and labelled
    parameters: ClassVar[tuple[Parameter, ...]]  # "eta" comes first
    has_choice_sets: ClassVar[bool] = False
    cost: ClassVar[float] = 1  # of a row's gradient, against a logit's
    has_rarity: ClassVar[bool] = False  # that Stan function, which makes mixtures cheaper
    has_long_tail: ClassVar[bool] = False  # in its posterior, for which NUTS needs shorter steps

    def check(self, name: str, sample: Sample) -> None:  # noqa: B027
        """Refuses what is particular to this family. `name` is the outcome's."""

    @property
    def link(self) -> Link:
        return self.parameters[0].link

    @property
    def ratios(self) -> str:
        """What exponentiated coefficients are, if anything."""
        if self.kind == "nominal" and self.link.name == "logit":
            return "relative-risk ratios"
        known = {"logit": "odds ratios", "log": "rate ratios", "cloglog": "hazard ratios"}
        return known.get(self.link.name, "")

    @abstractmethod
    def log_likelihood(self, y: Floats, trials: Floats, values: Values) -> Floats:
        """Each row's, with every constant."""

    @abstractmethod
    def simulate(self, rng: np.random.Generator, trials: Floats, values: Values) -> np.ndarray:
        """Outcomes; for categories, their positions in the scale."""

    def expected(self, values: Values, sd: Floats | None = None) -> Floats:
        """The mean or success probability, or each category's: (draws, rows, 1 or categories).

        With `sd`, as (draws, rows or 1), it is averaged over a normal effect.
        """
        eta = values["eta"]
        mean = self.link.inverse(eta) if sd is None else self.link.average(eta, sd)
        return mean[..., None]

    def summed(
        self, values: Values, total: Callable[[Floats], Floats], whole: Floats | float
    ) -> Floats:
        """`total` of each layer of `expected`: weighted sums, whose weights add up to `whole`."""
        return np.stack([total(x) for x in np.moveaxis(self.expected(values), 2, 0)], axis=-1)

    def compress(self, rows: WeightedRows) -> WeightedRows:
        """Fewer rows with the same total likelihood in each cell of groups, where there are any."""
        return rows

    @property
    def stan_file(self) -> str:
        return f"regression/families/{self.name}.stan"

    def stan_code(self, flags: Collection[str], categories: int) -> list[str]:
        return [fragment(self.stan_file, flags)]

    def stan_data(self, rows: WeightedRows, categories: int) -> dict[str, ArrayLike]:
        return {"y": rows.y, "trials": rows.trials}

    def typical_eta(self, sample: Sample) -> float:
        """About the value of eta, less the offset, that gives the sample's mean outcome."""
        share = (sample.weights @ sample.y + 0.5) / (sample.weights @ sample.trials + 1)
        offset = np.average(sample.offset, weights=sample.weights)
        return float(self.link.forward(share) - offset)

    def unit(self, sample: Sample) -> float:
        """The unit of eta, which only a continuous outcome brings with it."""
        return 1.0
