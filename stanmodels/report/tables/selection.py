"""`keep` and `drop`: which rows a table shows, and what it says of the others."""

from collections.abc import Iterable, Mapping

from stanmodels.core.description import Description
from stanmodels.core.protocol import Model
from stanmodels.errors import ModelError, suggestion

Names = str | Iterable[str] | None
COLLECTIVES = {"coefficient": "coefficients", "threshold": "thresholds"}


class Selection:
    """A row goes by its own name, its variable's, its term's and those of the term's columns."""

    def __init__(
        self,
        models: Mapping[str, Model],
        about: Mapping[str, Description],
        keep: Names,
        drop: Names,
    ) -> None:
        self._about, self._names = about, {x: _names(models[x], about[x]) for x in models}
        known = [name for rows in self._names.values() for own in rows.values() for name in own]
        self._keep = None if keep is None else _checked(keep, known, "keep")
        self._drop = set(_checked(() if drop is None else drop, known, "drop"))
        if not any(self.shows(x, row) for x, rows in self._names.items() for row in rows):
            raise ModelError("keep= and drop= leave no row to show.")

    def shows(self, model: str, row: str) -> bool:
        names = self._names[model][row]
        is_kept = self._keep is None or any(name in self._keep for name in names)
        return is_kept and self._drop.isdisjoint(names)

    def rank(self, model: str, row: str) -> int:
        """Its place in `keep`."""
        names = self._names[model][row]
        return min((i for i, x in enumerate(self._keep or ()) if x in names), default=0)

    def dummies(self) -> dict[str, dict[str, bool]]:
        """For each term with a factor, if none of its rows is shown: which models have it."""
        users: dict[str, set[str]] = {}
        shown = set()
        for model, about in self._about.items():
            for row, source in about.sources.items():
                if source.has_factor and row in self._names[model]:
                    users.setdefault(source.label, set()).add(model)
                    shown |= {source.label} if self.shows(model, row) else set()
        return {
            term: {model: model in having for model in self._about}
            for term, having in users.items()
            if term not in shown
        }

    def unmentioned(self, model: str, labels: Mapping[str, str]) -> list[str]:
        """A model's hidden rows in words, but for those that a row of dummies stands for."""
        sources, dummies, found = self._about[model].sources, self.dummies(), []
        for row, names in self._names[model].items():
            if not self.shows(model, row) and not (
                row in sources and sources[row].label in dummies
            ):
                found.append("thresholds" if "thresholds" in names else labels[row])
        return list(dict.fromkeys(found))


def _names(model: Model, about: Description) -> dict[str, list[str]]:
    return {
        row: [
            row,
            COLLECTIVES.get(variable.role, variable.name),
            *(about.sources[row].names if row in about.sources else ()),
        ]
        for variable in model.variables
        if variable.is_summarised and not variable.minor
        for row in variable.rows
    }


def _checked(names: str | Iterable[str], known: list[str], option: str) -> list[str]:
    listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    for name in listed:
        if not isinstance(name, str) or name not in known:
            raise ModelError(f"No model has {name!r} to {option}. {suggestion(name, known)}")
    return listed
