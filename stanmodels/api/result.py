"""What every fit has. It only delegates, and imports each job when it is first asked for."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd

from stanmodels.analysis.summary import draws_frame, summary_of
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.core.verdict import Verdict
from stanmodels.errors import ModelError, Option
from stanmodels.formula import expressions
from stanmodels.report import printing
from stanmodels.report.flagging import flagged

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

    from stanmodels.analysis.loo import Loo
    from stanmodels.api.quantity import PredictiveCheck, Sensitivity
    from stanmodels.numerics.evidence import Evidence


class Fit:
    """A fitted model. Print it for the model, sample, priors, table and verdict."""

    def __init__(self, posterior: Posterior[Model]) -> None:
        self._posterior = posterior

    def __repr__(self) -> str:
        return printing.as_text(self._posterior)

    def _repr_html_(self) -> str:
        return printing.as_html(self._posterior)

    @property
    def engine(self) -> str:
        """Either "cmdstan" or "embedded"."""
        return self._posterior.options.engine

    @property
    def method(self) -> str:
        """The sampler that ran."""
        return self._posterior.options.method

    @property
    def seed(self) -> int:
        """The seed that gives these draws again."""
        return self._posterior.options.seed

    @property
    def priors(self) -> pd.DataFrame:
        """Each parameter's prior, what it is on, and whether it is the default."""
        return self._posterior.model.describe().priors

    @property
    def stan_code(self) -> str:
        """The complete Stan program."""
        return self._posterior.model.stan_code

    @property
    def versions(self) -> dict[str, str]:
        """The versions of the software that made the draws."""
        return dict(self._posterior.versions)

    @property
    def imputations(self) -> list[Self]:
        """The fit to each imputed data set, if there were several."""
        return [type(self)(part) for part in self._posterior.imputations]

    @property
    def converged(self) -> bool:
        """Whether the chains converged. `diagnose` gives the details."""
        return self._posterior.verdict.converged

    @cached_property
    def idata(self) -> xr.DataTree:
        """The draws and sampler statistics as a DataTree. `to_arviz` has more."""
        from stanmodels.core.datatree import to_datatree

        return to_datatree(self._posterior)

    def to_arviz(self, *, thin: int = 1) -> xr.DataTree:
        """The fit as an ArviZ DataTree, for its `loo`, `compare` and plots.

        Beside the posterior it has the log likelihood, the observed outcomes, the prior, and
        outcomes simulated from both. A group that the fit cannot have is left out. Each coefficient
        is a variable of its own.

        Args:
            thin: Keep one draw in so many, which a large model needs to fit in memory.

        Examples:
            ```python
            fit.to_arviz().posterior["age"].mean()
            ```
        """
        from stanmodels.analysis.for_arviz import to_arviz

        return to_arviz(self._posterior, thin)

    def summary(
        self, quantiles: Sequence[float] | None = None, probability: float = 0.95
    ) -> pd.DataFrame:
        """A table with a row for each parameter, unrounded.

        Its columns are `mean`, `sd`, the quantiles, `hpd_lower`, `hpd_upper`, `p_positive`, `mcse`,
        `ess_bulk`, `ess_tail` and `r_hat`.

        Args:
            quantiles: The levels of the quantiles to show, such as [0.05, 0.5, 0.95].
            probability: The probability of the intervals.

        Examples:
            ```python
            fit.summary(quantiles=[0.05, 0.95])
            ```
        """
        posterior = self._posterior
        table = summary_of(posterior, list(posterior.rows), quantiles, probability)
        return flagged(table, posterior.verdict)

    def draws(self) -> pd.DataFrame:
        """The draws, indexed by (chain, draw), with a column for each summary row.

        Examples:
            ```python
            fit.draws()["selfLR"].mean()
            ```
        """
        return draws_frame(self._posterior.table(), list(self._posterior.rows))

    def probability(self, expression: str) -> float:
        """The posterior probability of a statement.

        Args:
            expression: A comparison of summary rows and numbers.

        Examples:
            ```python
            fit.probability("0.5 < selfLR < 1.2")
            ```
        """
        return expressions.probability(expression, self._posterior.rows, self._posterior.widening)

    def diagnose(self) -> Verdict:
        """Whether the chains converged, in plain words, with what to do if not.

        Examples:
            ```python
            fit.diagnose().converged
            ```
        """
        return self._posterior.verdict

    def sample_prior(self) -> Self:
        """The same model without its likelihood, by independent draws from its priors.

        Examples:
            ```python
            fit.sample_prior().expected()
            ```
        """
        from stanmodels.inference.prior_sampling import prior_of

        return type(self)(prior_of(self._posterior))

    def check(
        self,
        prior: bool = False,
        *,
        groups: str = "known",
        seed: int | None = None,
        draws: int | Literal["auto"] | None = "auto",
    ) -> PredictiveCheck:
        """The data against data simulated from the posterior, or from the prior alone.

        Args:
            prior: Simulate from the prior alone.
            groups: "known" keeps each group's effect, and "new" draws it afresh.
            seed: Fixes the random numbers. By default it is the fit's own seed.
            draws: The number of simulated data sets, or None for one from every draw. By default it
                is 1,000, and fewer for over 3,000 rows.

        Examples:
            ```python
            print(fit.check())
            ```
        """
        from stanmodels.analysis.checks import predictive_check
        from stanmodels.api.quantity import PredictiveCheck

        posterior = self.sample_prior()._posterior if prior else self._posterior
        return PredictiveCheck(**vars(predictive_check(posterior, groups, draws, seed)))

    def plot(self, kind: str = "coefficients", *arguments: Any, **options: Any) -> Figure:
        """Draw a figure, and return it.

        Args:
            kind: "coefficients", "trace", "autocorrelation", "prior_posterior", "latent", "effects"
                or "clusters".
            *arguments: Those of that figure. The first four take the parameters to show, and
                "effects" takes a grouping.
            **options: Those of that figure by name, such as `probability=` or `ax=`.

        Examples:
            ```python
            fit.plot("trace", ["selfLR"]).savefig("trace.pdf")
            ```
        """
        from stanmodels.report import figures

        return figures.plot(self._posterior, kind, *arguments, **options)

    def marginal_likelihood(
        self, method: str = "bridge", *, target_se: float | None = None, seed: int | None = None
    ) -> Evidence:
        """The log marginal likelihood `.log` and its Monte Carlo error `.se`.

        Args:
            method: "bridge" (Warp-III), "bridge_normal", "chib" or "chib_jeliazkov".
            target_se: The Monte Carlo error to aim for. More draws are taken while it is higher.
            seed: Fixes the random numbers. By default it is the fit's own seed.

        Examples:
            ```python
            fit.marginal_likelihood().log
            ```
        """
        from stanmodels.analysis.evidence.marginal import marginal_likelihood

        return marginal_likelihood(self._posterior, method, target_se, seed)

    def loo(self, *, subsample: int | None = None) -> Loo:
        """Leave-one-out cross-validation, by Pareto-smoothed importance sampling.

        Args:
            subsample: Compute so many random rows in full, and the others roughly. By default that
                is 4,000 where there are over 20,000.

        Examples:
            ```python
            fit.loo().elpd
            ```
        """
        from stanmodels.analysis.loo import loo

        return loo(self._posterior, subsample)

    def log_likelihood(self) -> np.ndarray:
        """The log likelihood of one case of each used row, as (chains, draws, rows).

        Examples:
            ```python
            fit.log_likelihood().shape
            ```
        """
        from stanmodels.analysis.loo import log_likelihood

        return log_likelihood(self._posterior)

    def sensitivity(
        self,
        priors: Mapping[str, Mapping[str, Any]] | None = None,
        *,
        scales: Sequence[float] = (0.5, 2.0),
        executor: Executor | None = None,
    ) -> Sensitivity:
        """The estimates under other priors.

        Args:
            priors: Maps the name of each alternative to its priors.
            scales: Without `priors`, the factors by which the slopes' priors are widened.
            executor: A `concurrent.futures.Executor` that runs the separate fits side by side.

        Examples:
            ```python
            fit.sensitivity({"sceptic": {"selfLR": stm.Normal(0, 0.2)}})
            ```
        """
        from stanmodels.analysis.sensitivity import sensitivity
        from stanmodels.api.quantity import Sensitivity

        return Sensitivity(**vars(sensitivity(self._posterior, priors, scales, executor)))

    def save(
        self, path: str | PathLike[str], *, data: bool = True, small_groups: bool = False
    ) -> None:
        """Write the fit to one netCDF file.

        Args:
            path: The file to write.
            data: Whether the file holds the rows and columns that the model used.
            small_groups: Without data, keep the labels and effects of groups that may be people.

        Examples:
            ```python
            fit.save("vote.nc", data=False)
            ```
        """
        if disclosure := self._save(path, data, small_groups):
            print("".join(map(str, disclosure)), file=sys.stderr)

    def _save(
        self, path: str | PathLike[str], data: bool, small_groups: bool
    ) -> tuple[str | Option, ...]:
        """Returns what to tell the user about the file, in the pieces of an error's message."""
        from stanmodels.io import saved_fits

        for name, choice in (("data", data), ("small_groups", small_groups)):
            if choice not in (True, False):
                raise ModelError(f"{name}= is True or False, not {choice!r}.")
        posterior = self._posterior if data else self._posterior.without_data(small_groups)
        saved_fits.save(posterior, path)
        if not (held := posterior.model.disclosure()):
            return ()
        advice = (" To leave them out, save with ", Option("data", False), ".")
        return (f"{fspath(path)} holds {held}.", *(advice if posterior.model.has_data else ()))

    def report(self, path: str | PathLike[str], *, small_groups: bool = False) -> Path:
        """Write one offline HTML page for a co-author or referee. It holds no rows of data.

        Args:
            path: The file to write.
            small_groups: Name a factor's levels even where they may be people.

        Examples:
            ```python
            fit.report("vote.html")
            ```
        """
        from stanmodels.report.page import write_report

        return write_report(self._posterior, path, small_groups)
