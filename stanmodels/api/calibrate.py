"""`stm.calibrate`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from stanmodels.analysis import calibration
from stanmodels.api.arguments import bundled_or_given, chosen_method
from stanmodels.core.options import Options, checked_seed
from stanmodels.data import DataOptions
from stanmodels.models.regression.families import family_named
from stanmodels.models.regression.model import Regression
from stanmodels.models.regression.specification import Specification

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Calibration(calibration.Calibration):
    def plot(self) -> Figure:
        """Each parameter's ranks, with the band that uniform ones stay in."""
        from stanmodels.report.figures.ranks import rank_histograms

        return rank_histograms(self.ranks)


def calibrate(
    formula: str,
    data: Any,
    family: str,
    *,
    priors: Mapping[str, Any] | None = None,
    fitted_priors: Mapping[str, Any] | None = None,
    replications: int = 200,
    order: Sequence[Any] | None = None,
    trials: str | None = None,
    reference: Any = None,
    choice_set: str | Sequence[str] | None = None,
    submodels: Mapping[str, str] | None = None,
    chains: int = 4,
    draws: int = 1000,
    seed: int | None = None,
    engine: str = "auto",
    method: str = "auto",
    executor: Executor | None = None,
) -> Calibration:
    """Check the sampler by simulation: draw parameters from the prior, simulate outcomes, fit each
    data set, and rank the truth among the draws.

    The outcome in `data` only sets the scale and the default priors.

    Args:
        formula: The model, such as "PID ~ selfLR + C(educ) + (1 | state)".
        data: A pandas or polars frame, the path of a file, or the name of a bundled data set.
        family: The name of the outcome's family, as in `fit`.
        priors: The priors that the truth is drawn from.
        fitted_priors: Other priors to fit with, which shows what a wrong prior does.
        replications: The number of simulated data sets.
        order: The labels or codes of an ordinal or binary outcome, from lowest to highest.
        trials: The column with each row's number of trials.
        reference: The category of a multinomial outcome whose utility is 0. By default it is the
            first.
        choice_set: The column or columns that say which rows were the alternatives of one choice.
        submodels: Maps "zero", "sigma", "phi" or "scale" to its own predictors, such as "~ age".
        chains: The number of Markov chains.
        draws: The draws to keep from each chain.
        seed: Fixes the random numbers. By default one is drawn and recorded.
        engine: "cmdstan", "embedded", or "auto", which takes CmdStan where it is installed.
        method: The sampler, as in `fit`.
        executor: A `concurrent.futures.Executor` that runs the separate fits side by side.

    Examples:
        ```python
        stm.calibrate("vote ~ age", anes.head(30), "logit", replications=50, chains=1, seed=1)
        ```
    """
    reading = DataOptions(
        order, trials=trials, reference=reference, choice_set=choice_set, submodels=submodels
    )
    wanted = Specification(formula, family_named(family), reading, priors)
    data = bundled_or_given(data)
    truth = fitted = Regression.specified(wanted, data)
    if fitted_priors is not None:
        fitted = Regression.specified(replace(wanted, priors=fitted_priors), data)
    options = Options(checked_seed(seed), chains, draws, engine, chosen_method(method, engine))
    return Calibration(
        **vars(calibration.calibrate(truth, fitted, options, replications, executor))
    )
