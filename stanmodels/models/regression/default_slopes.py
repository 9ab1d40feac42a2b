"""What the predictors' scales say about the slopes: their default prior, and the centre of x.

Each term of the formula is measured with its variables centred, so that a main effect is a slope
at the centre of what it interacts with. A number counts in halves of its interquartile range,
and a factor in contrasts between two levels, however rare they are.
"""

import ast
from dataclasses import dataclass, replace
from functools import reduce
from math import prod

import numpy as np
from numpy.typing import NDArray

from stanmodels.arrays import Floats, Ints
from stanmodels.data import Design
from stanmodels.data.types import Sample
from stanmodels.formula import bases
from stanmodels.formula.matrix import Block, Part
from stanmodels.models.regression.termwise_prior import TermwisePrior

Mask = NDArray[np.bool_]
QUARTILES = np.array([0.25, 0.5, 0.75])


@dataclass(frozen=True)
class _Measured:
    """One variable's columns."""

    centre: Floats
    covariance: Floats  # of their slopes, where a typical change moves eta by one
    residuals: Floats | None = None  # of a number: about the centre, and about what precedes it


class PredictorScales:
    """`present` marks the columns that count as being in the model."""

    def __init__(self, design: Design, part: Part, sample: Sample, present: Mask) -> None:
        self._design, self._X, self._present = design, sample.X[:, part.span], present
        self._values = design.variable_values(sample.frame)
        self._weights = sample.weights if design.weight_kind == "frequency" else None
        self._columns: dict[Block, np.ndarray] = {}
        size = 0
        for block in part.blocks:
            width = prod(len(design.codings[name].parts(reduced)) for name, reduced in block)
            self._columns[block], size = np.arange(size, size + width), size + width
        # X = centred columns @ coupling + centre.
        self.centre, self._coupling = np.zeros(size), np.eye(size)
        self._covariances = {x: self._place(x) for x in sorted(part.blocks, key=self._rank)}
        if not part.has_constant:
            self._centre_on_a_factor()

    def prior(self, default: Mask, size: float, df: float, relative: bool) -> TermwisePrior:
        """For the `default` columns, with a scale of `size` for a typical change."""
        places = np.arange(len(default))[None]
        prior = self.layered_prior("coefficients", places, default, size, df, np.eye(1))
        return replace(prior, relative=relative)

    def layered_prior(
        self,
        variable: str,
        places: Ints,
        default: Mask,
        size: float,
        df: float,
        across: Floats,
        intercept: tuple[float, float] = (0.0, 1.0),
    ) -> TermwisePrior:
        """The same where each column has a slope in several layers, which are correlated as
        `across` says. `places` is (layers, columns). If it has a first column for an intercept,
        that has the given mean and scale at the centre of x."""
        first = places.shape[1] - len(self.centre)
        coupling = np.pad(self._coupling, ((first, 0), (first, 0)))
        coupling[:first] = np.r_[1, self.centre][1 - first :]
        blocks: list[tuple[Ints, Floats]] = [
            (np.zeros(1, dtype=int), intercept[1] ** 2 * np.eye(1))
        ] * first
        blocks += [(x + first, size**2 * self._covariances[k]) for k, x in self._columns.items()]
        roots, found, means = [], list[Ints](), {}
        for number, (columns, covariance) in enumerate(blocks):
            own = default[places[:, columns].ravel()]
            if width := own.sum():
                # Widened, so that a term's other columns, if they are small, do not shrink one.
                covariance = np.kron(across, covariance)[np.ix_(own, own)] * (df + width) / (df + 1)
                lower, rows = np.linalg.cholesky(covariance), np.zeros((width, places.size))
                rows[:, places.ravel()] = np.kron(np.eye(len(places)), coupling[columns])[own]
                roots.append(np.linalg.solve(lower, rows))
                found.append(places[:, columns].ravel()[own])
                if number < first:
                    means = dict(
                        enumerate(np.linalg.solve(lower, np.full(width, intercept[0])).tolist())
                    )
        term = np.repeat(np.arange(len(found)), list(map(len, found)))
        return TermwisePrior(
            np.concatenate(found), np.vstack(roots), term, df, False, variable, means
        )

    def typical_slopes(self) -> Floats:
        """For each column, the slope at which a typical change moves eta by one."""
        return np.concatenate([np.diag(self._covariances[block]) for block in self._columns]) ** 0.5

    def distances(self) -> Floats:
        """Of each column's centre from zero."""
        return np.abs(self.centre)

    def frame(self) -> tuple[Floats, Floats]:
        """A matrix that carries X to its centred columns, and what is then taken from them. A
        factor that stands alone is measured from its commonest level, whatever its reference."""
        matrix = np.linalg.inv(self._coupling)
        for block, columns in self._columns.items():
            shares = self.centre[columns]
            if len(block) == 1 and block[0][1] and shares.max() > 1 - shares.sum():
                matrix[:, columns[shares.argmax()]] = -matrix[:, columns].sum(axis=1)
        return matrix, self.centre @ matrix

    def _rank(self, block: Block) -> tuple[int, list[tuple[bool, int, str]]]:
        """Main effects precede interactions, and a column its functions, in any formula."""
        variables = [self._design.variables[name] for name, _ in block]
        keys = [(not isinstance(x.tree, ast.Name), len(x.name), x.name) for x in variables]
        return len(block), sorted(keys)

    def _preceding(self, block: Block) -> np.ndarray:
        """The columns of the terms before it that read no other data than it does."""

        def reads(block: Block) -> set[str]:
            return {x for name, _ in block for x in self._design.variables[name].columns}

        own, rank = reads(block), self._rank(block)
        found = [
            column
            for other, columns in self._columns.items()
            if reads(other) <= own and self._rank(other) < rank
            for column in columns
            if self._present[column]
        ]
        return np.array(found, dtype=np.intp)

    def _place(self, block: Block) -> Floats:
        """Fills in its centre and coupling, and returns its slopes' covariance."""
        columns, preceding = self._columns[block], self._preceding(block)
        parts = [self._measured(*part) for part in block]
        if len(block) == 1 and (parts[0].residuals is None or not len(preceding)):
            self.centre[columns] = parts[0].centre
        else:
            centred = [self._centred(*part, x) for part, x in zip(block, parts, strict=True)]
            product = reduce(lambda a, b: (b[:, :, None] * a[:, None]).reshape(len(a), -1), centred)
            constant, slopes = self._regress(self._X[:, columns] - product, self._X[:, preceding])
            self.centre[columns] = constant + self.centre[preceding] @ slopes
            self._coupling[:, columns] += self._coupling[:, preceding] @ slopes
        return reduce(lambda a, b: np.kron(b, a), (part.covariance for part in parts))

    def _measured(self, name: str, reduced: bool) -> _Measured:
        coding, values = self._design.codings[name], self._values[name]
        if coding.levels is None:
            return self._number(name, values.reshape(len(values), -1))
        levels = [level for level, _ in coding.parts(reduced)]
        if not reduced:
            return _Measured(np.zeros(len(levels)), np.eye(len(levels)))
        counts = np.bincount(values, self._weights, len(coding.levels.names))
        # The levels are exchangeable, so that every contrast has one prior.
        return _Measured(counts[levels] / counts.sum(), (np.eye(len(levels)) + 1) / 2)

    def _number(self, name: str, values: Floats) -> _Measured:
        low, high = values.min(), values.max()
        if values.shape[1] == 1 and ((values == low) | (values == high)).all():
            mean = np.average(values, axis=0, weights=self._weights)
            return _Measured(mean, np.eye(1) / ((high - low) or abs(high) or 1) ** 2, values - mean)
        if len(preceding := self._preceding(((name, False),))):
            earlier = self._X[:, preceding]
            values = values - earlier @ self._regress(values, earlier)[1]
        # Each column of a polynomial or spline is measured by what it adds to those before it.
        width = values.shape[1]
        adding, medians, spreads = np.eye(width), np.zeros(width), np.zeros(width)
        for j in range(width):
            adding[:j, [j]] = -self._regress(values[:, [j]], values[:, :j])[1] if j else 0
            medians[j], spreads[j] = self._median_and_spread(values @ adding[:, j])
        centre = np.linalg.solve(adding.T, medians)
        return _Measured(centre, (adding / spreads) @ (adding / spreads).T, values - centre)

    def _centred(self, name: str, reduced: bool, measured: _Measured) -> Floats:
        if measured.residuals is not None:
            return measured.residuals
        levels = [level for level, _ in self._design.codings[name].parts(reduced)]
        return (self._values[name][:, None] == levels) - measured.centre

    def _median_and_spread(self, x: Floats) -> tuple[float, float]:
        """Where most values are tied, the spread is the typical distance of the others."""
        low, median, high = self._quartiles(x, slice(None))
        apart = x != median
        distance = self._quartiles(np.abs(x - median), apart)[1] if apart.any() else 1.0
        return median, max((high - low) / 2, distance)

    def _quartiles(self, x: Floats, rows: Mask | slice) -> list[float]:
        if self._weights is None:
            return np.quantile(x[rows], QUARTILES).tolist()
        return bases.quantiles(x[rows], self._weights[rows], QUARTILES)

    def _regress(self, outcomes: Floats, predictors: Floats) -> tuple[Floats, Floats]:
        """Least squares: the constants and the slopes."""
        y_mean, x_mean = (np.average(x, 0, self._weights) for x in (outcomes, predictors))
        root = 1.0 if self._weights is None else np.sqrt(self._weights)[:, None]
        centred = (predictors - x_mean) * root
        lengths = np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
        slopes = np.linalg.lstsq(centred / lengths, (outcomes - y_mean) * root)[0]
        slopes /= lengths[:, None]
        return y_mean - x_mean @ slopes, slopes

    def _centre_on_a_factor(self) -> None:
        """Without an intercept, a factor that has all of its levels takes its place."""
        for block, columns in self._columns.items():
            if all(self._design.codings[name].levels and not reduced for name, reduced in block):
                self._coupling[columns] += self.centre
                return
