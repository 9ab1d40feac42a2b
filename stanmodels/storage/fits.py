"""One fit as JSON data and named arrays. The names here are the format's: they never change."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np

from stanmodels.data import Design
from stanmodels.data.types import Accounting
from stanmodels.effects import DirichletEffects, Effects, NormalEffects
from stanmodels.families import Family, family_named
from stanmodels.model import Model
from stanmodels.model.layout import Layout
from stanmodels.model.prior_choice import threshold_names
from stanmodels.model.prior_set import PriorSet
from stanmodels.parameters import Parameters
from stanmodels.posterior import Options, Posterior, Verdict
from stanmodels.priors import prior_from_dict
from stanmodels.storage import frames
from stanmodels.storage.container import Arrays

OPTIONS = ("seed", "chains", "draws", "engine", "method", "warmup", "thin", "adapt_delta", "cores")


def under(group: str, arrays: Arrays) -> Arrays:
    start = f"{group}/"
    return {name.removeprefix(start): x for name, x in arrays.items() if name.startswith(start)}


def run_record(posterior: Posterior) -> dict[str, Any]:
    """How the draws were made."""
    options = {name: getattr(posterior.options, name) for name in OPTIONS}
    return {
        "options": {name: np.asarray(value).item() for name, value in options.items()},
        "strategy": posterior.strategy,
        "problems": posterior.problems,
        "versions": posterior.versions,
    }


def restored_run(record: dict[str, Any]) -> dict[str, Any]:
    """`run_record` as arguments of Posterior."""
    return {
        "options": Options(**{name: record["options"][name] for name in OPTIONS}),
        "strategy": record["strategy"],
        "problems": tuple(record["problems"]),
        "versions": record["versions"],
    }


def encode(posterior: Posterior, data: bool) -> tuple[dict[str, Any], Arrays]:
    model, draws = posterior.model, posterior.parameters
    design, effects, account = model.design, model.effects, model.accounting
    names = _names(design, model.family, effects)
    reported = model.theta(draws)
    reported[:, model.layout.dispersion] = draws.dispersion  # sigma, whatever its prior is on
    record = run_record(posterior) | {
        "family": model.family.name,
        "design": json.loads(design.to_json()),
        "parameters": [name for name in names if name],
        "priors": model.priors.to_dict(),
        "given_priors": {
            name: prior.to_dict() if hasattr(prior, "to_dict") else float(prior)
            for name, prior in model.given_priors.items()
        },
        "prior_only": bool(model.prior_only),
        "x_mean": dict(zip(design.columns, model.x_mean.tolist(), strict=True)),
        "n": model.n,
        "counts": dict(zip(design.outcome.categories, model.counts, strict=True)),
        "notices": model.notices,
        "accounting": {
            "given": account.n_given,
            "used": account.n_used,
            "missing": account.missing,
            "notices": account.notices,
        },
        "data": None,
    }
    arrays = {"parameters": reported[:, [bool(name) for name in names]]}
    arrays |= {f"latent/{name}": values for name, values in draws.latent.items()}
    arrays |= {f"statistics/{name}": values for name, values in posterior.statistics.items()}
    if isinstance(effects, DirichletEffects):
        record["error_variance"] = effects.error_variance
        if effects.per_row and not data:
            del arrays["latent/dp_labels"]
            record["verdict"] = asdict(posterior.verdict)
    if data:
        record["data"], columns = frames.encode(model.sample.frame)
        columns["positions"] = model.sample.positions
        arrays |= {f"data/{name}": values for name, values in columns.items()}
    return record, arrays


def decode(record: dict[str, Any], arrays: Arrays) -> Posterior:
    model = _model(record, under("data", arrays))
    reported = dict(zip(record["parameters"], arrays["parameters"].T, strict=True))
    size, latent = len(arrays["parameters"]), under("latent", arrays)
    names = _names(model.design, model.family, model.effects)
    theta = np.column_stack([reported[name] if name else np.zeros(size) for name in names])
    if not model.family.dispersion:
        theta[:, model.layout.dispersion] = 1
    if "verdict" in record:
        latent["dp_labels"] = np.empty((size, 0), dtype=np.int16)
    at = model.layout
    draws = Parameters(
        theta[:, at.slopes],
        theta[:, at.intercept],
        theta[:, at.dispersion],
        theta[:, at.thresholds],
        theta[:, at.hyper],
        latent,
    )
    statistics = under("statistics", arrays)
    posterior = Posterior(model, draws, statistics=statistics, **restored_run(record))
    if verdict := record.get("verdict"):
        # It rested in part on the rows' own effects, which are gone, so it cannot be found again.
        vars(posterior)["verdict"] = Verdict(**verdict | {"problems": tuple(verdict["problems"])})
    return posterior


def _model(record: dict[str, Any], columns: Arrays) -> Model:
    design = Design.from_json(json.dumps(record["design"]))
    family, account = family_named(record["family"]), record["accounting"]
    effects = NormalEffects(design.effects) if design.effects else Effects()
    if design.effects and design.effects[0].kind == "dp":
        effects = DirichletEffects(design.effects, record["error_variance"])
    layout = Layout(len(design.columns), len(threshold_names(design)), len(effects.names))
    rows = None
    if record["data"]:
        rows = design.sample(frames.decode(record["data"], columns), columns["positions"])
    return Model(
        design,
        rows,
        Accounting(account["given"], account["used"], account["missing"], (*account["notices"],)),
        family,
        effects,
        PriorSet.restored(record["priors"], layout, _names(design, family, effects)),
        x_mean=np.array([record["x_mean"][name] for name in design.columns], dtype=float),
        n=record["n"],
        counts=tuple(record["counts"][name] for name in design.outcome.categories),
        given_priors={
            name: prior_from_dict(prior) if isinstance(prior, dict) else prior
            for name, prior in record["given_priors"].items()
        },
        prior_only=record["prior_only"],
        notices=tuple(record["notices"]),
    )


def _names(design: Design, family: Family, effects: Effects) -> tuple[str, ...]:
    """In the order of the layout, with "" for a parameter that the model lacks."""
    intercept, dispersion = "Intercept" * design.has_intercept, family.dispersion or ""
    return (*design.columns, intercept, dispersion, *threshold_names(design), *effects.names)
