"""The sampler's coordinates, and the way between them and the reported parameters.

This mirrors stan/regression/rescaling.stan. No choice of origin and basis changes the model, only
how easily it is sampled.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit, logit

from stanmodels.arrays import Floats, Ints
from stanmodels.core.draws import Draws
from stanmodels.models.regression.terms.term import Sampled
from stanmodels.priors import MaximumEntropy

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

FIRST_KNEE = 200.0  # times the first guess: so high that the search for a mode is on a log scale
# A capped dispersion is its ceiling / (1 + this * log(1 + exp(free)))^2. So 1 / sqrt(phi) is soft,
# with its knee about where the data can no longer tell it from zero.
CAPPED_KNEE = 200


class Latent(Protocol):
    """An effect's own coordinates, which follow z."""

    @property
    def blocks(self) -> dict[str, int]: ...

    def in_terms_of(self, shift: Floats, matrix: Floats) -> Latent:
        """For a new z, of which the present one is shift + matrix z."""

    def decode(self, z: Floats, draws: Draws, points: Floats) -> dict[str, np.ndarray]: ...

    def encode(self, z: Floats, draws: Draws) -> Floats: ...

    def stan_data(self, model: Regression) -> dict[str, ArrayLike]: ...


def scales(model: Regression, variable: Sampled) -> list[str]:
    """How each element is freed of its bounds: "real", "positive", "soft", "unit" or "capped"."""

    def scale(row: str) -> str:
        support = model.priors.support(row)
        if support == "positive" and model.priors.ceiling(row) < np.inf:
            return "capped"
        return "soft" if variable.soft and support == "positive" else support

    return list(map(scale, variable.rows))


@dataclass(frozen=True, eq=False)
class Layout:
    """Where each variable that is not fixed stands in the vector `free`, and on what scale."""

    places: dict[str, slice]
    logs: Ints  # positive values, and the gaps between ordered ones
    logits: Ints
    soft: Ints
    capped: Ints
    ceilings: Floats  # of those
    # The ordered value that is free: the one nearest the median. Anchored at a rare end category,
    # the gaps would have to make up for its every move along a curve, and NUTS would diverge.
    anchor: int
    # A prior may have bounds of its own, to which shifts + factors * value carries the usual ones.
    shifts: Floats
    factors: Floats

    @classmethod
    def of(cls, model: Regression) -> Layout:
        places, supports = {}, list[str]()
        for variable in model.priors.free:
            places[variable.name] = slice(len(supports), len(supports) + variable.size)
            if variable.support == "ordered":
                supports += ["real", *["positive"] * (variable.size - 1)]
            else:
                supports += scales(model, variable)
        shares = np.cumsum(model.counts[:-1]) / model.n
        anchor = int(np.abs(shares - 0.5).argmin()) if len(shares) else 0
        logs, logits, soft, capped = (
            np.flatnonzero(np.isin(supports, x)) for x in ("positive", "unit", "soft", "capped")
        )
        rows = [row for variable in model.priors.free for row in variable.rows]
        ceilings = np.array([model.priors.ceiling(rows[i]) for i in capped])
        shifts, factors = np.reshape([model.priors.placement(row) for row in rows], (-1, 2)).T
        return cls(places, logs, logits, soft, capped, ceilings, anchor, shifts, factors)

    @property
    def size(self) -> int:
        return max((place.stop for place in self.places.values()), default=0)


@dataclass(frozen=True, eq=False)
class Coordinates:
    """free = origin + basis z."""

    model: Regression
    layout: Layout
    origin: Floats
    basis: Floats
    # A soft value is knee * log(1 + exp(free)): on a log scale below its knee, on its own above.
    # The log of an SD that may be zero has a long tail, in which chains get lost.
    knees: Floats
    latent: tuple[Latent, ...] = ()

    @property
    def blocks(self) -> dict[str, int]:
        """The Stan program's parameters and their lengths."""
        own = {name: size for part in self.latent for name, size in part.blocks.items()}
        return {"z": len(self.origin)} | own

    @property
    def dimension(self) -> int:
        return sum(self.blocks.values())

    @cached_property
    def log_det_basis(self) -> float:
        return float(np.linalg.slogdet(self.basis)[1])

    def about(self, z: Floats, root: Floats) -> Coordinates:
        """Coordinates in which N(z, root root') is standard normal."""
        origin, latent = (
            self.origin + self.basis @ z,
            tuple(x.in_terms_of(z, root) for x in self.latent),
        )
        return replace(self, origin=origin, basis=self.basis @ root, latent=latent)

    def with_knees(self, knees: Floats, z: Floats) -> tuple[Coordinates, Floats]:
        """And the point that stands for the same parameters as z did. Without latent ones."""
        changed = replace(self, knees=knees)
        return changed, changed.encode(self.decode(z[None]))[0]

    def decode(self, points: Floats) -> Draws:
        model = self.model
        ends = np.cumsum([len(self.origin), *(sum(x.blocks.values()) for x in self.latent)])
        z, *rest = np.split(points, ends[:-1], axis=1)
        draws = self._centred(z)
        for term in model.bending:
            draws |= term.bent(model, draws)[0]
        if model.is_centred:
            draws = model.moved(draws, -model.at_mean(draws))
        for part, own in zip(self.latent, rest, strict=True):
            draws |= part.decode(z, draws, own)
        return model.with_derived(draws)

    def _centred(self, z: Floats) -> Draws:
        """With any location at the mean of x, and nothing yet bent."""
        model, layout, free = self.model, self.layout, self.origin + z @ self.basis.T
        with np.errstate(over="ignore"):
            free[:, layout.logs] = np.exp(free[:, layout.logs])
        free[:, layout.logits] = expit(free[:, layout.logits])
        free[:, layout.capped] = layout.ceilings / _below_cap(free[:, layout.capped]) ** 2
        free[:, layout.soft] = self.knees * np.logaddexp(0, free[:, layout.soft])
        free = layout.shifts + layout.factors * free
        arrays = {name: np.full(len(z), value) for name, value in model.priors.fixed.items()}
        for variable in model.priors.free:
            values = free[:, layout.places[variable.name]]
            if variable.support == "ordered":
                steps = np.cumsum(values, axis=1)
                values = steps + (steps[:, [0]] - steps[:, [layout.anchor]])
            arrays[variable.name] = values.reshape(len(z), *variable.shape)
        return Draws(arrays)

    def encode(self, draws: Draws) -> Floats:
        model = self.model
        centred = model.moved(draws, model.at_mean(draws)) if model.is_centred else draws
        for term in model.bending:
            centred |= term.straightened(model, centred)
        # Rows of the basis differ in scale as the predictors' units do.
        scale = np.abs(self.basis).max(axis=1, initial=0)[:, None]
        moved = _free(model, self.layout, self.knees, centred) - self.origin
        z = np.linalg.solve(self.basis / scale, moved.T / scale).T
        return np.hstack([z, *(part.encode(z, draws) for part in self.latent)])

    def log_jacobian(self, z: Floats) -> Floats:
        free = self.origin + z @ self.basis.T
        logits = free[:, self.layout.logits]
        total = free[:, self.layout.logs].sum(axis=1) + self.log_det_basis
        total += np.log(np.abs(self.layout.factors)).sum()
        total += (np.log(self.knees) + log_expit(free[:, self.layout.soft])).sum(axis=1)
        total += (log_expit(logits) + log_expit(-logits)).sum(axis=1)
        for term in self.model.bending:
            total += term.bent(self.model, self._centred(z))[1]
        capped, slope = free[:, self.layout.capped], 2 * CAPPED_KNEE * self.layout.ceilings
        return total + (np.log(slope / _below_cap(capped) ** 3) + log_expit(capped)).sum(axis=1)


def _below_cap(free: Floats) -> Floats:
    return 1 + CAPPED_KNEE * np.logaddexp(0, free)


def initial_coordinates(model: Regression) -> Coordinates:
    """From the data alone: z = 0 is a model without slopes, and the predictors are whitened."""
    layout, unit = Layout.of(model), model.family.unit(model.sample)
    guesses = {name: guess for term in model.terms for name, guess in term.guesses(model).items()}
    basis, values = np.eye(layout.size), {}
    for variable in model.priors.free:
        guess, place = guesses[variable.name], layout.places[variable.name]
        supports = np.array([model.priors.support(row) for row in variable.rows])
        own = np.broadcast_to(guess.values, variable.size)
        own = np.where((supports == "positive") & (own <= 0), 0.1 * unit, own)
        values[variable.name] = np.where(supports == "unit", np.clip(own, 1e-6, 0.5), own)[None]
        for i, row in enumerate(variable.rows):
            if isinstance(prior := model.priors.entry(row), MaximumEntropy):
                low, high = prior.quantile([0.01, 0.99])
                values[variable.name][0, i] = own[i] if low < own[i] < high else prior.mean
        if np.ndim(guess.root):
            basis[place, place] = guess.root
        else:
            basis[place, place] = np.diag(np.where(supports == "real", guess.root, 1))
    knees = FIRST_KNEE * np.hstack([np.zeros((1, 0)), *values.values()])[0, layout.soft]
    origin = _free(model, layout, knees, Draws(values))[0] if values else np.zeros(0)
    basis[layout.capped, layout.capped] = np.maximum(origin[layout.capped] / 4, 1)
    return Coordinates(model, layout, origin, basis, knees)


def _free(model: Regression, layout: Layout, knees: Floats, draws: Draws) -> Floats:
    free = np.empty((len(draws), layout.size))
    for variable in model.priors.free:
        values = draws.flat(variable.name)
        if variable.support == "ordered":
            values = np.hstack([values[:, [layout.anchor]], np.diff(values)])
        free[:, layout.places[variable.name]] = values
    free = (free - layout.shifts) / layout.factors
    free[:, layout.logs] = np.log(np.maximum(free[:, layout.logs], 1e-300))
    free[:, layout.logits] = logit(free[:, layout.logits])
    free[:, layout.soft] /= knees
    free[:, layout.capped] = (np.sqrt(layout.ceilings / free[:, layout.capped]) - 1) / CAPPED_KNEE
    softened = np.r_[layout.soft, layout.capped]
    soft = np.maximum(free[:, softened], 1e-300)
    free[:, softened] = soft + np.log(-np.expm1(-soft))
    return free
