"""The utilities of an unordered outcome. Here eta is (draws, rows, categories)."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.protocol import Record
from stanmodels.core.variables import Place, Variable
from stanmodels.data import Design
from stanmodels.data.types import Rows, Sample
from stanmodels.formula.matrix import Part
from stanmodels.models.regression.default_slopes import Mask
from stanmodels.models.regression.families.family import Family
from stanmodels.models.regression.terms.coefficients import Coefficients, mean_of
from stanmodels.models.regression.terms.term import Guess, Sampled, Term
from stanmodels.models.regression.termwise_prior import TermwisePrior

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

OFF_BALLOT = -1e6  # a utility that is never the highest


@dataclass(frozen=True, eq=False)
class ByCategory(Coefficients):
    """The voter's own predictors, with a slope for each category but the reference."""

    name, stan_file = "by_category", "regression/terms/by_category.stan"
    stan_addend = "X * (to_matrix(beta_by_category, P_each, W) * to_categories)"

    @classmethod
    def learn(
        cls, design: Design, family: Family, sample: Sample, stated: Collection[str]
    ) -> Record | None:
        part = design.parts["eta"]
        return {"x_mean": mean_of(part, sample)} if design.contrasts and part.size else None

    @property
    def part(self) -> Part:
        return self.design.parts["eta"]

    @property
    def layers(self) -> tuple[str, ...]:
        return self.design.contrasts

    def in_table(self, layer: str, column: str) -> Place:
        return Place(column, self.design.label(column), layer)

    def shared_names(self) -> dict[str, list[str]]:
        rows = np.array(self.variable.rows)[self.places.T].tolist()
        return dict(zip(self.columns, rows, strict=True))

    def first_intercepts(self, model: Regression) -> Floats:
        counts, reference = np.add(model.counts, 0.5), self.design.outcome.reference
        return model.family.link.forward(
            np.delete(counts / (counts + counts[reference]), reference)
        )

    def default_slopes(self, family: Family, sample: Sample, default: Mask) -> TermwisePrior:
        """The categories are exchangeable, so that the difference of any two has one prior."""
        across, size = (np.eye(len(self.layers)) + 1) / 2, family.link.large
        return self.scales(sample).layered_prior(
            self.variable.name, self.places, default, size, 3.0, across, (0.0, 2 * size)
        )

    def contribution(self, draws: Draws, rows: Rows) -> Floats:
        matrix = np.insert(self.matrix(draws), self.design.outcome.reference, 0, axis=1)
        return np.moveaxis(matrix.swapaxes(0, 1) @ self.X(rows).T, 0, 2)

    def stan_data(self, rows: Rows) -> dict[str, ArrayLike]:
        return {"P_each": self.part.size, "P_by_category": self.variable.size, "X": self.X(rows)}


@dataclass(frozen=True, eq=False)
class Choice(Term):
    """choice(x): a predictor that describes each category, with one slope for all."""

    name, stan_file = "choice", "regression/terms/choice.stan"
    stan_addend = "to_matrix(X_choice * beta_choice, N, K)"

    @classmethod
    def learn(
        cls, design: Design, family: Family, sample: Sample, stated: Collection[str]
    ) -> Record | None:
        return {} if design.alternatives and design.alternatives.choices else None

    def variables(self) -> tuple[Variable, ...]:
        assert self.design.alternatives is not None
        rows = tuple(f"choice({stem})" for stem in self.design.alternatives.choices)
        return (
            Sampled(
                "choice_coefficients",
                "coefficient",
                dims=("choice_coefficient",),
                coords=(rows,),
                row_names=rows,
                row_labels=tuple(map(self.design.labels.get, rows, rows)),
                stan_name="beta_choice",
                stan_size="P_choice",
                slopes=rows,
            ),
        )

    def X(self, rows: Rows) -> Floats:
        """(categories, rows, stems), less each row's mean, which changes no choice."""
        values = self.design.by_alternative(rows)[:, :-1]
        return np.moveaxis(values - values.mean(axis=2, keepdims=True), 2, 0)

    def _typical_changes(self, sample: Sample) -> Floats:
        """The median difference between two categories on a ballot, where they differ."""
        table, pairs = (
            self.design.by_alternative(sample),
            np.triu_indices(self.design.eta_shape[0], 1),
        )
        both = table[:, -1, pairs[0]] * table[:, -1, pairs[1]]
        if self.design.weight_kind == "frequency":
            both = both * sample.weights[:, None]
        sizes = np.abs(table[:, :-1, pairs[0]] - table[:, :-1, pairs[1]]).swapaxes(0, 1)
        return np.array(
            [np.quantile(x, 0.5, weights=both * (x > 0), method="inverted_cdf") for x in sizes]
        )

    def default_slopes(self, family: Family, sample: Sample, default: Mask) -> TermwisePrior:
        places, root = np.flatnonzero(default), np.diag(self._typical_changes(sample))
        return TermwisePrior(
            places,
            root[places] / family.link.large,
            np.arange(len(places)),
            3.0,
            variable="choice_coefficients",
        )

    def guesses(self, model: Regression) -> dict[str, Guess]:
        spread = self.X(model.sample).std(axis=(0, 1))
        is_real = [model.priors.support(row) == "real" for row in self.variables()[0].rows]
        root = np.diag(np.where(is_real, 1 / spread, 1))
        return {"choice_coefficients": Guess(np.where(is_real, 0, 0.1 / spread), root)}

    def contribution(self, draws: Draws, rows: Rows) -> Floats:
        return np.moveaxis(draws["choice_coefficients"] @ self.X(rows).swapaxes(1, 2), 0, 2)

    def stan_data(self, rows: Rows) -> dict[str, ArrayLike]:
        X = self.X(rows)
        return {"P_choice": X.shape[2], "X_choice": X.reshape(-1, X.shape[2])}


class Ballot(Term):
    """Takes the categories that are not on a row's ballot out of the running."""

    name, stan_file, stan_addend = "ballot", "regression/terms/ballot.stan", "ballot"

    @classmethod
    def learn(
        cls, design: Design, family: Family, sample: Sample, stated: Collection[str]
    ) -> Record | None:
        return {} if design.alternatives else None

    def contribution(self, draws: Draws, rows: Rows) -> Floats:
        return OFF_BALLOT * (self.design.by_alternative(rows)[:, -1] == 0)

    def stan_data(self, rows: Rows) -> dict[str, ArrayLike]:
        return {"ballot": self.contribution(Draws({}), rows)}
