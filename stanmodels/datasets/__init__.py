"""Data that ships with the package.

`anes96` holds 944 respondents of the 1996 American National Election Study
(https://electionstudies.org), in the extract that statsmodels distributes. It is in the public
domain.

`senate109` holds the 645 roll calls of the 109th US Senate in Voteview's cast codes, with a row for
each senator and one for the President. They are a public record, compiled by Jeff Lewis and Keith
Poole (https://voteview.com), and come through Simon Jackman's pscl.

`house84` holds 16 votes of the 435 members of the US House in 1984, with 1 for yea. It is the
Congressional Voting Records of the UCI Machine Learning Repository (data set 105, CC BY 4.0), which
Jeff Schlimmer took from the Congressional Quarterly Almanac.

`sotu` holds the counts of 500 words in 37 State of the Union addresses, from 1982 to 2024. The
addresses are in the public domain. The transcripts are by Gerhard Peters and John Woolley's
American Presidency Project (https://www.presidency.ucsb.edu).
"""

from pathlib import Path

import pandas as pd

from stanmodels.errors import DataError, suggestion
from stanmodels.io.codebook import Codebook

_VARIABLE_LABELS: dict[str, dict[str, str]] = {
    "anes96": {
        "popul": "Population of place (thousands)",
        "TVnews": "Days a week watching TV news",
        "selfLR": "Left-right self-placement",
        "ClinLR": "Left-right placement of Clinton",
        "DoleLR": "Left-right placement of Dole",
        "PID": "Party identification",
        "age": "Age",
        "educ": "Education",
        "income": "Household income bracket",
        "vote": "Expected vote for Dole",
    },
    "senate109": {},
    "house84": {},
    "sotu": {},
}
_INDEX = {"senate109": "legislator", "sotu": "_document"}


def names() -> tuple[str, ...]:
    """The names that `load` takes."""
    return tuple(_VARIABLE_LABELS)


def load(name: str) -> pd.DataFrame:
    """A fresh copy of a bundled data set, with its variable labels.

    Args:
        name: "anes96", "senate109", "house84" or "sotu".

    Examples:
        ```python
        stm.datasets.load("house84")
        ```
    """
    if name not in names():
        raise DataError(f"No data set named {name!r} is bundled. {suggestion(name, names())}")
    frame = pd.read_csv(Path(__file__).with_name(f"{name}.csv"), index_col=_INDEX.get(name)).copy()
    return Codebook(variable_labels=dict(_VARIABLE_LABELS[name])).attach_as_read(frame)
