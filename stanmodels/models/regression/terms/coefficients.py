"""What submodels, cs() and a multinomial's coefficients share: a part of the design matrix, with
any intercept's ones in front, and a coefficient of each column for each of some layers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from stanmodels.arrays import Floats, Ints
from stanmodels.core.draws import Draws
from stanmodels.core.variables import Place, Variable
from stanmodels.data.types import Rows, Sample
from stanmodels.formula.matrix import Part
from stanmodels.models.regression.default_slopes import PredictorScales
from stanmodels.models.regression.terms.slopes import whitening
from stanmodels.models.regression.terms.term import Guess, Sampled, Term

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression


def mean_of(part: Part, sample: Sample) -> list[float]:
    return (sample.weights @ sample.X[:, part.span] / sample.weights.sum()).tolist()


@dataclass(frozen=True, eq=False)
class Coefficients(Term):
    x_mean: list[float]

    by_column: ClassVar[bool] = False  # whether a column's layers stand together among the rows

    @property
    def part(self) -> Part:
        raise NotImplementedError

    @property
    def stem(self) -> str:
        """Of its names in Stan."""
        return self.name

    @property
    def layers(self) -> tuple[str, ...]:
        raise NotImplementedError

    def named(self, layer: str, column: str) -> tuple[str, str]:
        """A coefficient's row, and its label."""
        return f"{layer}: {column}", f"{layer}: {self.design.label(column)}"

    def in_table(self, layer: str, column: str) -> Place | None:
        return None

    def first_intercepts(self, model: Regression) -> Floats:
        """A guess for each layer, at the mean of x."""
        raise NotImplementedError

    @property
    def columns(self) -> list[str]:
        return ["Intercept", *self.part.columns][-self.part.size :]

    @cached_property
    def places(self) -> Ints:
        """Of the coefficients among its variable's rows, as (layers, columns)."""
        numbers = np.arange(len(self.layers) * self.part.size)
        return numbers.reshape(-1, self.part.size, order="F" if self.by_column else "C")

    @cached_property
    def variable(self) -> Sampled:
        pairs = [(layer, column) for layer in self.layers for column in self.columns]
        pairs = [pairs[i] for i in np.argsort(self.places.ravel())]
        rows, labels = zip(*(self.named(*pair) for pair in pairs), strict=True)
        intercepts = self.places[:, : int(self.part.has_intercept)]
        return Sampled(
            f"{self.stem}_coefficients",
            "coefficient",
            dims=(f"{self.stem}_coefficient",),
            coords=(rows,),
            row_names=rows,
            row_labels=tuple(map(self.design.labels.get, rows, labels)),
            places=tuple(filter(None, (self.in_table(*pair) for pair in pairs))),
            stan_name=f"beta_{self.stem}",
            stan_size=f"P_{self.stem}",
            needs_proper_prior=self.stem != "by_category",
            slopes=tuple(row for i, row in enumerate(rows) if i not in intercepts),
        )

    def variables(self) -> tuple[Variable, ...]:
        return (self.variable,)

    def X(self, rows: Rows) -> Floats:
        X = rows.X[:, self.part.span]
        return np.column_stack([np.ones(len(rows)), X]) if self.part.has_intercept else X

    def matrix(self, draws: Draws) -> Floats:
        """(draws, layers, columns)."""
        return draws[self.variable.name][:, self.places]

    def scales(self, sample: Sample) -> PredictorScales:
        return PredictorScales(self.design, self.part, sample, np.ones(len(self.x_mean), bool))

    def guesses(self, model: Regression) -> dict[str, Guess]:
        """No slopes, and whitened predictors."""
        values, root = np.zeros(self.variable.size), np.eye(self.variable.size)
        for layer, own in enumerate(self.places):
            is_real = np.array([model.priors.support(self.variable.rows[i]) == "real" for i in own])
            first = int(self.part.has_intercept)
            centre = np.array(self.x_mean) * (self.part.has_constant and is_real[:first].all())
            slopes = whitening(model.sample, self.part.span, centre, is_real[first:])
            values[own[first:]], root[np.ix_(own[first:], own[first:])] = slopes
            if first:
                values[own[0]] = self.first_intercepts(model)[layer]
                root[own[0], own[1:]] = -(centre * is_real[1:]) @ slopes[1]
        return {self.variable.name: Guess(values, root)}
