"""`stm.calibrate`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any

from stanmodels.analysis import calibration
from stanmodels.api.arguments import bundled_or_given
from stanmodels.data import prepare
from stanmodels.families import family_named
from stanmodels.model import specify
from stanmodels.posterior.options import Options, checked_seed

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Calibration(calibration.Calibration):
    def plot(self) -> Figure:
        """Each parameter's ranks, with the band that uniform ones stay in."""
        from stanmodels.report.figures.calibration import rank_histograms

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
    chains: int = 4,
    draws: int = 1000,
    seed: int | None = None,
    engine: str = "auto",
    method: str = "nuts",
    executor: Executor | None = None,
) -> Calibration:
    """Simulate outcomes from `priors` for the predictors in `data`, fit each, and rank the truth.

    The outcome in `data` only sets the scale and the default priors. `fitted_priors`, if given,
    are used for fitting instead, which shows what a wrong prior does.
    """
    chosen = family_named(family)
    prepared = prepare(formula, bundled_or_given(data), chosen.kind, order=order, trials=trials)
    truth = specify(*prepared, chosen, priors)
    fitted = truth if fitted_priors is None else truth.with_priors(fitted_priors)
    options = Options(checked_seed(seed), chains, draws, engine, method)
    return Calibration(
        **vars(calibration.calibrate(truth, fitted, options, replications, executor))
    )
