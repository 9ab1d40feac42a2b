"""How hard a run of NUTS tries, and how much harder the next one does if it fails."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from stanmodels import engine
from stanmodels.core.options import Options, Stream, available_cores
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import M
from stanmodels.core.verdict import MAX_R_HAT, MIN_ESS, Verdict

MAX_THINNING = 8


@dataclass(frozen=True)
class Effort:
    warmup: int
    adapt_delta: float
    thin: int = 1

    def within(self, options: Options, first: bool) -> "Effort":
        """What the user set holds for the first run, and is the least for later ones."""
        stated = {name: getattr(options, name) for name in ("warmup", "adapt_delta", "thin")}
        chosen = {name: value for name, value in stated.items() if value is not None}
        if not first:
            chosen = {name: max(value, getattr(self, name)) for name, value in chosen.items()}
        return replace(self, **chosen)

    def settings(self, options: Options, attempt: int, title: str = "") -> engine.Settings:
        title = title or ("Sampling with more care" if attempt else "Sampling")
        return engine.Settings(
            chains=options.chains,
            draws=options.draws,
            warmup=self.warmup,
            seed=options.branch(Stream.STAN, attempt).seed,
            cores=min(options.cores or available_cores(), options.chains),
            adapt_delta=self.adapt_delta,
            thin=self.thin,
            progress=title if options.progress else "",
        )

    def __str__(self) -> str:
        return f"{self.warmup} warm-up iterations, adapt_delta {self.adapt_delta:g}" + thinned(
            self.thin
        )


def thinned(thin: int) -> str:
    return f", thinned by {thin}" if thin > 1 else ""


def escalate(
    run: Callable[[Effort, int], Posterior[M]], options: Options, efforts: tuple[Effort, Effort]
) -> Posterior[M]:
    """Run with the first effort, then with the second or for longer, as the verdict asks."""
    effort = efforts[0]
    for attempt in (1, 2, 3):
        posterior = run(effort.within(options, first=False), attempt)
        verdict = posterior.verdict
        if not worth_more_effort(verdict) or verdict.saturated > verdict.draws / 2:
            break
        more = efforts[1] if verdict.divergences else effort
        if verdict.r_hat > MAX_R_HAT or min(verdict.ess_bulk, verdict.ess_tail) < MIN_ESS:
            wanted = math.ceil(2 * MIN_ESS / max(min(verdict.ess_bulk, verdict.ess_tail), 1))
            more = replace(more, thin=min(effort.thin * max(wanted, 2), MAX_THINNING))
        if more == effort:
            break
        effort = replace(more, thin=max(more.thin, effort.thin))
    return posterior


def worth_more_effort(verdict: Verdict) -> bool:
    """Too few draws fail the thresholds however well they mix, and no tuning would help."""
    if verdict.draws < 2 * MIN_ESS and not verdict.divergences:
        return verdict.ess_bulk < verdict.draws / 4
    return not verdict.converged
