"""Data that ships with the package.

`anes96` holds 944 respondents of the 1996 American National Election Study
(https://electionstudies.org), in the extract that statsmodels distributes. It is in the public
domain.
"""

from pathlib import Path

import pandas as pd

from stanmodels.errors import DataError, suggestion
from stanmodels.io.codebook import Codebook

_VARIABLE_LABELS = {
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
    }
}


def names() -> tuple[str, ...]:
    """The names that `load` takes."""
    return tuple(_VARIABLE_LABELS)


def load(name: str) -> pd.DataFrame:
    """A fresh copy of a bundled data set, with its variable labels."""
    if name not in names():
        raise DataError(f"No data set named {name!r} is bundled. {suggestion(name, names())}")
    frame = pd.read_csv(Path(__file__).with_name(f"{name}.csv"))
    return Codebook(variable_labels=dict(_VARIABLE_LABELS[name])).attach(frame)
