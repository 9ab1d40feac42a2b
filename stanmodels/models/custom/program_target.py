"""A user's program as Stan samples it, and where it starts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.options import Options, Stream
from stanmodels.engine import Chains, Target
from stanmodels.engine.embedded import Refusal
from stanmodels.errors import EvidenceError
from stanmodels.inference.start import Start
from stanmodels.numerics.bridge import evaluate
from stanmodels.numerics.laplace import laplace

if TYPE_CHECKING:
    from stanmodels.models.custom.stan_program import StanProgram

MAX_SEARCHED = 60  # dimensions in which a mode is looked for
MAX_DENSE_METRIC = 30
MAX_DENSE_PROPOSAL = 250
SEARCHES = 6
PROBES, MAX_PROBE_SD = 60, 1.0


@dataclass(frozen=True, eq=False)
class ProgramTarget:
    model: StanProgram
    target: Target
    seed: int = 0  # of generated quantities, where Stan's sampler does not make them

    @property
    def correlated(self) -> int:
        dimension = self.target.dimension
        return dimension if dimension <= MAX_DENSE_PROPOSAL else MAX_SEARCHED

    def encode(self, draws: Draws) -> Floats:
        try:
            return self.target.unconstrain(draws.arrays)
        except (RuntimeError, KeyError) as error:
            raise EvidenceError(
                f"The draws do not meet the program's constraints ({error}). They may be too "
                "coarsely rounded: sample again with sig_figs=17."
            ) from None

    def decode(self, points: Floats) -> Draws:
        return self._known(self.target.constrain(points, self.seed))

    def read(self, chains: Chains) -> Draws:
        return self._known({name: np.concatenate(x) for name, x in chains.variables.items()})

    def log_density(self, points: Floats, draws: Draws) -> Floats:
        return evaluate(self.target.log_density, points)

    def guarded(self, draws: Draws | None) -> ProgramTarget:
        return self

    def _known(self, arrays: dict[str, Floats]) -> Draws:
        return Draws({variable.name: arrays[variable.name] for variable in self.model.variables})


def find_start(model: StanProgram, options: Options) -> Start[StanProgram]:
    """Chains start near a mode only if searches from far apart agree on it, and the posterior is
    about normal there. Otherwise they could all miss another mode, or a funnel."""
    seed = options.branch(Stream.GENERATED_QUANTITIES).seed
    stan = ProgramTarget(model, Target(model.stan_code, model.data), seed)
    try:
        size = stan.target.dimension
    except Refusal:  # only CmdStan can run it
        return Start(stan, np.zeros(0), np.zeros(0), found=False, blind=True)
    if size <= MAX_SEARCHED and (start := _at_the_mode(stan, options.rng(Stream.MODE_SEARCH))):
        return start
    metric = np.eye(size) if size <= MAX_DENSE_METRIC else np.ones(size)
    return Start(stan, np.zeros(size), metric, found=False, blind=True)


def _at_the_mode(stan: ProgramTarget, rng: np.random.Generator) -> Start[StanProgram] | None:
    origins = rng.uniform(-2, 2, (SEARCHES, stan.target.dimension))
    first = laplace(stan.target.gradient, origins[0])
    if not first.found:
        return None
    noise = rng.standard_normal((PROBES, len(first.mode)))
    log_density = np.array([stan.target.gradient(x)[0] for x in first.mode + noise @ first.root.T])
    if (
        not np.isfinite(log_density).all()
        or np.std(log_density + (noise**2).sum(1) / 2) > MAX_PROBE_SD
    ):
        return None
    for origin in origins[1:]:
        other = laplace(stan.target.gradient, origin)
        if (
            not other.found
            or np.linalg.norm(np.linalg.solve(first.root, other.mode - first.mode)) > 0.5
        ):
            return None
    return Start(stan, first.mode, first.covariance, found=True)
