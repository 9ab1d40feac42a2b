"""Collapsed Gibbs sampling of each token's topic (Griffiths and Steyvers, 2004)."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from stanmodels.arrays import Floats, Ints
from stanmodels.core.draws import Draws
from stanmodels.core.options import Options, Stream
from stanmodels.core.posterior import Posterior
from stanmodels.inference.escalation import thinned
from stanmodels.inference.threaded_chains import Chain, until_converged
from stanmodels.numerics.compiling import compiled

if TYPE_CHECKING:
    from stanmodels.models.measurement.topics import Topics

SWEEPS = 10  # between two draws
WARMUP = 100
FEW_TOKENS = 50_000


@partial(compiled, fastmath=True)
def _sweep(
    tokens: Ints, by_document: Floats, by_word: Floats, sweeps: int, rng: np.random.Generator
) -> None:
    """Each token is its document, word and topic. The counts include the priors'."""
    totals, number = by_word.sum(axis=0), by_word.shape[1]
    inverse, up_to = 1 / totals, np.empty(number)
    for _ in range(sweeps):
        for token in range(len(tokens)):
            document, word, topic = tokens[token, 0], tokens[token, 1], tokens[token, 2]
            for change in (-1.0, 1.0):
                if change > 0:
                    total = 0.0
                    for k in range(number):
                        total += by_document[document, k] * by_word[word, k] * inverse[k]
                        up_to[k] = total
                    chosen, topic = rng.random() * total, np.int32(0)
                    for k in range(number - 1):
                        topic += up_to[k] < chosen
                by_document[document, topic] += change
                by_word[word, topic] += change
                totals[topic] += change
                inverse[topic] = 1 / totals[topic]
            tokens[token, 2] = topic


def topic_chain(model: Topics, rng: np.random.Generator) -> Chain:
    counts, number = model.grid.values, model.number
    cells = np.argwhere(counts).repeat(counts[counts > 0], axis=0)
    tokens = np.ascontiguousarray(np.c_[cells, rng.integers(number, size=len(cells))], np.int32)
    by_document = np.full((len(counts), number), float(model.share_concentration))
    by_word = np.full((counts.shape[1], number), float(model.profile_concentration))
    np.add.at(by_document, (tokens[:, 0], tokens[:, 2]), 1)
    np.add.at(by_word, (tokens[:, 1], tokens[:, 2]), 1)
    while True:
        _sweep(tokens, by_document, by_word, SWEEPS, rng)
        share, profile = rng.gamma(by_document) + 1e-30, model.normalised(rng.gamma(by_word.T))
        share /= share.sum(axis=1, keepdims=True)
        yield {"share": share.astype(np.float32), "profile": profile.astype(np.float32)}


class TopicGibbs:
    def refusal(self, model: Topics) -> None:
        """It samples any topic model."""

    def sample(self, model: Topics, options: Options) -> Posterior[Topics]:
        options = replace(options, method="gibbs", engine="embedded")
        warmup = WARMUP if options.warmup is None else options.warmup

        def finish(draws: Draws, thin: int) -> Posterior[Topics]:
            effort = f"{SWEEPS} sweeps for each draw, {warmup} warm-up draws{thinned(thin)}"
            strategy = f"Collapsed Gibbs sampling ({effort})"
            return model.judged(Posterior(model, model.completed(draws), options, {}, strategy))

        chains = [model.chain(options.rng(Stream.CHAINS, i)) for i in range(options.chains)]
        is_small = model.grid.values.sum() < FEW_TOKENS
        return until_converged(chains, options, warmup, finish, doublings=4 if is_small else 2)
