"""`stm.fit_stan`, and the fit that it returns."""

from collections.abc import Mapping
from os import PathLike

import numpy as np

from stanmodels.api.arguments import Sampling, sampling_options
from stanmodels.api.result import Fit
from stanmodels.core.posterior import Posterior
from stanmodels.inference.sampling import sample_posterior
from stanmodels.models.custom.stan_program import StanProgram


class ProgramFit(Fit):
    """The fit of a handwritten Stan program."""

    _posterior: Posterior[StanProgram]

    @property
    def data(self) -> dict[str, np.ndarray]:
        """The variables that the program's data block declares."""
        return {name: values.copy() for name, values in self._posterior.model.data.items()}


def fit_stan(
    program: str | PathLike[str],
    data: Mapping[str, object] | str | PathLike[str] | None = None,
    *,
    labels: Mapping[str, str] | None = None,
    chains: int = 4,
    draws: int = 1000,
    seed: int | None = None,
    engine: str = "auto",
    method: str = "auto",
    warmup: int | None = None,
    thin: int | None = None,
    adapt_delta: float | None = None,
    cores: int | None = None,
    progress: bool | None = None,
) -> ProgramFit:
    """Fit your own Stan program.

    program: its path or its text.
    data: maps the data block's names to numbers, arrays or columns; or the path of a JSON file.
    labels: maps a summary row, such as "beta[1]", to a label to show.
    method: "auto", which is "nuts"; "laplace", "metropolis", "hit_and_run" or "hmc".
    The other arguments are those of `fit`.
    """
    stated = dict(locals())
    options = sampling_options({name: stated[name] for name in Sampling.__annotations__})
    model = StanProgram.tried(program, data, options).relabelled(
        {} if labels is None else labels, strict=True
    )
    return ProgramFit(sample_posterior(model, options))
