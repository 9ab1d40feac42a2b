"""What a user asks for, and the regression that it makes of some data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from stanmodels.data import Accounting, DataOptions, Design, Sample, prepare
from stanmodels.errors import DataError, ModelError, Option, suggestion
from stanmodels.models.regression.families.family import Family
from stanmodels.models.regression.identification import check_identification
from stanmodels.models.regression.prior_choice import (
    checked_priors,
    choose_priors,
    with_defaults_of,
)
from stanmodels.models.regression.survey.group_weights import check_effects
from stanmodels.models.regression.term_lists import learn_predictors, terms_of
from stanmodels.priors import MultivariateNormal

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

R = TypeVar("R", bound="Regression")
Prepared = tuple[Design, Sample, Accounting]


@dataclass(frozen=True)
class Specification:
    formula: str
    family: Family
    data_options: DataOptions = field(default_factory=DataOptions)
    priors: Mapping[str, object] | None = None
    prior_only: bool = False

    def reading(self) -> DataOptions:
        """The options, checked against the family, with the submodels that it always has."""
        options, family = self.data_options, self.family
        if family.has_choice_sets and not options.set_columns:
            raise ModelError(
                "A conditional logit needs ",
                Option("choice_set"),
                ", the column that says which rows were the alternatives of one choice.",
            )
        if options.choice_set is not None and not family.has_choice_sets:
            raise ModelError(Option("choice_set"), " is for the conditional_logit family.")
        given = {} if options.submodels is None else options.submodels
        if not isinstance(given, Mapping):
            raise ModelError(
                "submodels maps a parameter to its predictors, as in {'zero': '~ age'}."
            )
        known = {x.name: x.submodel for x in family.parameters if x.submodel != "never"}
        for name in given:
            if name not in known:
                hint = suggestion(name, known) or "It takes none."
                raise ModelError(f"The {family.name} family has no submodel {name!r}. {hint}")
        always = {name: "~ 1" for name, kind in known.items() if kind == "always"}
        return replace(options, submodels=always | dict(given))

    def prepared(self, data: object) -> Prepared:
        design, sample, accounting = prepare(self.formula, data, self.family.kind, self.reading())
        self.family.check(design.outcome.name, sample)
        return design, sample, accounting


def specify(kind: type[R], wanted: Specification, data: object) -> R:
    return _built(kind, wanted, *wanted.prepared(data))


def specify_imputations(kind: type[R], wanted: Specification, data: Sequence[object]) -> list[R]:
    """The first's knots, centres and default priors serve all, or the draws could not be pooled."""
    if not data:
        raise DataError("The list of imputed data sets is empty.")
    models = [specify(kind, wanted, data[0])]
    first = models[0]
    for number, one in enumerate(data[1:], 2):
        design, sample, accounting = wanted.prepared(one)
        _require_same_model(number, design, sample, first)
        sample = first.design.sample(sample.frame, sample.positions)
        model = _built(kind, wanted, first.design, sample, accounting)
        models.append(replace(model, priors=first.priors, predictors=first.predictors))
    return models


def specification_of(model: Regression) -> Specification:
    """For data that are already clean, as `model.sample.frame` is."""
    design = model.design
    options = DataOptions(
        order=design.codes or None,
        trials=design.trials,
        frequency_weights=design.weights if design.weight_kind == "frequency" else None,
        survey_weights=design.weights if design.weight_kind == "survey" else None,
        clusters=design.survey.clusters if design.survey else None,
        strata=design.survey.strata if design.survey else None,
        reference=design.codes[design.outcome.reference] if design.contrasts else None,
        choice_set=design.choice_sets.columns if design.choice_sets else None,
        submodels=design.submodels,
    )
    return Specification(
        design.formula, model.family, options, model.stated_priors, model.prior_only
    )


def with_priors(model: R, stated: Mapping[str, object]) -> R:
    restated: set[str] = set()
    for variable in model.priors.variables:
        if variable.name in stated or variable.square in stated:
            restated |= {*variable.rows, variable.square}
        restated |= set(variable.slopes if "coefficients" in stated else ())
    for term in model.terms:
        restated |= {
            x for name, rows in term.shared_names().items() if name in stated for x in rows
        }
    kept = {name: prior for name, prior in model.stated_priors.items() if name not in restated}
    wanted = replace(specification_of(model), priors=kept | dict(stated))
    changed = _built(type(model), wanted, model.design, model.sample, model.accounting)
    return replace(changed, priors=with_defaults_of(changed.priors, model.priors))


def with_formula(model: R, formula: str) -> R:
    """On the same rows, with the stated priors of those slopes that it still has."""
    wanted = replace(specification_of(model), formula=formula)
    design, sample, accounting = wanted.prepared(model.sample.frame)
    gone = set(model.design.columns) - set(design.columns)
    kept = {name: prior for name, prior in model.stated_priors.items() if name not in gone}
    if gone and isinstance(kept.get("coefficients"), MultivariateNormal):
        del kept["coefficients"]
    design = replace(design, survey=model.design.survey)
    return _built(type(model), replace(wanted, priors=kept), design, sample, accounting)


def on_rows(model: R, kept: np.ndarray) -> R:
    wanted = specification_of(model)
    design, sample, accounting = wanted.prepared(model.sample.frame[kept])
    design = replace(design, labels=model.design.labels, missing_codes=model.design.missing_codes)
    notice = f"{(~kept).sum():,} complete row(s) were dropped because another model lacks them."
    accounting = replace(
        model.accounting, n_used=accounting.n_used, notices=(*accounting.notices, notice)
    )
    sample = replace(sample, positions=model.sample.positions[kept])
    return _built(type(model), wanted, design, sample, accounting)


def _built(
    kind: type[R], wanted: Specification, design: Design, sample: Sample, accounting: Accounting
) -> R:
    if design.is_survey and design.effects:
        check_effects(design, sample)
    family, categories = wanted.family, len(design.outcome.categories)
    stated = checked_priors(wanted.priors)
    predictors = learn_predictors(design, family, sample, stated)
    terms = terms_of(design, family, predictors)
    priors = choose_priors(stated, terms, design, family, sample)
    if not priors.free:
        raise ModelError("This model has nothing to estimate. Add an intercept or a predictor.")
    counts = np.bincount(sample.y.astype(int), sample.weights, categories) if categories else ()
    cautions = [caution for term in terms for caution in term.cautions(sample)]
    model = kind(
        design,
        sample,
        accounting,
        family,
        predictors,
        priors,
        n=round(sample.y.sum() if design.choice_sets else sample.weights.sum()),
        counts=tuple(map(float, counts)),
        stated_priors=stated,
        notices=()
        if wanted.prior_only
        else (*check_identification(design, sample, priors), *cautions),
    )
    return model.without_likelihood() if wanted.prior_only else model


def _require_same_model(number: int, design: Design, sample: Sample, first: Regression) -> None:
    aspects = {
        "number of complete rows": (len(sample), len(first.sample)),
        "outcome categories": (design.outcome.categories, first.design.outcome.categories),
        "coefficients": (
            [x.columns for x in design.parts.values()],
            [x.columns for x in first.design.parts.values()],
        ),
        "factor levels": (design.levels, first.design.levels),
        "groups": (design.effects, first.design.effects),
        "clusters and strata": (design.survey, first.design.survey),
    }
    for aspect, (own, expected) in aspects.items():
        if own != expected:
            raise DataError(
                f"Imputation {number} differs from the first in its {aspect}: {str(own)[:200]} "
                f"against {str(expected)[:200]}. A list must hold imputations of one data set, "
                "with the same rows, levels and groups; ",
                Option("order"),
                " declares an outcome's scale.",
            )
