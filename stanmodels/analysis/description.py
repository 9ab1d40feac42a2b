"""A fit in words: its model, sample, priors and caveats. Every printed form draws on this."""

from dataclasses import dataclass

import pandas as pd

from stanmodels.effects import DirichletEffects
from stanmodels.model import Model
from stanmodels.posterior import Posterior


@dataclass(frozen=True)
class Description:
    title: str  # "Ordered logit: PID ~ age"
    facts: dict[str, str]  # the sample, the scale, the groups and the sampling
    priors: pd.DataFrame
    notes: tuple[str, ...]
    warning: str  # goes above all else; empty if the fit converged


def describe(posterior: Posterior) -> Description:
    model, options = posterior.model, posterior.options
    design = model.design
    title = model.family.title
    if model.prior_only:
        title += ", prior only"
    elif design.weight_kind == "survey":
        title += ", survey-weighted pseudo-posterior"
    facts = {"N": _sample(model)}
    if design.outcome.categories:
        counted = zip(design.outcome.categories, model.counts, strict=True)
        joint = " < " if design.outcome.kind == "ordinal" else ", "
        scale = joint.join(f"{label} ({count:,.0f})" for label, count in counted)
        facts["Outcome"] = f"{design.label(design.outcome.name)}: {scale}"
    references = [
        f"{design.label(name)} = {coding.levels.names[coding.reference]}"
        for name, coding in design.codings.items()
        if coding.levels and any(f"{name}[T." in column for column in design.columns)
    ]
    if references:
        facts["Reference"] = ", ".join(references)
    if design.trials:
        facts["Trials"] = design.trials
    if design.effects:
        facts["Groups"] = ", ".join(
            f"{design.label(term.name)} ({len(term.levels):,})" if term.columns else "one per row"
            for term in design.effects
        )
    where = f", {options.engine} engine" if options.method != "gibbs" else ""
    facts["Sampling"] = (
        f"{posterior.strategy}; {posterior.chains} x {options.draws:,} draws{where}, "
        f"seed {options.seed}"
    )
    notices = (n for p in posterior.each for n in (*p.model.accounting.notices, *p.model.notices))
    notes = (*dict.fromkeys(notices), *_conventions(model))
    warning = "" if posterior.verdict.converged else str(posterior.verdict)
    return Description(f"{title}: {design.formula}", facts, prior_table(model), notes, warning)


def prior_table(model: Model) -> pd.DataFrame:
    """A row for each parameter: its `prior`, what that is `on`, and whether it is the `default`."""
    priors, at, effects = model.priors, model.layout, model.effects
    rows = {}
    locations = [at.intercept, *range(at.thresholds.start, at.thresholds.stop)]
    for i in sorted(range(at.size), key=lambda i: i != at.intercept):
        name = priors.names[i]
        if not name:
            continue
        on = []
        if i in locations:
            on += ["at the mean of x" if priors.at_mean else "at x = 0"] * bool(at.n_slopes)
            on += ["in increasing order"] * (i != at.intercept and at.n_thresholds > 1)
            if isinstance(effects, DirichletEffects) and not effects.rescaled:
                on.append("uncentred")
        if priors.entries[i] is None and len(priors.joint_index) > 1:
            on.append("jointly normal")
        if priors.is_cut_at_zero(i):
            on.append("cut off at 0")
        prior = f"fixed at {priors.entries[i]:g}" if priors.is_fixed(i) else str(priors.marginal(i))
        rows[name] = (prior, ", ".join(on), name not in priors.stated)
    return pd.DataFrame.from_dict(rows, orient="index", columns=["prior", "on", "default"])


def _sample(model: Model) -> str:
    account, design = model.accounting, model.design
    text = f"{model.n:,}"
    if design.weight_kind == "frequency":
        text += f" cases in {account.n_used:,} rows (frequency weights: {design.weights})"
    elif design.weight_kind == "survey":
        text += f" (survey weights: {design.weights})"
    if dropped := account.n_given - account.n_used:
        text += f"; {dropped:,} of {account.n_given:,} rows dropped"
    if account.missing:
        text += " (missing: " + ", ".join(f"{x} {n:,}" for x, n in account.missing.items()) + ")"
    return text


def _conventions(model: Model) -> list[str]:
    notes = []
    if model.design.weight_kind == "survey":
        notes.append(
            "Intervals are widened for the weighting, but not for clustering or strata. A "
            "pseudo-posterior has no marginal likelihood."
        )
    for term in model.effects.terms if model.effects.kind == "normal" else ():
        if len(term.levels) == model.n and model.family.kind in ("ordinal", "binary", "continuous"):
            notes.append(
                f"Each {term.name} has one row, so sd({term.name}) cannot be told from the error. "
                "It follows its prior, and so does the size of whatever is measured against it."
            )
    if isinstance(model.effects, DirichletEffects):
        location = "thresholds" if model.threshold_names else "intercept"
        notes.append(
            "With one answer for each unit, the effects cannot be told from the link's error. "
            f"The coefficients, the {location} and their priors are therefore on the identified "
            "scale, that of the model without effects, and dp_precision and dp_clusters mostly "
            "follow their prior."
            if model.effects.rescaled
            else f"The table has the {location} centred on the mean effect; the prior is on the "
            f"uncentred {location}."
        )
    return notes
