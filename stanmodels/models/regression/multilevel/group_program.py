"""The Stan code and data of normal effects: stan/regression/multilevel, once for each grouping."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.data.types import Rows
from stanmodels.engine.assembly import fragment
from stanmodels.models.regression.multilevel.grouped import Grouped

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

MAX_COARSE_EFFECTS = 300


def coarse(grouped: Sequence[Grouped]) -> list[int]:
    """The groupings on whose effects the other ones' are conditioned, in their order."""
    sizes = np.array([one.size * one.each for one in grouped])
    smaller = np.argsort(sizes, kind="stable")[:-1]
    return sorted(smaller[np.cumsum(sizes[smaller]) <= MAX_COARSE_EFFECTS].tolist())


def suffixes(grouped: Sequence[Grouped]) -> list[str]:
    return [f"_{number}" for number in range(1, len(grouped) + 1)] if grouped[1:] else [""]


def addend(grouped: Sequence[Grouped]) -> str:
    def of(one: Grouped, g: str) -> str:
        if one.is_scalar:
            return f"effect{g}[group{g}]"
        if one.categories:
            return f"effects_by_category(effect{g}, Z{g}, group{g}, to_categories)"
        return f"effects_by_row(effect{g}, Z{g}, group{g})"

    return "\n+ ".join(map(of, grouped, suffixes(grouped)))


def fragments(model: Regression, grouped: Sequence[Grouped], flags: set[str]) -> list[str]:
    names, first = suffixes(grouped), coarse(grouped)
    shared = flags | {"correlated" for one in grouped if one.pairs}
    shared |= {"several" for one in grouped if not one.is_scalar}
    shared |= {"scalar" for one in grouped if one.is_scalar}
    shared |= {"sharpened"} if is_sharpened(model) else set()
    if "several" in shared and ("likelihood" in flags or grouped[0].categories):
        shared.add("by_category" if grouped[0].categories else "by_row")
    found = [fragment("regression/multilevel/effects.stan", shared)]
    flat = [
        ("effect{}" if grouped[i].is_scalar else "to_vector(effect{}')").format(names[i])
        for i in first
    ]
    given = flat[0] if flat else ""
    for more in flat[1:]:
        given = f"append_row({given}, {more})"
    for i in sorted(range(len(grouped)), key=lambda i: i not in first):
        one, g = grouped[i], names[i]
        root = f"diag_matrix(group_sd[sds{g}])"
        if one.pairs:
            root += f"\n* correlation_root(pairs{g} * (2 * partial_cor - 1), Q{g})"
        slots = {
            "g": g,
            "coarse": given,
            "root": f"by_category({root}, W)" if one.categories else root,
        }
        own = flags | ({"conditioned"} if given and i not in first else set())
        own |= {"correlated"} if one.pairs else set()
        path = "intercepts" if one.is_scalar else "slopes"
        slots["sharpness"] = "square(sigma_0 / sigma)" if is_sharpened(model) else "1"
        found.append(fragment(f"regression/multilevel/{path}.stan", own, slots))
    return found


def is_sharpened(model: Regression) -> bool:
    """Whether the log likelihood is a quadratic in the effects over sigma^2."""
    is_normal = model.family.name == "normal" and not model.prior_only
    return is_normal and any(variable.name == "sigma" for variable in model.priors.free)


def data(grouped: Sequence[Grouped], rows: Rows) -> dict[str, ArrayLike]:
    partials = grouped[-1].partials.stop
    found: dict[str, ArrayLike] = {"n_sds": grouped[-1].sds.stop, "n_partials": partials}
    found["n_coarse"] = sum(grouped[i].size * grouped[i].each for i in coarse(grouped))
    for one, g in zip(grouped, suffixes(grouped), strict=True):
        pairs = np.zeros((len(one.are_correlated), partials))
        pairs[one.are_correlated, one.partials] = np.eye(len(one.pairs))
        own: dict[str, ArrayLike] = {
            "J": one.size,
            "Q": len(one.terms),
            "E": one.each,
            "group": rows.groups[one.place] + 1,
            "Z": one.Z(rows) @ one.frame,
            "sd_at": one.first_sd + 1,
            "sds": np.arange(one.sds.start, one.sds.stop) + 1,
            "pairs": pairs,
        }
        found |= {name + g: value for name, value in own.items()}
    return found
