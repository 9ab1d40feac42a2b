"""Drawing each unit's atom, which the Stan program sums out."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import softmax

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.models.regression.likelihood import log_likelihood_at

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from stanmodels.models.regression.dirichlet.process import Dirichlet
    from stanmodels.models.regression.model import Regression


def membership(model: Regression, process: Dirichlet) -> csr_array:
    """How often each unit has each merged row. With dp(), a merged row stands for its units."""
    from scipy import sparse

    merged = model.merged
    if process.per_row:
        return sparse.eye_array(len(merged.rows), format="csr")
    unit = merged.source.groups[process.places[0]]
    return sparse.csr_array((merged.source.weights, (unit, merged.row_of)))


def with_labels(
    model: Regression, process: Dirichlet, draws: Draws, rng: np.random.Generator
) -> Draws:
    """The draws with `dp_labels` and `dp_clusters`."""
    rows, counts = model.merged.rows, membership(model, process)
    # With dp(), a row of frequency w is w units; the labels kept are its first one's.
    copies = model.sample.weights.astype(int) - 1 if process.per_row else np.zeros(1, dtype=int)
    labels, clusters = [], []
    atoms = draws["dp_atoms"].shape[1]
    for chunk in draws.chunks(len(model.sample) * atoms):
        nodes = process.integration_nodes(chunk)
        log_p: Floats = np.zeros((atoms, len(chunk), len(rows)))
        if not model.prior_only:
            values = model.evaluate(chunk, rows, leaving_out=(process,))
            log_p = log_likelihood_at(model, values, rows, nodes)
        by_unit = np.stack([counts @ one_draw for one_draw in np.moveaxis(log_p, 0, 2)])
        chances = softmax(by_unit + nodes.log_weights[:, None, :], axis=2)
        chances = chances[:, model.merged.row_of] if process.per_row else chances
        reached = np.cumsum(chances, axis=2)[..., :-1]
        label = (rng.random((*chances.shape[:2], 1)) > reached).sum(axis=2)
        occupied = np.zeros((len(chunk), atoms), dtype=bool)
        np.put_along_axis(occupied, label, True, axis=1)
        if copies.any():
            occupied |= rng.multinomial(copies, chances).any(axis=1)
        labels.append(label.astype(np.int16))
        clusters.append(occupied.sum(axis=1))
    return draws | {"dp_labels": np.concatenate(labels), "dp_clusters": np.concatenate(clusters)}
