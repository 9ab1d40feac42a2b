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
        """Fit again with some things changed."""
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
        return self._posterior.model.design.formula

    @property
    def family(self) -> str:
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
        """Posterior means of each row's expected outcome; ordinal: of each category's probability.

        groups: "known" uses each row's group; "new" also draws an effect for each unseen group,
            fixed by `seed`; "average" averages over the effects and needs no group columns.
        draws: use only about this many, evenly spaced.
        interval: such as 0.95, adds the columns "lower" and "upper".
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
        """Outcomes as (draws, rows), coded as in the data. `seed` is the fit's unless given."""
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
        """Simulated outcomes of new cases, to summarise, add up and ask probabilities of."""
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

        at: maps columns to a value or a list of values; lists are crossed.
        over: average over the "observed" cases or a DataFrame's, or take the "typical" case.
        by: columns of those cases; each combination of their values gets a row.
        weights: their column of weights, such as a census table's counts.
        groups: as in `predict`; by default "known", and "average" for the typical case.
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
        """`expected` with the column `variable` at `high`, less that with it at `low`.

        shift: go instead from each case's own value to that plus a number, or plus one "sd".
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
        """The average slope of `expected`; for a factor, each level against the reference.

        Without `variable`, that of every predictor.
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
        """A summary row for each group's effect, by its label; with dp(), for each row's."""
        from stanmodels.models.regression.quantities.group_effects import effect_summary

        table = effect_summary(self._posterior, grouping, quantiles, probability)
        return flagged(table, self._posterior.verdict)

    def effect_draws(self, grouping: str | None = None) -> pd.DataFrame:
        """Indexed by (chain, draw), with a column for each row of `effects`."""
        from stanmodels.models.regression.quantities.group_effects import effect_draws

        return effect_draws(self._posterior, grouping)

    def clusters(self) -> Clusters:
        """A Dirichlet process's clusters: their number, who shares one, a new unit's effect."""
        from stanmodels.api.quantity import Clusters

        return Clusters(self._posterior)

    def proportional_odds(self) -> pd.DataFrame:
        """For each term of an ordinal model, whether one slope serves all thresholds.

        It fits the model again with each term in cs(), and gives that term's lowest and highest
        slope, a p-value for their being equal, and the verdict at the 5% level over all terms.
        """
        from stanmodels.models.regression.proportional_odds import proportional_odds

        return flagged(proportional_odds(self._posterior), self._posterior.verdict)

    def savage_dickey(self, coefficient: str, value: float = 0.0) -> BayesFactor:
        """The Bayes factor for this model against the one with the coefficient at `value`."""
        from stanmodels.models.regression.savage_dickey import savage_dickey

        return savage_dickey(self._posterior, coefficient, value)
