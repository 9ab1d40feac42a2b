"""Independent draws from a model's prior, without Stan."""

from dataclasses import replace

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.effects import DirichletEffects, NormalEffects
from stanmodels.effects.dirichlet import Truncation, atoms_needed
from stanmodels.errors import PriorError
from stanmodels.model.specification import Model
from stanmodels.parameters import Parameters
from stanmodels.priors import Prior

MOST_REJECTION_ROUNDS = 2000


def draw_from_prior(model: Model, rng: np.random.Generator, size: int) -> Parameters:
    """The priors must be proper. A Dirichlet process's units get no labels here."""
    priors, at, effects = model.priors, model.layout, model.effects
    values = np.empty((size, at.size))
    for i, entry in enumerate(priors.entries):
        if isinstance(entry, Prior):
            below = entry.cdf(0.0) if priors.is_cut_at_zero(i) else 0.0
            values[:, i] = entry.quantile(below + (1 - below) * rng.random(size))
        elif entry is not None:
            values[:, i] = entry
    if priors.joint is not None:
        values[:, priors.joint_index] = priors.joint.sample(rng, size)
    on_thresholds = [p for p in priors.entries[at.thresholds] if isinstance(p, Prior)]
    values[:, at.thresholds] = _increasing(on_thresholds, values[:, at.thresholds], rng)

    hyper, latent = values[:, at.hyper], {}
    if isinstance(effects, NormalEffects):
        noise = rng.standard_normal((size, len(effects.grouping)))
        latent = {"group_effects": hyper[:, effects.grouping] * noise}
    elif isinstance(effects, DirichletEffects):
        sticks = Truncation(effects, atoms_needed(hyper[:, 0], last_weight=1e-5))
        latent = sticks.decode(values, hyper, rng.standard_normal((size, 2 * sticks.atoms - 1)))
    shift = np.zeros(size) + latent.get("dp_mean", 0.0)
    if priors.at_mean:
        shift -= values[:, at.slopes] @ model.x_mean
    draws = model.from_theta(at.moved(values, shift, model.design.has_intercept))
    return replace(draws, latent=latent)


def _increasing(priors: list[Prior], draws: Floats, rng: np.random.Generator) -> Floats:
    if len(set(priors)) <= 1:
        return np.sort(draws, axis=1)
    kept = draws[:0]
    for _ in range(MOST_REJECTION_ROUNDS):
        fresh = np.column_stack([prior.sample(rng, 5000) for prior in priors])
        kept = np.vstack([kept, fresh[(np.diff(fresh, axis=1) > 0).all(axis=1)]])
        if len(kept) >= len(draws):
            return kept[: len(draws)]
    raise PriorError("The thresholds' priors almost never come out increasing. Check their order.")
