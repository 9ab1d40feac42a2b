"""Predictive checks: the observed outcomes against those that the model simulates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.analysis import cases, prediction, statistics
from stanmodels.analysis.bins import Bins, bins_for
from stanmodels.analysis.replication import Replication
from stanmodels.analysis.statistics import Statistic
from stanmodels.arrays import Floats, Ints
from stanmodels.data.types import Rows
from stanmodels.errors import DataError, ModelError, suggestion
from stanmodels.model import Model
from stanmodels.numerics.intervals import check_probability
from stanmodels.parameters import Parameters
from stanmodels.posterior import Posterior


@dataclass(frozen=True, eq=False, repr=False)
class PredictiveCheck:
    posterior: Posterior
    replications: tuple[Replication, ...]  # one for each imputed data set
    classes: pd.Index  # the categories, or ranges of a numeric outcome
    crossed: Floats  # (observed, predicted) classes: the mean weighted count over draws
    replicated: Floats  # (draws, classes): each simulated data set's shares
    means: Floats  # of each simulated data set, where the outcome is numeric

    @property
    def title(self) -> str:
        model = self.posterior.model
        name = model.design.label(model.design.outcome.name)
        return f"{'Prior' if model.prior_only else 'Posterior'} predictive check of {name}"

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
        model, parts = self.posterior.model, self.replications
        if model.design.outcome.categories:
            index, every_case = self.classes, self.replicated
            observed = self.shares()["observed"].to_numpy()
        else:
            index, every_case = pd.Index([prediction.measure(model)]), self.means[:, None]
            samples = [part.model.sample for part in parts]
            observed = np.mean([np.average(s.y / s.trials, weights=s.weights) for s in samples])
        point = [_average_case(part.model, _at_mean(part)).mean(axis=0) for part in parts]
        over_draws = np.vstack([_average_case(part.model, part.given) for part in parts])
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

    def p_value(self, statistic: Statistic, by: Any = None) -> float | pd.Series:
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

    def _compared(self, statistic: Statistic, by: Any) -> tuple[Floats, Floats, pd.Index]:
        """The observed and the replicated statistic as (draws, groups), and the groups."""
        keys = pd.concat([_grouping(part.model, by) for part in self.replications])
        codes, groups = pd.factorize(keys, sort=True)
        if isinstance(by, str):
            known = self.posterior.model.design.value_labels.get(by, {})
            named = groups.map(lambda value: known.get(value, value))
            groups = named if named.is_unique else groups
        sizes = [len(part.model.sample.y) for part in self.replications]
        observed, replicated = [], []
        for part, own in zip(self.replications, np.split(codes, np.cumsum(sizes)), strict=False):
            compute = statistics.of_draws(part.model, statistic)
            y = part.model.sample.y[part.row_of]
            y = y if part.model.family.kind == "continuous" else y.astype(np.int64)
            order = np.argsort(own[part.row_of], kind="stable")
            ends = np.cumsum(np.bincount(own[part.row_of], minlength=len(groups)))
            members, weights = np.split(order, ends[:-1]), part.weights
            actual = _by_group(compute, y[None], weights, members)
            observed.append(np.repeat(actual, len(part.given), axis=0))
            replicated += [_by_group(compute, block, weights, members) for block in part.outcomes()]
        return np.vstack(observed), np.vstack(replicated), groups.rename(keys.name)


def predictive_check(
    posterior: Posterior, groups: str = "known", draws: int | None = 1000, seed: int | None = None
) -> PredictiveCheck:
    """Simulates the fitted cases once for each of `draws` evenly spaced draws.

    groups: "known" keeps each group's effect, "new" draws it afresh, "average" draws one per case.
    """
    model = posterior.model
    cases.is_averaged(model, groups)
    bins = bins_for(model)
    parts = tuple(Replication(*part, groups) for part in cases.parts(posterior, draws, seed))
    crossed, shares, means = zip(*(_tally(part, bins) for part in parts), strict=True)
    classes = pd.Index(bins.labels, name="category" if model.design.outcome.categories else "range")
    return PredictiveCheck(
        posterior, parts, classes, np.mean(crossed, axis=0), np.vstack(shares), np.hstack(means)
    )


def _tally(part: Replication, bins: Bins) -> tuple[Floats, Floats, Floats]:
    model, size = part.model, len(bins.labels)
    sample = model.sample
    observed = bins.of(sample.y / sample.trials)
    crossed, counts, means = np.zeros((size, size)), [], [np.zeros(0)]
    if model.design.weight_kind == "frequency" and model.design.outcome.categories:
        for block in part.category_counts():
            np.add.at(crossed, observed, block.sum(axis=0))
            counts.append(block.sum(axis=1))
    else:
        weights, trials = part.weights, sample.trials[part.row_of]
        first_cell = observed[part.row_of] * size
        for block in part.outcomes():
            values = block / trials
            means.append(np.average(values, axis=1, weights=weights))
            for predicted in bins.of(values):
                one = np.bincount(first_cell + predicted, weights, size**2).reshape(size, size)
                crossed += one
                counts.append(one.sum(axis=0))
    return crossed / len(part.given), np.vstack(counts) / sample.weights.sum(), np.hstack(means)


def _interval(values: Floats, probability: float) -> dict[str, Floats]:
    check_probability(probability)
    ends = ((1 - probability) / 2, (1 + probability) / 2)
    bounds = {f"{100 * end:g}%": np.quantile(values, end, axis=0) for end in ends}
    return {"predicted": values.mean(axis=0), **bounds}


def _at_mean(part: Replication) -> Parameters:
    """The effects' distribution keeps its draws, since a mean of atoms has no meaning."""
    given = part.given
    means: dict[str, Any] = {}
    for name in ("coefficients", "intercept", "thresholds"):
        values = getattr(given, name)
        means[name] = np.broadcast_to(values.mean(axis=0), values.shape)
    return replace(given, **means)


def _average_case(model: Model, given: Parameters) -> Floats:
    """At the mean of every column of the design, averaged over any effects."""
    sample = model.sample
    shares = sample.weights / sample.weights.sum()
    case = Rows((shares @ sample.X)[None], np.array([shares @ sample.offset]), np.ones(1), ())
    with np.errstate(over="ignore"):
        values = model.effects.averaged(model.family, *model.effects.predictor(given, case))[:, 0]
    return np.hstack([1 - values, values]) if model.family.kind == "binary" else values


def _grouping(model: Model, by: Any) -> pd.Series:
    frame = model.sample.frame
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
    if not by.index.equals(frame.index):
        if not (by.index.is_unique and frame.index.is_unique):
            raise DataError("by= cannot be matched to the rows, since the index has repeats.")
        by = by.reindex(frame.index)
    if by.isna().any():
        raise DataError(f"by= has no value for row {by.index[by.isna()][0]}. Give it a group.")
    return by


def _by_group(
    compute: statistics.OfDraws, outcomes: np.ndarray, weights: Floats, members: Sequence[Ints]
) -> Floats:
    values = np.full((len(outcomes), len(members)), np.nan)
    for column, some in zip(values.T, members, strict=True):
        if len(some):
            column[:] = compute(outcomes[:, some], weights[some])
    return values
