"""Any method, with its draws carried to the design-based variance."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from stanmodels.core.options import Options
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Method
from stanmodels.errors import StanModelsError
from stanmodels.models.regression.survey.group_weights import (
    scaled_within_groups,
    with_design_variance,
)
from stanmodels.models.regression.survey.sandwich import Sandwich

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

# Where the sample holds over so many times the information that its weights say, as in an
# oversample, they are scaled up. The draws would otherwise have the skew of a far smaller sample.
MAX_UNDERSTATED = 2.0


@dataclass(frozen=True)
class DesignBased:
    method: Method[Regression]

    def refusal(self, model: Regression) -> StanModelsError | None:
        return self.method.refusal(model)

    def sample(self, model: Regression, options: Options) -> Posterior[Regression]:
        posterior = (self._with_effects if model.effects else self._plain)(model, options)
        model = model.in_form(posterior.model.far_tails, posterior.model.threads)
        return replace(posterior, model=model)

    def _plain(self, model: Regression, options: Options) -> Posterior[Regression]:
        sandwich = Sandwich.of(model, clustered=False)
        if sandwich and sandwich.understated > MAX_UNDERSTATED:
            model = model.with_weights(sandwich.understated * model.sample.weights)
            sandwich = Sandwich.of(model)
        elif model.design.survey:
            sandwich = Sandwich.of(model)
        posterior = self.method.sample(model, options)
        if sandwich is None:
            problem = "The intervals could not allow for the survey's design: use narrower priors."
            return replace(posterior, problems=(*posterior.problems, problem))
        return replace(posterior, draws=sandwich.moved(posterior.draws))

    def _with_effects(self, model: Regression, options: Options) -> Posterior[Regression]:
        posterior = self.method.sample(scaled_within_groups(model), options)
        return replace(posterior, draws=with_design_variance(posterior.model, posterior.draws))
