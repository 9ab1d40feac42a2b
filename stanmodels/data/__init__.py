"""From files, frames and formulas to the numbers that a model is fitted to."""

from stanmodels.data.design import Design
from stanmodels.data.files import read
from stanmodels.data.preparation import prepare
from stanmodels.data.types import Accounting, EffectTerm, Outcome, OutcomeKind, Rows, Sample

__all__ = [
    "Accounting",
    "Design",
    "EffectTerm",
    "Outcome",
    "OutcomeKind",
    "Rows",
    "Sample",
    "prepare",
    "read",
]
