"""method="laplace": independent proposals from an approximation, corrected by Metropolis steps."""

from dataclasses import dataclass, replace
from typing import Generic

from stanmodels.core.draws import Draws
from stanmodels.core.options import Options, Stream
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import M, Method
from stanmodels.inference.escalation import thinned, worth_more_effort
from stanmodels.inference.start import FindStart
from stanmodels.numerics.importance import Weights, independence_chains

PILOT = 200
PILOT_ALLOWANCE = 0.8  # of the efficiency that all proposals must have


class _SetAside(Exception):
    """With the reason."""


@dataclass(frozen=True)
class CorrectedLaplace(Generic[M]):
    find_start: FindStart[M]
    otherwise: Method[M]
    otherwise_name: str = "nuts"

    def refusal(self, model: M) -> None:
        """What it cannot sample goes on to the other method."""

    def sample(self, model: M, options: Options) -> Posterior[M]:
        try:
            return self._corrected(model, options)
        except _SetAside as reason:
            posterior = self.otherwise.sample(model, replace(options, method=self.otherwise_name))
            after = f"after the Laplace approximation was set aside ({reason})"
            return replace(posterior, strategy=f"{posterior.strategy}, {after}")

    def _corrected(self, model: M, options: Options) -> Posterior[M]:
        start = self.find_start(model, options)
        if reason := start.why_no_proposals():
            raise _SetAside(reason)
        rng, thin = options.rng(Stream.CHAINS), options.thin or 1
        pilot, first_ratios = start.proposals(rng, PILOT)
        if (efficiency := Weights.of(first_ratios).efficiency) < (
            PILOT_ALLOWANCE * start.min_efficiency
        ):
            raise _SetAside(f"{efficiency:.0%} efficient")
        proposed, log_ratios = start.proposals(rng, options.chains * options.draws * thin)
        weights = Weights.of(log_ratios)
        check = f"Pareto k {weights.pareto_k:.2f}, {weights.efficiency:.0%} efficient"
        if not weights.usable(start.min_efficiency):
            raise _SetAside(check)
        visited = independence_chains(first_ratios, log_ratios, options.chains, rng)
        draws = Draws.concatenate([pilot, proposed]).take(visited[:, thin - 1 :: thin].ravel())
        strategy = f"Metropolis-corrected Laplace approximation ({check}{thinned(thin)})"
        posterior = Posterior(model, draws, replace(options, engine="embedded"), {}, strategy)
        if worth_more_effort(posterior.verdict):
            raise _SetAside("its chains mixed poorly")
        return posterior
