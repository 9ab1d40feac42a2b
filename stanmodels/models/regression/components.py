"""Sampling under mixture priors. A chain might never leave one component, so each combination of
components is fitted apart, and its marginal likelihood gives its share of the draws."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import softmax

from stanmodels.core.draws import Draws
from stanmodels.core.options import Options, Stream
from stanmodels.core.posterior import Posterior
from stanmodels.errors import LimitError, PriorError, StanModelsError
from stanmodels.priors import Mixture

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

MAX_COMBINATIONS = 16
MAX_SHARE_ERROR = 0.03  # the Monte Carlo error of a combination's probability


def mixtures_of(model: Regression) -> dict[str, Mixture]:
    return {name: x for name, x in model.priors.entries.items() if isinstance(x, Mixture)}


@dataclass(frozen=True)
class ByComponent:
    method: str

    def refusal(self, model: Regression) -> StanModelsError | None:
        if (count := prod(len(x.weights) for x in mixtures_of(model).values())) > MAX_COMBINATIONS:
            return LimitError(
                f"The mixture priors make {count:,} combinations of components, each of which is "
                f"fitted apart, and the limit is {MAX_COMBINATIONS}. Give fewer parameters a "
                "mixture, or use StudentT priors."
            )
        if model.design.is_survey:
            return PriorError(
                "A survey's pseudo-likelihood cannot weigh a mixture's components. Use stm.pool."
            )
        first = next(_combinations(model))[0]
        return first.methods()[self.method].refusal(first)

    def sample(self, model: Regression, options: Options) -> Posterior[Regression]:
        parts, logs, errors = [], [], []
        for number, (own, log_weight) in enumerate(_combinations(model)):
            seeded = options.branch(Stream.COMPONENT, number)
            parts.append(own.methods()[self.method].sample(own, seeded))
            # Any constant that an improper or restricted prior lacks is the same in all.
            estimator = own.estimators()["bridge"]
            judged = parts[-1]
            if estimator.sampler not in (None, judged.options.method):
                judged = own.methods()[estimator.sampler].sample(own, seeded)
            evidence = estimator.estimate(judged, seeded.rng(Stream.EVIDENCE), estimator.target_se)
            logs.append(log_weight + evidence.log)
            errors.append(evidence.se)
        shares, size = softmax(logs), len(parts[0].draws)
        problems = [x for part in parts for x in part.verdict.problems]
        if not (shares * (1 - shares) * errors).max() <= MAX_SHARE_ERROR:
            problems.append("The mixture's components could not be weighed: take more draws.")
        chosen = options.rng(Stream.COMPONENT).choice(len(parts), size, p=shares)
        draws = Draws.concatenate([x.draws for x in parts]).take(chosen * size + np.arange(size))
        likeliest = parts[int(shares.argmax())]
        strategy = (
            f"{likeliest.strategy}, for each component of the prior; their posterior "
            f"probabilities are {', '.join(f'{share:.2f}' for share in shares)}"
        )
        used = replace(likeliest.options, seed=options.seed)
        return Posterior(model, draws, used, {}, strategy, tuple(dict.fromkeys(problems)))


def _combinations(model: Regression) -> Iterator[tuple[Regression, float]]:
    """Each as a model, with its log prior weight. The last mixture's components run fastest."""
    priors, mixtures = model.priors, mixtures_of(model)
    cut = {priors.name(row) for row in priors.variable_of if priors.is_cut_at_zero(row)}
    each = (
        [(w, part) for w, part in zip(x.weights, x.components, strict=True) if w > 0]
        for x in mixtures.values()
    )
    for chosen in product(*each):
        entries = {name: part for name, (_, part) in zip(mixtures, chosen, strict=True)}
        log_weight = sum(np.log(weight) for weight, _ in chosen)
        log_weight += sum(float(entries[name].log_survival(0.0)) for name in cut & entries.keys())
        yield replace(model, priors=replace(priors, entries=priors.entries | entries)), log_weight
