"""The outcome families. Each is a file here and one in stan/regression/families, found by name."""

from importlib import import_module
from pkgutil import iter_modules

from stanmodels.errors import ModelError, suggestion
from stanmodels.models.regression.families.family import Family

_MODULES = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
FAMILIES: dict[str, Family] = {
    module.FAMILY.name: module.FAMILY for module in _MODULES if hasattr(module, "FAMILY")
}

# What Stata, R and the textbooks call them.
ELSEWHERE = {
    "ordered_logit": "ologit polr clm cumulative ordinal ordinal_logit ordered_logistic meologit",
    "ordered_probit": "oprobit ordinal_probit meoprobit",
    "multinomial_logit": "mlogit mnl multinom multinomial categorical",
    "multinomial_probit": "mprobit mnp",
    "conditional_logit": "clogit cmclogit asclogit",
    "logit": "logistic bernoulli binary melogit",
    "normal": "gaussian ols lm ls linear regress",
    "student_t": "student t",
    "beta": "betareg",
    "negative_binomial": "nbreg negbin negbinomial nbinom nb",
    "zero_inflated_poisson": "zip zipoisson",
    "zero_inflated_negative_binomial": "zinb zinegbin zero_inflated_negbinomial",
}


def family_named(name: str) -> Family:
    if not isinstance(name, str) or name not in FAMILIES:
        raise ModelError(f"There is no family {name!r}. {suggestion(name, FAMILIES, ELSEWHERE)}")
    return FAMILIES[name]
