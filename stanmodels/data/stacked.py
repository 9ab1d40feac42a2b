"""Imputations that Stata, SPSS, SAS or mice have stacked in one table."""

from collections.abc import Collection

import pandas as pd

# The column that numbers the imputations, with 0 for the incomplete data, and the one of cases.
MARKERS = {"_mi_m": "_mi_id", ".imp": ".id", "Imputation_": "", "_Imputation_": ""}
BOOKKEEPING = (*MARKERS, "_mi_id", ".id", "_mi_miss")


def unstacked(frame: pd.DataFrame, used: Collection[str]) -> list[pd.DataFrame]:
    """A data set for each imputation, or nothing if the frame is not a stack of them."""
    marker = next((x for x in MARKERS if x in frame.columns and x not in used), None)
    if marker is None or frame[marker].nunique() < 2:
        return []
    is_original, case = frame[marker] == 0, MARKERS[marker]
    parts = [part for _, part in frame[~is_original].groupby(marker)]
    if marker == "_mi_m" and case in frame.columns:
        # Stata's style mlong repeats only the incomplete cases.
        complete = frame[is_original & ~frame[case].isin(frame.loc[~is_original, case])]
        parts = [pd.concat([complete, part]).sort_values(case, kind="stable") for part in parts]
    return parts
