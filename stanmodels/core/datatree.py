"""A posterior as ArviZ's DataTree."""

import xarray as xr

from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model

SAMPLE_DIMS = ("chain", "draw")


def to_datatree(posterior: Posterior[Model]) -> xr.DataTree:
    """Arrays have labelled axes, since netCDF restricts names. Effects of single rows are too
    many to include."""
    model = posterior.model
    coordinates = {"chain": range(posterior.chains), "draw": range(posterior.options.draws)}
    arrays, axes = {}, dict[str, list[object]]()
    for variable in model.variables:
        if variable.is_summarised or (variable.role == "effect" and not variable.minor):
            values = model.values(variable.name, posterior.draws).astype(float, copy=False)
            shaped = posterior.by_chain(values.reshape(len(values), *variable.shape))
            arrays[variable.name] = ((*SAMPLE_DIMS, *variable.dims), shaped)
            axes |= dict(zip(variable.dims, map(list, variable.coords), strict=True))
    attributes = {"inference_library": "stanmodels", "sample_dims": list(SAMPLE_DIMS)}
    group = "prior" if model.prior_only else "posterior"
    tree = {group: xr.Dataset(arrays, coordinates | axes, attributes)}
    if posterior.statistics:
        statistics = {name: (SAMPLE_DIMS, x) for name, x in posterior.statistics.items()}
        tree["sample_stats"] = xr.Dataset(statistics, coordinates)
    # Copied, so that nothing done to the tree can change the fit.
    return xr.DataTree.from_dict(tree).copy(deep=True)
