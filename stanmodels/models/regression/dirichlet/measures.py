"""The random distribution G, for samplers that keep only its occupied atoms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.errors import LimitError
from stanmodels.models.regression.dirichlet.partitions import count_clusters

if TYPE_CHECKING:
    from stanmodels.models.regression.dirichlet.process import Dirichlet
    from stanmodels.models.regression.model import Regression

_LEFT_OVER = 1e-4
_MAX_ATOMS_IN_ALL_DRAWS = 20_000_000


def draw_measures(
    labels: np.ndarray, occupied: Sequence[Floats], m: Floats, tau: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """G given each draw's partition and atoms, as padded weights and atoms."""
    measures = []
    for s, atoms in enumerate(occupied):
        shares = rng.dirichlet(np.r_[np.bincount(labels[s]), m[s]])
        # On the scale of -log(mass left), Beta(1, m) breaks are a Poisson process of rate m.
        span = np.log(max(shares[-1] / _LEFT_OVER, 1.0))
        if m[s] * span * len(labels) > _MAX_ATOMS_IN_ALL_DRAWS:
            raise LimitError(
                f"dp_precision reached {m[s]:,.0f}, which takes too many atoms to store. Give it "
                "a prior on smaller values, or use normal effects, which it then resembles."
            )
        breaks = np.sort(rng.uniform(0, span, rng.poisson(m[s] * span)))
        if span > 0:
            breaks = np.r_[breaks, span + rng.exponential() / m[s]]
        fresh = -np.diff(np.r_[1.0, np.exp(-breaks), 0.0]) * shares[-1]
        measures.append(
            np.array([np.r_[shares[:-1], fresh], np.r_[atoms, rng.normal(0, tau[s], len(fresh))]])
        )
    padded = np.zeros((2, len(labels), max(measure.shape[1] for measure in measures)))
    for s, measure in enumerate(measures):
        padded[:, s, : measure.shape[1]] = measure
    return padded[0], padded[1]


def named_measures(
    model: Regression, process: Dirichlet, labels: np.ndarray, weights: Floats, atoms: Floats
) -> dict[str, np.ndarray]:
    """From uncentred atoms. With dp(), a row's label is that of the first of its cases."""
    mean, cases = (weights * atoms).sum(axis=1), model.sample.weights
    first = (np.cumsum(cases) - cases).astype(int) if process.per_row else slice(None)
    return {
        "dp_weights": weights,
        "dp_atoms": atoms - mean[:, None],
        "dp_mean": mean,
        "dp_scale": np.ones(len(mean)),
        "dp_labels": labels[:, first],
        "dp_clusters": count_clusters(labels),
    }
