"""method="auto": NUTS where it is quick, and otherwise a route that checks itself."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Generic

from stanmodels.core.options import Options
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import M, Method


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
        return self.methods[name].sample(model, replace(options, method=name))
