"""The slopes' default prior as a distribution. Its Stan twin is terms/default_slopes.stan."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from stanmodels.arrays import Floats, Ints
from stanmodels.core.draws import Draws
from stanmodels.core.protocol import Record
from stanmodels.priors import Cauchy, Prior, StudentT

UNIT = "prior_unit"  # among the draws that a prior is evaluated at


@dataclass(frozen=True, eq=False)
class TermwisePrior:
    """The entries of `root @ slopes / unit - mean` that share a term are standard multivariate t.

    It is the prior of the slopes in `places`, given any others.
    """

    places: Ints
    root: Floats  # (places, all slopes)
    term: Ints  # of each place, counted from zero
    df: float
    relative: bool = False  # whether the unit is the SD of what eta leaves unexplained, or 1
    variable: str = "coefficients"
    # Where that has intercepts too: their positions among `places`, each with its mean.
    intercepts: Mapping[int, float] = field(default_factory=dict)

    @cached_property
    def mean(self) -> Floats:
        return np.array([self.intercepts.get(i, 0.0) for i in range(len(self.places))])

    @cached_property
    def membership(self) -> Floats:
        """(terms, places)."""
        return (self.term == np.arange(self.term.max() + 1)[:, None]).astype(float)

    @cached_property
    def sizes(self) -> Floats:
        return self.membership.sum(axis=1)

    @cached_property
    def log_constant(self) -> float:
        df, sizes = self.df, self.sizes
        each = gammaln((df + sizes) / 2) - gammaln(df / 2) - sizes / 2 * np.log(df * np.pi)
        return float(each.sum()) + self.log_volume

    @cached_property
    def log_volume(self) -> float:
        return float(sum(np.linalg.slogdet(own)[1] for own in self._own_roots))

    @cached_property
    def _own_roots(self) -> list[Floats]:
        """The diagonal blocks of `root`, which is block triangular."""
        return [self.root[own][:, self.places[own]] for own in self.membership.astype(bool)]

    def unit(self, draws: Draws) -> Floats:
        return draws[UNIT] if self.relative else np.ones(len(draws))

    def squares(self, slopes: Floats) -> Floats:
        """Of each term, over the last axis, before they are divided by the unit's square."""
        return (slopes @ self.root.T - self.mean) ** 2 @ self.membership.T

    def log_density(self, draws: Draws) -> Floats:
        return self.log_density_at(self.squares(draws[self.variable]), self.unit(draws))

    def log_density_at(self, squares: Floats, unit: Floats | float) -> Floats:
        relative = (squares.T / (self.df * unit**2)).T
        kernel = np.log1p(relative) @ (self.df + self.sizes) / 2
        return self.log_constant - len(self.places) * np.log(unit) - kernel

    def sample(self, rng: np.random.Generator, slopes: Floats, unit: Floats) -> Floats:
        """Draws of its own slopes. `slopes` holds draws of the others."""
        mixing = rng.chisquare(self.df, (len(unit), len(self.sizes))) / self.df
        standard = rng.standard_normal((len(unit), len(self.places))) / mixing[:, self.term] ** 0.5
        others = np.setdiff1d(np.flatnonzero(self.root.any(axis=0)), self.places)
        shift = slopes[:, others] @ self.root[:, others].T - self.mean
        return np.linalg.solve(self.root[:, self.places], (unit[:, None] * standard - shift).T).T

    def precision(self, weights: Floats) -> Floats:
        """Of all slopes, where each term's entries are normal with these precisions."""
        return self.root.T @ (weights[self.term, None] * self.root)

    def marginal(self, place: int) -> Prior:
        """Of a slope, in the unit. For one that `is_shifted`, of its value at the centre."""
        scale = float(self._scales[self.places == place][0])
        mean = scale * float(self.mean[self.places == place][0])
        return Cauchy(mean, scale) if self.df == 1 else StudentT(self.df, mean, scale)

    @cached_property
    def _scales(self) -> Floats:
        scales = np.empty(len(self.places))
        for own, root in zip(self.membership.astype(bool), self._own_roots, strict=True):
            scales[own] = np.linalg.norm(np.linalg.inv(root), axis=1)
        return scales

    def is_shared(self, place: int) -> bool:
        return bool(self.sizes[self.term[self.places == place][0]] > 1)

    def is_shifted(self, place: int) -> bool:
        """Whether it is a term of which interactions or powers hold a part."""
        own = self.term == self.term[self.places == place][0]
        return bool(np.delete(self.root[own], self.places[own], axis=1).any())

    def scaled(self, factor: float) -> Self:
        by = [1 if i in self.intercepts else factor for i in range(len(self.places))]
        return replace(self, root=self.root / np.c_[by])

    def stan_data(self) -> dict[str, ArrayLike]:
        return {
            "n_default": len(self.places),
            "n_terms": len(self.sizes),
            "standardise": self.root,
            "default_mean": self.mean,
            "in_term": self.membership,
            "term_size": self.sizes,
            "slope_df": self.df,
        }

    def to_record(self) -> Record:
        arrays = {name: getattr(self, name).tolist() for name in ("places", "root", "term")}
        return arrays | {
            "df": self.df,
            "relative": self.relative,
            "variable": self.variable,
            "intercepts": list(self.intercepts.items()),
        }

    @classmethod
    def from_record(cls, record: Record) -> Self:
        places, term = (np.array(record[name], dtype=np.intp) for name in ("places", "term"))
        root = np.array(record["root"], dtype=float)
        rest = bool(record["relative"]), record["variable"], dict(record["intercepts"])
        return cls(places, root, term, float(record["df"]), *rest)
