"""What ideal points and Wordfish share: eta = position . slope + the column's intercept."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats, Ints
from stanmodels.core.capabilities import Cases
from stanmodels.core.draws import CHUNK_CELLS, Draws
from stanmodels.core.protocol import Geometry, Method
from stanmodels.core.variables import Place, Variable
from stanmodels.engine.assembly import fragment, merged
from stanmodels.errors import DataError, EvidenceError, Option
from stanmodels.formula.levels import listing
from stanmodels.inference.escalation import Effort
from stanmodels.inference.nuts import Nuts
from stanmodels.inference.short_paths import ShortPaths
from stanmodels.models.measurement.measure import Measure
from stanmodels.models.measurement.roster import chosen_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Adapting a metric in a thousand dimensions would take longer than the fit, and gain nothing.
LONGER = (Effort(100, 0.85, thin=2), Effort(140, 0.97, thin=2))
MAX_TABULATED = 600
MIN_PARTY = 5


@dataclass(frozen=True, eq=False)
class Scaling(Measure):
    dimensions: int
    positive: list[int]  # the rows whose mean is above zero
    orientation: str  # the same in words
    parties: list[str]  # those whose medians are reported

    row_effects: ClassVar[int] = 0
    slopes: ClassVar[str]
    shape_prior: ClassVar[tuple[float, float]] = (0.0, 1.0)  # a normal's mean and SD

    @property
    def column_sds(self) -> tuple[float | None, float]:
        """Of the priors on slopes, unless it is learnt, and on intercepts."""
        raise NotImplementedError

    @property
    def stan_flags(self) -> set[str]:
        raise NotImplementedError

    def stan_data(self) -> dict[str, ArrayLike]:
        raise NotImplementedError

    def first_guess(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Residuals to take the positions from, any rows' effects, the intercepts and shapes."""
        raise NotImplementedError

    def table_log_likelihood(self, eta: Floats, shapes: Floats) -> Floats:
        """Of each cell, and 0 where it is missing. `shapes` has a row for each column, or one."""
        raise NotImplementedError

    def cell_log_likelihood(self, draws: Draws, rows: Ints, columns: Ints) -> Floats:
        raise NotImplementedError

    def named(self, effects: Floats, intercepts: Floats, shapes: Floats) -> dict[str, Floats]:
        """Draws of these, as its own variables."""
        raise NotImplementedError

    def with_default_orientation(self, positions: Floats, slopes: Floats) -> Self:
        far = int(np.abs(positions).argmax())
        said = f"{listing(self.grid.rows[[far]].tolist())}, the most extreme,"
        return replace(self, positive=[far], orientation=said)

    def position_pull(self, positions: Floats) -> Floats:
        """The gradient of their prior."""
        return np.zeros(positions.shape)

    def completed(self, draws: Draws, rng: np.random.Generator) -> Draws:
        """With what is derived from the positions."""
        position, party = draws["position"], np.array(self.grid.party)
        groups = [position, *(position[:, party == name] for name in self.parties)]
        return draws | {"median": np.stack([np.median(x, axis=1) for x in groups], axis=1)}

    def oriented_by(self, positive: Any) -> Self:
        grid = self.grid
        sizes = pd.Series(grid.party, dtype=str).value_counts()
        parties = sorted(x for x, size in sizes.items() if x and size >= MIN_PARTY)
        if positive is None:
            return replace(self, parties=parties)
        mask = chosen_rows(positive, grid.rows, grid.party, "positive")
        if mask.all() or not mask.any():
            raise DataError(Option("positive"), " must pick some of the fitted rows, but not all.")
        names = listing(grid.rows[mask].tolist(), 2)
        names = f"party {positive}" if isinstance(positive, str) and mask.sum() > 1 else names
        said = names if mask.sum() == 1 else f"the mean of {names}"
        places = np.flatnonzero(mask).tolist()
        return replace(self, positive=places, orientation=said, parties=parties)

    def scale_words(self) -> str:
        words = "Positions have mean 0 and SD 1"
        if self.dimensions > 1:
            words += ", on uncorrelated dimensions in order of importance"
        if self.hides_rows or not len(self.grid.rows):
            return f"{words}."
        return f"{words}, and {self.orientation} is above zero."

    def by_dimension(self, name: str, dim: str, keys: tuple[str, ...], **rest: Any) -> Variable:
        """A variable with an element for each key and dimension."""
        axes = [str(d + 1) for d in range(self.dimensions)]
        variable = Variable(name, dims=(dim, "dimension"), coords=(keys, axes), **rest)
        if not variable.is_summarised:
            return variable
        label = "{}" if dim != "group" else "Median of {}"
        if self.dimensions == 1:
            names = tuple(f"{name}[{key}]" for key in keys)
            return replace(variable, row_names=names, row_labels=tuple(map(label.format, keys)))
        pairs = [(key, d) for key in keys for d in axes]
        places = (Place(f"{name}[{x}]", label.format(x), f"Dimension {d}") for x, d in pairs)
        labels = (f"{label.format(x)} ({d})" for x, d in pairs)
        return replace(variable, places=tuple(places), row_labels=tuple(labels))

    def position_variables(self) -> list[Variable]:
        is_long = self.grid.size > MAX_TABULATED
        return [
            self.by_dimension("position", "row", self.row_names, role="parameter", minor=is_long),
            self.by_dimension("median", "group", ("all", *self.parties), role="derived"),
        ]

    @property
    def geometry(self) -> Geometry:
        return "hierarchical"

    @property
    def has_few_rows(self) -> bool:
        of_rows = self.grid.size * (self.dimensions + self.row_effects)
        return of_rows <= len(self.grid.columns) * (self.dimensions + 1)

    @property
    def stan_code(self) -> str:
        flags = self.stan_flags | ({"few_rows"} if self.has_few_rows else set())
        own = fragment(f"measurement/{self.kind}.stan", flags)
        opening, _, rest = own.partition("//\n")
        return opening + merged(fragment("measurement/scaling.stan", flags), rest)

    def methods(self) -> Mapping[str, Method[Any]]:
        from stanmodels.models.measurement.scaling_target import scaling_start

        nuts = Nuts(scaling_start, LONGER)
        return {"auto": ShortPaths(scaling_start, nuts), "nuts": nuts}

    def stan_target(self, draws: Draws) -> NoReturn:
        raise EvidenceError(f"This fit {self.why_no_evidence()}")

    def why_no_evidence(self) -> str:
        return (
            "has parameters for every row and column, which are too many for a trustworthy "
            "marginal likelihood. Compare it by LOO, with stm.compare(fits, evidence=False)."
        )

    def cases(self) -> Cases:
        rows, columns = self.grid.cells
        index = pd.MultiIndex([self.grid.rows, self.grid.columns], [rows, columns])

        def blocks(draws: Draws, wanted: Ints) -> Iterator[tuple[Ints, Floats]]:
            for some in np.array_split(wanted, 1 + len(wanted) * len(draws) // CHUNK_CELLS):
                yield some, self.cell_log_likelihood(draws, rows[some], columns[some])

        return Cases(np.ones(len(rows)), np.arange(len(rows)), index, "one cell", blocks)

    def without_data(self, draws: Draws, small_groups: bool) -> tuple[Self, Draws]:
        model, draws = super().without_data(draws, small_groups)
        return model if small_groups else replace(model, positive=[], orientation=""), draws

    def figures(self) -> Mapping[str, Callable[..., Figure]]:
        from stanmodels.models.measurement import pictures

        return {"positions": pictures.positions}
