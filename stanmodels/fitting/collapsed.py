"""The untruncated, collapsed Gibbs sampler for Dirichlet-process effects."""

from dataclasses import replace
from typing import Any

import numpy as np

from stanmodels.effects import DirichletEffects
from stanmodels.errors import ModelError
from stanmodels.model import Model
from stanmodels.model.conditionals import Regression, log_scale_prior, normal_prior, regression
from stanmodels.numerics.dirichlet.gibbs import GibbsDraws, GibbsPriors, collapsed_gibbs
from stanmodels.numerics.dirichlet.partitions import count_clusters
from stanmodels.parameters import Parameters
from stanmodels.posterior import Options, Posterior

WARMUP = 200
SWEEPS = (8, 32)  # for each draw: at first, and if that does not converge


def sample(model: Model, options: Options) -> Posterior:
    assert isinstance(model.effects, DirichletEffects)
    if model.effects.rescaled:
        raise ModelError(
            "With one binary or ordinal answer for each unit, the scale is not identified and "
            "the Gibbs sampler does not converge on it. Use method='nuts'."
        )
    r, at = regression(model), model.layout
    assert r.unit is not None
    mean, precision = normal_prior(model, range(at.thresholds.start, at.thresholds.stop))
    with np.errstate(divide="ignore"):
        sd = np.diag(precision) ** -0.5
    m, tau, sigma = (log_scale_prior(model, i) for i in (at.size - 2, at.size - 1, at.dispersion))
    priors = GibbsPriors(
        coefficient_mean=r.prior_mean,
        coefficient_precision=r.prior_precision,
        precision=m,
        base_sd=tau,
        sigma=sigma,
        threshold_mean=mean,
        threshold_sd=sd,
    )
    outcome: Any = model.family.name
    data = (r.X, r.y, at.n_thresholds + 1, r.offset, r.unit, int(r.unit.max()) + 1)
    warmup = WARMUP if options.warmup is None else options.warmup
    for thin in [options.thin] if options.thin else SWEEPS:
        chains = [
            collapsed_gibbs(
                outcome,
                *data,
                priors,
                options.rng(2, i),
                draws=options.draws,
                warmup=warmup,
                thin=thin,
            )
            for i in range(options.chains)
        ]
        draws = Parameters.concatenate([_reported(r, chain) for chain in chains])
        strategy = f"Collapsed Gibbs sampling ({warmup} warm-up draws, {thin} sweeps for each draw)"
        posterior = Posterior(model, draws, options, {}, strategy)
        if posterior.verdict.converged:
            break
    return posterior


def _reported(arrays: Regression, chain: GibbsDraws) -> Parameters:
    model, labels = arrays.model, chain.labels
    mean = (chain.weights * chain.atoms).sum(axis=1)
    hyper = np.column_stack([chain.precision, chain.base_sd])
    if not model.effects.terms[0].columns:  # a row's label is that of the first of its cases
        labels = labels[:, (np.cumsum(model.sample.weights) - model.sample.weights).astype(int)]
    latent = {
        "dp_weights": chain.weights,
        "dp_atoms": chain.atoms - mean[:, None],
        "dp_mean": mean,
        "dp_scale": np.ones(len(mean)),
        "dp_labels": labels,
        "dp_clusters": count_clusters(chain.labels),
    }
    draws = arrays.reported(chain.coefficients, chain.sigma, chain.thresholds, hyper, mean)
    return replace(draws, latent=latent)
