"""The groups that effects vary over."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.arrays import Ints
from stanmodels.data.types import Grouping
from stanmodels.errors import DataError, suggestion
from stanmodels.formula.levels import Levels, factorize, show
from stanmodels.formula.parsing import EffectTerm


def combinations(
    names: Sequence[str], columns: Mapping[str, Any], levels: Mapping[str, Levels]
) -> tuple[Ints, list[str]]:
    """Each row's position among the combinations that occur, and their labels."""
    rows: Any = 0
    labels: list[tuple[str, ...]] = [()]
    for name in names:
        codes, distinct = factorize(columns[name])
        known = levels[name]
        words = [known.names[i] if (i := known.find(x)) >= 0 else show(x) for x in distinct]
        rows, pairs = pd.factorize(rows * len(words) + codes, sort=True)
        labels = [(*labels[p // len(words)], words[p % len(words)]) for p in pairs.tolist()]
    return rows, [":".join(label) for label in labels]


def learn_effect(
    term: EffectTerm, columns: Mapping[str, Any], levels: Mapping[str, Levels]
) -> Grouping:
    kind, names = term.kind, term.columns
    if not names:
        return Grouping(kind, "", (), ())
    name = ":".join(names)
    labels = combinations(names, columns, levels)[1]
    if len(labels) < 2:
        raise DataError(
            f"The grouping {name!r} has only one level, {labels[0]!r}, in the rows used. "
            "Remove the effect."
        )
    if len(set(labels)) < len(labels):
        raise DataError(f"Colons in the values of {name!r} give two groups one name. Replace them.")
    return Grouping(kind, name, names, tuple(labels))


def group_positions(
    effect: Grouping, columns: Mapping[str, Any], levels: Mapping[str, Levels], new_groups: bool
) -> Ints:
    rows, labels = combinations(effect.columns, columns, levels)
    position = {label: i for i, label in enumerate(effect.levels)}
    for label in labels:
        if label not in position and not new_groups:
            raise DataError(
                f"{effect.name!r} has the group {label!r}, which the model was not fitted to. "
                f"{suggestion(label, effect.levels)} To predict for unseen groups, ask for new "
                "groups."
            )
        position.setdefault(label, len(position))
    return np.array([position[label] for label in labels], dtype=np.int64)[rows]
