"""The log likelihood of one case given the parameters and all the other cases.

Where it can be done exactly, the case's own effect is integrated out given the rest of its group.
That leaves the cross-validation unchanged, and makes its importance weights far steadier.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from stanmodels.arrays import Floats, Ints
from stanmodels.effects import DirichletEffects, Effects, NormalEffects
from stanmodels.errors import LimitError
from stanmodels.families.links import normal_nodes
from stanmodels.model import Model
from stanmodels.model.density import row_log_likelihood, some_rows
from stanmodels.model.merging import WeightedRows, merge
from stanmodels.parameters import Parameters
from stanmodels.posterior import Posterior

BLOCK_CELLS = 2_000_000
MOST_CELLS = 250_000_000
MOST_CASES_INTEGRATED = 10


def distinct_rows(model: Model) -> tuple[WeightedRows, Ints]:
    """Rows that are equal, groups included, as one; and the place of each used row among them."""
    merged = merge(model.sample, Effects())
    return merged.rows, merged.row_of


def blocks(
    model: Model, draws: Parameters, rows: WeightedRows, wanted: Ints | None = None
) -> Iterator[tuple[Ints, Floats]]:
    """Places in `rows` with their log likelihoods, (draws, places), a bounded block at a time."""
    wanted = np.arange(len(rows.y)) if wanted is None else wanted
    step = max(1, BLOCK_CELLS // len(draws))
    unit = _integrated_unit(model, rows)
    if unit is not None:
        wanted = wanted[np.argsort(unit[wanted], kind="stable")]
    for first in range(0, len(wanted), step):
        places = wanted[first : first + step]
        if unit is None:
            yield places, row_log_likelihood(model, draws, some_rows(rows, places))
            continue
        with_mates = np.flatnonzero(np.isin(unit, unit[places]))
        values = _given_mates(model, draws, some_rows(rows, with_mates), unit[with_mates])
        yield places, values[:, np.searchsorted(with_mates, places)]


def log_likelihood(posterior: Posterior) -> Floats:
    if len(posterior.parameters) * len(posterior.model.sample.y) > MOST_CELLS:
        raise LimitError(f"draws x rows is over {MOST_CELLS:,}. fit.loo() works in blocks instead.")
    parts = []
    for part in posterior.each:
        rows, row_of = distinct_rows(part.model)
        table = np.empty((len(part.parameters), len(rows.y)))
        for places, values in blocks(part.model, part.parameters, rows):
            table[:, places] = values
        parts.append(part.by_chain(table[:, row_of]))
    return np.concatenate(parts)


def _integrated_unit(model: Model, rows: WeightedRows) -> Ints | None:
    """Each row's unit, in the grouping whose effect is integrated out."""
    effects = model.effects
    if isinstance(effects, DirichletEffects):
        return np.arange(len(rows.y)) if effects.per_row else rows.groups[0]
    if isinstance(effects, NormalEffects) and model.design.outcome.categories:
        # A few categorical answers have a likelihood smooth enough for a fixed grid.
        unit = rows.groups[effects.sizes.argmax()]
        return unit if np.bincount(unit, rows.weights).max() <= MOST_CASES_INTEGRATED else None
    return None


def _given_mates(model: Model, draws: Parameters, rows: WeightedRows, unit: Ints) -> Floats:
    from scipy import sparse

    effects, unit = model.effects, np.unique(unit, return_inverse=True)[1]
    counts = np.ones(len(unit)) if getattr(effects, "per_row", False) else rows.weights
    membership = sparse.csr_array((counts, (unit, np.arange(len(unit)))))
    if isinstance(effects, NormalEffects):
        draws = _as_mixture(effects, draws, np.bincount(unit, counts).max())
    parts = []
    for chunk in draws.chunks(len(unit) * draws.latent["dp_atoms"].shape[1]):
        eta, given = effects.predictor(chunk, rows)
        if isinstance(effects, NormalEffects):
            eta += effects.of_rows(given, rows, seed=0)
        used = given.latent["dp_weights"].any(axis=0)
        atoms = given.latent["dp_atoms"][:, used].T
        log_p = np.array(
            [
                model.family.log_likelihood(rows.y, rows.trials, eta + a[:, None], given)
                for a in atoms
            ]
        )
        with np.errstate(divide="ignore"):
            log_shares = np.log(given.latent["dp_weights"][:, used].T)[..., None]
        by_unit = (membership @ log_p.reshape(-1, len(unit)).T).T.reshape(*log_p.shape[:2], -1)
        joint = log_shares + by_unit
        parts.append(
            logsumexp(joint, axis=0)[:, unit] - logsumexp(joint[..., unit] - log_p, axis=0)
        )
    return np.concatenate(parts)


def _as_mixture(effects: NormalEffects, draws: Parameters, cases: float) -> Parameters:
    """The finest grouping's effects replaced by quadrature nodes, held as a process's atoms are."""
    finest = effects.sizes.argmax()
    sd = draws.hyper[:, finest]
    nodes, weights = normal_nodes(float(np.quantile(sd, 0.99) * np.sqrt(cases)))
    latent = {
        "group_effects": draws.latent["group_effects"] * (effects.grouping != finest),
        "dp_atoms": np.outer(sd, nodes),
        "dp_weights": np.tile(weights, (len(sd), 1)),
    }
    return replace(draws, latent=latent)
