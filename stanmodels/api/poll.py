"""`stm.proportion`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from stanmodels.engine.assembly import shipped_text
from stanmodels.errors import ModelError
from stanmodels.models import proportion as exact
from stanmodels.priors import Beta, Mixture
from stanmodels.report.flagging import flagged

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

UNIFORM = Beta(1, 1)


class Proportion(exact.Proportion):
    @property
    def stan_code(self) -> str:
        return shipped_text("proportion.stan")

    def sample(
        self, *, chains: int = 4, draws: int = 1000, seed: int | None = None, engine: str = "auto"
    ) -> pd.DataFrame:
        """Draws of `theta` from the same model's Stan program, indexed by (chain, draw)."""
        from stanmodels.api.program_fit import fit_stan

        if isinstance(self.prior, Mixture):
            raise ModelError("The Stan program has one Beta prior. Use .posterior.sample(rng, n).")
        successes, trials = np.array(self.polls).T
        data = {"polls": len(trials), "successes": successes, "trials": trials}
        data |= {"alpha": self.prior.alpha, "beta": self.prior.beta}
        fit = fit_stan(
            self.stan_code,
            data,
            chains=chains,
            draws=draws,
            seed=seed,
            engine=engine,
            progress=False,
        )
        table = flagged(fit.draws(), fit.diagnose())
        table.attrs.update(seed=fit.seed, engine=fit.engine)
        return table

    def plot(self, ax: Axes | None = None) -> Figure:
        """The prior, the likelihood and the posterior."""
        from stanmodels.report import figures

        return figures.proportion(self.prior, self.posterior, self.successes, self.trials, ax=ax)


def proportion(successes: int, trials: int, prior: Beta | Mixture = UNIFORM) -> Proportion:
    """The exact posterior of a proportion, `theta`, under a Beta prior."""
    return Proportion(prior, ((successes, trials),))
