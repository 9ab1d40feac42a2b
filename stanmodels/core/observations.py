"""The outcomes that a model explains, for checks and comparisons."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats, Ints

OutcomeKind = Literal["ordinal", "nominal", "binary", "continuous", "count", "successes"]
CATEGORICAL = ("ordinal", "nominal", "binary")


@dataclass(frozen=True, eq=False)
class Source:
    """The table that the observations are rows of."""

    frame: pd.DataFrame  # the used rows and columns, under the input's index
    positions: Ints  # where each stood in the input
    input_rows: int
    counters: tuple[str, ...]  # the columns of weights and trials
    value_labels: Mapping[str, Mapping[object, str]]
    explanatory: Mapping[str, bool]  # the predictors and groupings: whether each is categorical


@dataclass(frozen=True, eq=False)
class Observations:
    name: str
    kind: OutcomeKind
    y: Floats  # for categories, positions in `categories`
    trials: Floats
    weights: Floats
    weight_kind: Literal["frequency", "survey"] | None = None
    label: str = ""
    trials_label: str = ""
    categories: tuple[str, ...] = ()
    codes: tuple[object, ...] = ()  # the categories as the data have them
    source: Source | None = field(default=None, repr=False)
    is_conditional: bool = False  # on there being one choice in each set of rows

    @property
    def measure(self) -> str:
        return measure(self.kind)


def measure(kind: OutcomeKind) -> str:
    """What the expected outcome is."""
    return "mean" if kind in ("continuous", "count") else "probability"


def as_coded(outcomes: np.ndarray, codes: tuple[object, ...]) -> np.ndarray:
    """Positions in a scale as the data's own codes or words. Numbers stay as they are."""
    if not codes:
        return outcomes
    words = any(isinstance(code, str) for code in codes)
    return np.array(codes, dtype=object if words else None)[outcomes]
