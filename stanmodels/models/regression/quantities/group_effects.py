"""Each group's effect, by its label."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from stanmodels.analysis.summary import draws_frame, summarise
from stanmodels.arrays import Floats
from stanmodels.core.posterior import Posterior
from stanmodels.errors import ModelError, Option, suggestion

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

_UNITS_AT_ONCE = 250


def units(posterior: Posterior[Regression], grouping: str | None = None) -> tuple[range, pd.Index]:
    """Where a grouping's effects stand among all of them, and their labels."""
    model = posterior.model
    terms = model.design.effects
    if not terms:
        raise ModelError("This model has no effects. Add (1 | group) or dp(group) to the formula.")
    names = [term.name for term in terms]
    if grouping is not None and grouping not in names:
        hint = suggestion(grouping, filter(None, names)) or "With dp(), leave the grouping out."
        raise ModelError(f"This model has no grouping {grouping!r}. {hint}")
    if all(x.withheld and not x.levels for x in terms if grouping in (None, x.name)):
        raise ModelError(
            "The fit was saved without the effects of these groups, which may be people. To keep "
            "them, save it with ",
            Option("small_groups", True),
            ".",
        )
    if not terms[0].columns:
        return range(len(model.sample.y)), model.sample.frame.index
    if grouping is None and len(terms) > 1:
        pairs = [(term.name, level) for term in terms for level in term.levels]
        return range(len(pairs)), pd.MultiIndex.from_tuples(pairs, names=["grouping", "group"])
    which = names.index(grouping) if grouping else 0
    start, term = sum(len(term.levels) for term in terms[:which]), terms[which]
    return range(start, start + len(term.levels)), pd.Index(term.levels, name=term.name)


def unit_effects(posterior: Posterior[Regression], start: int, stop: int) -> Floats:
    return posterior.model.values("effects", posterior.draws, slice(start, stop))


def effect_summary(
    posterior: Posterior[Regression],
    grouping: str | None = None,
    quantiles: Sequence[float] | None = None,
    probability: float = 0.95,
) -> pd.DataFrame:
    places, index = units(posterior, grouping)
    tables = []
    for start in places[::_UNITS_AT_ONCE]:
        values = unit_effects(posterior, start, min(start + _UNITS_AT_ONCE, places.stop))
        numbered = pd.RangeIndex(values.shape[1])
        chains, parts = posterior.by_chain(values), len(posterior.each)
        tables.append(summarise(chains, numbered, quantiles, probability, parts))
    return pd.concat(tables).set_axis(index)


def effect_draws(posterior: Posterior[Regression], grouping: str | None = None) -> pd.DataFrame:
    places, index = units(posterior, grouping)
    values = unit_effects(posterior, places.start, places.stop)
    return draws_frame(posterior.by_chain(values), index)
