"""A model in words. The print, the tables and the report all draw on this."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd


class RowSource(NamedTuple):
    """The term that a coefficient belongs to."""

    names: tuple[str, ...]  # the term's, and those of its variables and the data's columns
    label: str
    has_factor: bool


@dataclass(frozen=True, eq=False)
class Description:
    title: str  # "Ordered logit: PID ~ age"
    facts: dict[str, str]  # the sample, the scale and the groups
    priors: pd.DataFrame  # by parameter: its `prior`, what that is `on`, and whether `default`
    ranges: str = ""  # of the predictors: single cases' values, so for the print alone
    notices: tuple[str, ...] = ()  # on the data, and so different for each imputation
    cautions: tuple[str, ...] = ()  # the same, for those that a manuscript's table must carry
    conventions: tuple[str, ...] = ()  # how to read the results
    is_labelled: bool = False  # whether the rows' labels say more than their names

    # For a manuscript's table.
    status: str = ""  # what the draws are, if not a posterior
    sizes: dict[str, str] = field(default_factory=dict)  # the rows at its foot
    topics: dict[str, str] = field(default_factory=dict)  # its notes
    prior_statements: tuple[str, ...] = ()
    sources: dict[str, RowSource] = field(default_factory=dict)  # by row
    ratios: str = ""  # what exponentiated coefficients are, where they mean anything

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.notices, *self.cautions, *self.conventions)
