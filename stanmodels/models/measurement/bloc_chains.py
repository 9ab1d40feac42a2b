"""Draws of the number of blocs, and of their profiles, from chains of partitions."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import softmax

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.options import Options, Stream
from stanmodels.core.posterior import Posterior
from stanmodels.inference.escalation import thinned
from stanmodels.inference.threaded_chains import Chain, until_converged
from stanmodels.models.measurement.bloc_sampler import log_joint, move, set_up

if TYPE_CHECKING:
    from stanmodels.models.measurement.blocs import Blocs

SWEEPS_FOR_NUMBER, SWEEPS_FOR_PROFILES = 8, 3  # between two draws
WARMUP = 100


def number_given_occupied(model: Blocs) -> Floats:
    """(occupied blocs, `model.numbers`)."""
    return softmax(log_joint(model, model.numbers)[:-1], axis=1)


def number_posterior(model: Blocs, draws: Draws) -> Floats:
    if model.is_fixed:
        return np.ones(1)
    return number_given_occupied(model)[draws["occupied"]].mean(axis=0)


def number_chain(model: Blocs, rng: np.random.Generator) -> Chain:
    (problem, state), up_to = set_up(model, model.numbers, rng), number_given_occupied(model)
    up_to = up_to.cumsum(axis=1)[:, :-1]
    while True:
        # Rounded, so that a partition has one value in all chains.
        log_density = round(move(problem, state, SWEEPS_FOR_NUMBER, rng), 6)
        occupied = np.count_nonzero(state.sizes)
        number = model.numbers[up_to[occupied].searchsorted(rng.random())]
        yield {"number": number, "occupied": occupied, "log_density": log_density}


def profile_chain(model: Blocs, rng: np.random.Generator) -> Chain:
    """Given `model.number`."""
    problem, state = set_up(model, [model.number], rng)
    while True:
        move(problem, state, SWEEPS_FOR_PROFILES, rng)
        share = rng.dirichlet(state.sizes[:-2] + model.share_concentration) + 1e-300
        yield {"share": share, "profile": model.normalised(rng.gamma(state.counts[:, :-2].T))}


class CollapsedGibbs:
    def refusal(self, model: Blocs) -> None:
        """It samples any number of blocs."""

    def sample(self, model: Blocs, options: Options) -> Posterior[Blocs]:
        options = replace(options, method="gibbs", engine="embedded")
        warmup = WARMUP if options.warmup is None else options.warmup
        first = profile_chain if model.is_fixed else number_chain

        def finish(draws: Draws, thin: int) -> Posterior[Blocs]:
            draws = model.completed(draws) if model.is_fixed else draws
            strategy = f"Collapsed Gibbs sampling ({warmup} warm-up iterations{thinned(thin)})"
            return Posterior(model, draws, options, {}, strategy)

        chains = [first(model, options.rng(Stream.CHAINS, i)) for i in range(options.chains)]
        posterior = until_converged(chains, options, warmup, finish, doublings=3)
        if model.is_fixed:
            return posterior
        # The profiles are those of the most probable number, from chains of their own.
        likeliest = model.numbers[number_posterior(model, posterior.draws).argmax()]
        given = replace(model, number=likeliest)
        fixed = self.sample(replace(given, numbers=[given.number]), options.branch(Stream.INITS))
        return replace(posterior, model=given, draws=posterior.draws | fixed.draws.arrays)
