"""What a fit's quantities, checks, clusters and sensitivity are to users: they print and plot."""

from __future__ import annotations

import operator
import textwrap
from collections.abc import Callable, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

import pandas as pd

from stanmodels.analysis import checks, sensitivity
from stanmodels.analysis.derived import Derived
from stanmodels.analysis.misfit import LEVEL
from stanmodels.analysis.subgroups import By
from stanmodels.analysis.summary import draws_frame
from stanmodels.core.posterior import Posterior
from stanmodels.core.verdict import Verdict
from stanmodels.errors import ModelError
from stanmodels.models.regression.dirichlet import clusters
from stanmodels.report import printing
from stanmodels.report.flagging import flagged

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_PRINTED_ROWS = 100
MAX_PRINTED_MISFITS = 8


class _Printed:
    """Prints the fit's warning, if it has one, and then paragraphs and tables."""

    posterior: Posterior[Any]

    def _content(self) -> list[str | pd.DataFrame]:
        raise NotImplementedError

    def _parts(self) -> list[str | pd.DataFrame]:
        verdict = self.posterior.verdict
        return self._content() if verdict.converged else [str(verdict), *self._content()]

    def _flagged(self, table: pd.DataFrame) -> pd.DataFrame:
        return flagged(table, self.posterior.verdict)

    def __repr__(self) -> str:
        return "\n\n".join(
            textwrap.fill(x, printing.WIDTH) if isinstance(x, str) else x.to_string()
            for x in self._parts()
        )

    def _repr_html_(self) -> str:
        body = "".join(
            f"<p>{escape(x)}</p>" if isinstance(x, str) else x.to_html(border=0)
            for x in self._parts()
        )
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _operator(sign: str, reflected: bool = False) -> Callable[[Quantity, Any], Quantity]:
    def method(self: Quantity, other: Any) -> Quantity:
        other = other.derived if isinstance(other, Quantity) else other
        return Quantity(self.derived.combine(sign, other, reflected))

    return method


class Quantity(_Printed):
    """A quantity of interest with its draws.

    Arithmetic and comparisons work draw by draw, and square brackets pick rows by their labels.

    Examples:
        ```python
        chance = fit.expected(at={"selfLR": [2, 6]})
        (chance[6] / chance[2]).summary()
        ```
    """

    __array_ufunc__ = None  # so that a NumPy number on the left defers to the methods below
    __pandas_priority__ = 5000  # and a Series too

    def __init__(self, derived: Derived) -> None:
        self.derived = derived
        self.posterior = derived.posterior

    def summary(
        self, quantiles: Sequence[float] | None = None, probability: float = 0.95
    ) -> pd.DataFrame:
        """A table with the columns of a fit's summary, unrounded.

        Args:
            quantiles: The levels of the quantiles to show, such as [0.05, 0.5, 0.95].
            probability: The probability of the intervals.
        """
        return self._flagged(self.derived.summary(quantiles, probability))

    def draws(self) -> pd.DataFrame:
        """Indexed by (chain, draw), with a column for each summary row."""
        return draws_frame(self.derived.by_chain, self.derived.index)

    def probability(self, expression: str) -> float | pd.Series:
        """The posterior probability of a statement.

        Args:
            expression: One such as "value > 50", which is asked of each row, or "value[7] >
                value[1]".
        """
        return self.derived.probability(expression)

    def diagnose(self) -> Verdict:
        """The verdict on the fit that it comes from."""
        return self.posterior.verdict

    def sum(self, level: str | None = None) -> Quantity:
        """The total of the rows in each draw, such as the seats won in all districts.

        Args:
            level: Add up only along this level of the index, such as "category".
        """
        return Quantity(self.derived.total(level))

    def plot(self, *, probability: float = 0.95, ax: Axes | None = None) -> Figure:
        """Curves with bands along a numeric variable of `at`, and otherwise intervals.

        Args:
            probability: The probability of the intervals.
            ax: A matplotlib Axes of your own to draw in.
        """
        from stanmodels.models.regression.figures.curves import quantity

        return quantity(self.derived, probability=probability, ax=ax)

    def __getitem__(self, label: Any) -> Quantity:
        return Quantity(self.derived.select(label))

    def __bool__(self) -> bool:
        raise ModelError("A quantity is true in some draws only. Ask for its .probability(...).")

    __iter__ = None  # rows are picked by label, so Python must not count through them
    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __pow__, __rpow__ = _operator("**"), _operator("**", reflected=True)
    __gt__, __ge__, __lt__, __le__ = map(_operator, (">", ">=", "<", "<="))

    def __neg__(self) -> Quantity:
        return Quantity(self.derived.mapped(operator.neg, "-{}"))

    def __pos__(self) -> Quantity:
        return self

    def __abs__(self) -> Quantity:
        return Quantity(self.derived.mapped(abs, "Size of {}"))

    def _content(self) -> list[str | pd.DataFrame]:
        own = self.derived
        table = own.summary(None, 0.95, slice(MAX_PRINTED_ROWS))
        hidden = len(own.index) - len(table)
        more = [f"summary() has these and {hidden:,} more rows."] if hidden else []
        useless = ["ess_bulk", "r_hat", *(["P(>0)"] if own.measure == "probability" else [])]
        text = printing.formatted(table).drop(columns=useless)
        text.index = own.labelled_index[:MAX_PRINTED_ROWS]
        return [" ".join([f"{own.title}.", *own.notes]), text, *more, *own.cautions]


class PredictiveCheck(_Printed, checks.PredictiveCheck):
    """The observed outcomes against those that the model simulates.

    Examples:
        ```python
        check = fit.check()
        check.misfits().head(), check.p_value("mean", by="selfLR")
        ```
    """

    def shares(self, probability: float = 0.95, by: By = None) -> pd.DataFrame:
        """Each class's observed share, with the mean and interval of its simulated shares.

        Args:
            probability: The probability of the intervals.
            by: A column that the model uses, or a Series under the data's index.
        """
        return self._flagged(super().shares(probability, by))

    def misfits(self) -> pd.DataFrame:
        """Every comparison of the check, the worst first, with a p-value that allows for their
        number.
        """
        return self._flagged(super().misfits())

    summary = shares

    def table(self, normalize: bool = False) -> pd.DataFrame:
        """The cases by observed (rows) and predicted (columns) class, on average over the draws.

        Args:
            normalize: Give each row's shares in place of counts.
        """
        return self._flagged(super().table(normalize))

    def levels(self, probability: float = 0.95) -> pd.DataFrame:
        """The predicted shares with more and more of the uncertainty: for the average case at the
        posterior mean, for that case over the draws, and for every case over the draws.

        Args:
            probability: The probability of the intervals.
        """
        return self._flagged(super().levels(probability))

    def plot(self, kind: str = "shares", **options: Any) -> Figure:
        """Draw the check, and return the figure.

        Args:
            kind: "shares", "levels", "table" or "statistic".
            **options: `probability=`, `ax=`, or `statistic=` for the last kind.
        """
        from stanmodels.report import figures

        return figures.check(self, kind, **options)

    def _content(self) -> list[str | pd.DataFrame]:
        shares = super().shares()
        heading = f"{self.title}: shares in {len(self.replicated):,} simulated data sets."
        misfits = super().misfits().query(f"p_value < {LEVEL}").head(MAX_PRINTED_MISFITS)
        styles = {"cases": "{:,.0f}", "observed": "{:.3g}", "predicted": "{:.3g}", "z": "{:.1f}"}
        worst = pd.DataFrame({x: misfits[x].map(style.format) for x, style in styles.items()})
        return [
            heading,
            shares.map("{:.3f}".format),
            self.reading(),
            *([worst] if len(worst) else []),
        ]


class Clusters(_Printed, clusters.Clusters):
    """The clusters of a Dirichlet process."""

    def co_clustering(self) -> pd.DataFrame:
        """For each pair of units, the probability that they share a cluster."""
        return self._flagged(super().co_clustering())

    def new_effect(self, quantiles: Sequence[float] = clusters.QUANTILES) -> pd.DataFrame:
        """The predictive distribution of a new unit's effect, beside a normal one of the same
        variance.

        Args:
            quantiles: The levels of the quantiles to show, such as [0.05, 0.5, 0.95].
        """
        return self._flagged(super().new_effect(quantiles))

    def plot(self, kind: str | None = None, *, ax: Axes | None = None) -> Figure:
        """Draw the clusters, and return the figure.

        Args:
            kind: "number", "co_clustering" or "new_effect". By default, all three.
            ax: A matplotlib Axes of your own to draw in.
        """
        from stanmodels.models.regression.dirichlet import cluster_figures

        return cluster_figures.clusters(self.posterior, kind, ax=ax)

    def _content(self) -> list[str | pd.DataFrame]:
        number = self.number()
        caveat = " With one answer for each unit, it mostly follows the prior."
        caveat = caveat if self.is_on_identified_scale else ""
        return [
            f"The number of clusters has the mean {number @ number.index:.1f}.{caveat}",
            number[number >= 0.005].map("{:.3f}".format).to_frame(),
            "A new unit's effect, beside a normal one of the same variance:",
            super().new_effect().map(lambda x: f"{round(x, 12) + 0.0:.3g}"),
        ]


class Sensitivity(sensitivity.Sensitivity):
    def plot(self, parameters: str | Sequence[str] | None = None, ax: Axes | None = None) -> Figure:
        """Each parameter's estimate under each prior."""
        from stanmodels.report import figures

        return figures.sensitivity(self.table, parameters, posterior=self._posterior, ax=ax)
