"""Each group's effect, by its label."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from stanmodels.analysis.summary import draws_frame, summarise
from stanmodels.arrays import Floats
from stanmodels.core.posterior import Posterior
from stanmodels.errors import ModelError, Option, suggestion

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

_UNITS_AT_ONCE = 250


def units(
    posterior: Posterior[Regression], grouping: str | None = None, place: int | None = None
) -> tuple[list[int], pd.Index]:
    """Where a grouping's effects stand among all of them, and their labels."""
    model = posterior.model
    terms = model.design.effects
    if not terms:
        raise ModelError("This model has no effects. Add (1 | group) or dp(group) to the formula.")
    names = [term.name for term in terms]
    if grouping is not None and grouping not in names:
        hint = suggestion(grouping, filter(None, names)) or "With dp(), leave the grouping out."
        raise ModelError(f"This model has no grouping {grouping!r}. {hint}")
    chosen = [i for i, name in enumerate(names) if grouping in (None, name) and place in (None, i)]
    if all(terms[i].withheld and not terms[i].levels for i in chosen):
        raise ModelError(
            "The fit was saved without the effects of these groups, which may be people. To keep "
            "them, save it with ",
            Option("small_groups", True),
            ".",
        )
    within = [x.names_within(g) for x in model.effects for g in range(len(x.places))]
    groups = [term.levels if term.columns else model.sample.frame.index for term in terms]
    keys = [
        (i, names[i], group, name)
        for i in range(len(terms))
        for group in groups[i]
        for name in within[i] or ["Intercept"]
    ]
    places = [at for at, key in enumerate(keys) if key[0] in chosen]
    if len(chosen) == 1 and not within[chosen[0]]:
        own = groups[chosen[0]]
        index = pd.Index(own, name=names[chosen[0]]) if terms[chosen[0]].columns else own
    else:
        is_one = len({names[i] for i in chosen}) == 1
        levels = ["grouping", names[chosen[0]] if is_one else "group", "term"]
        shown = slice(int(is_one), 3 if any(within[i] for i in chosen) else 2)
        index = pd.MultiIndex.from_tuples(
            [keys[at][1:][shown] for at in places], names=levels[shown]
        )
    return places, index


def unit_effects(posterior: Posterior[Regression], places: list[int]) -> Floats:
    return posterior.model.effect_values(posterior.draws, np.array(places, dtype=np.intp))


def effect_summary(
    posterior: Posterior[Regression],
    grouping: str | None = None,
    quantiles: Sequence[float] | None = None,
    probability: float = 0.95,
) -> pd.DataFrame:
    places, index = units(posterior, grouping)
    tables = []
    for start in range(0, len(places), _UNITS_AT_ONCE):
        values = unit_effects(posterior, places[start : start + _UNITS_AT_ONCE])
        numbered = pd.RangeIndex(values.shape[1])
        chains = posterior.by_chain(values)
        tables.append(summarise(chains, numbered, quantiles, probability, posterior.widening))
    return pd.concat(tables).set_axis(index)


def effect_draws(posterior: Posterior[Regression], grouping: str | None = None) -> pd.DataFrame:
    places, index = units(posterior, grouping)
    values = unit_effects(posterior, places)
    return draws_frame(posterior.by_chain(values), index)
