"""A regression's fit. It only delegates, and imports each job when it is first asked for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stanmodels.api import calls
from stanmodels.api.result import Fit
from stanmodels.core.observations import as_coded
from stanmodels.core.posterior import Posterior
from stanmodels.errors import DataError, ModelError
from stanmodels.formula.parsing import parse_formula
from stanmodels.io.codebook import Codebook
from stanmodels.models.regression.model import Regression
from stanmodels.report.flagging import flagged

if TYPE_CHECKING:
    from stanmodels.analysis.evidence.comparison import BayesFactor
    from stanmodels.api.quantity import Clusters, Quantity
    from stanmodels.models.regression.quantities.population import By


class RegressionFit(Fit):
    """A fitted regression: a `Fit` with predictions, quantities of interest and group effects."""

    _posterior: Posterior[Regression]

    def __init__(self, posterior: Posterior[Regression], call: calls.Call | None = None) -> None:
        super().__init__(posterior)
        self._call = call or calls.recovered(posterior)

    def __getstate__(self) -> dict[str, Any]:
        """Without the caller's whole table, most of which the model may not have used."""
        return vars(self) | {"_call": {x: v for x, v in self._call.items() if x != "data"}}

    def update(self, formula: str | None = None, **changes: Any) -> RegressionFit:
        """Fit again with some things changed. Every other argument stays as it was, the seed too.

        The priors of parameters that are gone are let go. A loaded fit has only the rows and
        columns that it used, so a new column needs `data=`.

        Args:
            formula: A formula in which a dot stands for that side of the old one.
            **changes: Any other arguments of `fit`.

        Examples:
            ```python
            fit.update(". ~ . + educ - age", seed=2)
            ```
        """
        call = calls.changed(self._posterior, self._call, formula, changes)
        if "data" not in call:
            each = [part.data for part in self.imputations or [self]]
            call["data"] = each if self.imputations else each[0]
            for option in ("missing", "labels"):
                if isinstance(call[option], Mapping):
                    call[option] = {x: v for x, v in call[option].items() if x in each[0]}
            needed = parse_formula(call["formula"], ["any other"], call["submodels"]).columns
            if lacking := [x for x in needed if x not in each[0] and x != "any other"]:
                raise DataError(
                    f"This fit holds only the columns that it used, and {lacking[0]!r} is not "
                    "among them. Pass the data again, with data=."
                )
        former = None if "priors" in changes else self._posterior.model
        return RegressionFit(calls.fitted(call, former), calls.remembered(call))

    @property
    def formula(self) -> str:
        """The model's formula."""
        return self._posterior.model.design.formula

    @property
    def family(self) -> str:
        """The name of the outcome's family."""
        return self._posterior.model.family.name

    @property
    def n(self) -> int:
        """The rows used; with frequency weights, the cases that they stand for."""
        return self._posterior.model.n

    @property
    def data(self) -> pd.DataFrame:
        """The rows and columns used, under the index that they had in the input."""
        frame = self._posterior.model.sample.frame.copy()
        return Codebook.of(frame).applied(frame, self._posterior.model.design.value_labels)

    @property
    def dropped(self) -> dict[str, int]:
        """For each column with missing values, how many rows lack it."""
        return dict(self._posterior.model.accounting.missing)

    def predict(
        self,
        newdata: Any = None,
        *,
        groups: str = "known",
        seed: int | None = None,
        draws: int | None = None,
        interval: float | None = None,
    ) -> pd.DataFrame:
        """The posterior mean of each row's expected outcome, or of each category's probability.

        Args:
            newdata: A frame or file with the predictors of new cases. By default, the fitted cases.
            groups: "known" uses each row's group, "new" also draws an effect for each unseen group,
                and "average" averages over the effects.
            seed: Fixes the random numbers. By default it is the fit's own seed.
            draws: Use only about this many evenly spaced draws.
            interval: A probability such as 0.95, which adds the columns "lower" and "upper".

        Examples:
            ```python
            fit.predict(anes.head(), interval=0.95)
            ```
        """
        from stanmodels.models.regression.quantities.prediction import predict, with_intervals

        asked = self._posterior, newdata, groups, seed, draws
        table = predict(*asked) if interval is None else with_intervals(*asked, interval)
        return flagged(table, self._posterior.verdict)

    def simulate(
        self,
        newdata: Any = None,
        *,
        groups: str = "known",
        seed: int | None = None,
        draws: int | None = None,
    ) -> np.ndarray:
        """Simulated outcomes as (draws, rows), coded as in the data.

        Args:
            newdata: A frame or file with the predictors of new cases. By default, the fitted cases.
            groups: "known" uses each row's group, "new" also draws an effect for each unseen group,
                and "average" averages over the effects.
            seed: Fixes the random numbers. By default it is the fit's own seed.
            draws: Use only about this many evenly spaced draws.

        Examples:
            ```python
            fit.simulate(anes.head(), draws=100)
            ```
        """
        from stanmodels.models.regression.quantities.prediction import simulate

        outcomes = simulate(self._posterior, newdata, groups, seed, draws)
        return as_coded(outcomes, self._posterior.model.design.codes)

    def forecast(
        self,
        newdata: Any,
        *,
        groups: str = "known",
        seed: int | None = None,
        draws: int | None = None,
    ) -> Quantity:
        """Simulated outcomes of new cases, to summarise, add up and ask probabilities of.

        Args:
            newdata: A frame or file with the predictors of new cases.
            groups: "known" uses each row's group, "new" also draws an effect for each unseen group,
                and "average" averages over the effects.
            seed: Fixes the random numbers. By default it is the fit's own seed.
            draws: Use only about this many evenly spaced draws.

        Examples:
            ```python
            fit.forecast(anes.head(11)).sum().probability("total > 5")
            ```
        """
        from stanmodels.api.quantity import Quantity
        from stanmodels.models.regression.quantities.interest import forecast

        return Quantity(forecast(self._posterior, newdata, groups, seed, draws))

    def expected(
        self,
        at: Mapping[str, Any] | None = None,
        over: Any = "observed",
        *,
        by: By = None,
        weights: str | pd.Series | None = None,
        groups: str | None = None,
        seed: int | None = None,
        draws: int | None = None,
    ) -> Quantity:
        """The expected outcome, or each category's probability.

        Args:
            at: Maps columns to a value or a list of values. Lists are crossed.
            over: The cases to average over: the "observed" ones, the "typical" one, or a frame of
                your own.
            by: One or more columns of those cases. Each combination of their values gets a row.
            weights: The column with those cases' weights, such as a census table's counts.
            groups: As in `predict`. By default it is "known", and "average" for the typical case.
            seed: Fixes the random numbers. By default it is the fit's own seed.
            draws: Use only about this many evenly spaced draws.

        Examples:
            ```python
            fit.expected(at={"selfLR": range(1, 8)}).plot()
            ```
        """
        from stanmodels.api.quantity import Quantity
        from stanmodels.models.regression.quantities import averaging, interest

        request = averaging.Request(at, over, by, weights, groups, seed, draws)
        return Quantity(interest.expected(self._posterior, request))

    def first_difference(
        self,
        variable: str,
        low: Any = None,
        high: Any = None,
        at: Mapping[str, Any] | None = None,
        over: Any = "observed",
        *,
        shift: float | str | None = None,
        by: By = None,
        weights: str | pd.Series | None = None,
        groups: str | None = None,
        seed: int | None = None,
        draws: int | None = None,
    ) -> Quantity:
        """The change in `expected` as one column goes from one value to another.

        Args:
            variable: The column that changes.
            low: Its first value.
            high: Its second value.
            at: Maps columns to a value or a list of values. Lists are crossed.
            over: The cases to average over: the "observed" ones, the "typical" one, or a frame of
                your own.
            shift: In place of those, go from each case's own value to that plus a number, or plus
                one "sd".
            by: One or more columns of those cases. Each combination of their values gets a row.
            weights: The column with those cases' weights, such as a census table's counts.
            groups: As in `expected`.
            seed: Fixes the random numbers. By default it is the fit's own seed.
            draws: Use only about this many evenly spaced draws.

        Examples:
            ```python
            fit.first_difference("selfLR", 2, 6)
            ```
        """
        from stanmodels.api.quantity import Quantity
        from stanmodels.models.regression.quantities import averaging, interest

        request = averaging.Request(at, over, by, weights, groups, seed, draws)
        if (shift is None) == (low is None and high is None):
            raise ModelError("Give low and high, or else shift=, such as shift=10 or shift='sd'.")
        if shift is not None:
            return Quantity(interest.shifted_difference(self._posterior, variable, shift, request))
        return Quantity(interest.first_difference(self._posterior, variable, low, high, request))

    def marginal_effect(
        self,
        variable: str | None = None,
        at: Mapping[str, Any] | None = None,
        over: Any = "observed",
        *,
        by: By = None,
        weights: str | pd.Series | None = None,
        groups: str | None = None,
        seed: int | None = None,
        draws: int | None = None,
    ) -> Quantity:
        """The average slope of `expected`. For a factor, it is each level against the reference.

        Args:
            variable: The column. By default, every predictor in turn.
            at: Maps columns to a value or a list of values. Lists are crossed.
            over: The cases to average over: the "observed" ones, the "typical" one, or a frame of
                your own.
            by: One or more columns of those cases. Each combination of their values gets a row.
            weights: The column with those cases' weights, such as a census table's counts.
            groups: As in `expected`.
            seed: Fixes the random numbers. By default it is the fit's own seed.
            draws: Use only about this many evenly spaced draws.

        Examples:
            ```python
            fit.marginal_effect("age")
            ```
        """
        from stanmodels.api.quantity import Quantity
        from stanmodels.models.regression.quantities import averaging, marginal_effects

        request = averaging.Request(at, over, by, weights, groups, seed, draws)
        if variable is None:
            return Quantity(marginal_effects.all_marginal_effects(self._posterior, request))
        return Quantity(marginal_effects.marginal_effect(self._posterior, variable, request))

    def effects(
        self,
        grouping: str | None = None,
        quantiles: Sequence[float] | None = None,
        probability: float = 0.95,
    ) -> pd.DataFrame:
        """A summary row for each group's effect, by its label; with dp(), for each row's.

        Args:
            grouping: The name of the grouping, where there are several.
            quantiles: The levels of the quantiles to show, such as [0.05, 0.5, 0.95].
            probability: The probability of the intervals.

        Examples:
            ```python
            stm.fit("vote ~ (1 | income)", anes, "logit", seed=1).effects()
            ```
        """
        from stanmodels.models.regression.quantities.group_effects import effect_summary

        table = effect_summary(self._posterior, grouping, quantiles, probability)
        return flagged(table, self._posterior.verdict)

    def effect_draws(self, grouping: str | None = None) -> pd.DataFrame:
        """The draws, indexed by (chain, draw), with a column for each row of `effects`.

        Args:
            grouping: The name of the grouping, where there are several.

        Examples:
            ```python
            stm.fit("vote ~ (1 | income)", anes, "logit", seed=1).effect_draws()
            ```
        """
        from stanmodels.models.regression.quantities.group_effects import effect_draws

        return effect_draws(self._posterior, grouping)

    def clusters(self) -> Clusters:
        """A Dirichlet process's clusters: their number, who shares one, a new unit's effect.

        Examples:
            ```python
            stm.fit("age ~ dp(educ)", anes.head(60), "normal", seed=1).clusters().number()
            ```
        """
        from stanmodels.api.quantity import Clusters

        return Clusters(self._posterior)

    def proportional_odds(self) -> pd.DataFrame:
        """For each term of an ordinal model, whether one slope serves all thresholds.

        It fits the model again with each term in cs(), and gives that term's lowest and highest
        slope, a p-value for their being equal, and the verdict at the 5% level over all terms.

        Examples:
            ```python
            stm.fit("educ ~ age", anes.query("2 < educ < 6"), "ordered_logit").proportional_odds()
            ```
        """
        from stanmodels.models.regression.proportional_odds import proportional_odds

        return flagged(proportional_odds(self._posterior), self._posterior.verdict)

    def savage_dickey(self, coefficient: str, value: float = 0.0) -> BayesFactor:
        """The Bayes factor for this model against the one with the coefficient at `value`.

        Args:
            coefficient: The summary row of a slope.
            value: Its value in the other model.

        Examples:
            ```python
            fit.savage_dickey("age")
            ```
        """
        from stanmodels.models.regression.savage_dickey import savage_dickey

        return savage_dickey(self._posterior, coefficient, value)
