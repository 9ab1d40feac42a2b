"""A survey's strata, and the clusters that were drawn within each."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats, Ints
from stanmodels.errors import DataError, Option
from stanmodels.formula.levels import listing
from stanmodels.io.columns import Column


@dataclass(frozen=True)
class Clustering:
    """Without clusters each row is one, and without strata there is one."""

    cluster: Ints  # each row's
    stratum: Ints  # each cluster's
    drawn: Ints  # each stratum's number of clusters, with those that have no row left

    def variance(self, totals: Floats) -> Floats:
        """Of the sum of the clusters' `totals`, as if they were drawn with replacement."""
        factor = self.drawn / (self.drawn - 1)
        sums = pd.DataFrame(totals).groupby(self.stratum).sum().to_numpy()
        within = (totals * factor[self.stratum, None]).T @ totals
        return within - (sums * (factor / self.drawn)[:, None]).T @ sums


@dataclass(frozen=True)
class SurveyDesign:
    clusters: str | None
    strata: str | None
    n_clusters: int  # among the rows used
    drawn: tuple[int, ...]  # as in `Clustering`, for the strata in the order of the rows used

    @property
    def df(self) -> int:
        return max(self.n_clusters - len(self.drawn), 1)

    def clustering(self, frame: pd.DataFrame) -> Clustering:
        names = (self.clusters, self.strata)
        values = {name: frame[name] for name in names if name is not None}
        stratum, cluster = _numbered(values, *names, len(frame))
        first = np.unique(cluster, return_index=True)[1]
        return Clustering(cluster, stratum[first], np.array(self.drawn))


def learn_survey_design(
    columns: Mapping[str, Column], clusters: str | None, strata: str | None, used: Ints
) -> SurveyDesign:
    """From all rows, since a cluster was drawn even if none of its rows is complete."""
    named = [columns[name] for name in (clusters, strata) if name is not None]
    present = ~np.any([column.absent for column in named], axis=0)
    values = {column.name: column.values for column in named}
    stratum, cluster = _numbered(values, clusters, strata, len(present))
    first = np.unique(cluster[present], return_index=True)[1]
    drawn = np.bincount(stratum[present][first])
    in_use = pd.unique(stratum[used])
    if (lonely := in_use[drawn[in_use] < 2]).size and strata is not None:
        labels = [values[strata][(stratum == one).argmax()] for one in lonely[:7]]
        raise DataError(
            f"{len(lonely):,} of the strata in {strata!r} have only one "
            f"{'cluster' if clusters else 'row'}, from which no variance can be estimated: "
            f"{listing(labels)}. Merge each with a similar stratum, or leave out ",
            Option("strata"),
            ", which widens the intervals.",
        )
    if (count := len(np.unique(cluster[used]))) < 2:
        raise DataError(
            f"The rows used lie in one cluster of {clusters!r}, from which no variance can be "
            "estimated."
        )
    return SurveyDesign(clusters, strata, count, tuple(drawn[in_use].tolist()))


def _numbered(
    values: Mapping[str, np.ndarray | pd.Series], clusters: str | None, strata: str | None, n: int
) -> tuple[Ints, Ints]:
    """Each row's stratum and cluster. Clusters of different strata may share a label."""

    def codes(name: str) -> Ints:
        return pd.factorize(values[name], use_na_sentinel=False)[0]

    stratum = np.zeros(n, dtype=np.int64) if strata is None else codes(strata)
    if clusters is None:
        return stratum, np.arange(n)
    return stratum, pd.factorize(stratum * n + codes(clusters))[0]
