"""Gibbs sampling: normal regression, and the probits by data augmentation."""

from dataclasses import replace

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.model import Model
from stanmodels.model.conditionals import Regression, regression, variance_prior
from stanmodels.numerics.samplers.gibbs_normal import gibbs_normal
from stanmodels.numerics.samplers.gibbs_ordered_probit import gibbs_ordered_probit
from stanmodels.numerics.samplers.gibbs_probit import gibbs_probit
from stanmodels.parameters import Parameters
from stanmodels.posterior import Options, Posterior
from stanmodels.priors import Prior

WARMUP = 200
THIN = {"normal": 1, "probit": 4, "ordered_probit": 2}


def sample(model: Model, options: Options) -> Posterior:
    options = replace(options, engine="embedded")
    if model.effects.kind == "dp":
        from stanmodels.fitting.collapsed import sample as sample_collapsed

        return sample_collapsed(model, options)
    arrays = regression(model)
    warmup = WARMUP if options.warmup is None else options.warmup
    thin = options.thin or THIN[model.family.name]
    chains = [
        _chain(arrays, options.rng(2, chain), options.draws * thin, warmup)[::thin]
        for chain in range(options.chains)
    ]
    thinned = f", thinned by {thin}" * (thin > 1)
    strategy = f"Gibbs sampling ({warmup} warm-up iterations{thinned})"
    return Posterior(model, _reported(arrays, np.vstack(chains)), options, {}, strategy)


def _chain(r: Regression, rng: np.random.Generator, draws: int, warmup: int) -> Floats:
    model, prior = r.model, (r.prior_mean, r.prior_precision)
    if model.family.name == "normal":
        on_variance = variance_prior(model)
        y = r.y - r.offset
        chain = gibbs_normal(
            r.X, y, r.weights, *prior, on_variance, rng, draws=draws, warmup=warmup
        )
    elif model.family.name == "probit":
        chain = gibbs_probit(r.X, r.y, r.offset, *prior, rng, draws=draws, warmup=warmup)
    else:
        each = [p for p in model.priors.entries[model.layout.thresholds] if isinstance(p, Prior)]
        shared = len(set(each)) == 1

        def log_prior(thresholds: Floats, slopes: Floats) -> float:
            if shared:
                return float(each[0].logpdf(thresholds).sum())
            return float(sum(p.logpdf(t) for p, t in zip(each, thresholds, strict=True)))

        category, size = r.y.astype(int), len(each) + 1
        chain = gibbs_ordered_probit(
            r.X, category, size, r.offset, *prior, log_prior, rng, draws=draws, warmup=warmup
        )
    return chain.draws


def _reported(arrays: Regression, draws: Floats) -> Parameters:
    coefficients, rest = np.split(draws, [arrays.X.shape[1]], axis=1)
    none, zeros = rest[:, :0], np.zeros(len(draws))
    if arrays.model.family.name == "normal":
        return arrays.reported(coefficients, np.sqrt(rest[:, 0]), none, none, zeros)
    return arrays.reported(coefficients, zeros + 1, rest, none, zeros)
