"""The two-parameter item-response model. Its Stan twin is measurement/ideal_points.stan."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, ndtri

from stanmodels.analysis.subgroups import aligned
from stanmodels.arrays import Floats, Ints
from stanmodels.core.description import Description
from stanmodels.core.draws import Draws
from stanmodels.core.variables import Variable
from stanmodels.data.support import check_rank
from stanmodels.errors import DataError, ModelError, Option
from stanmodels.io.columns import check_finite, require_columns
from stanmodels.models.measurement.scaling import Scaling

ITEM_SD = 2.0


@dataclass(frozen=True, eq=False)
class IdealPoints(Scaling):
    discrimination_sd: float = ITEM_SD
    difficulty_sd: float = ITEM_SD
    predictors: dict[str, list[float]] = field(default_factory=dict)

    kind, slopes = "ideal_points", "discrimination"

    def with_predictors(self, predictors: Any, about: pd.DataFrame) -> Self:
        """From a frame or Series under the rows' names, or from columns of `about`."""
        if isinstance(predictors, str | list | tuple):
            names = [predictors] if isinstance(predictors, str) else list(predictors)
            require_columns(about, names)
            predictors = about[names]
        if not isinstance(predictors, pd.DataFrame | pd.Series):
            raise ModelError(Option("predictors"), " lists columns, or is a frame of them.")
        rows, columns = self.grid.rows, {}
        for name, column in pd.DataFrame(predictors).items():
            column = aligned(column, rows, "predictors")
            if column.dtype.kind in "iufb":
                columns[str(name)] = column.to_numpy(float)
                check_finite(str(name), columns[str(name)], rows)
            else:
                levels = pd.Categorical(column).remove_unused_categories().categories[1:]
                columns |= {f"{name}[T.{x}]": (column == x).to_numpy(float) for x in levels}
        if not 0 < len(columns) < len(rows) - 1 - self.dimensions:
            raise DataError(f"{len(rows)} rows cannot support {len(columns)} predictors.")
        check_rank(np.column_stack(list(columns.values())), list(columns), True)
        return replace(self, predictors={name: x.tolist() for name, x in columns.items()})

    @property
    def is_ordinal(self) -> bool:
        return bool(self.grid.widths.max() > 2)

    @property
    def column_sds(self) -> tuple[float, float]:
        return self.discrimination_sd, self.difficulty_sd

    @cached_property
    def _design(self) -> tuple[Floats, Floats]:
        """The QR factors of the centred predictors."""
        X = np.array(list(self.predictors.values())).T
        basis, triangle = np.linalg.qr(X - X.mean(axis=0))
        return basis, triangle

    def own_variables(self) -> list[Variable]:
        items, gaps = tuple(self.grid.columns), range(1, self.grid.widths.max() - 1)
        return [
            self.by_dimension("coefficient", "term", (*self.predictors,), role="coefficient"),
            *self.position_variables(),
            self.by_dimension("discrimination", "item", items, role="effect"),
            Variable("difficulty", "effect", dims=("item",), coords=(items,)),
            Variable("log_gap", "effect", dims=("item", "gap"), coords=(items, gaps), minor=True),
        ]

    def describe(self) -> Description:
        priors = {
            name: (f"Normal(0, {sd:g})", sd == ITEM_SD)
            for name, sd in zip(("discrimination", "difficulty"), self.column_sds, strict=True)
        }
        priors |= {"log_gap": ("Normal(0, 1)", True)} if self.is_ordinal else {}
        priors |= {"coefficient": ("Zellner's, with g = N", True)} if self.predictors else {}
        facts = {"Answers": " < ".join(self.grid.categories[:12])}
        if len({*map(tuple, self.grid.scales)}) > 1 and len(self.grid.categories) > 12:
            facts = {"Answers": f"scales of up to {self.grid.widths.max()} steps"}
        if self.has_data:
            facts["Answers"] += f"; {np.mean(self.grid.values < 0):.1%} are missing"
        room = "one dimension" if self.dimensions == 1 else f"{self.dimensions} dimensions"
        return self.described(f"Ideal points in {room}", priors, facts, (self.scale_words(),))

    def without_data(self, draws: Draws, small_groups: bool) -> tuple[Self, Draws]:
        model, draws = super().without_data(draws, small_groups)
        return replace(model, predictors={name: [] for name in self.predictors}), draws

    # The likelihood. Thresholds are relative to the difficulty, which is a part of eta.

    @cached_property
    def _middle(self) -> Ints:
        return (self.grid.widths - 2) // 2

    def ends(self, log_gaps: Floats) -> Floats:
        """From (..., items, gaps) to each item's thresholds between two infinities."""
        zero, items = np.zeros((*log_gaps.shape[:-1], 1)), np.arange(len(self._middle))
        steps = np.concatenate([zero, np.exp(log_gaps).cumsum(axis=-1)], axis=-1)
        steps -= steps[..., items, self._middle, None]
        steps[..., np.arange(steps.shape[-1]) >= self.grid.widths[:, None] - 1] = np.inf
        return np.concatenate([zero - np.inf, steps, zero + np.inf], axis=-1)

    def gaps_of(self, draws: Draws) -> Floats:
        return draws["log_gap"] if self.is_ordinal else np.zeros((1, len(self._middle), 0))

    def eta(self, draws: Draws) -> Floats:
        return draws["position"] @ draws["discrimination"].mT - draws["difficulty"][:, None]

    def _log_chance(self, eta: Floats, y: Ints, items: Ints, log_gaps: Floats) -> Floats:
        if not self.is_ordinal:
            return log_ndtr(np.where(y > 0, eta, -eta))
        ends = self.ends(log_gaps)
        low, high = ends[..., items, y] - eta, ends[..., items, y + 1] - eta
        near, far = log_ndtr(np.minimum(high, -low)), log_ndtr(np.minimum(low, -high))
        return near + np.log1p(-np.exp(far - near))

    def table_log_likelihood(self, eta: Floats, shapes: Floats) -> Floats:
        y = self.grid.values
        return self._log_chance(eta, np.maximum(y, 0), np.arange(y.shape[1]), shapes) * (y >= 0)

    def cell_log_likelihood(self, draws: Draws, rows: Ints, columns: Ints) -> Floats:
        eta = (draws["position"][:, rows] * draws["discrimination"][:, columns]).sum(axis=2)
        eta -= draws["difficulty"][:, columns]
        return self._log_chance(eta, self.grid.values[rows, columns], columns, self.gaps_of(draws))

    def simulate(self, rng: np.random.Generator, draws: Draws) -> Ints:
        latent = self.eta(draws)
        latent += rng.standard_normal(latent.shape, dtype=np.float32)
        cuts = np.moveaxis(self.ends(self.gaps_of(draws))[..., 1:-1], -1, 0)
        return sum((latent > cut[:, None] for cut in cuts), np.zeros(latent.shape, np.int8))

    # Sampling.

    def first_guess(self) -> tuple[Floats, Floats, Floats, Floats]:
        y, steps = np.ma.masked_less(self.grid.values, 0), np.arange(self.grid.widths.max() - 1)
        shares = np.array([(y <= k).sum(axis=0) + (k + 1) / 2 for k in steps]).T
        cuts = ndtri(shares / (y.count(axis=0) + len(steps) / 2 + 0.5)[:, None])
        residuals = ((y - y.mean(axis=0)) / (y.std(axis=0) + 0.2)).filled(0)
        gaps = np.where(steps[1:] < self.grid.widths[:, None] - 1, np.log(np.diff(cuts)), 0)
        return residuals, residuals[:, :0], -cuts[np.arange(len(cuts)), self._middle], gaps

    def named(self, effects: Floats, intercepts: Floats, shapes: Floats) -> dict[str, Floats]:
        return {"difficulty": -intercepts} | ({"log_gap": shapes} if self.is_ordinal else {})

    def with_default_orientation(self, positions: Floats, slopes: Floats) -> Self:
        if not self.is_ordinal:
            return super().with_default_orientation(positions, slopes)
        high = np.flatnonzero(positions * np.copysign(1, slopes.sum()) > 0).tolist()
        return replace(self, positive=high, orientation="the side that gives higher answers")

    def position_pull(self, positions: Floats) -> Floats:
        if not self.predictors:
            return super().position_pull(positions)
        (basis, _), N = self._design, len(positions)
        fitted = basis @ (basis.T @ positions) * N / (N + 1)
        return fitted @ np.linalg.inv(np.eye(self.dimensions) - positions.T @ fitted / (N - 1))

    def completed(self, draws: Draws, rng: np.random.Generator) -> Draws:
        """The regression on any predictors is conjugate, given the positions."""
        draws = super().completed(draws, rng)
        if not self.predictors:
            return draws
        (basis, triangle), (count, N, D) = self._design, draws["position"].shape
        shrinkage, fitted = N / (N + 1), basis.T @ draws["position"]
        squares = np.linalg.cholesky((N - 1) * np.eye(D) - shrinkage * fitted.mT @ fitted)
        bartlett = np.tril(rng.standard_normal((count, D, D)), -1)
        bartlett[:, range(D), range(D)] = np.sqrt(rng.chisquare(N - 1 - np.arange(D), (count, D)))
        noise = rng.standard_normal(fitted.shape) @ np.linalg.solve(bartlett, squares.mT)
        coefficients = np.linalg.inv(triangle) @ (shrinkage * fitted + np.sqrt(shrinkage) * noise)
        return draws | {"coefficient": coefficients}

    @property
    def stan_flags(self) -> set[str]:
        flags = {"ordinal": self.is_ordinal, "predictors": self.predictors}
        return {name for name, is_set in flags.items() if is_set}

    def stan_data(self) -> dict[str, ArrayLike]:
        values, (rows, columns), K = self.grid.values, self.grid.cells, self.grid.widths.max()
        (N, J), y = values.shape, values[rows, columns]
        data: dict[str, ArrayLike] = {"slope_sd": self.discrimination_sd, "M": len(y)}
        if self.predictors:
            data |= {"R": len(self.predictors), "basis": self._design[0].T}
        if not self.is_ordinal:
            return data | {"side": np.where(values < 0, 0, 2 * values - 1)}
        is_top = y == self.grid.widths[columns] - 1
        return data | {
            "K": K,
            "cell": columns * N + rows + 1,
            "below": np.where(y == 0, J * (K - 1), (y - 1) * J + columns) + 1,
            "above": np.where(is_top, J * (K - 1) + 1, y * J + columns) + 1,
            "middle": self._middle * J + np.arange(J) + 1,
        }
