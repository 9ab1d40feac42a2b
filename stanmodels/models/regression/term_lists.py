"""From a design to the terms of each of the family's parameters. A new term is listed here."""

from collections.abc import Collection, Mapping

from stanmodels.core.protocol import Record
from stanmodels.data import Design
from stanmodels.data.types import Sample
from stanmodels.models.regression.dirichlet.process import Dirichlet
from stanmodels.models.regression.families.family import Family
from stanmodels.models.regression.terms.by_category import Ballot, ByCategory, Choice
from stanmodels.models.regression.terms.category_specific import CategorySpecific
from stanmodels.models.regression.terms.constant import Constant, Thresholds, constant
from stanmodels.models.regression.terms.effect import Effect
from stanmodels.models.regression.terms.intercept import Intercept
from stanmodels.models.regression.terms.offset import Offset
from stanmodels.models.regression.terms.probit_errors import ProbitErrors
from stanmodels.models.regression.terms.slopes import Slopes
from stanmodels.models.regression.terms.submodel import Submodel
from stanmodels.models.regression.terms.term import Term
from stanmodels.models.regression.terms.varying import Varying

OF_ETA = (Intercept, Slopes, ByCategory, Choice, Ballot, Offset, Varying, Dirichlet)
TERMS: dict[str, type[Term]] = {
    term.name: term for term in (*OF_ETA, Submodel, Thresholds, CategorySpecific, ProbitErrors)
}

# For each parameter that is not a constant: its terms by name, with what each has learnt.
Predictors = Mapping[str, Mapping[str, Record]]


def learn_predictors(
    design: Design, family: Family, sample: Sample, stated: Collection[str]
) -> Predictors:
    def learnt(*terms: type[Term]) -> dict[str, Record]:
        each = {term.name: term.learn(design, family, sample, stated) for term in terms}
        return {name: fields for name, fields in each.items() if fields is not None}

    found = {"eta": learnt(*OF_ETA)}
    for parameter in family.parameters:
        if parameter.name in design.submodels:
            found[parameter.name] = {
                Submodel.name: Submodel.learnt(design, parameter, sample, stated)
            }
        elif parameter.width == "errors":
            found[parameter.name] = learnt(ProbitErrors)
        elif parameter.width == "thresholds" and (specific := learnt(CategorySpecific)):
            found[parameter.name] = specific | {Thresholds.name: {}}
    return found


def terms_of(design: Design, family: Family, predictors: Predictors) -> tuple[Term, ...]:
    """In the order of the summary's rows, which ends with the effects'."""
    terms: list[Term] = []
    for parameter in family.parameters:
        if parameter.name in predictors:
            learnt = predictors[parameter.name]
            terms += [TERMS[name](design, parameter, **fields) for name, fields in learnt.items()]
        elif parameter.submodel != "only":
            terms.append(constant(design, parameter))
    return tuple(sorted(terms, key=lambda x: (isinstance(x, Effect), isinstance(x, Constant))))


def without_effects(predictors: Predictors) -> Predictors:
    kept = {name: x for name, x in predictors["eta"].items() if not issubclass(TERMS[name], Effect)}
    return {**predictors, "eta": kept}
