"""Whether fits describe the same data, so that their likelihoods can be set side by side."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from stanmodels.analysis.evidence.marginal import require_evidence
from stanmodels.arrays import Ints
from stanmodels.core.observations import CATEGORICAL, Observations, Source
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.errors import EvidenceError


def check_comparable(
    posteriors: Mapping[str, Posterior[Model]],
    require: Callable[[Posterior[Model], str], None] = require_evidence,
) -> None:
    """Raise EvidenceError with the cause, unless Bayes factors between these mean something."""
    for name, posterior in posteriors.items():
        if posterior.model.prior_only:
            raise EvidenceError(f"{name!r} was sampled from its prior alone. Fit it to the data.")
        require(posterior, repr(name))
    observed = {name: posterior.model.observations() for name, posterior in posteriors.items()}
    for (name, one), (other_name, other) in combinations(observed.items(), 2):
        if one and other and (cause := _difference(one, other)):
            raise EvidenceError(f"{name!r} and {other_name!r} cannot be compared: {cause}")


def alignment(own: pd.Index, theirs: pd.Index) -> Ints:
    """For each of its own rows, the place among theirs: by label where the labels are the same."""
    in_place = np.arange(len(own))
    if not theirs.is_unique or not own.is_unique:
        return in_place
    places = theirs.get_indexer(own)
    return places if (places >= 0).all() else in_place


def _difference(a: Observations, b: Observations) -> str:
    if (a.kind == "continuous") != (b.kind == "continuous"):
        return (
            "one likelihood is a density and the other a probability mass, and their ratio depends "
            "on the outcome's units."
        )
    if a.is_conditional != b.is_conditional:
        return "one is given that each set has one choice, and the other is not."
    outcomes = (
        f"their outcomes differ ({a.name!r} and {b.name!r}). A different or transformed outcome is "
        "different data."
    )
    if a.source is None or b.source is None:
        a, b = (replace(x, y=np.repeat(x.y, x.weights.astype(int))) for x in (a, b))
        same = len(a.y) == len(b.y) and _same_outcome(a, b, np.arange(len(a.y)))
        return "" if same else f"{outcomes} Give both the same values, in the same order."
    if a.name != b.name and not np.array_equal(a.y, b.y):
        return outcomes
    if len(a.y) != len(b.y) or not _same_labels(a.source, b.source):
        return (
            f"they were fitted to different rows ({len(a.y):,} and {len(b.y):,}). If missing "
            "values are the cause, stm.common_rows(fits) refits them on the rows they share."
        )
    own, theirs = a.source.frame, b.source.frame
    places = alignment(own.index, theirs.index)
    if not _same_outcome(a, b, places):
        return (
            f"the values of the outcome {a.name!r} differ: it was recoded or transformed, or "
            "these are different rows."
        )
    for column in own.columns.intersection(theirs.columns).difference(a.source.counters):
        if not _recoded(own[column], theirs[column].iloc[places]):
            return f"they were fitted to different rows, since the values of {column!r} differ."
    if not np.array_equal(a.weights, b.weights[places]):
        return "their weights differ."
    if not np.array_equal(a.trials, b.trials[places]):
        return "their trials differ."
    return ""


def _same_labels(a: Source, b: Source) -> bool:
    """Labels may differ where one frame had its incomplete rows dropped and was renumbered."""
    own, theirs = a.frame.index, b.frame.index
    if own.equals(theirs):
        whole = a.input_rows == b.input_rows
        return own.is_unique or not whole or np.array_equal(a.positions, b.positions)
    if own.is_unique and theirs.is_unique and own.isin(theirs).all():
        return True
    renumbered = any(labels.equals(pd.RangeIndex(len(own))) for labels in (own, theirs))
    return renumbered and a.input_rows != b.input_rows


def _same_outcome(a: Observations, b: Observations, places: Ints) -> bool:
    own, theirs = a.y, b.y[places]
    if not {a.kind, b.kind} & set(CATEGORICAL):
        return np.allclose(own, theirs, rtol=1e-14, atol=0)
    # Categories may be labelled or ordered differently, but must split the rows alike.
    return np.array_equal(pd.factorize(own)[0], pd.factorize(theirs)[0])


def _recoded(own: pd.Series, theirs: pd.Series) -> bool:
    """Whether one column could be the other in new units, or with its levels regrouped."""
    pairs = pd.DataFrame({"own": own.to_numpy(), "theirs": theirs.to_numpy()}).drop_duplicates()
    pairs = pairs.dropna(how="all")
    if not (pairs["own"].is_unique or pairs["theirs"].is_unique):
        return False
    numeric = all(map(pd.api.types.is_numeric_dtype, (own, theirs)))
    if not numeric or len(pairs) <= len(own) / 2:
        return True
    ordered = pairs.sort_values(["own", "theirs"])["theirs"]
    return bool(ordered.is_monotonic_increasing or ordered.is_monotonic_decreasing)
