"""Refitting models on the rows that all of them could use."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial, reduce

import numpy as np
import pandas as pd

from stanmodels.analysis.evidence.marginal import require_likelihood
from stanmodels.data import prepare
from stanmodels.errors import EvidenceError
from stanmodels.fitting import sample_posterior
from stanmodels.fitting.batches import for_workers, run_all
from stanmodels.model import Model, specify
from stanmodels.posterior import Posterior


def on_common_rows(
    posteriors: Mapping[str, Posterior], executor: Executor | None
) -> dict[str, Posterior]:
    for name, posterior in posteriors.items():
        if posterior.imputations:
            require_likelihood(posterior, repr(name))
    samples = {name: posterior.model.sample for name, posterior in posteriors.items()}
    by_label = all(sample.frame.index.is_unique for sample in samples.values())
    keys = {
        name: sample.frame.index if by_label else pd.Index(sample.positions)
        for name, sample in samples.items()
    }
    shared = reduce(lambda a, b: a.intersection(b), keys.values())
    if shared.empty:
        raise EvidenceError("These fits have no row in common. Fit them to one data frame.")
    jobs = {
        name: partial(
            sample_posterior,
            _restricted(posterior.model, keys[name].isin(shared)),
            for_workers(posterior.options, executor),
        )
        for name, posterior in posteriors.items()
        if len(keys[name]) > len(shared)
    }
    refits, failures = run_all(jobs, executor)
    for failure in failures.values():
        raise failure
    return dict(posteriors) | refits


def _restricted(model: Model, kept: np.ndarray) -> Model:
    old = model.design
    design, sample, accounting = prepare(
        old.formula,
        model.sample.frame[kept],
        old.outcome.kind,
        trials=old.trials,
        frequency_weights=old.weights if old.weight_kind == "frequency" else None,
        survey_weights=old.weights if old.weight_kind == "survey" else None,
    )
    notice = f"{(~kept).sum():,} complete row(s) were dropped because another model lacks them."
    accounting = replace(
        model.accounting, n_used=accounting.n_used, notices=(*accounting.notices, notice)
    )
    sample = replace(sample, positions=model.sample.positions[kept])
    return specify(design, sample, accounting, model.family, model.given_priors, model.prior_only)
