"""The left side of a formula: scales, successes and counts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats
from stanmodels.data import codes
from stanmodels.errors import DataError, LimitError, Option, suggestion
from stanmodels.formula import limits
from stanmodels.formula.levels import Levels, factorize, folded, listing, show
from stanmodels.io.columns import Column


def ordered_levels(column: Column, order: Sequence[Any]) -> Levels:
    """The scale that `order=` lists. Non-answers that it leaves out become missing."""
    if isinstance(order, set | frozenset | dict) or not pd.api.types.is_list_like(order):
        raise DataError(Option("order"), " takes a list of the outcome's values, lowest first.")
    order = list(order)
    _check_size(column.name, len(order))
    present = column.values[~column.absent]
    seen = factorize(present)[1]
    known = Levels.of(dict.fromkeys([*seen, *column.labels]), column.labels)
    values: list[Any] = []
    for item in order:
        item = item.item() if isinstance(item, np.generic) else item
        if not isinstance(item, str | int | float) or pd.isna(item):
            raise DataError(
                Option("order"), f" lists {item!r}, which is neither a number nor a quoted word."
            )
        position = known.find(item)
        matches = [known.values[position]] if position >= 0 else column.matches([item])
        if not matches and not column.is_categorical:
            raise DataError(
                Option("order"),
                f" lists {item!r}, which is no code or label of {column.name!r}. "
                f"{suggestion(item, known.names)}",
            )
        shared = position < 0 and bool(values) and values[-1] in matches
        if not shared:
            values += matches or [show(item) if column.origin == "text" else item]
    if len({folded(value) for value in values}) < len(values):
        raise DataError(
            Option("order"), f" lists a value of {column.name!r} twice: {listing(order, 20)}."
        )
    left_out = [value for value in seen if value not in values]
    doubtful = codes.suspects(column, present, "scale") if left_out else []
    if unlisted := [value for value in left_out if value not in doubtful]:
        names = [column.labels.get(value, value) for value in unlisted]
        raise DataError(
            f"{column.name!r} holds {listing(names)}, which ",
            Option("order"),
            f" ({listing(order, 20)}) leaves out. Add each to ",
            Option("order"),
            ", or to ",
            Option("missing"),
            ".",
        )
    levels = Levels.of(values, column.labels)
    column.discard(left_out)
    return levels


def ordinal_levels(column: Column, values: Any, notices: list[str]) -> Levels:
    """The scale when no order is given: an ordered Categorical's, or numeric order."""
    name = column.name
    seen = factorize(values)[1]
    if column.is_categorical and values.ordered:
        declared = values.categories.tolist()
        _check_size(name, len(declared))
        return Levels.of([x for x in declared if x in seen or not codes.is_non_answer(x)], {})
    if isinstance(seen[0], str):
        raise DataError(
            f"{name!r} holds text without an order: {listing(seen, 12)}. List its answers from "
            "lowest to highest with ",
            Option("order", ["lowest", "...", "highest"]),
            ".",
        )
    whole = all(float(value).is_integer() for value in seen)
    if len(seen) > (50 if whole else 20) or (not whole and len(seen) > max(7, len(values) / 2)):
        raise DataError(
            f"{name!r} has {len(seen):,} distinct values, so it looks continuous. Use ",
            Option("family", "normal"),
            ", group it into categories, or list its scale with ",
            Option("order"),
            ".",
        )
    labels = {code: text for code, text in column.labels.items() if not codes.is_non_answer(text)}
    declared = values.categories.tolist() if column.is_categorical else list(labels)
    scale = sorted({*seen, *_adjoining(declared, seen)})
    if whole and len(scale) > 1 and (steps := np.diff(np.array(scale, float))).min() == 1:
        gaps = [
            f"{show(scale[i])} and {show(scale[i + 1])}" for i in np.flatnonzero(steps > 1).tolist()
        ]
        if gaps:
            notices.append(
                f"The scale of {name} has a gap between {', and between '.join(gaps)}: its codes "
                f"are {listing(scale, 20)}. To keep an empty category, list it in the "
                "option 'order'."
            )
    return Levels.of(scale, column.labels)


def _adjoining(declared: list[Any], seen: list[Any]) -> list[Any]:
    """The declared codes without unused ones, such as -9 or 99, that lie off the scale."""
    scale = np.array(sorted({*declared, *seen}), dtype=float)
    off = codes.outlying_codes(scale, np.ones(len(scale), dtype=int), "scale")
    return [code for code in declared if code not in off]


def nominal_levels(column: Column, values: Any) -> Levels:
    levels = Levels.observed(values, column.labels)
    if len(levels.names) > limits.ALTERNATIVES:
        raise LimitError(
            f"{column.name!r} has {len(levels.names):,} categories, and the limit is "
            f"{limits.ALTERNATIVES}. Merge the rare ones."
        )
    return levels


def reference_among(levels: Levels, reference: Any) -> int:
    if (position := 0 if reference is None else levels.find(reference)) < 0:
        raise DataError(
            Option("reference", reference),
            f" is no category of the outcome. {suggestion(reference, levels.names)}",
        )
    return position


def binary_levels(column: Column, values: Any) -> Levels:
    seen = factorize(values)[1]
    if len(seen) > 2:
        raise DataError(
            f"A binary outcome has two values, but {column.name!r} has {len(seen):,}: "
            f"{listing(column.labels.get(x, x) for x in seen)}. Recode it, list the others in ",
            Option("missing"),
            ", or use an ordinal or binomial family.",
        )
    # "Yes, No" is a usual order of codes and categories, but Yes is the success.
    if seen != [0, 1] and [folded(column.labels.get(x, x)) for x in seen] == ["yes", "no"]:
        seen.reverse()
    return Levels.of(seen, column.labels)


def _check_size(name: str, size: int) -> None:
    if size > limits.CATEGORIES:
        raise LimitError(
            f"{name!r} has {size:,} categories, and the limit is {limits.CATEGORIES}. "
            "Merge some, or use ",
            Option("family", "normal"),
            ".",
        )


def check_scale(name: str, levels: Levels, y: Floats, binary: bool, notices: list[str]) -> None:
    size = len(levels.names)
    _check_size(name, size)
    counts = np.bincount(y.astype(np.int64), minlength=size)
    if np.count_nonzero(counts) < 2:
        raise DataError(
            f"{name!r} is {levels.names[counts.argmax()]!r} in every row used. A model needs at "
            "least two observed categories: check the coding and any filter."
        )
    if binary and size != 2:
        raise DataError(
            "For a binary outcome, ",
            Option("order"),
            f" has a failure and a success, not {size} values.",
        )
    if binary and levels.values != (0, 1):
        failure, success = levels.names
        notices.append(
            f"The model is for the probability that {name} is {success}, against {failure}. "
            "The option 'order', with the failure first, sets this."
        )
    if empty := [label for label, count in zip(levels.names, counts, strict=True) if not count]:
        notices.append(
            f"Nobody chose {listing(empty)} in {name}. An empty category keeps its place, and "
            "its probability rests largely on the prior."
        )


def check_counts(name: str, values: Floats, index: pd.Index, *advice: str | Option) -> None:
    for bad, fault in ((values < 0, "negative"), (values != np.floor(values), "fractional")):
        if bad.any():
            raise DataError(
                f"{name!r} must hold whole numbers from zero up, but is {fault} in "
                f"{bad.sum():,} row(s), first {show(values[bad.argmax()])} in row "
                f"{index[bad.argmax()]}. ",
                *advice,
            )
