"""Long data, in which each row is an alternative and one in each set was chosen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats, Ints
from stanmodels.data.types import Sample
from stanmodels.errors import DataError, LimitError, Option
from stanmodels.formula.levels import row_words
from stanmodels.formula.parsing import Formula
from stanmodels.io.columns import Column

MAX_SIZE = 200


@dataclass(frozen=True)
class ChoiceSets:
    columns: Sequence[str]
    shared: Sequence[str]  # the predictors and groupings that are the same throughout each set

    def numbers(self, values: Mapping[str, Any]) -> Ints:
        sets = _numbered(self.columns, values)
        if (size := np.bincount(sets).max()) > MAX_SIZE:
            raise LimitError(
                f"A choice set has {size:,} rows, and the limit is {MAX_SIZE}. Check that ",
                Option("choice_set"),
                " names all the columns that tell the sets apart.",
            )
        return sets


def _numbered(names: Sequence[str], values: Mapping[str, Any]) -> Ints:
    table = pd.DataFrame({name: pd.factorize(values[name])[0] for name in names})
    return table.groupby(list(names), sort=False).ngroup().to_numpy()


def _is_shared(sets: Ints, values: Any) -> bool:
    codes = pd.factorize(values)[0]
    return bool((codes == codes[np.unique(sets, return_index=True)[1][sets]]).all())


def whole_sets(
    names: Sequence[str], columns: Mapping[str, Column], used: Ints, notices: list[str]
) -> Ints:
    """The usable rows of sets that have no other, and more than one."""
    sets = _numbered(names, {name: columns[name].values for name in names})
    sizes, usable = np.bincount(sets), np.bincount(sets[used], minlength=sets.max() + 1)
    causes = {"have an incomplete row": (usable < sizes) & (usable > 0), "have one row": sizes == 1}
    for cause, which in causes.items():
        if (count := (which & (usable > 0)).sum()) > 0:
            notices.append(f"{count:,} choice set(s) were dropped because they {cause}.")
    kept = used[((usable == sizes) & (sizes > 1))[sets[used]]]
    if not len(kept):
        raise DataError(" ".join(["No choice set is left.", *notices]))
    return kept


def learn_choice_sets(
    names: Sequence[str], parsed: Formula, values: Mapping[str, Any]
) -> ChoiceSets:
    sets, candidates = _numbered(names, values), (*parsed.predictors, *parsed.group_columns)
    return ChoiceSets(list(names), [x for x in candidates if _is_shared(sets, values[x])])


def check_choices(names: Sequence[str], sample: Sample, sets: Ints) -> None:
    chosen = np.bincount(sets, sample.y)
    if (wrong := chosen != 1).any():
        row = row_words(sample.frame, list(names), int((sets == wrong.argmax()).argmax()))
        raise DataError(
            f"{wrong.sum():,} choice set(s) do not have exactly one choice. That of {row} has "
            f"{chosen[wrong.argmax()]:.0f}. Correct or drop them. If tasks are numbered within "
            "respondents, pass both columns, as in ",
            Option("choice_set", ["respondent", "task"]),
            ".",
        )
    if not _is_shared(sets, sample.weights):
        raise DataError("The weights differ within a choice set. Give its rows one weight.")


def within_sets(X: Floats, names: Sequence[str], sets: Ints) -> Floats:
    """Each row less the first of its set. Refuses a column in which that leaves nothing."""
    differences = X - X[np.unique(sets, return_index=True)[1][sets]]
    for name in np.array(names)[~differences.any(axis=0)][:1]:
        raise DataError(
            f"{str(name)!r} is the same throughout each choice set, so it cannot explain the "
            "choice. Keep it only in interactions, as income is in price + price:income."
        )
    return differences
