"""Stan's NUTS: a short, tuned run first, and ever more careful ones while diagnostics fail."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from stanmodels import engine
from stanmodels.engine.interface import METRIC_WARMUP, SamplingFailure
from stanmodels.fitting.group_start import group_start
from stanmodels.fitting.start import Start, laplace_start
from stanmodels.model import Model
from stanmodels.posterior import Options, Posterior, Verdict
from stanmodels.posterior.options import available_cores
from stanmodels.posterior.verdict import LEAST_ESS, MOST_R_HAT

MOST_THINNING = 8
LEAST_ROWS_FOR_THREADS = 20_000
MOST_ADAPTED_DENSE = 100


@dataclass(frozen=True)
class Effort:
    warmup: int
    adapt_delta: float
    thin: int = 1

    def within(self, options: Options, first: bool) -> "Effort":
        """What the user set holds for the first run, and is the least for later ones."""
        given = {name: getattr(options, name) for name in ("warmup", "adapt_delta", "thin")}
        chosen = {name: value for name, value in given.items() if value is not None}
        if not first:
            chosen = {name: max(value, getattr(self, name)) for name, value in chosen.items()}
        return replace(self, **chosen)

    def __str__(self) -> str:
        thinned = f", thinned by {self.thin}" * (self.thin > 1)
        return f"{self.warmup} warm-up iterations, adapt_delta {self.adapt_delta:g}{thinned}"


QUICK = Effort(warmup=75, adapt_delta=0.8)
# Three long steps cross a normal posterior. That doubles every kind of ESS per second.
BOLD = Effort(warmup=50, adapt_delta=0.57)
CAREFUL = (Effort(1000, 0.95), Effort(1000, 0.995))


def sample(model: Model, options: Options) -> Posterior:
    if model.effects.kind == "dp":
        from stanmodels.fitting.dirichlet import sample as sample_mixture

        return sample_mixture(model, options)

    def find_start(safe: bool) -> Start:
        if model.effects.terms:
            return group_start(model, safe)
        return laplace_start(model, safe, _threads(model, options))

    start = find_start(safe=False)
    if start.found:
        effort = BOLD if not model.effects.terms and start.is_nearly_normal() else QUICK
        try:
            posterior = _run(start, options, effort.within(options, first=True), attempt=0)
        except SamplingFailure:
            pass
        else:
            verdict = posterior.verdict
            if not verdict.divergences and not worth_more_effort(verdict):
                return posterior
    start = find_start(safe=True)
    return escalate(lambda effort, i: _run(start, options, effort, i), options, CAREFUL)


def escalate(
    run: Callable[[Effort, int], Posterior], options: Options, efforts: tuple[Effort, Effort]
) -> Posterior:
    """Run with the first effort, then with the second or for longer, as the verdict asks."""
    effort = efforts[0]
    for attempt in (1, 2, 3):
        posterior = run(effort.within(options, first=False), attempt)
        verdict = posterior.verdict
        if not worth_more_effort(verdict) or verdict.saturated > verdict.draws / 2:
            break
        more = efforts[1] if verdict.divergences else effort
        if verdict.r_hat > MOST_R_HAT or min(verdict.ess_bulk, verdict.ess_tail) < LEAST_ESS:
            wanted = math.ceil(2 * LEAST_ESS / max(min(verdict.ess_bulk, verdict.ess_tail), 1))
            more = replace(more, thin=min(effort.thin * max(wanted, 2), MOST_THINNING))
        if more == effort:
            break
        effort = replace(more, thin=max(more.thin, effort.thin))
    return posterior


def worth_more_effort(verdict: Verdict) -> bool:
    """Too few draws fail the thresholds however well they mix, and no tuning would help."""
    if verdict.draws < 2 * LEAST_ESS and not verdict.divergences:
        return verdict.ess_bulk < verdict.draws / 4
    return not verdict.converged


def settings_for(options: Options, effort: Effort, attempt: int, title: str) -> engine.Settings:
    return engine.Settings(
        chains=options.chains,
        draws=options.draws,
        warmup=effort.warmup,
        seed=options.branch(0, attempt).seed,
        cores=min(options.cores or available_cores(), options.chains),
        adapt_delta=effort.adapt_delta,
        thin=effort.thin,
        progress=title * options.progress,
    )


def _threads(model: Model, options: Options) -> int:
    """For each chain. Only on request: sharing a sum changes its rounding, and so the draws."""
    pays = model.layout.n_slopes and len(model.merged.rows.y) >= LEAST_ROWS_FOR_THREADS
    return max(1, (options.cores or 1) // options.chains) if pays else 1


def _run(start: Start, options: Options, effort: Effort, attempt: int) -> Posterior:
    metric = start.covariance
    if effort.warmup >= METRIC_WARMUP and metric.ndim == 2 and len(metric) > MOST_ADAPTED_DENSE:
        effort = replace(effort, warmup=METRIC_WARMUP - 1) if start.found else effort
    settings = replace(
        settings_for(
            options, effort, attempt, "Sampling with more care" if attempt else "Sampling"
        ),
        inits=start.inits(options.rng(1, attempt), options.chains),
        inverse_metric=metric,
        step_size=0.5,
    )
    chains = engine.sample(options.engine, start.target, settings)
    points = chains.points.reshape(-1, np.size(start.mean))
    how = "with full adaptation" if attempt else "from a Laplace start"
    strategy = f"NUTS {how} ({effort})"
    model = start.coordinates.model
    return Posterior(model, start.coordinates.decode(points), options, chains.statistics, strategy)
