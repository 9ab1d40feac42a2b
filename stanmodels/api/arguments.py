"""Arguments that several public functions take."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from stanmodels import datasets
from stanmodels.api.result import Fit
from stanmodels.core.options import Options, checked_seed
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.errors import ModelError, suggestion
from stanmodels.waiting import shows_progress

Fits = Mapping[str, Fit] | Sequence[Fit]


def named_posteriors(fits: Fits | Fit) -> dict[str, Posterior[Model]]:
    if isinstance(fits, Fit):
        fits = [fits]
    if isinstance(fits, list | tuple):
        fits = {f"Model {number}": fit for number, fit in enumerate(fits, 1)}
    if not isinstance(fits, Mapping) or not fits:
        raise ModelError("Give fits by name, as in {'Base': fit, 'Full': other}.")
    for name, fit in fits.items():
        if not isinstance(fit, Fit):
            raise ModelError(f"{name!r} is a {type(fit).__name__}, not what stm.fit returns.")
    return {str(name): fit._posterior for name, fit in fits.items()}


def bundled_or_given(data: object) -> object:
    """A bundled data set, where `data` is its name and no file's."""
    if isinstance(data, str) and data in datasets.names() and not os.path.isfile(data):
        return datasets.load(data)
    return data


class Sampling(TypedDict, total=False):
    chains: int
    draws: int
    seed: int | None
    engine: str
    method: str
    warmup: int | None
    thin: int | None
    adapt_delta: float | None
    cores: int | None
    progress: bool | None


def chosen_method(method: str, engine: str) -> str:
    """Naming CmdStan without a method asks for Stan's own sampler."""
    return "nuts" if (method, engine) == ("auto", "cmdstan") else method


def sampling_options(stated: Mapping[str, Any], draws: int = 1000) -> Options:
    for name in stated:
        if name not in Sampling.__annotations__:
            raise ModelError(
                f"There is no argument {name!r}. {suggestion(name, Sampling.__annotations__)}"
            )
    given: dict[str, Any] = {"draws": draws, "method": "auto", **stated}
    given["method"] = chosen_method(given["method"], given.get("engine", "auto"))
    given["progress"] = shows_progress(given.get("progress"))
    given["seed"] = checked_seed(given.get("seed"))
    return Options(**given)
