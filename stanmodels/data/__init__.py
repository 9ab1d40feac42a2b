"""From frames and formulas to the numbers that a model is fitted to."""

from stanmodels.data.data_options import DataOptions
from stanmodels.data.design import Design
from stanmodels.data.preparation import prepare
from stanmodels.data.types import Accounting, Grouping, Outcome, OutcomeKind, Rows, Sample

__all__ = [
    "Accounting",
    "DataOptions",
    "Design",
    "Grouping",
    "Outcome",
    "OutcomeKind",
    "Rows",
    "Sample",
    "prepare",
]
