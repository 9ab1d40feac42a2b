"""One column's labels, and what becomes of them when its values are pooled or overwritten."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from stanmodels.formula.levels import Levels, folded


@dataclass(frozen=True, eq=False)
class Labels:
    values: Mapping[Any, str] = field(default_factory=dict)  # by code
    variable: str = ""
    # The codes that pooled columns label differently, with those labels.
    conflicts: Mapping[Any, tuple[str, ...]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.values or self.variable or self.conflicts)

    def levels(self, codes: Iterable[Any]) -> Levels:
        return Levels.of(codes, self.values)

    @classmethod
    def pooled(cls, parts: Sequence[tuple[Self, np.ndarray]]) -> Self:
        """Each part has labels and values. A label for a code that its part lacks gives way."""
        labelled = [(labels, values) for labels, values in parts if labels]
        if len({id(labels) for labels, _ in labelled}) < 2:
            return labelled[0][0] if labelled else cls()
        declared: dict[Any, str] = {}
        used: dict[Any, dict[str, str]] = {}
        for labels, values in labelled:
            declared = {**labels.values, **declared}
            for code in {*labels.values, *labels.conflicts} & set(pd.unique(values).tolist()):
                for text in labels.conflicts.get(code) or [labels.values[code]]:
                    used.setdefault(code, {}).setdefault(folded(text), text)
        texts = {code: tuple(found.values()) for code, found in used.items()}
        conflicts = {code: found for code, found in texts.items() if len(found) > 1}
        agreed = declared | {code: found[0] for code, found in texts.items()}
        return cls(
            {code: agreed[code] for code in sorted(agreed) if code not in conflicts},
            next((labels.variable for labels, _ in labelled if labels.variable), ""),
            conflicts,
        )

    def overwritten(self, old: np.ndarray, new: np.ndarray, values: np.ndarray) -> Self:
        """After `new` took the place of `old` among the `values`. A code that now stands for other
        answers too loses its label, and so does one that was recoded away."""
        recoded = (old != new) & ~np.isnan(old) & ~np.isnan(new)
        if not recoded.any() or not (self.values or self.conflicts):
            return self
        untrue = {*new[recoded].tolist(), *np.setdiff1d(old[recoded], values).tolist()}
        return self.without(untrue)

    def without(self, codes: Iterable[Any]) -> Self:
        codes = set(codes)
        values = {code: text for code, text in self.values.items() if code not in codes}
        conflicts = {code: texts for code, texts in self.conflicts.items() if code not in codes}
        return replace(self, values=values, conflicts=conflicts)

    def to_record(self) -> list[Any]:
        return [list(self.values.items()), self.variable, list(self.conflicts.items())]

    @classmethod
    def from_record(cls, record: list[Any]) -> Self:
        values, variable, conflicts = record
        return cls(dict(values), variable, {code: tuple(texts) for code, texts in conflicts})
