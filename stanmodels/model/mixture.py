"""A Dirichlet-process model's likelihood at each atom, as the Stan program has it."""

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.model.merging import Merged
from stanmodels.model.specification import Model
from stanmodels.parameters import Parameters


def rows_at_atoms(model: Model, draws: Parameters, merged: Merged) -> Floats:
    """Each merged row's log likelihood at each atom: (draws, rows, atoms)."""
    rows = merged.rows
    eta, given = model.effects.predictor(draws, rows)
    atoms = given.latent["dp_atoms"].T
    log_p = np.zeros((len(atoms), *eta.shape))
    for h, atom in enumerate(atoms if not model.prior_only else ()):
        log_p[h] = model.family.log_likelihood(rows.y, rows.trials, eta + atom[:, None], given)
    return np.moveaxis(log_p, 0, 2)


def unit_log_joint(model: Model, draws: Parameters, merged: Merged) -> Floats:
    """log P(a unit's rows, and its having each atom): (draws, units, atoms)."""
    log_p = rows_at_atoms(model, draws, merged)
    assert merged.membership is not None
    by_unit = np.stack([merged.membership @ one_draw for one_draw in log_p])
    with np.errstate(divide="ignore"):
        return by_unit + np.log(draws.latent["dp_weights"])[:, None, :]
