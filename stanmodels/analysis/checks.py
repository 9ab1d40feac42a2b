"""Predictive checks: the observed outcomes against those that the model simulates."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from stanmodels.analysis import misfit, statistics
from stanmodels.analysis.bins import Bins, bins_for
from stanmodels.analysis.statistics import Statistic
from stanmodels.analysis.subgroups import By, Subgroups, default_subgroups, stated_subgroups
from stanmodels.analysis.tallies import Simulated, Tally, tally
from stanmodels.arrays import Floats, Ints
from stanmodels.core.capabilities import Simulates
from stanmodels.core.observations import Observations
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.errors import LimitError, ModelError
from stanmodels.numerics.intervals import check_probability

MIN_DRAWS, MAX_DRAWS, SIMULATED = 200, 1000, 3_000_000  # by default; the last is draws x rows
MAX_SHARES = 50_000_000  # subgroups x classes x draws


@dataclass(frozen=True, eq=False, repr=False)
class PredictiveCheck:
    posterior: Posterior[Model]
    parts: tuple[Simulated, ...]  # one for each imputed data set
    bins: Bins
    subgroups: Sequence[Subgroups]  # the first has all cases
    tally: Tally

    @property
    def classes(self) -> pd.Index:
        """The categories, or ranges of a numeric outcome."""
        return pd.Index(self.bins.labels, name="category" if self.observed.categories else "range")

    @property
    def replicated(self) -> Floats:
        """(draws, classes): each simulated data set's shares."""
        return self.tally.shares()[1][:, 0, : len(self.classes)]

    @property
    def observed(self) -> Observations:
        return self.parts[0].observed

    @property
    def title(self) -> str:
        source = "Prior" if self.posterior.model.prior_only else "Posterior"
        return f"{source} predictive check of {self.observed.label}"

    def shares(self, probability: float = 0.95, by: By = None) -> pd.DataFrame:
        """Each class's observed share, and the mean and interval of its simulated shares.

        by: a column that the model uses, or a Series under the data's index.
        """
        index, counted, cells, size = self.classes, self.tally, slice(1), len(self.classes)
        if by is not None:
            groups = stated_subgroups([part.observed for part in self.parts], by)
            if len(groups.labels) * size * len(self.replicated) > MAX_SHARES:
                raise LimitError(f"by= has {len(groups.labels):,} values. Cut it into fewer.")
            index = pd.MultiIndex.from_product([groups.labels, self.classes])
            counted, cells = tally(self.parts, self.bins, [groups]), slice(None)
        observed, replicated = (x[..., cells, :size] for x in counted.shares())
        simulated = _interval(replicated.reshape(len(replicated), -1), probability)
        return pd.DataFrame({"observed": observed.ravel(), **simulated}, index=index)

    def misfits(self) -> pd.DataFrame:
        """Every comparison of the default check, the worst first, with a p-value that allows for
        their number."""
        return misfit.misfits(self.tally, self.subgroups, self.bins.labels)

    def reading(self, min_cases: int = 0, private: Collection[str] = ()) -> str:
        """The verdict in words. It leaves out subgroups of fewer than `min_cases`, and those of
        the `private` columns."""
        table = PredictiveCheck.misfits(self)
        by = table.index.get_level_values("by")
        shown = ((table["cases"] >= min_cases) & ~by.isin(private)) | (by == "")
        return misfit.reading(table[shown], is_numeric=not self.observed.categories)

    def table(self, normalize: bool = False) -> pd.DataFrame:
        """Cases by observed (rows) and predicted (columns) class, on average over the draws.

        With `normalize`, each row holds shares of its observed class.
        """
        rows, columns = self.classes.rename("observed"), self.classes.rename("predicted")
        table = pd.DataFrame(self.tally.crossed, rows, columns, copy=True)
        return table.div(table.sum(axis=1), axis=0) if normalize else table

    def levels(self, probability: float = 0.95) -> pd.DataFrame:
        """Category shares, or a numeric outcome's mean, with more and more of the uncertainty:
        the average case at the posterior mean, that case over draws, and every case over draws."""
        model, parts = self.posterior.model, self.parts
        if self.observed.categories:
            index, every_case = self.classes, self.replicated
            observed = self.shares()["observed"].to_numpy()
        else:
            index, every_case = pd.Index([self.observed.measure]), self.tally.shares()[1][:, 0, -1:]
            samples = [part.observed for part in parts]
            observed = np.mean([np.average(s.y / s.trials, weights=s.weights) for s in samples])
        point = [part.replication.average_case(at_mean=True).mean(axis=0) for part in parts]
        over_draws = np.vstack([part.replication.average_case(at_mean=False) for part in parts])
        centre = "prior" if model.prior_only else "posterior"
        tables = {
            f"average case, {centre} mean": {"predicted": np.mean(point, axis=0)},
            "average case, over draws": _interval(over_draws, probability),
            "every case, over draws": _interval(every_case, probability),
        }
        frames = {x: pd.DataFrame({"observed": observed, **t}, index) for x, t in tables.items()}
        return pd.concat(frames, names=["level"])

    def statistic(self, statistic: Statistic) -> pd.DataFrame:
        """For each draw, the statistic of the `observed` and of the `replicated` outcomes.

        Args:
            statistic: As in `p_value`.
        """
        observed, replicated, _ = self._compared(statistic, None)
        return pd.DataFrame({"observed": observed[:, 0], "replicated": replicated[:, 0]})

    def p_value(self, statistic: Statistic, by: By = None) -> float | pd.Series:
        """The share of simulated data sets whose statistic is at least the observed one.

        Args:
            statistic: "mean", "sd", "median", "min", "max", "zeros", or a function of the outcomes.
            by: A column that the model uses, or a Series under the data's index.
        """
        observed, replicated, groups = self._compared(statistic, by)
        tied = np.isclose(replicated, observed, rtol=1e-12, atol=0)
        defined = ~(np.isnan(observed) | np.isnan(replicated))
        with np.errstate(invalid="ignore"):
            p = ((replicated > observed) | tied).sum(axis=0) / defined.sum(axis=0)
        if by is not None:
            return pd.Series(p, groups, name="p_value")
        if not defined.all():
            raise ModelError("The statistic is undefined (nan) for some data sets. Choose another.")
        return float(p[0])

    def _compared(self, statistic: Statistic, by: By) -> tuple[Floats, Floats, pd.Index]:
        """The observed and the replicated statistic as (draws, groups), and the groups."""
        subgroups = stated_subgroups([part.observed for part in self.parts], by)
        groups, observed, replicated = subgroups.labels, [], []
        for part, own in zip(self.parts, subgroups.of_rows, strict=True):
            compute = statistics.of_draws(part.observed, statistic)
            row_of = part.replication.row_of
            y = part.observed.y[row_of]
            y = y if part.observed.kind == "continuous" else y.astype(np.int64)
            order = np.argsort(own[row_of], kind="stable")
            ends = np.cumsum(np.bincount(own[row_of], minlength=len(groups)))
            members, weights = np.split(order, ends[:-1]), part.weights
            actual = _by_group(compute, y[None], weights, members)
            observed.append(np.repeat(actual, part.draws, axis=0))
            replicated += [_by_group(compute, block, weights, members) for block in part.outcomes()]
        return np.vstack(observed), np.vstack(replicated), groups


def predictive_check(
    posterior: Posterior[Model],
    groups: str = "known",
    draws: int | Literal["auto"] | None = "auto",
    seed: int | None = None,
) -> PredictiveCheck:
    """Simulates the fitted cases once for each of `draws` evenly spaced draws.

    groups: "known" keeps each group's effect, "new" draws it afresh, "average" draws one per case.
    """
    if draws == "auto":
        rows = posterior.model.observations() if posterior.model.has_data else None
        draws = int(np.clip(SIMULATED // len(rows.y) if rows else 0, MIN_DRAWS, MAX_DRAWS))
    parts = []
    for model, own, own_seed in posterior.parts(draws, seed):
        if not isinstance(model, Simulates) or not (observed := model.observations()):
            raise ModelError(
                "This model cannot simulate its outcomes, so it has no predictive check."
            )
        parts.append(Simulated(observed, model.replicate(own, own_seed, groups), len(own)))
    samples = [part.observed for part in parts]
    bins, everyone = bins_for(samples[0]), stated_subgroups(samples, None)
    subgroups = [replace(everyone, labels=pd.Index([misfit.EVERYONE]))]
    if not posterior.model.prior_only:
        subgroups += default_subgroups(samples)
    return PredictiveCheck(posterior, tuple(parts), bins, subgroups, tally(parts, bins, subgroups))


def _interval(values: Floats, probability: float) -> dict[str, Floats]:
    check_probability(probability)
    ends = ((1 - probability) / 2, (1 + probability) / 2)
    bounds = {f"{100 * end:g}%": np.nanquantile(values, end, axis=0) for end in ends}
    return {"predicted": np.nanmean(values, axis=0), **bounds}


def _by_group(
    compute: statistics.OfDraws, outcomes: np.ndarray, weights: Floats, members: Sequence[Ints]
) -> Floats:
    values = np.full((len(outcomes), len(members)), np.nan)
    for column, some in zip(values.T, members, strict=True):
        if len(some):
            column[:] = compute(outcomes[:, some], weights[some])
    return values
