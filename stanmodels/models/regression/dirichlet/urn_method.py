"""method="urn": the untruncated sampler for every family."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from stanmodels.core.draws import Draws
from stanmodels.core.options import Options, Stream
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Method
from stanmodels.engine.interface import SamplingFailure
from stanmodels.errors import ModelError, StanModelsError
from stanmodels.inference.escalation import thinned
from stanmodels.inference.threaded_chains import Chain, is_final, until_converged
from stanmodels.models.regression.conditionals import USE_NUTS
from stanmodels.models.regression.dirichlet.measures import draw_measures, named_measures

if TYPE_CHECKING:
    from stanmodels.models.regression.dirichlet.given_units import GivenUnits
    from stanmodels.models.regression.dirichlet.process import Dirichlet
    from stanmodels.models.regression.model import Regression

MAX_UNITS, MAX_OTHERS = 20_000, 400


@dataclass(frozen=True)
class UrnSampler:
    process: Dirichlet
    nuts: Method[Regression]

    def refusal(self, model: Regression) -> StanModelsError | None:
        process, weights = self.process, model.sample.weights
        others = sum(x.size for x in model.priors.free)
        others += sum(x.size for one in model.effects[:-1] for x in one.unit_variables(None))
        causes = {
            "a model without its likelihood": model.prior_only,
            "one categorical answer for each unit": process.rescaled,
            "survey weights on dp()": process.per_row and model.design.is_survey,
            "a bounded prior on the process": process.has_bounded_prior(model),
            f"over {MAX_UNITS:,} units": (process.sizes[0] or weights.sum()) > MAX_UNITS,
            f"over {MAX_OTHERS} other parameters and effects": others > MAX_OTHERS,
        }
        cause = next((cause for cause, holds in causes.items() if holds), "")
        return ModelError(f"The urn sampler does not take {cause}. ", *USE_NUTS) if cause else None

    def sample(self, model: Regression, options: Options) -> Posterior[Regression]:
        try:
            posterior = self._sampled(model, options)
            if is_final(posterior.verdict):
                return posterior
        except SamplingFailure:
            pass
        posterior = self.nuts.sample(model, replace(options, method="nuts"))
        return replace(posterior, strategy=f"{posterior.strategy}, after the urn mixed poorly")

    def _sampled(self, model: Regression, options: Options) -> Posterior[Regression]:
        from stanmodels.models.regression.dirichlet.given_units import GivenUnits
        from stanmodels.models.regression.dirichlet.urn_chain import WARMUP, UrnChain

        given, warmup = GivenUnits(model, self.process), max(options.warmup or 0, WARMUP)

        def chain(number: int) -> Chain:
            yield from UrnChain(given, options.rng(Stream.CHAINS, number))

        def finish(draws: Draws, thin: int) -> Posterior[Regression]:
            statistics = {"acceptance_rate": draws["acceptance_rate"].reshape(options.chains, -1)}
            strategy = f"Polya urn and HMC ({warmup} warm-up iterations{thinned(thin)})"
            reported = _reported(given, draws["point"], options.rng(Stream.GENERATED_QUANTITIES))
            used = replace(options, engine="embedded")
            return Posterior(model, reported, used, statistics, strategy)

        chains = [chain(number) for number in range(options.chains)]
        return until_converged(chains, options, warmup, finish, doublings=3)


def _reported(given: GivenUnits, points: np.ndarray, rng: np.random.Generator) -> Draws:
    model, draws = given.model, given.coordinates.decode(points[:, : given.size])
    occupied, each = zip(
        *(np.unique(x, return_inverse=True) for x in points[:, given.size :]), strict=True
    )
    labels = np.array(each, dtype=np.int16)
    weights, atoms = draw_measures(labels, occupied, draws["dp_precision"], draws["dp_sd"], rng)
    measures = named_measures(model, given.process, labels, weights, atoms)
    return model.moved(draws, measures["dp_mean"]) | measures
