"""The teaching samplers, on the Stan program's log density through BridgeStan."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.classical.hit_and_run import hit_and_run
from stanmodels.classical.hmc import hamiltonian_monte_carlo
from stanmodels.classical.metropolis import Walk, random_walk_metropolis
from stanmodels.core.options import Options, Stream
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import M, Method
from stanmodels.engine import Target
from stanmodels.errors import ModelError, Option
from stanmodels.inference.escalation import thinned
from stanmodels.inference.start import FindStart

MAX_THINNING = 60


@dataclass(frozen=True)
class _Plan:
    """What every chain of a run shares."""

    target: Target
    covariance: Floats
    draws: int
    warmup: int
    thin: int


@dataclass(frozen=True)
class _TeachingSampler(ABC, Generic[M]):
    title: str
    find_start: FindStart[M]

    def refusal(self, model: M) -> ModelError | None:
        if model.geometry != "mixture":
            return None
        nuts, gibbs = Option("method", "nuts"), Option("method", "gibbs")
        return ModelError(f"{self.title} cannot sample a mixture. Use ", nuts, " or ", gibbs, ".")

    def sample(self, model: M, options: Options) -> Posterior[M]:
        start = self.find_start(model, options)
        # A rejection leaves no trace, so the density must hold wherever a proposal may land.
        start = replace(start, parameterisation=start.parameterisation.guarded(None))
        covariance = start.covariance if start.covariance.ndim == 2 else np.diag(start.covariance)
        warmup, thin = self._defaults(len(start.mean))
        warmup, thin = warmup if options.warmup is None else options.warmup, options.thin or thin
        plan = _Plan(start.parameterisation.target, covariance, options.draws, warmup, thin)
        inits = start.inits(options.rng(Stream.INITS), options.chains)
        runs = [self._chain(plan, x, options.rng(Stream.CHAINS, i)) for i, x in enumerate(inits)]
        points, accepted, statistics = zip(*runs, strict=True)
        return Posterior(
            start.parameterisation.model,
            start.parameterisation.decode(np.vstack(points)),
            replace(options, engine="embedded"),
            {name: np.array([own[name] for own in statistics]) for name in statistics[0]},
            f"{self.title} ({warmup} warm-up iterations{thinned(thin)}, "
            f"{np.mean(accepted):.0%} accepted)",
        )

    @abstractmethod
    def _defaults(self, dimension: int) -> tuple[int, int]:
        """The warm-up and the thinning."""

    @abstractmethod
    def _chain(
        self, plan: _Plan, init: Floats, rng: np.random.Generator
    ) -> tuple[Floats, float, dict[str, np.ndarray]]:
        """Its points, its acceptance rate and its statistics."""


@dataclass(frozen=True)
class _RandomWalk(_TeachingSampler[M]):
    walk: Callable[..., Walk]

    def _defaults(self, dimension: int) -> tuple[int, int]:
        # A random walk needs a few steps for each dimension to forget where it was.
        return 500 + 100 * dimension, min(2 * dimension, MAX_THINNING)

    def _chain(
        self, plan: _Plan, init: Floats, rng: np.random.Generator
    ) -> tuple[Floats, float, dict[str, np.ndarray]]:
        chain = self.walk(
            plan.target.log_density,
            init,
            rng,
            draws=plan.draws,
            warmup=plan.warmup,
            proposal_cov=plan.covariance * 2.38**2 / len(init),
            thin=plan.thin,
        )
        return chain.draws, chain.acceptance, {}


class _Leapfrog(_TeachingSampler[M]):
    def _defaults(self, dimension: int) -> tuple[int, int]:
        return 200, 1

    def _chain(
        self, plan: _Plan, init: Floats, rng: np.random.Generator
    ) -> tuple[Floats, float, dict[str, np.ndarray]]:
        path = hamiltonian_monte_carlo(
            plan.target.log_density_gradient,
            init,
            rng,
            draws=plan.draws * plan.thin,
            warmup=plan.warmup,
            inverse_mass=plan.covariance,
        )
        diverging = np.asarray(path.divergent.reshape(-1, plan.thin).any(axis=1))
        return path.draws[:: plan.thin], path.acceptance, {"diverging": diverging}


def teaching_samplers(find_start: FindStart[M]) -> dict[str, Method[M]]:
    return {
        "metropolis": _RandomWalk("Random-walk Metropolis", find_start, random_walk_metropolis),
        "hit_and_run": _RandomWalk("Hit-and-run", find_start, hit_and_run),
        "hmc": _Leapfrog("Leapfrog HMC", find_start),
    }
