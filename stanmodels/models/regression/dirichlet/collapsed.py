"""method="gibbs": the untruncated, collapsed Gibbs sampler."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

import numpy as np

from stanmodels.core.draws import Draws
from stanmodels.core.options import Options, Stream
from stanmodels.core.posterior import Posterior
from stanmodels.errors import ModelError, StanModelsError
from stanmodels.models.regression import conditionals
from stanmodels.models.regression.conditionals import LinearModel, log_scale_prior
from stanmodels.models.regression.dirichlet.measures import named_measures

if TYPE_CHECKING:
    from stanmodels.models.regression.dirichlet.gibbs_chain import GibbsDraws, Outcome
    from stanmodels.models.regression.dirichlet.process import Dirichlet
    from stanmodels.models.regression.model import Regression

WARMUP = 200
SWEEPS = (8, 32)  # for each draw: at first, and if that does not converge


@dataclass(frozen=True)
class CollapsedGibbs:
    process: Dirichlet

    def refusal(self, model: Regression) -> StanModelsError | None:
        if self.process.rescaled:
            return ModelError(
                "With one binary or ordinal answer for each unit, the scale is not identified and "
                "the Gibbs sampler does not converge on it. ",
                *conditionals.USE_NUTS,
            )
        return conditionals.refusal(model, normal_thresholds=True)

    def sample(self, model: Regression, options: Options) -> Posterior[Regression]:
        from stanmodels.models.regression.dirichlet.gibbs_chain import GibbsPriors, collapsed_gibbs

        linear, thresholds = LinearModel.of(model), conditionals.threshold_rows(model)
        mean, precision = conditionals.normal_prior(model, thresholds)
        with np.errstate(divide="ignore"):
            sd = np.diag(precision) ** -0.5
        priors = GibbsPriors(
            coefficient_mean=linear.prior_mean,
            coefficient_precision=linear.prior_precision,
            precision=log_scale_prior(model, "dp_precision"),
            base_sd=log_scale_prior(model, "dp_sd"),
            sigma=log_scale_prior(model, "sigma") if model.family.name == "normal" else 1.0,
            termwise=model.priors.termwise,
            threshold_mean=mean,
            threshold_sd=sd,
        )
        rows, outcome = linear.rows, cast("Outcome", model.family.name)
        unit = self.process.integrated_unit(rows)
        data = (linear.X, rows.y, len(thresholds) + 1, rows.offset, unit, int(unit.max()) + 1)
        warmup = WARMUP if options.warmup is None else options.warmup
        options = replace(options, engine="embedded")
        for thin in [options.thin] if options.thin else SWEEPS:
            chains = [
                collapsed_gibbs(
                    outcome,
                    *data,
                    priors,
                    options.rng(Stream.CHAINS, i),
                    draws=options.draws,
                    warmup=warmup,
                    thin=thin,
                )
                for i in range(options.chains)
            ]
            draws = Draws.concatenate([self._reported(linear, chain) for chain in chains])
            strategy = (
                f"Collapsed Gibbs sampling ({warmup} warm-up draws, {thin} sweeps for each draw)"
            )
            posterior = Posterior(model, draws, options, {}, strategy)
            if posterior.verdict.converged:
                break
        return posterior

    def _reported(self, linear: LinearModel, chain: GibbsDraws) -> Draws:
        measures = named_measures(
            linear.model, self.process, chain.labels, chain.weights, chain.atoms
        )
        others = {
            "sigma": chain.sigma,
            "thresholds": chain.thresholds,
            "dp_precision": chain.precision,
            "dp_sd": chain.base_sd,
        }
        return linear.reported(chain.coefficients, others, measures["dp_mean"]) | measures
