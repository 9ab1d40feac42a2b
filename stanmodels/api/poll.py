"""`stm.proportion`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from stanmodels import engine as engines
from stanmodels.analysis import proportion as exact
from stanmodels.analysis.summary import draws_frame
from stanmodels.fitting.nuts import Effort, settings_for
from stanmodels.posterior.options import Options, checked_seed
from stanmodels.priors import Beta

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

UNIFORM = Beta(1, 1)


class Proportion(exact.Proportion):
    @property
    def stan_code(self) -> str:
        return engines.program("proportion.stan")

    def sample(
        self, *, chains: int = 4, draws: int = 1000, seed: int | None = None, engine: str = "auto"
    ) -> pd.DataFrame:
        """Draws of `theta` from the same model's Stan program, indexed by (chain, draw)."""
        options = Options(checked_seed(seed), chains, draws, engines.choose(engine))
        successes, trials = np.array(self.polls).T
        data = {"polls": len(trials), "successes": successes, "trials": trials}
        data |= {"alpha": self.prior.alpha, "beta": self.prior.beta}
        target = engines.Target(self.stan_code, data, {"theta": 1})
        settings = settings_for(options, Effort(warmup=500, adapt_delta=0.9), 0, "")
        table = draws_frame(engines.sample(options.engine, target, settings).points, ["theta"])
        table.attrs.update(seed=options.seed, engine=options.engine)
        return table

    def plot(self, ax: Axes | None = None) -> Figure:
        """The prior, the likelihood and the posterior."""
        from stanmodels.report import figures

        return figures.proportion(self, ax=ax)


def proportion(successes: int, trials: int, prior: Beta = UNIFORM) -> Proportion:
    """The exact posterior of a proportion, `theta`, under a Beta prior."""
    return Proportion(prior, ((successes, trials),))
