"""Every prior of one regression, with the defaults filled in."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.protocol import Record
from stanmodels.models.regression.terms.term import Sampled
from stanmodels.models.regression.termwise_prior import TermwisePrior
from stanmodels.priors import (
    Flat,
    MultivariateNormal,
    Prior,
    log_probability_increasing,
    prior_from_dict,
)


@dataclass(frozen=True)
class Centre:
    """A value for each column of the design matrix."""

    name: str  # "median", or "mean"
    x: list[float]


@dataclass(frozen=True, eq=False)
class PriorSet:
    variables: tuple[Sampled, ...]
    entries: dict[str, Prior | float]  # by row, or by the name of its square; a number fixes
    joint: MultivariateNormal | None  # for the rows that have no entry, in their order
    defaults: tuple[TermwisePrior, ...]  # for the slopes without a stated prior, by variable
    centre: Centre | None  # where the intercept's or thresholds' prior is, unless at x = 0
    stated: frozenset[str]  # the names whose prior the user gave

    @cached_property
    def variable_of(self) -> dict[str, Sampled]:
        return {row: variable for variable in self.variables for row in variable.rows}

    @cached_property
    def joint_rows(self) -> dict[str, int]:
        """Each with its place in `joint`."""
        taken = {*self.entries, *self.termwise_rows}
        rows = (row for row in self.variable_of if self.name(row) not in taken)
        return {row: place for place, row in enumerate(rows)}

    @cached_property
    def slope_rows(self) -> tuple[str, ...]:
        return tuple(row for variable in self.variables for row in variable.slopes)

    @property
    def termwise(self) -> TermwisePrior | None:
        """The default for eta's slopes."""
        return next((prior for prior in self.defaults if prior.variable == "coefficients"), None)

    @cached_property
    def termwise_rows(self) -> dict[str, tuple[TermwisePrior, int]]:
        """Each with its default, and its place in its variable."""
        rows = {variable.name: variable.rows for variable in self.variables}
        return {rows[x.variable][i]: (x, i) for x in self.defaults for i in x.places.tolist()}

    @cached_property
    def fixed(self) -> dict[str, float]:
        """The value of each fixed variable."""
        entries = {row: self.entry(row) for row in self.variable_of}
        return {x: v ** (1 / self.power(x)) for x, v in entries.items() if isinstance(v, float)}

    @cached_property
    def free(self) -> tuple[Sampled, ...]:
        return tuple(variable for variable in self.variables if variable.name not in self.fixed)

    def name(self, row: str) -> str:
        """Of what the row's prior is on: the row itself, or its square."""
        square = self.variable_of[row].square
        return square if square in self.entries else row

    def power(self, row: str) -> int:
        return 1 if self.name(row) == row else 2

    def entry(self, row: str) -> Prior | float | None:
        return self.entries.get(self.name(row))

    def marginal(self, row: str) -> Prior:
        """Of a row that is not fixed, before any ordering or cutting off at zero."""
        entry = self.entry(row)
        if isinstance(entry, Prior):
            return entry
        if row in self.termwise_rows:
            default, place = self.termwise_rows[row]
            return default.marginal(place)
        assert self.joint is not None
        return self.joint.marginal(self.joint_rows[row])

    def support(self, row: str) -> str:
        """ "real", "positive" or "unit": the row's own, or its prior's where that is narrower."""
        entry, own = self.entry(row), self.variable_of[row].support
        if isinstance(entry, Prior) and entry.support != "real" and own != "unit":
            return entry.support
        return "real" if own == "ordered" else own

    def placement(self, row: str) -> tuple[float, float]:
        """The shift and the factor that carry the row's `support` to its prior's bounds."""
        entry = self.entry(row)
        return entry.placement if isinstance(entry, Prior) else (0.0, 1.0)

    def ceiling(self, row: str) -> float:
        entry = self.entry(row)
        own = 1.0 if self.variable_of[row].support == "unit" else np.inf
        return min(own, entry.ceiling ** (1 / self.power(row))) if isinstance(entry, Prior) else own

    def is_cut_at_zero(self, row: str) -> bool:
        entry = self.entry(row)
        positive = self.variable_of[row].support == "positive"
        return positive and isinstance(entry, Prior) and entry.support == "real"

    def quantile(self, row: str, probability: Floats) -> Floats:
        """Of a row with a proper prior of its own, or a fixed one, before any ordering."""
        if row in self.fixed:
            return np.full(len(probability), self.fixed[row])
        prior = self.marginal(row)
        below = prior.cdf(0.0) if self.is_cut_at_zero(row) else 0.0
        return prior.quantile(below + (1 - below) * probability) ** (1 / self.power(row))

    def log_pdf(self, row: str, values: Floats) -> Floats:
        """Of a row that is not fixed, by itself and before any ordering."""
        prior = self.marginal(row)
        cut = prior.log_survival(0.0) if prior.proper and self.is_cut_at_zero(row) else 0.0
        if self.power(row) == 1:
            return prior.logpdf(values) - cut
        return prior.logpdf(values**2) + np.log(2 * values) - cut

    @cached_property
    def improper(self) -> tuple[str, ...]:
        """The names with a flat prior."""
        rows = (row for row in self.variable_of if row not in self.fixed)
        if self.joint is not None and self.joint.proper:
            rows = (row for row in rows if row not in self.joint_rows)
        return tuple(self.name(row) for row in rows if isinstance(self.marginal(row), Flat))

    @cached_property
    def log_ordering(self) -> float:
        """What restricting priors to increasing order adds to the log density."""
        ordered = (variable for variable in self.variables if variable.support == "ordered")
        chains = ([self.marginal(row) for row in variable.rows] for variable in ordered)
        return -sum(log_probability_increasing(x) for x in chains if all(p.proper for p in x))

    def log_density(self, draws: Draws) -> Floats:
        """At `Regression.prior_quantities`."""
        columns = {
            row: column
            for variable in self.free
            for row, column in zip(variable.rows, draws.flat(variable.name).T, strict=True)
        }
        total = np.full(len(draws), self.log_ordering, dtype=float)
        if self.joint is not None:
            total += self.joint.logpdf(np.column_stack([columns.pop(x) for x in self.joint_rows]))
        for default in self.defaults:
            total += default.log_density(draws)
        for row, column in columns.items():
            if row not in self.termwise_rows:
                total += self.log_pdf(row, column)
        return total

    def with_slopes_scaled(self, factor: float) -> "PriorSet":
        slopes = set(self.slope_rows)
        entries = {
            name: entry.scaled(factor) if isinstance(entry, Prior) and name in slopes else entry
            for name, entry in self.entries.items()
        }
        joint = self.joint
        if joint is not None:
            by = np.array([factor if row in slopes else 1.0 for row in self.joint_rows])
            joint = MultivariateNormal(joint.mean, precision=joint.precision / np.outer(by, by))
        defaults = tuple(default.scaled(factor) for default in self.defaults)
        return replace(self, entries=entries, joint=joint, defaults=defaults)

    def to_record(self) -> Record:
        return {
            "independent": {
                name: entry.to_dict() if isinstance(entry, Prior) else entry
                for name, entry in self.entries.items()
            },
            "joint": self.joint and self.joint.to_dict(),
            "termwise": [default.to_record() for default in self.defaults],
            "centre": self.centre and asdict(self.centre),
            "stated": sorted(self.stated),
        }

    @classmethod
    def from_record(cls, record: Record, variables: tuple[Sampled, ...]) -> "PriorSet":
        entries: dict[str, Prior | float] = {}
        for name, saved in record["independent"].items():
            entry = prior_from_dict(saved) if isinstance(saved, dict) else float(saved)
            if not isinstance(entry, Prior | float):
                raise TypeError(f"{name!r} cannot have the prior {entry}")
            entries[name] = entry
        joint = prior_from_dict(record["joint"]) if record["joint"] else None
        if not isinstance(joint, MultivariateNormal | None):
            raise TypeError(f"{joint} is no joint prior")
        defaults = tuple(map(TermwisePrior.from_record, record["termwise"]))
        centre = Centre(**record["centre"]) if record["centre"] else None
        return cls(variables, entries, joint, defaults, centre, frozenset(record["stated"]))
