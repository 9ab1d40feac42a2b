"""The outcome families. To add one, write its Python and Stan files and list it here."""

from stanmodels.errors import ModelError, suggestion
from stanmodels.families.base import Family
from stanmodels.families.beta_binomial import BetaBinomial
from stanmodels.families.binomial import Binomial
from stanmodels.families.logit import Logit
from stanmodels.families.negative_binomial import NegativeBinomial
from stanmodels.families.normal import Normal
from stanmodels.families.ordered_logit import OrderedLogit
from stanmodels.families.ordered_probit import OrderedProbit
from stanmodels.families.poisson import Poisson
from stanmodels.families.probit import Probit

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        OrderedLogit(),
        OrderedProbit(),
        Normal(),
        Logit(),
        Probit(),
        Binomial(),
        BetaBinomial(),
        Poisson(),
        NegativeBinomial(),
    )
}


def family_named(name: str) -> Family:
    if not isinstance(name, str) or name not in FAMILIES:
        raise ModelError(f"There is no family {name!r}. {suggestion(name, FAMILIES)}")
    return FAMILIES[name]
