"""A fit with all that ArviZ's functions and plots ask for."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import xarray as xr

from stanmodels.analysis.loo import MAX_CELLS, log_likelihood
from stanmodels.core.capabilities import Generative, Pointwise, Simulates
from stanmodels.core.datatree import SAMPLE_DIMS, to_datatree
from stanmodels.core.observations import Observations
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.errors import EvidenceError, LimitError, ModelError, PriorError
from stanmodels.inference.prior_sampling import prior_of


def to_arviz(posterior: Posterior[Model], thin: int) -> xr.DataTree:
    """A group that the model cannot have is left out."""
    posterior = _thinned(posterior, thin)
    model = posterior.model
    observed = model.observations() if model.has_data else None
    groups = _parameters(posterior)
    if isinstance(model, Generative) and not model.prior_only:
        with suppress(PriorError):  # an improper one has no draws
            prior = prior_of(posterior)
            groups |= _parameters(prior) | _simulated(prior, observed, "prior_predictive")
    source = "prior_predictive" if model.prior_only else "posterior_predictive"
    groups |= _simulated(posterior, observed, source)
    if observed and all(_same_outcomes(observed, part.model) for part in posterior.imputations):
        outcomes = _as_numbers(observed, observed.y)[_copies(observed)]
        groups["observed_data"] = xr.Dataset({_name(observed): ("case", outcomes)})
    has_likelihood = not (posterior.imputations or model.prior_only or model.why_no_likelihood())
    if isinstance(model, Pointwise) and model.has_data and has_likelihood:
        with suppress(EvidenceError):
            weights = model.cases().row_weights.astype(int)
            _check_size(posterior, weights.sum())
            values = np.repeat(log_likelihood(posterior), weights, axis=2)
            is_case = observed is not None and values.shape[2] == len(_copies(observed))
            dims = (*SAMPLE_DIMS, "case" if is_case else "left_out")
            groups["log_likelihood"] = xr.Dataset({_name(observed): (dims, values)})
    for name, group in groups.items():
        groups[name] = group.assign_coords(
            {x: range(n) for x, n in group.sizes.items() if x not in group.coords}
        )
    return xr.DataTree.from_dict(groups)


def _thinned(posterior: Posterior[Model], thin: int) -> Posterior[Model]:
    if (
        isinstance(thin, bool)
        or not isinstance(thin, int)
        or not 0 < 10 * thin <= posterior.options.draws
    ):
        raise ModelError(
            f"thin= must be a whole number that leaves 10 draws or more, not {thin!r}."
        )
    if thin == 1:
        return posterior
    kept = posterior.by_chain(np.arange(len(posterior.draws)))[:, ::thin]
    return replace(
        posterior,
        draws=posterior.draws.take(kept.ravel()),
        options=replace(posterior.options, draws=kept.shape[1]),
        statistics={name: x[:, ::thin] for name, x in posterior.statistics.items()},
        imputations=tuple(_thinned(part, thin) for part in posterior.imputations),
    )


def _parameters(posterior: Posterior[Model]) -> dict[str, xr.Dataset]:
    """Each coefficient is a variable of its own, which `var_names` can pick."""
    groups = {
        str(name): node.to_dataset() for name, node in to_datatree(posterior).children.items()
    }
    name = "prior" if posterior.model.prior_only else "posterior"
    own, arrays = groups[name], {}
    slopes = {x.name: x for x in posterior.model.variables if x.role == "coefficient" and x.dims}
    for key, array in own.data_vars.items():
        if key not in slopes:
            arrays[key] = array
            continue
        for place, row in enumerate(slopes[str(key)].rows):
            free = row.replace("/", "\u2215")  # a DataTree takes a slash for a path
            free += "_" if free in own.variables or free in SAMPLE_DIMS else ""
            arrays[free] = array.isel({array.dims[2]: place}, drop=True)
    own = xr.Dataset(arrays, attrs=own.attrs)
    # ArviZ's plots have a dimension of their own that is called group.
    return groups | {name: own.rename(group="group_") if "group" in own.variables else own}


def _simulated(
    posterior: Posterior[Model], observed: Observations | None, group: str
) -> dict[str, xr.Dataset]:
    if observed is None or not isinstance(posterior.model, Simulates):
        return {}
    _check_size(posterior, len(_copies(observed)))
    blocks = [
        block
        for model, draws, seed in posterior.parts()
        if isinstance(model, Simulates)
        for block in model.replicate(draws, seed, "known").outcomes()
    ]
    values = posterior.by_chain(_as_numbers(observed, np.vstack(blocks)))
    return {group: xr.Dataset({_name(observed): ((*SAMPLE_DIMS, "case"), values)})}


def _check_size(posterior: Posterior[Model], cases: int) -> None:
    if (cells := len(posterior.draws) * cases) > MAX_CELLS:
        raise LimitError(
            f"draws x cases is over {MAX_CELLS:,}. Pass thin={-(-cells // MAX_CELLS)}, which keeps "
            "fewer draws."
        )


def _copies(observed: Observations) -> np.ndarray:
    """Each case's row."""
    rows = np.arange(len(observed.y))
    is_counted = observed.weight_kind == "frequency"
    return np.repeat(rows, observed.weights.astype(int)) if is_counted else rows


def _as_numbers(observed: Observations, outcomes: np.ndarray) -> np.ndarray:
    """Categories by their codes where those are whole numbers, and otherwise by position."""
    if observed.kind == "continuous":
        return outcomes.astype(float, copy=False)
    whole, codes = outcomes.astype(np.int64, copy=False), observed.codes
    are_whole = all(isinstance(code, int | float) and code % 1 == 0 for code in codes)
    is_coded = codes and are_whole and observed.kind != "binary"
    return np.array(codes, dtype=np.int64)[whole] if is_coded else whole


def _same_outcomes(observed: Observations, model: Model) -> bool:
    own = model.observations()
    return own is not None and np.array_equal(own.y, observed.y)


def _name(observed: Observations | None) -> str:
    name = observed.name.replace("/", "\u2215") if observed else "y"
    return f"{name}_" if name in (*SAMPLE_DIMS, "case") else name
