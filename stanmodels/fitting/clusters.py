"""Drawing each unit's cluster, which the Stan program sums out."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from stanmodels.effects import DirichletEffects
from stanmodels.model import Model
from stanmodels.model.mixture import unit_log_joint
from stanmodels.parameters import Parameters


def with_clusters(model: Model, draws: Parameters, rng: np.random.Generator) -> Parameters:
    """The draws with `dp_labels` and `dp_clusters`."""
    assert isinstance(model.effects, DirichletEffects)
    merged = model.merged
    per_row = model.effects.per_row
    # With dp(), a row of frequency w is w units; the labels kept are its first one's.
    copies = model.sample.weights.astype(int) - 1 if per_row else np.zeros(1, dtype=int)
    labels, clusters = [], []
    atoms = draws.latent["dp_atoms"].shape[1]
    for chunk in draws.chunks(len(model.sample.y) * atoms):
        chances = softmax(unit_log_joint(model, chunk, merged), axis=2)
        chances = chances[:, merged.row_of] if per_row else chances
        reached = np.cumsum(chances, axis=2)[..., :-1]
        label = (rng.random((*chances.shape[:2], 1)) > reached).sum(axis=2)
        occupied = np.zeros((len(chunk), atoms), dtype=bool)
        np.put_along_axis(occupied, label, True, axis=1)
        if copies.any():
            occupied |= rng.multinomial(copies, chances).any(axis=1)
        labels.append(label.astype(np.int16))
        clusters.append(occupied.sum(axis=1))
    drawn = {"dp_labels": np.concatenate(labels), "dp_clusters": np.concatenate(clusters)}
    return replace(draws, latent=draws.latent | drawn)
