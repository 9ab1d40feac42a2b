"""Bridge sampling for a program that the user has sampled with cmdstanpy."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np

from stanmodels.analysis.evidence.marginal import MAX_SE
from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.options import checked_seed
from stanmodels.core.verdict import judge
from stanmodels.engine import Target
from stanmodels.engine.interface import by_variable
from stanmodels.errors import EvidenceError
from stanmodels.models.custom.program_data import declared_data
from stanmodels.models.custom.program_text import ProgramText
from stanmodels.models.custom.stan_program import StanProgram
from stanmodels.numerics.bridge import bridge_sample
from stanmodels.numerics.evidence import Evidence


def bridge_sampling(
    program: Any,
    fit: Any,
    data: Mapping[str, Any] | str | PathLike[str] | None = None,
    *,
    seed: int = 1,
) -> Evidence:
    """The log marginal likelihood of a Stan program that you sampled yourself with cmdstanpy.

    Every density needs `target +=`, and the prior of a bounded parameter needs its normalising
    constant.

    Args:
        program: A CmdStanModel, a path or the program's text.
        fit: The CmdStanMCMC that sampling returned.
        data: The data that it was given.
        seed: Fixes the random numbers.

    Examples:
        ```python
        def evidence(model, data):
            return stm.bridge_sampling(model, model.sample(data, sig_figs=17), data)
        ```
    """
    if not hasattr(fit, "method_variables"):
        raise EvidenceError("The second argument must be what cmdstanpy's sample() returned.")
    text = ProgramText.read(getattr(program, "stan_file", program))
    model = StanProgram(text, declared_data(text, data), {}, {})
    if reason := model.why_no_evidence():
        raise EvidenceError(f"This fit {reason}")
    table = fit.draws().swapaxes(0, 1)
    draws = Draws(by_variable(fit.column_names, np.concatenate(table)))
    stan = model.stan_target(draws)
    points = stan.encode(draws).reshape(*table.shape[:2], -1)
    columns = {name: values.T for name, values in fit.method_variables().items()}
    _require_same_density(stan.target, points, columns["lp__"])
    names = stan.target.bridgestan.param_unc_names()
    verdict = judge(points, names, {"diverging": columns.get("divergent__", np.zeros(1))})
    if not verdict.converged:
        raise EvidenceError(f"The fit did not converge. {' '.join(verdict.problems)}")
    rng = np.random.default_rng(checked_seed(seed))
    evidence = bridge_sample(stan.target.log_density, points, rng, dense=stan.correlated)
    if not evidence.se <= MAX_SE:
        raise EvidenceError(
            f"The marginal likelihood did not converge: its error is {evidence.se:.2g}. Sample "
            "again with several times as many draws."
        )
    return evidence


def _require_same_density(target: Target, points: Floats, recorded: Floats) -> None:
    step = max(1, points.shape[1] // 20)
    ours = np.array([target.log_density(point) for point in points[0, ::step]])
    if not np.allclose(ours, recorded[0, ::step], rtol=1e-5, atol=0.01):
        raise EvidenceError(
            "This program and data do not give the fit's lp__. Pass the very program and data that "
            "were sampled; if you did, sample again with sig_figs=17."
        )
