"""What the measurement models share as models: their table, its cells, and their saved form."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats, Ints
from stanmodels.core.description import Description
from stanmodels.core.draws import Draws
from stanmodels.core.observations import Observations
from stanmodels.core.protocol import Arrays, Estimator, Model, Record
from stanmodels.core.variables import Variable
from stanmodels.errors import ModelError
from stanmodels.formula.levels import show
from stanmodels.models.measurement.grid import Grid

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Measure(Model):
    grid: Grid
    labels: dict[str, str] = field(default_factory=dict, kw_only=True)
    hides_rows: bool = field(default=False, kw_only=True)  # for display, as they may be people

    row_words: ClassVar[tuple[str, str]] = ("Members", "Items")

    def own_variables(self) -> list[Variable]:
        """Those with an element for each row have "row" among their dims."""
        raise NotImplementedError

    def simulate(self, rng: np.random.Generator, draws: Draws) -> Ints:
        """Whole tables, as (draws, rows, columns)."""
        raise NotImplementedError

    def __getstate__(self) -> dict[str, object]:
        return {one.name: getattr(self, one.name) for one in fields(self)}

    @property
    def row_names(self) -> tuple[str, ...]:
        return tuple(map(show, range(self.grid.size) if self.hides_rows else self.grid.rows))

    @property
    def variables(self) -> tuple[Variable, ...]:
        if "_variables" not in vars(self):
            own = (x for x in self.own_variables() if x.size)
            vars(self)["_variables"] = tuple(map(self._shown, own))
        return vars(self)["_variables"]

    def _shown(self, variable: Variable) -> Variable:
        if self.hides_rows and "row" in variable.dims:
            return replace(variable, minor=True)
        if not (self.labels and variable.is_summarised):
            return variable
        labels = tuple(map(self.labels.get, variable.rows, variable.labels))
        places = (x._replace(label=self.labels.get(x.name, x.label)) for x in variable.places)
        return replace(variable, row_labels=labels, places=tuple(places))

    @property
    def prior_only(self) -> bool:
        return False

    @property
    def has_data(self) -> bool:
        return self.grid.stored is not None

    def observations(self) -> Observations:
        return self.grid.observations()

    def replicate(self, draws: Draws, seed: int, groups: str) -> _Tables:
        if groups != "known":
            raise ModelError("This model's check simulates its own rows, and takes no groups=.")
        return _Tables(self, draws, seed)

    def described(
        self,
        title: str,
        priors: Mapping[str, tuple[str, bool]],
        facts: Mapping[str, str],
        conventions: tuple[str, ...] = (),
        cautions: tuple[str, ...] = (),
    ) -> Description:
        """Each prior comes with whether it is the default."""
        grid = self.grid.without_rows() if self.hides_rows else self.grid
        sizes = dict(zip(self.row_words, (f"{grid.size:,}", f"{len(grid.columns):,}"), strict=True))
        table = pd.DataFrame.from_dict(dict(priors), "index", columns=["prior", "default"])
        table.insert(1, "on", "")
        return Description(
            title,
            sizes | dict(facts),
            table,
            notices=tuple(grid.notices),
            cautions=cautions,
            conventions=conventions,
            sizes=sizes,
            topics={"Model": " ".join([f"{title[0].lower()}{title[1:]}.", *conventions])},
            prior_statements=tuple(f"{name} {prior}" for name, (prior, _) in priors.items()),
        )

    def relabelled(self, labels: Mapping[str, str]) -> Self:
        return replace(self, labels=self.labels | dict(labels))

    def label_keys(self) -> list[str]:
        shown = (x for x in self.variables if x.is_summarised)
        return [key for x in shown for key in (*x.rows, *(place.name for place in x.places))]

    def estimators(self) -> Mapping[str, Estimator]:
        return {}

    def report_figures(self) -> Mapping[str, Callable[..., Figure]]:
        return {}

    def anonymised(self) -> Self:
        return replace(self, hides_rows=True)

    def private_columns(self) -> list[str]:
        return ["row"]

    def without_data(self, draws: Draws, small_groups: bool) -> tuple[Self, Draws]:
        grid = replace(self.grid, stored=None) if small_groups else self.grid.without_rows()
        return replace(self, grid=grid), draws

    def disclosure(self) -> str:
        if self.has_data:
            return f"the whole table of {self.grid.size:,} rows, with their names"
        return "no table, but the name and estimates of each row" if len(self.grid.rows) else ""

    def to_record(self) -> tuple[Record, Arrays]:
        own = self.__getstate__()
        grid, arrays = self.grid.to_record()
        return own | {"grid": grid}, arrays

    @classmethod
    def from_record(cls, record: Record, arrays: Arrays) -> Self:
        own: Record = {**record, "grid": Grid.from_record(record["grid"], arrays)}
        return cls(**own)


@dataclass(frozen=True)
class _Tables:
    """The observed cells, simulated again."""

    model: Measure
    draws: Draws
    seed: int

    @property
    def row_of(self) -> Ints:
        return np.arange(len(self.model.grid.cells[0]))

    def outcomes(self) -> Iterator[np.ndarray]:
        grid, rng = self.model.grid, np.random.default_rng(self.seed)
        for some in self.draws.chunks(grid.values.size // 4):
            yield grid.in_categories(self.model.simulate(rng, some)[:, *grid.cells])

    def category_counts(self) -> Iterator[Ints]:
        raise ModelError("This model has no frequency weights.")

    def average_case(self, at_mean: bool) -> Floats:
        raise ModelError("This model has no predictors of its cells, and so no average case.")
