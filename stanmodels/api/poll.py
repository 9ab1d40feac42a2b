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
    """The exact posterior of a proportion, which `stm.proportion` returns.

    Examples:
        ```python
        stm.proportion(279, 509).update(260, 500).hpd()
        ```
    """

    @property
    def stan_code(self) -> str:
        return shipped_text("proportion.stan")

    def sample(
        self, *, chains: int = 4, draws: int = 1000, seed: int | None = None, engine: str = "auto"
    ) -> pd.DataFrame:
        """Draws of `theta` from the same model's Stan program, indexed by (chain, draw).

        Args:
            chains: The number of Markov chains.
            draws: The draws to keep from each chain.
            seed: Fixes the random numbers. By default one is drawn and recorded.
            engine: "cmdstan", "embedded", or "auto", which takes CmdStan where it is installed.
        """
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
        """The prior, the likelihood and the posterior.

        Args:
            ax: A matplotlib Axes of your own to draw in.
        """
        from stanmodels.report import figures

        return figures.proportion(self.prior, self.posterior, self.successes, self.trials, ax=ax)


def proportion(successes: int, trials: int, prior: Beta | Mixture = UNIFORM) -> Proportion:
    """The exact posterior of a proportion, `theta`.

    Args:
        successes: The number of cases that have the trait.
        trials: The number of all cases.
        prior: A Beta, or a Mixture of them. By default it is uniform.

    Examples:
        ```python
        stm.proportion(279, 509, stm.Beta.jeffreys()).probability("theta > 0.5")
        ```
    """
    return Proportion(prior, ((successes, trials),))
