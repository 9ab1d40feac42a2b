"""The outcome families. Each is a file here and one in stan/regression/families, found by name."""

from importlib import import_module
from pkgutil import iter_modules

from stanmodels.errors import ModelError, suggestion
from stanmodels.models.regression.families.family import Family

_MODULES = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
FAMILIES: dict[str, Family] = {
    module.FAMILY.name: module.FAMILY for module in _MODULES if hasattr(module, "FAMILY")
}


def family_named(name: str) -> Family:
    if not isinstance(name, str) or name not in FAMILIES:
        raise ModelError(f"There is no family {name!r}. {suggestion(name, FAMILIES)}")
    return FAMILIES[name]
