"""`stm.fit_many`: sets of models and grids of priors."""

import warnings
import zlib
from collections.abc import Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any

from stanmodels import engine
from stanmodels.api.calls import remembered
from stanmodels.api.fitting import fit
from stanmodels.api.regression_fit import RegressionFit
from stanmodels.core.options import Options, checked_seed
from stanmodels.errors import ModelError
from stanmodels.inference.batches import run_all


class FitSet(dict[str, RegressionFit]):
    """The fits that succeeded, by name. `failures` has the error of each other one."""

    failures: dict[str, Exception]


def fit_many(
    models: Mapping[str, str | Mapping[str, Any]],
    data: Any = None,
    family: str | None = None,
    *,
    seed: int | None = None,
    executor: Executor | None = None,
    **shared: Any,
) -> FitSet:
    """Fit each of `models`: a formula, or the arguments of `fit` that are its own.

    A model's seed comes from `seed` and its name, so its draws depend on nothing else in the set.

    Args:
        models: Maps each name to a formula, or to a dict of its own arguments of `fit`.
        data: A pandas or polars frame, the path of a file, or the name of a bundled data set.
        family: The name of the outcome's family, as in `fit`.
        seed: The seed from which each model's is derived.
        executor: A `concurrent.futures.Executor` that runs the separate fits side by side.
        **shared: The arguments of `fit` that all the models have.

    Examples:
        ```python
        stm.fit_many({"Age": "vote ~ age", "Education": "vote ~ educ"}, anes, "logit", seed=1)
        ```
    """
    if not isinstance(models, Mapping) or not all(
        isinstance(m, str | Mapping) for m in models.values()
    ):
        raise ModelError("models maps each name to a formula, or to a dict of arguments of fit.")
    seeds = Options(checked_seed(seed))
    shared = {"data": data, "family": family} | shared
    if executor is not None and engine.choose("auto") == "embedded":  # a worker may have CmdStan
        shared = {"engine": "embedded"} | shared
    if executor is not None:
        shared = {"cores": 1, "progress": False} | shared
    jobs = {}
    for name, model in models.items():
        own = {"formula": model} if isinstance(model, str) else dict(model)
        derived = {"seed": seeds.branch(zlib.crc32(str(name).encode())).seed}
        jobs[name] = partial(fit, **shared | derived | own)
    results, failures = run_all(jobs, executor)
    for name, result in results.items():  # one from another process comes without the whole data
        result._call = remembered(result._call | {"data": jobs[name].keywords["data"]})
    for name, error in failures.items():
        warnings.warn(f"{name!r} was not fitted: {error}", stacklevel=2)
    fits = FitSet(results)
    fits.failures = failures
    return fits
