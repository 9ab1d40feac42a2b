"""method="auto": NUTS where it is quick, and otherwise a route that checks itself."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Generic

from stanmodels.core.options import Options
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import M, Method
from stanmodels.inference.corrected_laplace import CorrectedLaplace


@dataclass(frozen=True)
class Automatic(Generic[M]):
    methods: Mapping[str, Method[M]]
    route: str  # which the model has chosen by its size

    def refusal(self, model: M) -> None:
        """NUTS samples any model."""

    def sample(self, model: M, options: Options) -> Posterior[M]:
        """Whoever tunes NUTS wants it."""
        is_tuned = options.warmup is not None or options.adapt_delta is not None
        name = "nuts" if is_tuned or self.methods[self.route].refusal(model) else self.route
        method, short = self.methods[name], self.methods.get("short_hmc")
        if isinstance(method, CorrectedLaplace) and short:
            method = replace(method, otherwise=short, otherwise_name="short_hmc")
        return method.sample(model, replace(options, method=name))
