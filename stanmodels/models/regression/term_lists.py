"""From a design to the terms of each of the family's parameters. A new term is listed here."""

from collections.abc import Collection, Mapping

from stanmodels.core.protocol import Record
from stanmodels.data import Design
from stanmodels.data.types import Sample
from stanmodels.models.regression.dirichlet.process import Dirichlet
from stanmodels.models.regression.families.family import Family
from stanmodels.models.regression.terms.constant import constant
from stanmodels.models.regression.terms.effect import Effect
from stanmodels.models.regression.terms.intercept import Intercept
from stanmodels.models.regression.terms.offset import Offset
from stanmodels.models.regression.terms.slopes import Slopes
from stanmodels.models.regression.terms.term import Term
from stanmodels.models.regression.terms.varying import Varying

TERMS: dict[str, type[Term]] = {x.name: x for x in (Intercept, Slopes, Offset, Varying, Dirichlet)}

# For each parameter that is not a constant: its terms by name, with what each has learnt.
Predictors = Mapping[str, Mapping[str, Record]]


def learn_predictors(
    design: Design, family: Family, sample: Sample, stated: Collection[str]
) -> Predictors:
    learnt = {name: term.learn(design, family, sample, stated) for name, term in TERMS.items()}
    return {"eta": {name: fields for name, fields in learnt.items() if fields is not None}}


def terms_of(design: Design, family: Family, predictors: Predictors) -> tuple[Term, ...]:
    """In the order of the summary's rows, which ends with the effects'."""
    terms: list[Term] = []
    for parameter in family.parameters:
        if parameter.name in predictors:
            learnt = predictors[parameter.name]
            terms += [TERMS[name](design, parameter, **fields) for name, fields in learnt.items()]
        else:
            terms.append(constant(design, parameter))
    return tuple(sorted(terms, key=lambda term: isinstance(term, Effect)))
