"""The arguments of `stm.fit`: fitting by them, keeping them, and changing them for `update`."""

import os
from collections.abc import Mapping
from copy import copy
from dataclasses import fields, replace
from typing import Any

import pandas as pd

from stanmodels.api.arguments import Sampling, bundled_or_given, sampling_options
from stanmodels.core.posterior import Posterior
from stanmodels.data import DataOptions
from stanmodels.data.design import Design
from stanmodels.data.preparation import loaded
from stanmodels.data.stacked import unstacked
from stanmodels.errors import DataError, ModelError, PriorError, suggestion
from stanmodels.formula.editing import formula_parts, updated
from stanmodels.formula.parsing import parse_formula
from stanmodels.inference.sampling import sample_imputations, sample_posterior
from stanmodels.models.regression.families import family_named
from stanmodels.models.regression.model import Regression
from stanmodels.models.regression.specification import (
    Specification,
    specification_of,
    specify_imputations,
)
from stanmodels.priors import MultivariateNormal

Call = dict[str, Any]
READING = [field.name for field in fields(DataOptions)]
ARGUMENTS = [
    "data",
    "family",
    "priors",
    "prior_only",
    "executor",
    *READING,
    *Sampling.__annotations__,
]
ROUTES = ("nuts", "laplace", "short_hmc", "urn")  # those that "auto" takes
COPIES_ON_WRITE = int(pd.__version__.split(".")[0]) >= 3


def fitted(call: Call, former: Regression | None = None) -> Posterior[Regression]:
    """`former` is a model whose stated priors these are, some of which may no longer apply."""
    formula, data = call["formula"], call["data"]
    reading = DataOptions(**{name: call[name] for name in READING})
    wanted = Specification(
        formula, family_named(call["family"]), reading, call["priors"], call["prior_only"]
    )
    options = sampling_options({x: call[x] for x in Sampling.__annotations__ if x in call})
    if not isinstance(data, list | tuple):
        frame = loaded(formula, bundled_or_given(data), wanted.reading())
        used = parse_formula(formula, ["any other"], reading.submodels).columns
        parts = unstacked(frame, [*used, *reading.columns])
        data = parts if len(parts) > 1 else (parts or [frame])[0]
    is_imputed = isinstance(data, list | tuple)
    if former is not None and former.stated_priors:
        bare = Regression.specified(replace(wanted, priors=None), data[0] if is_imputed else data)
        wanted = replace(wanted, priors=_priors_that_apply(former, bare))
    if is_imputed:
        models = specify_imputations(Regression, wanted, data)
        return sample_imputations(models, options, call.get("executor"))
    return sample_posterior(Regression.specified(wanted, data), options)


def _priors_that_apply(old: Regression, new: Regression) -> dict[str, object]:
    names = {name for term in new.terms for name in term.prior_names()}
    names |= {"coefficients", *(variable.name for variable in new.priors.variables)}
    kept = {name: prior for name, prior in old.stated_priors.items() if name in names}
    is_joint = isinstance(kept.get("coefficients"), MultivariateNormal)
    if is_joint and old.design.columns != new.design.columns:
        raise PriorError("The MultivariateNormal was for other slopes. Give priors= anew.")
    return kept


def remembered(call: Mapping[str, Any]) -> Call:
    """As it is now, whatever the caller later does to the data or the working folder."""
    kept = {name: copy(x) if isinstance(x, dict | list) else x for name, x in call.items()}
    return kept | {"data": _snapshot(call["data"]), "executor": None}


def _snapshot(data: Any) -> Any:
    if isinstance(data, list | tuple):
        return [_snapshot(part) for part in data]
    if isinstance(data, pd.DataFrame):
        return data.copy(deep=not COPIES_ON_WRITE)
    is_file = isinstance(data, str | os.PathLike) and os.path.isfile(data)
    return os.path.abspath(data) if is_file else data


def recovered(posterior: Posterior[Regression]) -> Call:
    """For a fit that does not remember its call, as a loaded one does not. It lacks the data."""
    model, options = posterior.model, posterior.options
    design, wanted = model.design, specification_of(model)
    return {
        **{name: getattr(wanted.data_options, name) for name in READING},
        **{x: getattr(options, x) for x in ("chains", "draws", "warmup", "thin", "adapt_delta")},
        "family": model.family.name,
        "priors": dict(model.stated_priors),
        "prior_only": model.prior_only,
        "labels": {x: design.labels[x] for x in design.data_columns if x in design.labels},
        "missing": {x: codes for x, codes in design.missing_codes.items() if codes} or None,
        "method": "auto" if options.method in ROUTES else options.method,
    }


def changed(
    posterior: Posterior[Regression], call: Call, formula: str | None, changes: Mapping[str, Any]
) -> Call:
    """The scale of an outcome that is replaced goes with it."""
    for name in changes:
        if name not in ARGUMENTS:
            raise ModelError(f"There is no argument {name!r}. {suggestion(name, ARGUMENTS)}")
    design = posterior.model.design
    is_recovered = "data" not in call
    if is_recovered and "data" in changes and "missing" not in changes:
        _require_missing_codes(design)
    new = design.formula if formula is None else updated(design.formula, formula, design.candidates)
    kept = call | {"formula": new, "seed": posterior.options.seed}
    kept["priors"] = dict(posterior.model.stated_priors)
    if formula_parts(new)[0] != formula_parts(design.formula)[0]:
        kept |= {"order": None, "reference": None}
    return kept | dict(changes)


def _require_missing_codes(design: Design) -> None:
    """Format 1 lacks the outcome's, which new data would then bring in as answers."""
    outcome = parse_formula(design.formula, ["any other"], design.submodels).outcome
    if not set(outcome.columns) <= set(design.missing_codes):
        raise DataError(
            "This fit was saved by release 0.1.0, which did not keep the outcome's missing codes. "
            "With data=, pass missing= as for the first fit, or missing=None if it had none."
        )
