"""Where observed and simulated data differ most, allowing for the number of comparisons."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stanmodels.analysis.subgroups import Subgroups
from stanmodels.analysis.tallies import Tally
from stanmodels.formula.levels import show

LEVEL = 0.05
EVERYONE = "all cases"


def misfits(tally: Tally, subgroups: Sequence[Subgroups], classes: Sequence[str]) -> pd.DataFrame:
    """A row for each subgroup and statistic, the worst first.

    Each simulated data set is scored as the observed one is, by its largest gap from the
    prediction. `p_value` is the share of them whose largest gap is at least this row's.
    """
    names = [*classes, "mean"][: tally.observed.shape[2]]
    gaps = (tally.observed[:, None] - tally.replicated).reshape(-1, *tally.observed.shape[1:])
    mean, variance = gaps.mean(axis=0), gaps.var(axis=0)
    # One case's worth of variance keeps a single case in a rare class from looking extreme.
    variance[:, : len(classes)] += 1
    spread = np.sqrt(variance + 1e-300)
    largest = np.sort(np.abs((gaps - mean) / spread).max(axis=(1, 2)))
    z = mean / spread
    at_least = len(largest) - np.searchsorted(largest, np.abs(z))
    observed, replicated = tally.shares()
    cells = [(x.labels.name or "", show(label)) for x in subgroups for label in x.labels]
    index = pd.MultiIndex.from_tuples(
        [(*cell, name) for cell in cells for name in names], names=["by", "within", "statistic"]
    )
    columns = {
        "cases": np.repeat(tally.sizes.mean(axis=0), len(names)),
        "observed": observed.ravel(),
        "predicted": np.nanmean(replicated, axis=0).ravel(),
        "z": z.ravel(),
        "p_value": ((at_least + 1) / (len(largest) + 1)).ravel(),
    }
    table = pd.DataFrame(columns, index)
    if len(names) == 2:  # the two shares of a binary outcome say the same
        table = table.iloc[1::2]
    return table.sort_values("z", key=lambda z: -z.abs().round(9), kind="stable")


def reading(table: pd.DataFrame, is_numeric: bool) -> str:
    """The verdict on `misfits`, in words."""
    columns = sorted(filter(None, table.index.unique("by")))
    within = f" and within {', '.join(map(str, columns))}" if columns else ""
    scope = f"{len(table):,} comparisons, overall{within}"
    (by, group, statistic), worst = table.index[0], table.iloc[0]
    chance = f"p = {worst.p_value:.3f}, allowing for their number"
    if worst.p_value >= LEVEL:
        return f"No misfit beyond chance in {scope} ({chance})."
    where = f"where {by} is {group}" if by else f"in {EVERYONE}"
    is_mean = is_numeric and statistic == "mean"
    subject, style = ("the mean", ".4g") if is_mean else (f"the share of {statistic!r}", ".1%")
    return (
        f"MISFIT in {(table.p_value < LEVEL).sum():,} of {scope}. The worst is {subject} {where}: "
        f"{worst.observed:{style}} observed, {worst.predicted:{style}} predicted ({chance})."
    )
