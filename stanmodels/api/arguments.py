"""Arguments that several public functions take."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from stanmodels import datasets
from stanmodels.api.result import Fit
from stanmodels.errors import ModelError
from stanmodels.posterior import Posterior

Fits = Mapping[str, Fit] | Sequence[Fit]


def named_posteriors(fits: Fits | Fit) -> dict[str, Posterior]:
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


def bundled_or_given(data: Any) -> Any:
    """A bundled data set, where `data` is its name and no file's."""
    if isinstance(data, str) and data in datasets.names() and not os.path.isfile(data):
        return datasets.load(data)
    return data
