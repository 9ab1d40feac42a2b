"""The log likelihood of one case given the parameters and all the other cases.

Where it can be done exactly, the case's own effect is integrated out given the rest of its group.
That leaves the cross-validation unchanged, and makes its importance weights far steadier.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from stanmodels.arrays import Floats, Ints
from stanmodels.core.capabilities import Cases
from stanmodels.core.draws import Draws
from stanmodels.data.types import WeightedRows
from stanmodels.models.regression.likelihood import log_likelihood_at, row_log_likelihood
from stanmodels.models.regression.merging import merge
from stanmodels.models.regression.terms.effect import Effect, Nodes, shifted
from stanmodels.waiting import watched

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

BLOCK_CELLS = 2_000_000
LEFT_OUT = "one case (a row, or one of a row's frequency weight); the rest of its group stays in"


def cases_of(model: Regression) -> Cases:
    sample = model.sample
    if sample.rivals:  # a case is a choice set, whose likelihood is in its chosen row
        chosen = np.flatnonzero(sample.y)
        blocks, each = partial(_blocks, model, sample.take(chosen)), np.arange(len(chosen))
        return Cases(
            sample.weights[chosen], each, sample.frame.index[chosen], "one choice set", blocks
        )
    merged = merge(sample)
    blocks = partial(_blocks, model, merged.rows)
    integrated = bool(model.effects) and model.effects[-1].integrated_unit(merged.rows) is not None
    return Cases(sample.weights, merged.row_of, sample.frame.index, LEFT_OUT, blocks, integrated)


def _blocks(
    model: Regression, rows: WeightedRows, draws: Draws, wanted: Ints
) -> Iterator[tuple[Ints, Floats]]:
    step = max(1, BLOCK_CELLS // len(draws))
    effect = model.effects[-1] if model.effects else None
    unit = effect.integrated_unit(rows) if effect else None
    if unit is not None:
        wanted = wanted[np.argsort(unit[wanted], kind="stable")]
    for first in watched(range(0, len(wanted), step), "Leaving out cases"):
        places = wanted[first : first + step]
        if effect is None or unit is None:
            yield places, row_log_likelihood(model, draws, rows.take(places))
            continue
        with_mates = np.flatnonzero(np.isin(unit, unit[places]))
        values = _given_mates(model, effect, draws, rows.take(with_mates), unit[with_mates])
        yield places, values[:, np.searchsorted(with_mates, places)]


def _given_mates(
    model: Regression, effect: Effect, draws: Draws, rows: WeightedRows, unit: Ints
) -> Floats:
    from scipy import sparse

    unit = np.unique(unit, return_inverse=True)[1]
    counts = np.ones(len(unit)) if effect.per_row else rows.weights
    membership = sparse.csr_array((counts, (unit, np.arange(len(unit)))))
    every = effect.integration_nodes(draws, np.bincount(unit, counts).max())
    parts = []
    with_nodes = draws | {"nodes": every.effects, "node_weights": every.weights}
    for chunk in with_nodes.chunks(len(unit) * every.weights.shape[1]):
        values = model.evaluate(chunk, rows, leaving_out=(effect,))
        values = shifted(values, effect.not_integrated(chunk, rows))
        nodes = Nodes(chunk["nodes"], chunk["node_weights"]).used()
        log_p = log_likelihood_at(model, values, rows, nodes)
        by_unit = (membership @ log_p.reshape(-1, len(unit)).T).T.reshape(*log_p.shape[:2], -1)
        joint = nodes.log_weights.T[..., None] + by_unit
        parts.append(_log_total(joint.copy())[:, unit] - _log_total(joint[..., unit] - log_p))
    return np.concatenate(parts)


def _log_total(logs: Floats) -> Floats:
    """Over the nodes, in place: SciPy's logsumexp takes several times as long."""
    top = logs.max(axis=0)
    logs -= top
    return np.log(np.exp(logs, out=logs).sum(axis=0)) + top
