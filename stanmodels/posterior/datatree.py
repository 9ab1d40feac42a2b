"""A posterior as ArviZ's DataTree."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from stanmodels.effects import NormalEffects
from stanmodels.posterior.draws import Posterior


def to_datatree(posterior: Posterior) -> xr.DataTree:
    """Slopes, thresholds and effects are arrays with labelled axes: netCDF restricts names."""
    model, draws = posterior.model, posterior.parameters
    design, effects = model.design, model.effects
    labelled: dict[str, tuple[str, Any, np.ndarray]] = {
        "coefficients": ("coefficient", design.columns, draws.coefficients),
        "thresholds": ("threshold", model.threshold_names, draws.thresholds),
    }
    if isinstance(effects, NormalEffects):
        labelled["sd"] = ("grouping", [term.name for term in effects.terms], draws.hyper)
    if effects.terms and effects.terms[0].columns:
        groups = [f"{term.name}[{level}]" for term in effects.terms for level in term.levels]
        labelled["effects"] = ("group", groups, posterior.unit_effects())
    labelled = {name: entry for name, entry in labelled.items() if len(entry[1])}
    in_arrays = {*design.columns, *model.threshold_names, *(effects.names * ("sd" in labelled))}
    scalars = {name: values for name, values in posterior.rows.items() if name not in in_arrays}
    coordinates = {"chain": range(posterior.chains), "draw": range(posterior.options.draws)}

    def dataset(arrays: Mapping[str, np.ndarray]) -> xr.Dataset:
        return xr.Dataset({n: (("chain", "draw"), x) for n, x in arrays.items()}, coordinates)

    parameters = dataset({name: posterior.by_chain(x) for name, x in scalars.items()})
    for name, (axis, labels, values) in labelled.items():
        parameters[name] = (("chain", "draw", axis), posterior.by_chain(values))
        parameters.coords[axis] = list(labels)
    parameters.attrs = {"inference_library": "stanmodels", "sample_dims": ["chain", "draw"]}
    tree = {"prior" if model.prior_only else "posterior": parameters}
    if posterior.statistics:
        tree["sample_stats"] = dataset(posterior.statistics)
    # Copied, so that nothing done to the tree can change the fit.
    return xr.DataTree.from_dict(tree).copy(deep=True)
