"""How the data's columns are to be read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stanmodels.core.observations import CATEGORICAL
from stanmodels.errors import ModelError, Option
from stanmodels.io.columns import Missing


@dataclass(frozen=True)
class DataOptions:
    """The fields are `fit`'s arguments."""

    order: Sequence[Any] | None = None
    missing: Missing = None
    labels: Mapping[str, str] | None = None
    trials: str | None = None
    frequency_weights: str | None = None
    survey_weights: str | None = None
    clusters: str | None = None
    strata: str | None = None
    reference: Any = None
    choice_set: str | Sequence[str] | None = None
    submodels: Mapping[str, str] | None = None

    @property
    def set_columns(self) -> tuple[str, ...]:
        given = self.choice_set
        listed = given if isinstance(given, list | tuple) else [given]
        return tuple(name for name in listed if isinstance(name, str))

    @property
    def counters(self) -> list[str]:
        named = (self.trials, self.frequency_weights, self.survey_weights)
        return [name for name in named if isinstance(name, str)]

    @property
    def identifiers(self) -> list[str]:
        return [name for name in (self.clusters, self.strata) if isinstance(name, str)]

    @property
    def columns(self) -> list[str]:
        return [*self.counters, *self.identifiers, *self.set_columns]


def check_options(kind: str, options: DataOptions) -> None:
    order, trials = options.order, options.trials
    frequency, survey = options.frequency_weights, options.survey_weights
    named = {"trials": trials, "frequency_weights": frequency, "survey_weights": survey}
    named |= {"clusters": options.clusters, "strata": options.strata}
    for option, name in named.items():
        if name is not None and not isinstance(name, str):
            raise ModelError(
                Option(option), " takes the name of a column. Add the values to the data."
            )
    if frequency is not None and survey is not None:
        raise ModelError(
            "Give ", Option("frequency_weights"), " or ", Option("survey_weights"), ", not both."
        )
    if frequency is not None and options.identifiers:
        raise ModelError(
            "Clusters and strata need a row for each case, and so cannot go with ",
            Option("frequency_weights"),
            ". For sampling weights, use ",
            Option("survey_weights"),
            ".",
        )
    if frequency is not None and options.set_columns:
        raise ModelError(
            "A conditional logit cannot take ", Option("frequency_weights"), ". Repeat the sets."
        )
    if options.reference is not None and kind != "nominal":
        raise ModelError(Option("reference"), " is for the multinomial families. Remove it.")
    if order is not None and kind not in CATEGORICAL:
        raise ModelError(Option("order"), " is for outcomes with categories. Remove it.")
    if kind == "successes" and trials is None:
        raise ModelError(
            "This family needs ", Option("trials"), ", the column with each row's number of trials."
        )
    if kind != "successes" and trials is not None:
        raise ModelError(Option("trials"), " is for the binomial and beta_binomial families.")
