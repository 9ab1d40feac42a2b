"""The covariance of a multinomial probit's errors. Its Stan twin is terms/errors.stan.

Only differences of utilities are identified, and only up to scale. They are reported against the
reference category, with variances that average 1. Unless a prior is stated on that scale, the
draws and the priors have the variances of all pairs average 1, which favours no category.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import helmert

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.protocol import Record
from stanmodels.core.variables import Support, Variable
from stanmodels.data import Design
from stanmodels.data.types import Rows, Sample
from stanmodels.models.regression.families.family import Family
from stanmodels.models.regression.terms.term import Guess, Sampled, Term
from stanmodels.numerics.orthant import differences
from stanmodels.priors import Beta, Prior

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression
    from stanmodels.models.regression.structure import Structure


@dataclass(frozen=True, eq=False)
class ProbitErrors(Term):
    is_symmetric: bool

    name, stan_file = "errors", "regression/terms/errors.stan"

    @classmethod
    def learn(
        cls, design: Design, family: Family, sample: Sample, stated: Collection[str]
    ) -> Record | None:
        return {"is_symmetric": not stated}

    @property
    def size(self) -> int:
        return len(self.design.contrasts)

    @property
    def rescales(self) -> bool:
        return self.is_symmetric

    @cached_property
    def _is_diagonal(self) -> np.ndarray:
        """For the entries of the Cholesky factor, row by row, but the last."""
        return np.equal(*np.tril_indices(self.size))[:-1]

    @cached_property
    def _to_root(self) -> Floats:
        """From those entries to the root, column by column."""
        rows, columns = np.tril_indices(self.size)
        matrix = np.zeros((self.size, self.size + 1, len(rows)))
        matrix[columns, :, np.arange(len(rows))] = helmert(self.size + 1)[rows]
        return matrix.reshape(-1, len(rows)) * np.sqrt(self.size / 2)

    @property
    def _from_reference(self) -> Floats:
        return differences(self.size + 1, self.design.outcome.reference)

    def variables(self) -> tuple[Variable, ...]:
        def shown(name: str, support: Support, parts: list[str], label: str) -> Variable:
            rows = tuple(f"{name}(error: {part})" for part in parts)
            labels = map(self.design.labels.get, rows, (f"{label}: {part}" for part in parts))
            return Variable(
                f"error_{name}",
                "auxiliary",
                support,
                (f"error_{name}_of",),
                (parts,),
                rows,
                tuple(labels),
            )

        names, shares = self.design.contrasts, (range(len(self._is_diagonal)),)
        return (
            Sampled(
                "error_shares",
                "internal",
                "unit",
                ("share",),
                shares,
                stan_name="error_shares",
                stan_size="n_shares",
            ),
            shown("sd", "positive", list(names), "Error SD"),
            shown(
                "cor",
                "correlation",
                list(map(", ".join, combinations(names, 2))),
                "Error correlation",
            ),
        )

    def prior_names(self) -> list[str]:
        return []

    def default_priors(self, family: Family, sample: Sample) -> dict[str, Prior]:
        """By Bartlett's decomposition of a Wishart with two more degrees of freedom than rows."""
        rows, columns = np.tril_indices(self.size)
        df = np.where(rows == columns, self.size + 2 - rows, 1)
        left = df.sum() - np.cumsum(df)
        first = np.where(self._is_diagonal, df[:-1], left[:-1])
        return dict(zip(self.variables()[0].rows, map(Beta, first / 2, left[:-1] / 2), strict=True))

    def shown_priors(self, model: Regression) -> dict[str, tuple[str, str, str]]:
        shown = "errors", f"Wishart({self.size + 2}, I)", "on orthonormal contrasts, over its trace"
        return dict.fromkeys(self.variables()[0].rows, shown)

    def guesses(self, model: Regression) -> dict[str, Guess]:
        return {
            "error_shares": Guess([model.priors.marginal(x).mean for x in self.variables()[0].rows])
        }

    def _root(self, draws: Draws) -> tuple[Floats, Floats]:
        """The symmetric one, and its unit against the reference."""
        shares, ones = draws["error_shares"], np.ones((len(draws), 1))
        taken = np.where(self._is_diagonal, np.sqrt(shares), 2 * shares - 1)
        entries = np.hstack([taken, ones]) * np.hstack([ones, np.cumprod(1 - taken**2, 1) ** 0.5])
        root = (entries @ self._to_root.T).reshape(len(draws), self.size, -1).swapaxes(1, 2)
        return root, np.linalg.norm(self._from_reference @ root, axis=(1, 2)) / np.sqrt(self.size)

    def contribution(self, draws: Draws, rows: Rows) -> Floats:
        root, unit = self._root(draws)
        return root if self.is_symmetric else root / unit[:, None, None]

    def reporting_scale(self, draws: Draws) -> Floats:
        return 1 / self._root(draws)[1]

    def derived(self, draws: Draws) -> dict[str, np.ndarray]:
        root, unit = self._root(draws)
        own = self._from_reference @ root / unit[:, None, None]
        sd, (a, b) = np.linalg.norm(own, axis=2), np.triu_indices(self.size, 1)
        return {"error_sd": sd, "error_cor": (own[:, a] * own[:, b]).sum(2) / (sd[:, a] * sd[:, b])}

    # The data tell the difference of two utilities relative to the SD of their errors' difference.
    # So the coefficients and the covariance form a funnel, in which NUTS diverges. The sampler
    # moves the coefficients that would have about the same effects if those SDs were all 1.

    def _pairs(self, model: Structure) -> tuple[Floats, Floats]:
        """Each pair of categories as a difference, and its weight."""
        (a, b), shares = np.triu_indices(self.size + 1, 1), np.add(model.counts, 1)
        weights = shares[a] * shares[b]
        return np.eye(self.size + 1)[a] - np.eye(self.size + 1)[b], weights / weights.sum()

    def stan_bend(self, model: Structure) -> list[str]:
        own = [x for x in model.priors.variables if x.role == "coefficient"]
        if model.prior_only or any(model.priors.support(r) != "real" for x in own for r in x.rows):
            return []
        root = "error_root(error_shares, is_diagonal, to_root, K)"
        lines = [f"vector[n_pairs] pull = pair_weight ./ sqrt(rows_dot_self(\n  pairs * {root}));"]
        lines.append("real log_bend = 0;")
        if "by_category" in model.predictors["eta"]:
            lines += [
                "matrix[n_pairs, W] of_others = pairs * to_categories';",
                "matrix[W, W] bend = (of_others' * diag_pre_multiply(pair_weight, of_others))",
                "                    / (of_others' * diag_pre_multiply(pull, of_others));",
                "beta_by_category = to_vector(to_matrix(beta_by_category, P_each, W) * bend);",
                "log_bend += P_each * log_determinant(bend);",
            ]
        if "choice" in model.predictors["eta"]:
            lines += ["beta_choice /= sum(pull);", "log_bend -= P_choice * log(sum(pull));"]
        return lines

    def _bent(
        self, model: Regression, draws: Draws, power: int
    ) -> tuple[dict[str, np.ndarray], Floats]:
        pairs, weights = self._pairs(model)
        pull = weights / np.linalg.norm(pairs @ self._root(draws)[0], axis=2)
        found, jacobian = {}, np.zeros(len(draws))
        if (name := "by_category_coefficients") in draws:
            others = np.delete(pairs, self.design.outcome.reference, axis=1)
            bend = np.linalg.solve(
                others.T @ (pull[..., None] * others), (others.T * weights @ others)[None]
            )
            slopes = draws[name].reshape(len(draws), self.size, -1)
            found[name] = (np.linalg.matrix_power(bend, power) @ slopes).reshape(len(draws), -1)
            jacobian += slopes.shape[2] * np.linalg.slogdet(bend)[1]
        if (name := "choice_coefficients") in draws:
            found[name] = draws[name] / pull.sum(axis=1, keepdims=True) ** power
            jacobian -= draws[name].shape[1] * np.log(pull.sum(axis=1))
        return found, jacobian

    def bent(self, model: Regression, draws: Draws) -> tuple[dict[str, np.ndarray], Floats]:
        return self._bent(model, draws, 1)

    def straightened(self, model: Regression, draws: Draws) -> dict[str, np.ndarray]:
        return self._bent(model, draws, -1)[0]

    def stan_model_data(self, model: Regression) -> dict[str, ArrayLike]:
        pairs, weights = self._pairs(model)
        return {"n_pairs": len(pairs), "pairs": pairs, "pair_weight": weights}

    def stan_flags(self, model: Regression) -> set[str]:
        return set() if self.is_symmetric else {"against_reference"}

    def stan_data(self, rows: Rows) -> dict[str, ArrayLike]:
        return {
            "n_shares": len(self._is_diagonal),
            "is_diagonal": self._is_diagonal.astype(float),
            "to_root": self._to_root,
            "from_reference": self._from_reference,
        }

    def conventions(self, model: Regression) -> list[str]:
        found = ["The errors are differences from the reference's, whose variances average 1."]
        if "choice" not in model.predictors["eta"]:
            found.append(
                "Without a predictor in choice(), the data say little about the errors' "
                "correlations, and the prior largely sets them."
            )
        return found
