"""HMC with paths of a fixed length, on the Stan program's gradient.

Where the posterior is about standard normal, a quarter of an orbit gives an independent draw. NUTS
goes on to half an orbit or more, which takes two to four times the gradients.
"""

from copy import copy
from dataclasses import dataclass, replace
from itertools import count
from typing import Generic

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.classical.hmc import DIVERGENT_ENERGY_ERROR
from stanmodels.core.draws import Draws
from stanmodels.core.options import Options, Stream
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import M
from stanmodels.inference.escalation import thinned
from stanmodels.inference.nuts import Nuts
from stanmodels.inference.start import FindStart, Start
from stanmodels.inference.threaded_chains import Chain, is_final, until_converged
from stanmodels.numerics.laplace import Gradient

PATH, MAX_STEPS = 2.1, 40  # a little over a quarter, for the directions that are wider
WARMUP, ACCEPTANCE = 50, 0.78


@dataclass(frozen=True)
class ShortPaths(Generic[M]):
    find_start: FindStart[M]
    nuts: Nuts[M]
    avoids_divergences: bool = False  # if so, even one that the verdict allows is left to NUTS

    def refusal(self, model: M) -> None:
        """What it cannot sample goes on to NUTS."""

    def sample(self, model: M, options: Options) -> Posterior[M]:
        start = self.find_start(model, options)
        # Each chain would take a copy of the data.
        suits = (
            start.found and not start.has_long_tail and not start.parameterisation.target.is_large
        )
        posterior = _sampled(start, options) if suits else None
        diverged = posterior and posterior.verdict.divergences and self.avoids_divergences
        if posterior and is_final(posterior.verdict) and not diverged:
            return posterior
        nuts = replace(self.nuts, find_start=lambda *_: start)
        again = nuts.sample(model, replace(options, method="nuts"))
        after = ", after HMC with short paths was set aside" if posterior else ""
        return replace(again, strategy=again.strategy + after)


def _sampled(start: Start[M], options: Options) -> Posterior[M]:
    stan, warmup = start.parameterisation, WARMUP if options.warmup is None else options.warmup
    metric, target = start.covariance, options.adapt_delta or ACCEPTANCE
    root = np.linalg.cholesky(metric) if metric.ndim == 2 else np.sqrt(metric)
    inits = start.inits(options.rng(Stream.INITS), options.chains)
    # A copy has a runtime of its own, and so can work in its own thread.
    chains = [
        _chain(copy(stan.target).gradient, x, root, warmup, target, options.rng(Stream.CHAINS, i))
        for i, x in enumerate(inits)
    ]

    def finish(draws: Draws, thin: int) -> Posterior[M]:
        statistics = {x: y.reshape(options.chains, -1) for x, y in draws.arrays.items()}
        del statistics["point"]
        steps = f"{draws['n_steps'].mean():.0f} steps each, {warmup} warm-up iterations"
        return Posterior(
            stan.model,
            stan.decode(draws["point"]),
            replace(options, engine="embedded"),
            statistics,
            f"HMC with short paths on Stan's gradient ({steps}{thinned(thin)})",
        )

    return until_converged(chains, options, warmup, finish)


def _chain(
    gradient: Gradient,
    point: Floats,
    root: Floats,
    warmup: int,
    target: float,
    rng: np.random.Generator,
) -> Chain:
    here, log_step, tried = (point, *gradient(point)), np.log(len(point) ** -0.25), []
    for iteration in count():
        steps = int(min(PATH / np.exp(log_step) + rng.random(), MAX_STEPS)) or 1
        # Now and then a path has much shorter steps, to get out of a narrow corner.
        step = np.exp(log_step) * (rng.uniform(0.85, 1.15) if rng.random() > 0.05 else 0.3)
        there, energy, error = leapfrog(gradient, here, root, step, steps, rng)
        chance = np.exp(min(-error, 0))
        here = there if rng.random() < chance else here
        if iteration < warmup:
            log_step += (chance - target) * 1.5 / (iteration + 2) ** 0.6
            tried.append(log_step)
            log_step = np.mean(tried[warmup // 2 :]) if len(tried) == warmup else log_step
        diverged = error > DIVERGENT_ENERGY_ERROR
        own = {"acceptance_rate": chance, "n_steps": steps, "step_size": step, "energy": energy}
        yield own | {"point": here[0], "lp": here[1], "diverging": np.bool_(diverged)}


def leapfrog(
    gradient: Gradient,
    state: tuple[Floats, float, Floats],
    root: Floats,
    step: float,
    steps: int,
    rng: np.random.Generator,
) -> tuple[tuple[Floats, float, Floats], float, float]:
    """From a point with its log density and gradient: the path's end, its energy and its error."""
    times = np.matmul if root.ndim == 2 else np.multiply
    (point, log_density, slope), momentum = state, rng.standard_normal(len(root))
    energy = float(momentum @ momentum / 2 - log_density)
    for number in range(steps):
        momentum += (step if number else step / 2) * times(root.T, slope)
        point = point + step * times(root, momentum)
        log_density, slope = gradient(point)
        if log_density == -np.inf:
            return state, energy, np.inf
    momentum += step / 2 * times(root.T, slope)
    error = float(momentum @ momentum / 2 - log_density - energy)
    return (point, log_density, slope), energy, error
