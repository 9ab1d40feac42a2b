"""A regression in words: its model, sample, priors and caveats."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import pandas as pd

from stanmodels.core.description import Description
from stanmodels.formula.levels import show
from stanmodels.models.regression.row_sources import row_sources
from stanmodels.models.regression.survey import survey_words
from stanmodels.models.regression.termwise_prior import TermwisePrior

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

MAX_PRIORS_LISTED = 12


def describe(model: Regression) -> Description:
    design, priors = model.design, _prior_table(model)
    title, status = model.family.title, ""
    conventions = survey_words.conventions(design)
    if model.prior_only:
        title, status = f"{title}, prior only", "prior only"
    elif design.is_survey:
        title, status = f"{title}, {survey_words.kind(design)}", "pseudo-posterior"
    groups = {x.name: f"{x.size:,}" for x in design.effects if x.columns}
    return Description(
        "; ".join([f"{title}: {design.formula}", *_submodels(model)]),
        _facts(model),
        priors,
        ranges=_ranges(model),
        notices=(*model.accounting.notices, *_withheld(model)),
        cautions=model.notices,
        conventions=(*conventions, *(x for one in model.terms for x in one.conventions(model))),
        is_labelled=any(x in design.labels for x in (*design.predictors, *design.columns)),
        status=status,
        sizes={"N": f"{model.n:,}"} | {f"Groups: {design.label(x)}": n for x, n in groups.items()},
        topics={"Model": _sentence(model), "Reference categories": _references(model)},
        prior_statements=_prior_statements(model, priors),
        sources=row_sources(model),
        ratios=model.family.ratios,
    )


def _submodels(model: Regression) -> list[str]:
    return [
        f"{name} ~ {text.split('~')[-1].strip()}" for name, text in model.design.submodels.items()
    ]


def _facts(model: Regression) -> dict[str, str]:
    design = model.design
    facts = {"N": _sample(model)}
    if design.outcome.categories and not design.choice_sets:
        counted = zip(design.outcome.categories, model.counts, strict=True)
        joint = " < " if design.outcome.kind == "ordinal" else ", "
        scale = joint.join(f"{label} ({count:,.0f})" for label, count in counted)
        facts["Outcome"] = f"{design.label(design.outcome.name)}: {scale}"
    if references := _reference_levels(model):
        facts["Reference"] = ", ".join(f"{design.label(x)} = {y}" for x, y in references.items())
    if design.trials:
        facts["Trials"] = design.trials
    if design.survey:
        facts["Design"] = survey_words.sizes(design.survey)
    if design.effects:
        facts["Groups"] = ", ".join(
            f"{design.label(one.name)} ({one.size:,})" if one.columns else "one per row"
            for one in design.effects
        )
    return facts


def _ranges(model: Regression) -> str:
    """They show a code for a missing answer that no rule could know, such as 8 after 1 to 7."""
    design, found = model.design, []
    for name in design.predictors if model.has_data else ():
        column = model.sample.frame[name]
        if name not in design.levels and column.dtype.kind in "if":
            low, high = (show(x) if x % 1 == 0 else f"{x:.4g}" for x in column.agg(["min", "max"]))
            found.append(f"{name} {low} to {high}")
    return ", ".join(found)


def _withheld(model: Regression) -> list[str]:
    return [
        f"The labels and effects of {one.withheld:,} small groups of {one.name} were not saved."
        for one in model.design.effects
        if one.withheld
    ]


def _sample(model: Regression) -> str:
    account, design = model.accounting, model.design
    text = f"{model.n:,}"
    if design.choice_sets:
        text += f" choices among {account.n_used:,} rows"
    if design.weight_kind == "frequency":
        text += f" cases in {account.n_used:,} rows (frequency weights: {design.weights})"
    elif design.weight_kind == "survey":
        text += f" (survey weights: {design.weights})"
    if dropped := account.n_given - account.n_used:
        text += f"; {dropped:,} of {account.n_given:,} rows dropped"
    if account.missing:
        text += " (missing: " + ", ".join(f"{x} {n:,}" for x, n in account.missing.items()) + ")"
    return text


def _reference_levels(model: Regression) -> dict[str, str]:
    design = model.design
    outcome = design.outcome
    columns = [column for part in design.parts.values() for column in part.columns]
    return ({outcome.name: outcome.categories[outcome.reference]} if design.contrasts else {}) | {
        name: coding.levels.names[coding.reference]
        for name, coding in design.codings.items()
        if coding.levels and any(f"{name}[T." in column for column in columns)
    }


def _prior_table(model: Regression) -> pd.DataFrame:
    priors, table = model.priors, {}
    shown = {row: x for term in model.terms for row, x in term.shown_priors(model).items()}
    for row, variable in priors.variable_of.items():
        on = []
        if variable.location and (model.design.columns or model.restrictions):
            on.append(f"at the {priors.centre.name} of x" if priors.centre else "at x = 0")
        if variable.support == "ordered" and variable.size > 1:
            on.append("in increasing order")
        if variable.location and any(term.shifts_location for term in model.terms):
            on.append("uncentred")
        if row in priors.joint_rows and len(priors.joint_rows) > 1:
            on.append("jointly normal")
        if row in priors.termwise_rows:
            on += _termwise_notes(model, *priors.termwise_rows[row])
        if priors.is_cut_at_zero(row):
            on.append("cut off at 0")
        name = priors.name(row)
        prior = (
            f"fixed at {priors.entries[name]:g}" if row in priors.fixed else priors.marginal(row)
        )
        title, text, where = shown.get(row, (name, str(prior), ", ".join(on)))
        table[title] = (text, where, name not in priors.stated)
    return pd.DataFrame.from_dict(table, orient="index", columns=["prior", "on", "default"])


def _termwise_notes(model: Regression, prior: TermwisePrior, place: int) -> list[str]:
    notes = {
        f"times {_unit(model)}": prior.relative,
        "at the median of x": prior.is_shifted(place),
        "joint within its term": prior.is_shared(place),
    }
    return [note for note, holds in notes.items() if holds]


def _unit(model: Regression) -> str:
    return "the unexplained SD" if model.effects else "sigma"


# For the notes of a manuscript's table.


def _sentence(model: Regression) -> str:
    design, title = model.design, model.family.title
    title = title if model.family.is_eponym else title.lower()
    text = f"{title} of {design.label(design.outcome.name)}"
    if design.outcome.kind == "binary" and not design.choice_sets:
        text += " ({1} against {0})".format(*design.outcome.categories)
    if model.effects:
        text += " with " + " and ".join(effect.title for effect in model.effects)
    if design.is_survey:
        text += f"; a {survey_words.kind(design)}"
        text += f" ({survey_words.sizes(design.survey)})" if design.survey else ""
    elif design.weight_kind == "frequency":
        text += "; N counts frequency weights"
    return text + ("; drawn from the prior only, without the data." if model.prior_only else ".")


def _references(model: Regression) -> str:
    design, found = model.design, []
    for name, level in _reference_levels(model).items():
        levels = design.codings[name].levels if name in design.codings else design.scale
        if levels and levels.names != ("False", "True"):
            stem = re.sub(r"^(?:C|factor|as\.factor)\(([^,()]+)(?:,.*)?\)$", r"\1", name)
            found.append(f"{level} ({design.label(stem)})")
    return "; ".join(found) + "." if found else ""


def _prior_statements(model: Regression, table: pd.DataFrame) -> tuple[str, ...]:
    sharing: dict[str, list[str]] = {}
    for name, prior, on, default in table.itertuples():
        if default and name in model.priors.slope_rows:
            prior, on = _default_slopes(model, name), ""
        text = ", ".join(filter(None, [prior, on])) + (" (default)" if default else "")
        sharing.setdefault(text, []).append(name)
    parts = [f"{_collective(model, names)} {text}" for text, names in sharing.items()]
    if len(parts) > MAX_PRIORS_LISTED:
        parts[MAX_PRIORS_LISTED:] = [f"and {len(parts) - MAX_PRIORS_LISTED} more"]
    return tuple(parts)


def _default_slopes(model: Regression, row: str) -> str:
    if row not in model.priors.termwise_rows:
        return "normal with mean 0, scaled to the predictors"
    prior = model.priors.termwise_rows[row][0]
    kind = "Cauchy" if prior.df == 1 else f"Student-t({prior.df:g})"
    unit = f" and {_unit(model)}" if prior.relative else ""
    return f"{kind} about 0, scaled to the predictors{unit}"


def _collective(model: Regression, names: list[str]) -> str:
    words, stated = [], model.stated_priors
    thresholds = [row for x in model.priors.variables if x.role == "threshold" for row in x.rows]
    for word, members in {
        "coefficients": model.priors.slope_rows,
        "thresholds": thresholds,
    }.items():
        inside = [name for name in names if name in members]
        rest = word == "coefficients" and len(inside) > 1 and not any(x in stated for x in inside)
        rest = rest and all(x in inside or x in stated for x in members)
        if members and (len(inside) == len(members) or rest):
            words.append(word if len(inside) == len(members) else f"other {word}")
            names = [name for name in names if name not in inside]
    return ", ".join([*map(model.design.label, names), *words])
