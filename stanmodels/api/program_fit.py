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

    Args:
        program: The program's path or its text.
        data: Maps the data block's names to numbers, arrays or columns. It may be the path of a
            JSON file.
        labels: Maps a summary row, such as "beta[1]", to the label to show.
        chains: The number of Markov chains.
        draws: The draws to keep from each chain.
        seed: Fixes the random numbers. By default one is drawn and recorded.
        engine: "cmdstan", "embedded", or "auto", which takes CmdStan where it is installed.
        method: "auto", which is "nuts", or "laplace", "short_hmc", "metropolis", "hit_and_run" or
            "hmc".
        warmup: The iterations that each chain discards first. By default the method chooses.
        thin: Keep one draw in so many. By default the method chooses.
        adapt_delta: The acceptance rate that NUTS aims for. A higher one avoids divergences.
        cores: How many cores to use. By default, up to one for each chain.
        progress: Whether to show a bar. By default it is shown in a terminal or notebook.

    Examples:
        ```python
        code = "parameters { real mu; } model { target += normal_lpdf(mu | 0, 1); }"
        stm.fit_stan(code, seed=1).summary()
        ```
    """
    stated = dict(locals())
    options = sampling_options({name: stated[name] for name in Sampling.__annotations__})
    model = StanProgram.tried(program, data, options).relabelled(
        {} if labels is None else labels, strict=True
    )
    return ProgramFit(sample_posterior(model, options))
