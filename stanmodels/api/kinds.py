"""Each class of model, with the Fit that users hold it by. A new model is listed here."""

from typing import Any

from stanmodels.api.measurement_fits import BlocsFit, IdealPointsFit, TopicsFit, WordfishFit
from stanmodels.api.program_fit import ProgramFit
from stanmodels.api.regression_fit import RegressionFit
from stanmodels.api.result import Fit
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.io.saved_fits import Restore
from stanmodels.models.custom.stan_program import StanProgram
from stanmodels.models.measurement.blocs import Blocs
from stanmodels.models.measurement.ideal_points import IdealPoints
from stanmodels.models.measurement.topics import Topics
from stanmodels.models.measurement.wordfish import Wordfish
from stanmodels.models.regression.model import Regression

KINDS: dict[Any, type[Fit]] = {
    Regression: RegressionFit,
    StanProgram: ProgramFit,
    IdealPoints: IdealPointsFit,
    Wordfish: WordfishFit,
    Blocs: BlocsFit,
    Topics: TopicsFit,
}
RESTORE: dict[str, Restore] = {model.kind: model.from_record for model in KINDS}


def fit_of(posterior: Posterior[Model]) -> Fit:
    return KINDS[type(posterior.model)](posterior)
