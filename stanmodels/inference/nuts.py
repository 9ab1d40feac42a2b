"""Stan's NUTS: a short, tuned run first, and ever more careful ones while diagnostics fail."""

from dataclasses import dataclass, replace
from typing import Generic

from stanmodels import engine
from stanmodels.core.options import Options, Stream
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import M
from stanmodels.engine.interface import METRIC_WARMUP, SamplingFailure
from stanmodels.inference.escalation import Effort, escalate, worth_more_effort
from stanmodels.inference.start import FindStart, Start

MAX_ADAPTED_DENSE = 100

QUICK = Effort(warmup=75, adapt_delta=0.8)
# Three long steps cross a normal posterior. That doubles every kind of ESS per second.
BOLD = Effort(warmup=50, adapt_delta=0.57)
STANDARD = Effort(warmup=1000, adapt_delta=0.8)
CAREFUL = (Effort(1000, 0.95), Effort(1000, 0.995))


@dataclass(frozen=True)
class Nuts(Generic[M]):
    find_start: FindStart[M]
    careful: tuple[Effort, Effort] = CAREFUL

    def refusal(self, model: M) -> None:
        """It samples any model."""

    def sample(self, model: M, options: Options) -> Posterior[M]:
        start = self.find_start(model, options)
        visited = None  # the last run's draws
        if effort := _first_effort(model, start):
            try:
                posterior = _run(start, options, effort.within(options, first=True), attempt=0)
            except SamplingFailure:
                if start.blind:
                    raise
                inits = start.inits(options.rng(Stream.INITS, 0), options.chains)
                visited = start.parameterisation.decode(inits)
            else:
                if not posterior.verdict.divergences and not worth_more_effort(posterior.verdict):
                    return posterior
                visited = posterior.draws

        def run(effort: Effort, attempt: int) -> Posterior[M]:
            nonlocal start, visited
            if visited is not None:
                start = replace(start, parameterisation=start.parameterisation.guarded(visited))
            posterior = _run(start, options, effort, attempt)
            visited = posterior.draws
            return posterior

        return escalate(run, options, self.careful)


def _first_effort(model: M, start: Start[M]) -> Effort | None:
    if start.blind:
        return STANDARD
    if not start.found:
        return None
    if model.geometry == "regular" and start.is_nearly_normal() and not start.has_long_tail:
        return BOLD
    return replace(QUICK, adapt_delta=0.9) if start.has_long_tail else QUICK


def _run(start: Start[M], options: Options, effort: Effort, attempt: int) -> Posterior[M]:
    metric, parameterisation = start.covariance, start.parameterisation
    if start.found and metric.ndim == 2 and len(metric) > MAX_ADAPTED_DENSE:
        effort = replace(effort, warmup=min(effort.warmup, METRIC_WARMUP - 1))
    settings = replace(
        effort.settings(options, attempt),
        inits=None
        if start.blind
        else start.inits(options.rng(Stream.INITS, attempt), options.chains),
        inverse_metric=metric if metric.size else None,
        step_size=0.5,
    )
    chains = engine.sample(options.engine, parameterisation.target, settings)
    first = "from random starts" if start.blind else f"from {start.origin}"
    is_adapted = attempt and (effort.warmup >= METRIC_WARMUP or not start.found)
    strategy = f"NUTS {'with full adaptation' if is_adapted else first} ({effort})"
    draws = parameterisation.read(chains)
    return Posterior(parameterisation.model, draws, options, chains.statistics, strategy)
