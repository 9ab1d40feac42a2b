"""Each class of model, with the Fit that users hold it by. A new model is listed here."""

from stanmodels.api.program_fit import ProgramFit
from stanmodels.api.regression_fit import RegressionFit
from stanmodels.api.result import Fit
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.io.saved_fits import Restore
from stanmodels.models.custom.stan_program import StanProgram
from stanmodels.models.regression.model import Regression

RESTORE: dict[str, Restore] = {x.kind: x.from_record for x in (Regression, StanProgram)}
FITS: dict[str, type[Fit]] = {Regression.kind: RegressionFit, StanProgram.kind: ProgramFit}


def fit_of(posterior: Posterior[Model]) -> Fit:
    return FITS[posterior.model.kind](posterior)
