"""Gibbs sampling: normal regression, and the probits by data augmentation."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.classical.chain import Chain
from stanmodels.classical.gibbs_normal import gibbs_normal
from stanmodels.classical.gibbs_ordered_probit import gibbs_ordered_probit
from stanmodels.classical.gibbs_probit import gibbs_probit
from stanmodels.core.options import Options, Stream
from stanmodels.core.posterior import Posterior
from stanmodels.errors import StanModelsError
from stanmodels.inference.escalation import thinned
from stanmodels.models.regression import conditionals
from stanmodels.models.regression.conditionals import LinearModel

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

WARMUP = 200
THIN = {"normal": 1, "probit": 4, "ordered_probit": 2}


class Gibbs:
    def refusal(self, model: Regression) -> StanModelsError | None:
        return conditionals.refusal(model)

    def sample(self, model: Regression, options: Options) -> Posterior[Regression]:
        linear = LinearModel.of(model)
        warmup = WARMUP if options.warmup is None else options.warmup
        thin = options.thin or THIN[model.family.name]
        run = partial(_sampler(linear), draws=options.draws * thin, warmup=warmup)
        chains = [
            run(options.rng(Stream.CHAINS, chain)).draws[::thin] for chain in range(options.chains)
        ]
        coefficients, rest = np.split(np.vstack(chains), [linear.X.shape[1]], axis=1)
        is_normal = model.family.name == "normal"
        others = {"sigma": np.sqrt(rest[:, 0])} if is_normal else {"thresholds": rest}
        draws = linear.reported(coefficients, others, np.zeros(len(rest)))
        strategy = f"Gibbs sampling ({warmup} warm-up iterations{thinned(thin)})"
        return Posterior(model, draws, replace(options, engine="embedded"), {}, strategy)


def _sampler(linear: LinearModel) -> Callable[..., Chain]:
    model, rows, X = linear.model, linear.rows, linear.X
    prior, correction = linear.working_prior()
    if model.family.name == "normal":
        y, on_variance = rows.y - rows.offset, conditionals.variance_prior(model)
        return partial(gibbs_normal, X, y, rows.weights, *prior, on_variance, correction=correction)
    if model.family.name == "probit":
        return partial(gibbs_probit, X, rows.y, rows.offset, *prior, correction=correction)
    each = [model.priors.marginal(row) for row in conditionals.threshold_rows(model)]
    shared = len(set(each)) == 1

    def log_prior(thresholds: Floats, slopes: Floats) -> float:
        total = float(correction(slopes)) if correction else 0.0
        if shared:
            return total + float(each[0].logpdf(thresholds).sum())
        return total + float(sum(p.logpdf(t) for p, t in zip(each, thresholds, strict=True)))

    category, size = rows.y.astype(int), len(each) + 1
    return partial(gibbs_ordered_probit, X, category, size, rows.offset, *prior, log_prior)
