"""A regression as JSON data and arrays. docs/saved-fits.md sets out the names."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, TypeVar

from stanmodels.core.protocol import Arrays, Record
from stanmodels.data import Accounting, Design
from stanmodels.io import frames
from stanmodels.models.regression.families import family_named
from stanmodels.models.regression.prior_set import PriorSet
from stanmodels.models.regression.term_lists import terms_of
from stanmodels.models.regression.terms.term import sampled_variables
from stanmodels.priors import prior_from_dict

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

R = TypeVar("R", bound="Regression")


def encode(model: Regression) -> tuple[Record, Arrays]:
    account = model.accounting
    record: Record = {
        "family": model.family.name,
        "design": json.loads(model.design.to_json()),
        "predictors": model.predictors,
        "priors": model.priors.to_record(),
        "stated_priors": {name: _plain(prior) for name, prior in model.stated_priors.items()},
        "prior_only": bool(model.prior_only),
        "far_tails": model.far_tails,
        "threads": model.threads,
        "n": model.n,
        "counts": dict(zip(model.design.outcome.categories, model.counts, strict=True)),
        "notices": model.notices,
        "accounting": {
            "given": account.n_given,
            "used": account.n_used,
            "missing": account.missing,
            "notices": account.notices,
        },
        "nesting": model.saved_nesting,
        "data": None,
    }
    if not model.has_data:
        return record, {}
    record["data"], columns = frames.encode(model.sample.frame)
    return record, columns | {"positions": model.sample.positions}


def decode(kind: type[R], record: Record, columns: Arrays) -> R:
    design = Design.from_json(json.dumps(record["design"]))
    family, account = family_named(record["family"]), record["accounting"]
    variables = sampled_variables(terms_of(design, family, record["predictors"]))
    sample = None
    if record["data"]:
        sample = design.sample(frames.decode(record["data"], columns), columns["positions"])
    return kind(
        design,
        sample,
        Accounting(account["given"], account["used"], account["missing"], (*account["notices"],)),
        family,
        record["predictors"],
        PriorSet.from_record(record["priors"], variables),
        n=record["n"],
        counts=tuple(record["counts"][name] for name in design.outcome.categories),
        stated_priors={
            name: prior_from_dict(prior) if isinstance(prior, dict) else prior
            for name, prior in record["stated_priors"].items()
        },
        prior_only=record["prior_only"],
        notices=tuple(record["notices"]),
        saved_nesting=[(list(key), list(names)) for key, names in record["nesting"]],
        far_tails=bool(record["far_tails"]),
        threads=int(record["threads"]),
    )


def _plain(prior: object) -> object:
    return prior.to_dict() if hasattr(prior, "to_dict") else float(str(prior))
