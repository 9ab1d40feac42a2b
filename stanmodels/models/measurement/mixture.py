"""What blocs and topics share: components with a `share` and a `profile`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from stanmodels.arrays import Floats, Ints
from stanmodels.core.draws import Draws
from stanmodels.core.options import Options, Stream
from stanmodels.core.protocol import Geometry
from stanmodels.engine import Chains, Target
from stanmodels.engine.assembly import fragment, merged
from stanmodels.inference.start import Start
from stanmodels.inference.threaded_chains import Chain, advance
from stanmodels.models.measurement.alignment import aligned
from stanmodels.models.measurement.measure import Measure

TINY = 1e-30


@dataclass(frozen=True, eq=False)
class Mixture(Measure):
    number: int
    share_concentration: float
    profile_concentration: float

    component: ClassVar[str]
    settling: ClassVar[int]  # draws of the Gibbs sampler, before it gives Stan a start

    @property
    def widths(self) -> Ints:
        """Of the simplexes that make up a profile."""
        raise NotImplementedError

    def features(self, draws: Draws) -> Floats:
        """By which components are matched."""
        raise NotImplementedError

    def chain(self, rng: np.random.Generator) -> Chain:
        """The collapsed Gibbs sampler."""
        raise NotImplementedError

    def stan_rows(self) -> dict[str, ArrayLike]:
        raise NotImplementedError

    def completed(self, draws: Draws) -> Draws:
        return aligned(draws, self.features)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"{self.component} {k + 1}" for k in range(self.number))

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.widths) - self.widths

    def normalised(self, weights: Floats) -> Floats:
        """Each simplex of some profiles."""
        weights = np.maximum(weights, TINY)
        return weights / np.add.reduceat(weights, self.starts, -1).repeat(self.widths, -1)

    @property
    def geometry(self) -> Geometry:
        return "mixture"

    @property
    def stan_code(self) -> str:
        opening, _, rest = fragment(f"measurement/{self.kind}.stan").partition("//\n")
        return opening + merged(fragment("measurement/mixture.stan"), rest)

    def stan_target(self, draws: Draws) -> MixtureTarget:
        return MixtureTarget(self, draws["share"].shape[1:])


@dataclass(frozen=True, eq=False)
class MixtureTarget:
    model: Mixture
    share_shape: tuple[int, ...]

    @cached_property
    def _is_free(self) -> np.ndarray:
        return ~np.isin(np.arange(self.model.widths.sum()), self.model.starts)

    @cached_property
    def target(self) -> Target:
        model, K, sets = self.model, self.model.number, int(np.prod(self.share_shape[:-1]))
        data = {
            "K": K,
            "J": len(model.widths),
            "L": len(self._is_free),
            "S": sets,
            "place": np.cumsum(self._is_free) * self._is_free + 1,
            "members": np.eye(len(model.widths)).repeat(model.widths, axis=1),
            "share_concentration": model.share_concentration,
            "profile_concentration": model.profile_concentration,
        }
        blocks = {"share_odds": sets * (K - 1), "profile_odds": K * int(self._is_free.sum())}
        return Target(model.stan_code, data | model.stan_rows(), blocks)

    @property
    def correlated(self) -> int:
        return self.target.dimension

    def encode(self, draws: Draws) -> Floats:
        share, profile = (np.log(draws[name], dtype=float) for name in ("share", "profile"))
        profile -= profile[..., self.model.starts].repeat(self.model.widths, -1)
        parts = share[..., 1:] - share[..., :1], profile[..., self._is_free]
        return np.hstack([x.reshape(len(draws), -1) for x in parts])

    def decode(self, points: Floats) -> Draws:
        """With the labels as they are."""
        (*sets, K), count = self.share_shape, len(points)
        of_share, of_profile = np.split(points, [self.target.blocks["share_odds"]], axis=1)
        share = np.insert(of_share.reshape(count, *sets, K - 1), 0, 0, axis=-1)
        profile = np.zeros((count, K, len(self._is_free)))
        profile[..., self._is_free] = of_profile.reshape(count, K, -1)
        share = np.exp(share - logsumexp(share, axis=-1, keepdims=True))
        return Draws({"share": share, "profile": self.model.normalised(np.exp(profile))})

    def read(self, chains: Chains) -> Draws:
        parts = [chains.variables[name] for name, size in self.target.blocks.items() if size]
        return self.model.completed(self.decode(np.vstack(list(np.concatenate(parts, axis=2)))))

    def log_density(self, points: Floats, draws: Draws) -> Floats:
        return np.array([self.target.gradient(point)[0] for point in points])

    def guarded(self, draws: Draws | None) -> MixtureTarget:
        return self


@dataclass(frozen=True, eq=False)
class MixtureStart(Start[Mixture]):
    points: Floats | None = None

    origin = "Gibbs draws"

    def inits(self, rng: np.random.Generator, chains: int) -> Floats:
        assert self.points is not None
        return self.points


def mixture_start(model: Mixture, options: Options) -> MixtureStart:
    """Each chain starts where a Gibbs sampler of its own has got to, so that they can disagree."""
    chains = [model.chain(options.rng(Stream.INITS, i)) for i in range(options.chains)]
    draws = aligned(advance(chains, options, model.settling, model.settling, 1), model.features)
    stan = model.stan_target(draws)
    points = stan.encode(draws).reshape(options.chains, model.settling, -1)
    covariance = points.var(axis=1).mean(axis=0)
    return MixtureStart(stan, points[0].mean(axis=0), covariance, True, points=points[:, -1].copy())


def telling(profiles: Floats) -> Ints:
    """Each topic's words, by their part in its divergence from the average topic."""
    return np.argsort(-profiles * np.log(profiles / profiles.mean(axis=0)), axis=1)
