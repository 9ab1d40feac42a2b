"""Whether fits describe the same data, so that their likelihoods can be set side by side."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from stanmodels.analysis.evidence.marginal import require_evidence
from stanmodels.arrays import Ints
from stanmodels.errors import EvidenceError
from stanmodels.model import Model
from stanmodels.posterior import Posterior


def check_comparable(posteriors: Mapping[str, Posterior]) -> None:
    """Raise EvidenceError with the cause, unless Bayes factors between these mean something."""
    for name, posterior in posteriors.items():
        if posterior.model.prior_only:
            raise EvidenceError(f"{name!r} was sampled from its prior alone. Fit it to the data.")
        require_evidence(posterior, repr(name))
    for (name, one), (other_name, other) in combinations(posteriors.items(), 2):
        if cause := _difference(one.model, other.model):
            raise EvidenceError(f"{name!r} and {other_name!r} cannot be compared: {cause}")


def alignment(model: Model, other: Model) -> Ints:
    """For each row of `model`, its place in `other`: by label where they have the same labels."""
    own, theirs = model.sample.frame.index, other.sample.frame.index
    in_place = np.arange(len(own))
    if not theirs.is_unique or not own.is_unique:
        return in_place
    places = theirs.get_indexer(own)
    return places if (places >= 0).all() else in_place


def _difference(a: Model, b: Model) -> str:
    if (a.family.kind == "continuous") != (b.family.kind == "continuous"):
        return (
            f"one likelihood is a density and the other a probability mass ({a.family.name} and "
            f"{b.family.name}), and their ratio depends on the outcome's units."
        )
    names = a.design.outcome.name, b.design.outcome.name
    outcomes = (
        f"their outcomes differ ({names[0]!r} and {names[1]!r}). A different or transformed "
        "outcome is different data."
    )
    if names[0] != names[1] and not np.array_equal(a.sample.y, b.sample.y):
        return outcomes
    rows = (
        f"they were fitted to different rows ({len(a.sample.y):,} and {len(b.sample.y):,}). If "
        "missing values are the cause, stm.common_rows(fits) refits them on the rows they share."
    )
    if len(a.sample.y) != len(b.sample.y) or not _same_labels(a, b):
        return rows
    places = alignment(a, b)
    if not _same_outcome(a, b, places):
        return (
            f"the values of the outcome {names[0]!r} differ: it was recoded or transformed, or "
            "these are different rows."
        )
    shared = a.sample.frame.columns.intersection(b.sample.frame.columns)
    for column in shared.difference([a.design.weights or "", a.design.trials or ""]):
        if not _recoded(a.sample.frame[column], b.sample.frame[column].iloc[places]):
            return f"they were fitted to different rows, since the values of {column!r} differ."
    if not np.array_equal(a.sample.weights, b.sample.weights[places]):
        return "their weights differ."
    if not np.array_equal(a.sample.trials, b.sample.trials[places]):
        return "their trials differ."
    return ""


def _same_labels(a: Model, b: Model) -> bool:
    """Labels may differ where one frame had its incomplete rows dropped and was renumbered."""
    own, theirs = a.sample.frame.index, b.sample.frame.index
    if own.equals(theirs):
        whole = a.accounting.n_given == b.accounting.n_given
        return own.is_unique or not whole or np.array_equal(a.sample.positions, b.sample.positions)
    if own.is_unique and theirs.is_unique and own.isin(theirs).all():
        return True
    renumbered = any(labels.equals(pd.RangeIndex(len(own))) for labels in (own, theirs))
    return renumbered and a.accounting.n_given != b.accounting.n_given


def _same_outcome(a: Model, b: Model, places: Ints) -> bool:
    own, theirs = a.sample.y, b.sample.y[places]
    if not (a.design.outcome.categories or b.design.outcome.categories):
        return np.array_equal(own, theirs)
    # Categories may be labelled or ordered differently, but must split the rows alike.
    return np.array_equal(pd.factorize(own)[0], pd.factorize(theirs)[0])


def _recoded(own: pd.Series, theirs: pd.Series) -> bool:
    """Whether one column could be the other in new units, or with its levels regrouped."""
    pairs = pd.DataFrame({"own": own.to_numpy(), "theirs": theirs.to_numpy()}).drop_duplicates()
    if not (pairs["own"].is_unique or pairs["theirs"].is_unique):
        return False
    numeric = all(map(pd.api.types.is_numeric_dtype, (own, theirs)))
    if not numeric or len(pairs) <= len(own) / 2:
        return True
    ordered = pairs.sort_values(["own", "theirs"])["theirs"]
    return bool(ordered.is_monotonic_increasing or ordered.is_monotonic_decreasing)
