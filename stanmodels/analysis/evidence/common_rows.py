"""Refitting models on the rows that all of them could use."""

from collections.abc import Mapping
from concurrent.futures import Executor
from functools import partial, reduce

import pandas as pd

from stanmodels.analysis.evidence.marginal import require_likelihood
from stanmodels.core.capabilities import Refittable
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.errors import EvidenceError
from stanmodels.inference.batches import for_workers, run_all
from stanmodels.inference.sampling import sample_posterior


def on_common_rows(
    posteriors: Mapping[str, Posterior[Model]], executor: Executor | None
) -> dict[str, Posterior[Model]]:
    sources, restrict = {}, {}
    for name, posterior in posteriors.items():
        if posterior.imputations:
            require_likelihood(posterior, repr(name))
        model, observed = posterior.model, posterior.model.observations()
        if not (isinstance(model, Refittable) and observed and observed.source):
            raise EvidenceError(
                f"{name!r} was not fitted to the rows of a table. Refit it yourself."
            )
        sources[name], restrict[name] = observed.source, model.on_rows
    by_label = all(source.frame.index.is_unique for source in sources.values())
    keys = {
        name: source.frame.index if by_label else pd.Index(source.positions)
        for name, source in sources.items()
    }
    shared = reduce(lambda a, b: a.intersection(b), keys.values())
    if shared.empty:
        raise EvidenceError("These fits have no row in common. Fit them to one data frame.")
    jobs = {
        name: partial(
            sample_posterior,
            restrict[name](keys[name].isin(shared)),
            for_workers(posterior.options, executor),
        )
        for name, posterior in posteriors.items()
        if len(keys[name]) > len(shared)
    }
    refits, failures = run_all(jobs, executor)
    for failure in failures.values():
        raise failure
    return {**posteriors, **refits}
