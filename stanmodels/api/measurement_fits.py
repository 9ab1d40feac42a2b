"""The fits of the measurement models. They only delegate."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from stanmodels.api.result import Fit
from stanmodels.core.options import Stream
from stanmodels.core.posterior import Posterior
from stanmodels.core.verdict import judge
from stanmodels.models.measurement import readings
from stanmodels.models.measurement.blocs import Blocs
from stanmodels.models.measurement.ideal_points import IdealPoints
from stanmodels.models.measurement.measure import Measure
from stanmodels.models.measurement.scaling import Scaling
from stanmodels.models.measurement.topics import MIN_STABILITY, Topics, telling
from stanmodels.numerics.intervals import check_probability
from stanmodels.report.flagging import T, flagged

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class MeasurementFit(Fit):
    _posterior: Posterior[Measure]
    _figure: ClassVar[str]

    def plot(self, kind: str | None = None, *arguments: Any, **options: Any) -> Figure:
        """The model's own figure, or one of another `kind`, such as "trace".

        Args:
            kind: The name of the figure.
            *arguments: Those of that figure.
            **options: Those of that figure, by name.
        """
        return super().plot(kind or self._figure, *arguments, **options)

    def plausible_values(
        self, data: Any = None, count: int = 20, *, on: str | None = None, name: str | None = None
    ) -> list[pd.DataFrame]:
        """Copies of `data`, each with one draw of what was measured, for `stm.fit` to pool.

        Args:
            data: A frame with a row for each thing measured. By default the copies have only the
                new column.
            count: The number of copies.
            on: The column with the rows' names. By default it is the index.
            name: The new column's name. By default it is "position", "bloc" or "topic".
        """
        model, posterior = self._posterior.model, self._posterior
        readings.rows_of(model)
        each = self._measured(readings.spaced(posterior, count), name)
        return readings.joined(model, data, on, each)

    def _measured(self, draws: np.ndarray, name: str | None) -> list[dict[str, Any]]:
        raise NotImplementedError

    def _flagged(self, table: T) -> T:
        return flagged(table, self._posterior.verdict)

    def _summary(self, values: np.ndarray, index: pd.Index, probability: float) -> pd.DataFrame:
        return self._flagged(readings.summarised(self._posterior, values, index, probability))


class ScalingFit(MeasurementFit):
    """Throughout, `dimension` counts from 1, and `probability` is that of the intervals."""

    _posterior: Posterior[Scaling]
    _figure = "positions"

    def positions(self, dimension: int = 1, probability: float = 0.95) -> pd.DataFrame:
        """Each row's position, with the columns of a summary.

        Args:
            dimension: The dimension, counted from 1.
            probability: The probability of the intervals.
        """
        values = readings.on_dimension(self._posterior, "position", dimension)
        return self._summary(values, self._posterior.model.grid.rows, probability)

    def position_draws(self, dimension: int = 1) -> pd.DataFrame:
        """A row for each draw, and a column for each row of the data.

        Args:
            dimension: The dimension, counted from 1.
        """
        values = readings.on_dimension(self._posterior, "position", dimension)
        return self._flagged(pd.DataFrame(values, columns=self._posterior.model.grid.rows))

    def ranks(self, dimension: int = 1, probability: float = 0.95) -> pd.DataFrame:
        """The same as `positions` for the ranks, of which 1 is the lowest.

        Args:
            dimension: The dimension, counted from 1.
            probability: The probability of the intervals.
        """
        values = readings.ranks(readings.on_dimension(self._posterior, "position", dimension))
        table = self._summary(values, self._posterior.model.grid.rows, probability)
        return table.drop(columns="p_positive")

    def left_of(self, one: Any, other: Any, dimension: int = 1) -> float:
        """The probability that one position is lower than another.

        Args:
            one: A row's name. A party or a list stands for its median.
            other: The same for the other side.
            dimension: The dimension, counted from 1.
        """
        a, b = (readings.one_side(self._posterior, x, dimension) for x in (one, other))
        return float(np.mean(a < b))

    def median_member(self, among: Any = None, dimension: int = 1) -> pd.Series:
        """Each row's probability of being the median.

        Args:
            among: A party or a list of names. By default, all rows.
            dimension: The dimension, counted from 1.
        """
        return self._flagged(readings.median_chances(self._posterior, among, dimension))

    def party_medians(
        self, party: pd.Series | None = None, dimension: int = 1, probability: float = 0.95
    ) -> pd.DataFrame:
        """The median position of each party.

        Args:
            party: A Series with other groups to use.
            dimension: The dimension, counted from 1.
            probability: The probability of the intervals.
        """
        values, names = readings.party_medians(self._posterior, party, dimension)
        return self._summary(values, names, probability)

    def _measured(self, draws: np.ndarray, name: str | None) -> list[dict[str, Any]]:
        return _columns(self._posterior.draws["position"][draws], name or "position")


class IdealPointsFit(ScalingFit):
    """What `stm.ideal_points` returns."""

    _posterior: Posterior[IdealPoints]

    def items(self, probability: float = 0.95) -> pd.DataFrame:
        """Each item's discrimination, difficulty, and cutting point or thresholds.

        Args:
            probability: The probability of the intervals.
        """
        check_probability(probability)
        return self._flagged(readings.items(self._posterior, probability))

    def classification(self, by: str | None = None) -> pd.DataFrame | pd.Series:
        """The share of answers that the model gets right, beside that of each item's majority.

        Args:
            by: "member" or "item", for a row of each.
        """
        return self._flagged(readings.classification(self._posterior, by))


class WordfishFit(ScalingFit):
    """What `stm.wordfish` returns."""

    def words(self, probability: float = 0.95) -> pd.DataFrame:
        """Each word's slope, and its log rate in a document of average length at position 0.

        Args:
            probability: The probability of the intervals.
        """
        check_probability(probability)
        draws = self._posterior.draws
        columns = {"slope": draws["slope"][..., 0], "effect": draws["word_effect"]}
        return self._flagged(readings.by_column(self._posterior, columns, probability))


class BlocsFit(MeasurementFit):
    """What `stm.blocs` returns. Among several numbers, the blocs are those of the most probable."""

    _posterior: Posterior[Blocs]

    def plot(self, kind: str | None = None, *arguments: Any, **options: Any) -> Figure:
        """The figure "profiles" or "number", or one of another `kind`, such as "trace".

        Args:
            kind: The name of the figure.
            *arguments: Those of that figure.
            **options: Those of that figure, by name.
        """
        usual = "profiles" if self._posterior.model.is_fixed else "number"
        return super().plot(kind or usual, *arguments, **options)

    def number(self) -> pd.Series:
        """The posterior probability of each number of blocs."""
        from stanmodels.models.measurement.bloc_chains import number_posterior

        model = self._posterior.model
        chances = number_posterior(model, self._posterior.draws)
        index = pd.Index(model.numbers, name="number")
        return self._flagged(pd.Series(chances, index, name="probability"))

    def membership(self) -> pd.DataFrame:
        """Each row's probability of being in each bloc."""
        return self._of_blocs(readings.membership(self._posterior))

    def profiles(self) -> pd.DataFrame:
        """Each bloc's chance of each answer. Of two answers, it is that of the second or of yea."""
        model, chances = self._posterior.model, self._posterior.draws["profile"].mean(axis=0)
        index = pd.MultiIndex.from_tuples(model.listed.values(), names=["item", "answer"])
        index = index.droplevel("answer") if model.widths.max() == 2 else index
        table = pd.DataFrame(chances[:, list(model.listed)].T, index, list(model.names))
        return self._of_blocs(table)

    def _of_blocs(self, table: pd.DataFrame) -> pd.DataFrame:
        """The number can be settled while the blocs of that number are not."""
        posterior, model = self._posterior, self._posterior.model
        if model.is_fixed or not self.converged:
            return self._flagged(table)
        chance = next(x for x in model.variables if x.name == "chance")
        values = posterior.by_chain(model.values("chance", posterior.draws))
        return flagged(table, judge(values, chance.rows))

    def _measured(self, draws: np.ndarray, name: str | None) -> list[dict[str, Any]]:
        model, rng = self._posterior.model, self._posterior.options.rng(Stream.SIMULATION)
        members = model.draw_members(rng, self._posterior.draws.take(draws))
        return [{name or "bloc": pd.Categorical.from_codes(x, model.names)} for x in members]


class TopicsFit(MeasurementFit):
    """What `stm.topics` returns."""

    _posterior: Posterior[Topics]
    _figure = "words"

    def words(self, top: int | None = None) -> pd.DataFrame:
        """Each word's probability in each topic.

        Args:
            top: Give instead so many of each topic's most telling words.
        """
        model = self._posterior.model
        chances = self._posterior.draws["profile"].mean(axis=0, dtype=float)
        if top is None:
            return self._flagged(pd.DataFrame(chances.T, model.grid.columns, list(model.names)))
        words = model.grid.columns.to_numpy()[telling(chances)[:, :top].T]
        return self._flagged(pd.DataFrame(words, range(1, len(words) + 1), list(model.names)))

    def shares(self) -> pd.DataFrame:
        """Documents by topics, in posterior means."""
        model, rows = self._posterior.model, readings.rows_of(self._posterior.model)
        shares = self._posterior.draws["share"].mean(axis=0, dtype=float)
        return self._flagged(pd.DataFrame(shares, rows, list(model.names)))

    def stability(self) -> pd.DataFrame:
        """For each topic, the least overlap of its words in two chains, from 0 to 1."""
        model = self._posterior.model
        table = pd.DataFrame({"stability": model.stability}, pd.Index(model.names, name="topic"))
        return table.assign(stable=table.stability >= MIN_STABILITY, words=model.top_words)

    def _measured(self, draws: np.ndarray, name: str | None) -> list[dict[str, Any]]:
        return _columns(self._posterior.draws["share"][draws].astype(float), name or "topic")


def _columns(values: np.ndarray, name: str) -> list[dict[str, Any]]:
    """From (draws, rows, columns)."""
    names = [f"{name}_{k + 1}" for k in range(values.shape[2])] if values.shape[2] > 1 else [name]
    return [dict(zip(names, draw.T, strict=True)) for draw in values]
