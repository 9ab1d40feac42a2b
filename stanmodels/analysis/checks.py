"""Predictive checks: the observed outcomes against those that the model simulates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stanmodels.analysis import statistics
from stanmodels.analysis.bins import Bins, bins_for
from stanmodels.analysis.statistics import Statistic
from stanmodels.arrays import Floats, Ints
from stanmodels.core.capabilities import Replication, Simulates
from stanmodels.core.observations import Observations
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.errors import DataError, ModelError, suggestion
from stanmodels.numerics.intervals import check_probability


@dataclass(frozen=True, eq=False)
class Simulated:
    """One data set's observations, and their replications."""

    observed: Observations
    replication: Replication
    draws: int

    @property
    def weights(self) -> Floats:
        """Of each case."""
        survey = self.observed.weight_kind == "survey"
        return self.observed.weights if survey else np.ones(len(self.replication.row_of))


@dataclass(frozen=True, eq=False, repr=False)
class PredictiveCheck:
    posterior: Posterior[Model]
    parts: tuple[Simulated, ...]  # one for each imputed data set
    classes: pd.Index  # the categories, or ranges of a numeric outcome
    crossed: Floats  # (observed, predicted) classes: the mean weighted count over draws
    replicated: Floats  # (draws, classes): each simulated data set's shares
    means: Floats  # of each simulated data set, where the outcome is numeric

    @property
    def observed(self) -> Observations:
        return self.parts[0].observed

    @property
    def title(self) -> str:
        source = "Prior" if self.posterior.model.prior_only else "Posterior"
        return f"{source} predictive check of {self.observed.label}"

    def shares(self, probability: float = 0.95) -> pd.DataFrame:
        """Each class's observed share, and the mean and interval of its simulated shares."""
        observed = self.crossed.sum(axis=1) / self.crossed.sum()
        columns = {"observed": observed, **_interval(self.replicated, probability)}
        return pd.DataFrame(columns, index=self.classes)

    def table(self, normalize: bool = False) -> pd.DataFrame:
        """Cases by observed (rows) and predicted (columns) class, on average over the draws.

        With `normalize`, each row holds shares of its observed class.
        """
        rows, columns = self.classes.rename("observed"), self.classes.rename("predicted")
        table = pd.DataFrame(self.crossed, rows, columns, copy=True)
        return table.div(table.sum(axis=1), axis=0) if normalize else table

    def levels(self, probability: float = 0.95) -> pd.DataFrame:
        """Category shares, or a numeric outcome's mean, with more and more of the uncertainty:
        the average case at the posterior mean, that case over draws, and every case over draws."""
        model, parts = self.posterior.model, self.parts
        if self.observed.categories:
            index, every_case = self.classes, self.replicated
            observed = self.shares()["observed"].to_numpy()
        else:
            index, every_case = pd.Index([self.observed.measure]), self.means[:, None]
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
        """For each draw, the statistic of the `observed` and of the `replicated` outcomes."""
        observed, replicated, _ = self._compared(statistic, None)
        return pd.DataFrame({"observed": observed[:, 0], "replicated": replicated[:, 0]})

    def p_value(self, statistic: Statistic, by: str | pd.Series | None = None) -> float | pd.Series:
        """The share of simulated data sets whose statistic is at least the observed one.

        statistic: "mean", "sd", "median", "min", "max", "zeros", or a function of the outcomes.
        by: a column that the model uses, or a Series under the data's index.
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

    def _compared(
        self, statistic: Statistic, by: str | pd.Series | None
    ) -> tuple[Floats, Floats, pd.Index]:
        """The observed and the replicated statistic as (draws, groups), and the groups."""
        keys = pd.concat([_grouping(part.observed, by) for part in self.parts])
        codes, groups = pd.factorize(keys, sort=True)
        if isinstance(by, str) and self.observed.source:
            known = self.observed.source.value_labels.get(by, {})
            named = groups.map(lambda value: known.get(value, value))
            groups = named if named.is_unique else groups
        sizes = [len(part.observed.y) for part in self.parts]
        observed, replicated = [], []
        for part, own in zip(self.parts, np.split(codes, np.cumsum(sizes)), strict=False):
            compute = statistics.of_draws(part.observed, statistic)
            row_of = part.replication.row_of
            y = part.observed.y[row_of]
            y = y if part.observed.kind == "continuous" else y.astype(np.int64)
            order = np.argsort(own[row_of], kind="stable")
            ends = np.cumsum(np.bincount(own[row_of], minlength=len(groups)))
            members, weights = np.split(order, ends[:-1]), part.weights
            actual = _by_group(compute, y[None], weights, members)
            observed.append(np.repeat(actual, part.draws, axis=0))
            replicated += [
                _by_group(compute, block, weights, members) for block in part.replication.outcomes()
            ]
        return np.vstack(observed), np.vstack(replicated), groups.rename(keys.name)


def predictive_check(
    posterior: Posterior[Model],
    groups: str = "known",
    draws: int | None = 1000,
    seed: int | None = None,
) -> PredictiveCheck:
    """Simulates the fitted cases once for each of `draws` evenly spaced draws.

    groups: "known" keeps each group's effect, "new" draws it afresh, "average" draws one per case.
    """
    parts = []
    for model, own, own_seed in posterior.parts(draws, seed):
        if not isinstance(model, Simulates) or not (observed := model.observations()):
            raise ModelError(
                "This model cannot simulate its outcomes, so it has no predictive check."
            )
        parts.append(Simulated(observed, model.replicate(own, own_seed, groups), len(own)))
    bins = bins_for(parts[0].observed)
    crossed, shares, means = zip(*(_tally(part, bins) for part in parts), strict=True)
    classes = pd.Index(bins.labels, name="category" if parts[0].observed.categories else "range")
    return PredictiveCheck(
        posterior,
        tuple(parts),
        classes,
        np.mean(crossed, axis=0),
        np.vstack(shares),
        np.hstack(means),
    )


def _tally(part: Simulated, bins: Bins) -> tuple[Floats, Floats, Floats]:
    sample, size = part.observed, len(bins.labels)
    observed = bins.of(sample.y / sample.trials)
    crossed, counts, means = np.zeros((size, size)), [], [np.zeros(0)]
    if sample.weight_kind == "frequency" and sample.categories:
        for block in part.replication.category_counts():
            np.add.at(crossed, observed, block.sum(axis=0))
            counts.append(block.sum(axis=1))
    else:
        row_of = part.replication.row_of
        weights, trials = part.weights, sample.trials[row_of]
        first_cell = observed[row_of] * size
        for block in part.replication.outcomes():
            values = block / trials
            means.append(np.average(values, axis=1, weights=weights))
            for predicted in bins.of(values):
                one = np.bincount(first_cell + predicted, weights, size**2).reshape(size, size)
                crossed += one
                counts.append(one.sum(axis=0))
    return crossed / part.draws, np.vstack(counts) / sample.weights.sum(), np.hstack(means)


def _interval(values: Floats, probability: float) -> dict[str, Floats]:
    check_probability(probability)
    ends = ((1 - probability) / 2, (1 + probability) / 2)
    bounds = {f"{100 * end:g}%": np.quantile(values, end, axis=0) for end in ends}
    return {"predicted": values.mean(axis=0), **bounds}


def _grouping(observed: Observations, by: str | pd.Series | None) -> pd.Series:
    frame = observed.source.frame if observed.source else pd.DataFrame(index=range(len(observed.y)))
    if by is None:
        return pd.Series(np.zeros(len(frame), dtype=int))
    if isinstance(by, str):
        if by not in frame.columns:
            raise DataError(
                f"The fit holds only the columns that it used, and {by!r} is not one. "
                f"{suggestion(by, frame.columns)} For another, pass the column: by=data[{by!r}]."
            )
        return frame[by]
    if not isinstance(by, pd.Series):
        raise ModelError("by= takes a column's name, or a pandas Series under the data's index.")
    groups: pd.Series = by
    if not by.index.equals(frame.index):
        if not (by.index.is_unique and frame.index.is_unique):
            raise DataError("by= cannot be matched to the rows, since the index has repeats.")
        groups = groups.reindex(frame.index)
    if (lacking := groups.isna()).any():
        raise DataError(f"by= has no value for row {groups.index[lacking][0]}. Give it a group.")
    return groups


def _by_group(
    compute: statistics.OfDraws, outcomes: np.ndarray, weights: Floats, members: Sequence[Ints]
) -> Floats:
    values = np.full((len(outcomes), len(members)), np.nan)
    for column, some in zip(values.T, members, strict=True):
        if len(some):
            column[:] = compute(outcomes[:, some], weights[some])
    return values
