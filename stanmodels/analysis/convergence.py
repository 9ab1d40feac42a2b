"""One verdict on anyone's draws."""

from typing import Any

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.classical.diagnostics import as_chains
from stanmodels.core.verdict import Verdict, judge
from stanmodels.errors import DataError
from stanmodels.numerics.mixing import MIN_DRAWS

_STATISTICS = ("diverging", "tree_depth", "energy")
_STAN_COLUMNS = dict(zip(("divergent__", "treedepth__", "energy__"), _STATISTICS, strict=True))


def diagnose(draws: Any) -> Verdict:
    """Whether chains have converged, in plain words, with what to do if not.

    Args:
        draws: A fit, an ArviZ DataTree, a DataFrame, or an array of (chains, draws, parameters).

    Examples:
        ```python
        stm.diagnose(fit.draws())
        ```
    """
    if isinstance(verdict := getattr(draws, "diagnose", lambda: None)(), Verdict):
        return verdict
    values, names, statistics = (_of_tree if hasattr(draws, "data_vars") else _of_table)(draws)
    if values.shape[1] < MIN_DRAWS:
        raise DataError(
            f"Chains of {values.shape[1]} draws are too short to diagnose. Run longer chains."
        )
    return judge(values, names, statistics, may_be_constant=["dp_clusters"])


def _of_table(draws: Any) -> tuple[Floats, list[str], dict[str, np.ndarray]]:
    """Stan's own columns, such as divergent__, are statistics and not parameters."""
    values, names = as_chains(draws)
    statistics = {
        _STAN_COLUMNS[x]: values[..., i] for i, x in enumerate(names) if x in _STAN_COLUMNS
    }
    kept = [i for i, name in enumerate(names) if name == "lp__" or not name.endswith("__")]
    if not kept:
        raise DataError("There are no draws to diagnose. Give at least one parameter's chain.")
    return values[..., kept], [names[i] for i in kept], statistics


def _of_tree(tree: Any) -> tuple[Floats, list[str], dict[str, np.ndarray]]:
    groups = getattr(tree, "children", {})
    arrays, names = [], []
    for name, variable in groups.get("posterior", groups.get("prior", tree)).data_vars.items():
        if {"chain", "draw"} <= set(variable.dims):
            variable = variable.transpose("chain", "draw", ...)
            arrays.append(variable.to_numpy().reshape(*variable.shape[:2], -1))
            axes = [variable[axis].to_numpy() for axis in variable.dims[2:]]
            for place in np.ndindex(variable.shape[2:]):
                label = ", ".join(str(axis[i]) for axis, i in zip(axes, place, strict=True))
                names.append(f"{name}[{label}]" if place else str(name))
    if not arrays:
        raise DataError("This has no posterior variables with the dimensions 'chain' and 'draw'.")
    recorded = groups["sample_stats"].data_vars if "sample_stats" in groups else {}
    statistics = {
        name: recorded[name].transpose("chain", "draw").to_numpy()
        for name in _STATISTICS
        if name in recorded
    }
    return np.concatenate(arrays, axis=2, dtype=float), names, statistics
