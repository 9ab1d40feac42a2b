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
    """Simulate outcomes from `priors` for the predictors in `data`, fit each, and rank the truth.

    The outcome in `data` only sets the scale and the default priors. `fitted_priors`, if given,
    are used for fitting instead, which shows what a wrong prior does.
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
