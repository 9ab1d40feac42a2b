"""method="laplace": independent normal draws about the mode, corrected by importance weights."""

from dataclasses import dataclass, replace
from typing import Generic

import numpy as np

from stanmodels.core.options import Options, Stream
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import M, Method
from stanmodels.inference.start import FindStart
from stanmodels.numerics.importance import Weights

# Weights that lose more than this belong to a posterior whose tails the normal may miss.
MIN_EFFICIENCY = 0.85


@dataclass(frozen=True)
class CorrectedLaplace(Generic[M]):
    find_start: FindStart[M]
    nuts: Method[M]

    def refusal(self, model: M) -> None:
        """What it cannot sample goes on to NUTS."""

    def sample(self, model: M, options: Options) -> Posterior[M]:
        if model.geometry != "regular":
            return self._by_nuts(model, options, "it does not suit group effects")
        start = self.find_start(model, options)
        if not start.found:
            return self._by_nuts(model, options, "no mode was found")
        rng = options.rng(Stream.CHAINS)
        noise = rng.standard_normal((options.chains * options.draws, len(start.mean)))
        points = start.mean + noise @ np.linalg.cholesky(start.covariance).T
        proposed = start.parameterisation.decode(points)
        log_density = start.parameterisation.log_density(points, proposed)
        weights = Weights.of(log_density + (noise**2).sum(axis=1) / 2)
        check = f"Pareto k {weights.pareto_k:.2f}, {weights.efficiency:.0%} efficient"
        if not weights.usable(MIN_EFFICIENCY):
            return self._by_nuts(model, options, check)
        strategy = f"Importance-corrected Laplace approximation ({check})"
        options = replace(options, engine="embedded")
        return Posterior(model, proposed.take(weights.resampled(rng)), options, {}, strategy)

    def _by_nuts(self, model: M, options: Options, reason: str) -> Posterior[M]:
        posterior = self.nuts.sample(model, replace(options, method="nuts"))
        strategy = f"{posterior.strategy}, after the Laplace approximation was set aside ({reason})"
        return replace(posterior, strategy=strategy)
