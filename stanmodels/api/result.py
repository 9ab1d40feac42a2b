"""The Fit that users hold. It only delegates, and imports each job when it is first asked for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stanmodels.analysis.description import prior_table
from stanmodels.analysis.summary import draws_frame, summarise
from stanmodels.data import expressions
from stanmodels.fitting.start import stan_code
from stanmodels.posterior import Posterior, Verdict
from stanmodels.report import printing

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

    from stanmodels.analysis.evidence.comparison import BayesFactor
    from stanmodels.analysis.loo import Loo
    from stanmodels.api.quantity import Clusters, PredictiveCheck, Quantity
    from stanmodels.api.sensitivity import Sensitivity
    from stanmodels.numerics.evidence import Evidence


class Fit:
    """A fitted model. Print it for the model, sample, priors, table and verdict."""

    def __init__(self, posterior: Posterior) -> None:
        self._posterior = posterior

    def __repr__(self) -> str:
        return printing.as_text(self._posterior)

    def _repr_html_(self) -> str:
        return printing.as_html(self._posterior)

    @property
    def formula(self) -> str:
        return self._posterior.model.design.formula

    @property
    def family(self) -> str:
        return self._posterior.model.family.name

    @property
    def engine(self) -> str:
        """Either "cmdstan" or "embedded"."""
        return self._posterior.options.engine

    @property
    def method(self) -> str:
        return self._posterior.options.method

    @property
    def seed(self) -> int:
        return self._posterior.options.seed

    @property
    def n(self) -> int:
        """The rows used; with frequency weights, the cases that they stand for."""
        return self._posterior.model.n

    @property
    def data(self) -> pd.DataFrame:
        """The rows and columns used, under the index that they had in the input."""
        return self._posterior.model.sample.frame.copy()

    @property
    def dropped(self) -> dict[str, int]:
        """For each column with missing values, how many rows lack it."""
        return dict(self._posterior.model.accounting.missing)

    @property
    def priors(self) -> pd.DataFrame:
        """Each parameter's prior, what it is on, and whether it is the default."""
        return prior_table(self._posterior.model)

    @property
    def stan_code(self) -> str:
        """The complete Stan program."""
        return stan_code(self._posterior.model)

    @property
    def versions(self) -> dict[str, str]:
        """Of the software that made the draws."""
        return dict(self._posterior.versions)

    @property
    def imputations(self) -> list[Fit]:
        """The fit to each imputed data set, if there were several."""
        return [Fit(part) for part in self._posterior.imputations]

    @property
    def converged(self) -> bool:
        return self._posterior.verdict.converged

    @cached_property
    def idata(self) -> xr.DataTree:
        """The draws and sampler statistics, for ArviZ."""
        from stanmodels.posterior.datatree import to_datatree

        return to_datatree(self._posterior)

    def summary(
        self, quantiles: Sequence[float] | None = None, probability: float = 0.95
    ) -> pd.DataFrame:
        """A row for each parameter, unrounded. `probability` is that of the intervals."""
        posterior = self._posterior
        names, parts = list(posterior.rows), len(posterior.each)
        table = summarise(posterior.table, names, quantiles, probability, parts)
        return printing.flagged(table, posterior.verdict)

    def draws(self) -> pd.DataFrame:
        """Indexed by (chain, draw), with a column for each summary row."""
        return draws_frame(self._posterior.table, list(self._posterior.rows))

    def probability(self, expression: str) -> float:
        """The posterior probability of a statement such as "0.5 < selfLR < 1.2"."""
        return expressions.probability(expression, self._posterior.rows)

    def diagnose(self) -> Verdict:
        """Whether the chains converged, in plain words, with what to do if not."""
        return self._posterior.verdict

    def sample_prior(self) -> Fit:
        """The same model without its likelihood, by independent draws from its priors."""
        from stanmodels.fitting.prior import prior_of

        return Fit(prior_of(self._posterior))

    def predict(
        self,
        newdata: Any = None,
        *,
        groups: str = "known",
        seed: int | None = None,
        draws: int | None = None,
    ) -> pd.DataFrame:
        """Posterior means of each row's expected outcome; ordinal: of each category's probability.

        groups: "known" uses each row's group; "new" also draws an effect for each unseen group,
            fixed by `seed`; "average" averages over the effects and needs no group columns.
        draws: use only about this many, evenly spaced.
        """
        from stanmodels.analysis.prediction import predict

        table = predict(self._posterior, newdata, groups, seed, draws)
        return printing.flagged(table, self._posterior.verdict)

    def simulate(
        self,
        newdata: Any = None,
        *,
        groups: str = "known",
        seed: int | None = None,
        draws: int | None = None,
    ) -> np.ndarray:
        """Outcomes as (draws, rows), coded as in the data. `seed` is the fit's unless given."""
        from stanmodels.analysis.prediction import as_coded, simulate

        outcomes = simulate(self._posterior, newdata, groups, seed, draws)
        return as_coded(self._posterior.model, outcomes)

    def forecast(
        self,
        newdata: Any,
        *,
        groups: str = "known",
        seed: int | None = None,
        draws: int | None = None,
    ) -> Quantity:
        """Simulated outcomes of new cases, to summarise, add up and ask probabilities of."""
        from stanmodels.analysis.quantities import forecast
        from stanmodels.api.quantity import Quantity

        return Quantity(forecast(self._posterior, newdata, groups, seed, draws))

    def expected(
        self,
        at: Mapping[str, Any] | None = None,
        over: Any = "observed",
        *,
        groups: str | None = None,
        seed: int | None = None,
        draws: int | None = None,
    ) -> Quantity:
        """The expected outcome, or each category's probability.

        at: maps columns to a value or a list of values; lists are crossed.
        over: average over the "observed" cases or a DataFrame's, or take the "typical" case.
        groups: as in `predict`; by default "known", and "average" for the typical case.
        """
        from stanmodels.analysis import quantities
        from stanmodels.api.quantity import Quantity

        request = quantities.Request(at, over, groups, seed, draws)
        return Quantity(quantities.expected(self._posterior, request))

    def first_difference(
        self,
        variable: str,
        low: Any,
        high: Any,
        at: Mapping[str, Any] | None = None,
        over: Any = "observed",
        *,
        groups: str | None = None,
        seed: int | None = None,
        draws: int | None = None,
    ) -> Quantity:
        """`expected` with the column `variable` at `high`, less that with it at `low`."""
        from stanmodels.analysis import quantities
        from stanmodels.api.quantity import Quantity

        request = quantities.Request(at, over, groups, seed, draws)
        return Quantity(quantities.first_difference(self._posterior, variable, low, high, request))

    def marginal_effect(
        self,
        variable: str,
        at: Mapping[str, Any] | None = None,
        over: Any = "observed",
        *,
        groups: str | None = None,
        seed: int | None = None,
        draws: int | None = None,
    ) -> Quantity:
        """The average slope of `expected`; for a factor, each level against the reference."""
        from stanmodels.analysis import quantities
        from stanmodels.api.quantity import Quantity

        request = quantities.Request(at, over, groups, seed, draws)
        return Quantity(quantities.marginal_effect(self._posterior, variable, request))

    def check(
        self,
        prior: bool = False,
        *,
        groups: str = "known",
        seed: int | None = None,
        draws: int | None = 1000,
    ) -> PredictiveCheck:
        """The data against data simulated from the posterior, or from the prior alone.

        groups: "known" keeps each group's effect, and "new" draws it afresh.
        """
        from stanmodels.analysis.checks import predictive_check
        from stanmodels.api.quantity import PredictiveCheck

        posterior = self.sample_prior()._posterior if prior else self._posterior
        return PredictiveCheck(**vars(predictive_check(posterior, groups, draws, seed)))

    def effects(
        self,
        grouping: str | None = None,
        quantiles: Sequence[float] | None = None,
        probability: float = 0.95,
    ) -> pd.DataFrame:
        """A summary row for each group's effect, by its label; with dp(), for each row's."""
        from stanmodels.analysis.group_effects import effect_summary

        table = effect_summary(self._posterior, grouping, quantiles, probability)
        return printing.flagged(table, self._posterior.verdict)

    def effect_draws(self, grouping: str | None = None) -> pd.DataFrame:
        """Indexed by (chain, draw), with a column for each row of `effects`."""
        from stanmodels.analysis.group_effects import effect_draws

        return effect_draws(self._posterior, grouping)

    def clusters(self) -> Clusters:
        """A Dirichlet process's clusters: their number, who shares one, a new unit's effect."""
        from stanmodels.api.quantity import Clusters

        return Clusters(self._posterior)

    def plot(self, kind: str = "coefficients", *arguments: Any, **options: Any) -> Figure:
        """A matplotlib Figure.

        kind: "coefficients", "trace", "autocorrelation" or "prior_posterior", which take
            `parameters`; "latent"; "effects", which takes `grouping`; or "clusters".
        """
        from stanmodels.report import figures

        return figures.plot(self._posterior, kind, *arguments, **options)

    def marginal_likelihood(
        self, method: str = "bridge", *, target_se: float | None = None, seed: int | None = None
    ) -> Evidence:
        """The log marginal likelihood `.log` and its Monte Carlo error `.se`.

        method: "bridge" (Warp-III), "bridge_normal", "chib" or "chib_jeliazkov". More draws are
        taken while the error is above `target_se`.
        """
        from stanmodels.analysis.evidence.marginal import marginal_likelihood

        return marginal_likelihood(self._posterior, method, target_se, seed)

    def savage_dickey(self, coefficient: str, value: float = 0.0) -> BayesFactor:
        """The Bayes factor for this model against the one with the coefficient at `value`."""
        from stanmodels.analysis.evidence.savage_dickey import savage_dickey

        return savage_dickey(self._posterior, coefficient, value)

    def loo(self, *, subsample: int | None = None) -> Loo:
        """PSIS leave-one-out cross-validation, of `subsample` random rows if given."""
        from stanmodels.analysis.loo import loo

        return loo(self._posterior, subsample)

    def log_likelihood(self) -> np.ndarray:
        """Of one case of each used row, as (chains, draws, rows). It is computed, never stored."""
        from stanmodels.analysis.pointwise import log_likelihood

        return log_likelihood(self._posterior)

    def sensitivity(
        self,
        priors: Mapping[str, Mapping[str, Any]] | None = None,
        *,
        scales: Sequence[float] = (0.5, 2.0),
        executor: Executor | None = None,
    ) -> Sensitivity:
        """The estimates with the slopes' priors rescaled, or under named alternative `priors`."""
        from stanmodels.analysis.sensitivity import sensitivity
        from stanmodels.api.sensitivity import Sensitivity

        return Sensitivity(**vars(sensitivity(self._posterior, priors, scales, executor)))

    def save(self, path: str | PathLike[str], *, data: bool = True) -> None:
        """Write one netCDF file. It holds the rows and columns used, unless `data` is False."""
        from stanmodels.storage import save

        save(self._posterior, path, data=data)

    def report(self, path: str | PathLike[str]) -> Path:
        """Write one offline HTML page for a co-author or referee. It holds no rows of data."""
        from stanmodels.report.page import write_report

        return write_report(self._posterior, path)
