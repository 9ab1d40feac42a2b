"""The stored design: all that is needed to turn any rows into the same columns again."""

import ast
import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats, Ints
from stanmodels.data.alternatives import Alternatives
from stanmodels.data.choice_sets import ChoiceSets
from stanmodels.data.groups import group_positions
from stanmodels.data.outcomes import check_counts
from stanmodels.data.survey_design import SurveyDesign
from stanmodels.data.types import Grouping, Outcome, OutcomeKind, Rows, Sample
from stanmodels.errors import DataError, StorageError
from stanmodels.formula import matrix
from stanmodels.formula.levels import Levels, row_words
from stanmodels.formula.matrix import Block, Coding, Part
from stanmodels.formula.parsing import Formula, Variable, parse_formula
from stanmodels.formula.transforms import Transformer
from stanmodels.formula.usage import Use, uses
from stanmodels.io.codebook import Codebook
from stanmodels.io.columns import check_finite, plain_column, require_columns
from stanmodels.io.reading import as_frame


@dataclass(frozen=True)
class Design:
    formula: str
    outcome: Outcome
    effects: tuple[Grouping, ...]
    trials: str | None
    weights: str | None
    weight_kind: Literal["frequency", "survey"] | None
    labels: dict[str, str]
    value_labels: dict[str, dict[Any, str]]
    missing_codes: dict[str, list[Any]]  # by column; new data may not hold them either
    candidates: tuple[str, ...]  # the columns that a dot in the formula stood for
    scale: Levels | None  # of an ordinal or binary outcome
    codings: dict[str, Coding]  # by variable
    column_levels: dict[str, Levels]  # of groupings, and of predictors that are not numbers
    learned: dict[str, list[float]]  # means, knots and the like, by call
    survey: SurveyDesign | None = None  # if it has clusters or strata
    submodels: dict[str, str] = field(default_factory=dict)
    alternatives: Alternatives | None = None
    choice_sets: ChoiceSets | None = None

    @cached_property
    def _parsed(self) -> Formula:
        return parse_formula(self.formula, self.candidates, self.submodels)

    @property
    def variables(self) -> dict[str, Variable]:
        """What the terms are products of, by name."""
        return self._parsed.variables

    @property
    def terms(self) -> tuple[tuple[str, ...], ...]:
        """Of eta's slopes."""
        return self._parsed.parts["eta"].products

    @cached_property
    def parts(self) -> dict[str, Part]:
        """The lists of terms, whose columns stand side by side in X: "eta", and then any others."""
        return plan_parts(self._parsed, self.codings, self.outcome.kind, self.choice_sets, rows=0)

    def varying(self, place: int) -> list[tuple[Part, bool]]:
        """The brackets of one of the `effects`, and whether the terms in each are correlated."""
        brackets = enumerate(self._parsed.effects[place].varying)
        return [(self.parts[f"{place}|{i}"], correlated) for i, (_, correlated) in brackets]

    @property
    def _blocks(self) -> list[Block]:
        return [block for part in self.parts.values() for block in part.blocks]

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of eta's slopes."""
        return self.parts["eta"].columns

    @property
    def has_intercept(self) -> bool:
        return self.parts["eta"].has_intercept

    @property
    def contrasts(self) -> tuple[str, ...]:
        """The categories that have an eta of their own."""
        categories = self.outcome.categories if self.outcome.kind == "nominal" else ()
        return tuple(x for k, x in enumerate(categories) if k != self.outcome.reference)

    @property
    def eta_shape(self) -> tuple[int, ...]:
        """For one row."""
        return (len(self.outcome.categories),) if self.contrasts else ()

    def by_alternative(self, rows: Rows) -> Floats:
        """(rows, stems, categories), in which the last stem marks what is on the ballot."""
        start = sum(len(part.columns) for part in self.parts.values())
        return rows.X[:, start:].reshape(len(rows), -1, *self.eta_shape)

    @property
    def per_alternative(self) -> list[str]:
        return self.alternatives.columns if self.alternatives else []

    @property
    def codes(self) -> tuple[object, ...]:
        """The outcome's categories as the data have them."""
        return self.scale.values if self.scale else ()

    @property
    def is_survey(self) -> bool:
        """Whether its intervals are design-based."""
        return self.weight_kind == "survey" or self.survey is not None

    @property
    def has_offset(self) -> bool:
        return bool(self._parsed.offsets)

    @property
    def predictors(self) -> tuple[str, ...]:
        """The data columns that X and the offset read."""
        return tuple(dict.fromkeys([*self._parsed.predictors, *self.per_alternative]))

    @property
    def data_columns(self) -> tuple[str, ...]:
        """Those that the formula reads."""
        return self._parsed.columns

    @property
    def explanatory(self) -> list[str]:
        """The predictors that are more than an offset."""
        names = [x for one in self.variables.values() for x in one.columns]
        choices = self.alternatives.choices.values() if self.alternatives else ()
        return list(dict.fromkeys([*names, *(x for columns in choices for x in columns)]))

    @property
    def levels(self) -> dict[str, tuple[Any, ...]]:
        """For each predictor that is a factor, its levels as they stand in the data."""
        known = self.column_levels
        numeric = set(self._parsed.group_columns) - self._factor_columns
        return {x: known[x].values for x in self.predictors if x in known and x not in numeric}

    @cached_property
    def uses(self) -> dict[str, set[Use]]:
        """How the formula reads each predictor."""
        return uses([*self.trees[1:], *map(ast.Name, self.per_alternative)])

    @property
    def trees(self) -> list[ast.expr]:
        """What the formula computes: the outcome, and then the variables and offsets."""
        parsed = self._parsed
        return [x.tree for x in (parsed.outcome, *parsed.variables.values(), *parsed.offsets)]

    @property
    def _factor_columns(self) -> set[str]:
        operands = (
            matrix.operand(self._parsed.variables[name])
            for name, coding in self.codings.items()
            if coding.levels
        )
        words = {x for x, known in self.column_levels.items() if known.are_words}
        return words | {node.id for node in operands if isinstance(node, ast.Name)}

    def label(self, name: str) -> str:
        """A reader's label for a data column or a coefficient; the name itself if unknown."""
        return self.labels.get(name) or self._coefficient_labels.get(name, name)

    @cached_property
    def _coefficient_labels(self) -> dict[str, str]:
        def part_label(name: str, part: int, suffix: str) -> str:
            variable, levels = self._parsed.variables[name], self.codings[name].levels
            node = matrix.operand(variable)
            match node:
                case ast.Call(func=ast.Name("I" | "as.numeric"), args=[ast.Name(column)]):
                    name = column
                case ast.Name(column):
                    name = column
            stem = self.labels.get(name) or _relabelled(name, variable.columns, self.labels)
            return f"{stem}: {levels.names[part]}" if levels else stem + suffix

        return {
            matrix.column_name(parts): " \u00d7 ".join(part_label(*part) for part in parts)
            for parts in matrix.layout(self._blocks, self.codings)
        }

    def encode(
        self, newdata: Any, *, new_groups: bool = False, ignore_groups: bool = False
    ) -> Rows:
        """New rows as numbers. Nothing is learned from them, and none is dropped."""
        frame = as_frame(newdata)
        names = [*self.predictors, *(() if ignore_groups else self._parsed.group_columns)]
        names += self.choice_sets.columns if self.choice_sets else []
        if self.trials is not None and self.trials in frame.columns:
            names.append(self.trials)
        require_columns(frame, names, "The new data")
        book, factors = Codebook.of(frame, names), self.levels
        columns, row = {}, partial(row_words, frame, [x for x in frame if x in names])
        for name in dict.fromkeys(names):
            book.require_readable(name)
            column = plain_column(name, frame[name])
            if codes := self.missing_codes.get(name):
                column.discard(column.matches(codes))
            if column.absent.any() and name not in self.per_alternative:
                raise DataError(
                    f"{name!r} is missing in {row(int(column.absent.argmax()))} of the new data. "
                    "Fill in or drop such rows."
                )
            check_finite(name, column.values[~column.absent], frame.index[~column.absent])
            if name in self.per_alternative:
                columns[name] = (
                    pd.Series(column.values, dtype=object).mask(column.absent).to_numpy()
                )
                continue
            columns[name] = self._as_fitted(name, column.values, name in factors, row)
        rows = self._rows(columns, frame.index, new_groups, ignore_groups)
        if self.trials in columns:
            check_counts(str(self.trials), rows.trials, frame.index, "Correct those rows.")
        return rows

    def _as_fitted(self, name: str, values: Any, is_factor: bool, row: Callable[[int], str]) -> Any:
        """A new column with labels and other spellings replaced by the fitted data's values."""
        if is_factor:
            levels = self.column_levels[name]
            positions = levels.positions(values, name, row)
            if any(isinstance(value, str) for value in levels.values):
                return pd.Categorical.from_codes(positions, pd.Index(levels.values, dtype=object))
            return np.array(levels.values)[positions]
        if isinstance(values, pd.Categorical) and name in self.value_labels:
            known = Levels.of(self.value_labels[name], self.value_labels[name])
            found = [known.values[i] if (i := known.find(x)) >= 0 else x for x in values.categories]
            return plain_column(name, pd.Series(np.array(found, dtype=object)[values.codes])).values
        return values

    def sample(self, frame: pd.DataFrame, positions: Ints) -> Sample:
        """The Sample again, from its `frame` or from some of that frame's rows."""
        columns = {name: plain_column(name, series).values for name, series in frame.items()}
        return self.assemble(columns, frame.index, positions)

    def assemble(self, columns: Mapping[str, Any], index: pd.Index, positions: Ints) -> Sample:
        """The Sample of clean columns."""
        rows = self._rows(columns, index, new_groups=False, ignore_groups=False)
        transformer = Transformer(columns, self.value_labels, self.learned)
        outcome = self._parsed.outcome
        if self.scale:
            values = transformer.evaluate(matrix.operand(outcome))
            y: Floats = self.scale.positions(values, outcome.name).astype(float)
        else:
            y = _numbers(transformer, outcome, index)
        weights: Floats = np.ones(len(index))
        if self.weights is not None:
            weights = transformer.number(ast.Name(self.weights))
            if self.weight_kind == "survey":
                weights = weights / weights.mean()
        frame = pd.DataFrame(dict(columns), index=index)
        confirmed = dict.fromkeys(columns, True)
        Codebook(self.labels, self.value_labels, confirmed=confirmed).attach(frame)
        return Sample(
            **vars(rows), y=y, weights=weights, frame=frame, positions=np.asarray(positions)
        )

    def variable_values(self, frame: pd.DataFrame) -> dict[str, np.ndarray]:
        """For a Sample's `frame`: each variable's numbers, or its positions among its levels."""
        columns = {name: plain_column(name, frame[name]).values for name in self.predictors}
        return self._values(Transformer(columns, self.value_labels, self.learned), frame.index)

    def evaluated(self, tree: ast.expr, frame: pd.DataFrame) -> Floats:
        columns = {name: plain_column(name, series).values for name, series in frame.items()}
        return Transformer(columns, self.value_labels, self.learned).number(tree)

    def _values(self, transformer: Transformer, index: pd.Index) -> dict[str, np.ndarray]:
        values: dict[str, Any] = {}
        for name, variable in self._parsed.variables.items():
            levels = self.codings[name].levels
            if levels:
                value = transformer.evaluate(matrix.operand(variable))
                values[name] = levels.positions(value, name)
            elif self.codings[name].suffixes != ("",):
                values[name] = transformer.evaluate(variable.tree)
            else:
                values[name] = _numbers(transformer, variable, index)
        return values

    def _rows(
        self, columns: Mapping[str, Any], index: pd.Index, new_groups: bool, ignore_groups: bool
    ) -> Rows:
        transformer, size = Transformer(columns, self.value_labels, self.learned), len(index)
        X = matrix.build(self._blocks, self.codings, self._values(transformer, index), size)
        names = (name for part in self.parts.values() for name in part.columns)
        for name, column in zip(names, X.T, strict=True):
            check_finite(name, column, index)
        if self.alternatives:
            X = np.hstack([X, self.alternatives.matrix(columns, index)])
        offset: Floats = np.zeros(size)
        for variable in self._parsed.offsets:
            offset += _numbers(transformer, variable, index)
        trials = np.ones(size)
        if self.trials is not None and self.trials in columns:
            trials = transformer.number(ast.Name(self.trials))
        groups = tuple(
            np.full(size, -1)
            if ignore_groups or not effect.columns
            else group_positions(effect, columns, self.column_levels, new_groups)
            for effect in self.effects
        )
        sets = self.choice_sets.numbers(columns) if self.choice_sets else None
        return Rows(X, offset, trials, groups).in_sets(sets)

    def to_json(self) -> str:
        stored = asdict(self)
        stored["value_labels"] = {x: list(known.items()) for x, known in self.value_labels.items()}
        return json.dumps(stored)

    @classmethod
    def from_json(cls, text: str) -> "Design":
        """Runs no code: the formula is parsed again, against the allowed functions."""

        def levels(stored: dict[str, Any] | None) -> Any:
            return Levels(**_with_tuples(stored)) if stored else None

        try:
            stored = _with_tuples(json.loads(text))
            stored["outcome"] = Outcome(**_with_tuples(stored["outcome"]))
            stored["effects"] = tuple(Grouping(**_with_tuples(x)) for x in stored["effects"])
            stored["value_labels"] = {x: dict(v) for x, v in stored["value_labels"].items()}
            stored["scale"] = levels(stored["scale"])
            stored["column_levels"] = {x: levels(v) for x, v in stored["column_levels"].items()}
            stored["codings"] = {
                name: Coding(**_with_tuples(coding) | {"levels": levels(coding["levels"])})
                for name, coding in stored["codings"].items()
            }
            if stored.get("survey"):
                stored["survey"] = SurveyDesign(**_with_tuples(stored["survey"]))
            for name, kind in {"alternatives": Alternatives, "choice_sets": ChoiceSets}.items():
                stored[name] = stored.get(name) and kind(**stored[name])
            design = cls(**stored)
            design.label("")  # lays out every column, which the formula and codings must agree on
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise StorageError(f"The stored design is damaged ({error!r}). Fit again.") from None
        return design


def plan_parts(
    parsed: Formula,
    codings: Mapping[str, Coding],
    kind: OutcomeKind,
    sets: ChoiceSets | None,
    rows: int,
) -> dict[str, Part]:
    # The thresholds stand for these parts' intercepts, or choosing within a set cancels them.
    implied = {"cs", "scale", *(["eta"] if kind == "ordinal" or sets else [])}
    for place, effect in enumerate(parsed.effects):
        if sets and set(effect.columns) <= set(sets.shared):
            implied |= {f"{place}|{i}" for i in range(len(effect.varying))}
    parts, start = {}, 0
    for name, terms in parsed.parts.items():
        constant = terms.intercept or name in implied
        beside = parsed.parts.get({"eta": "cs", "cs": "eta"}.get(name, ""))
        present = [*([()] if constant else []), *(beside.products if beside else ())]
        blocks = matrix.plan(terms.products, codings, present, rows)
        columns = tuple(map(matrix.column_name, matrix.layout(blocks, codings)))
        parts[name] = Part(blocks, columns, start, constant and name not in implied, constant)
        start += len(columns)
    return parts


def _relabelled(term: str, columns: Iterable[str], labels: Mapping[str, str]) -> str:
    """A transform with its columns' labels in place of their names: log(Income)."""
    labelled = sorted((x for x in columns if x in labels), key=len, reverse=True)
    pattern = rf"`?(?<![\w.])({'|'.join(map(re.escape, labelled))})(?![\w.(])`?"
    return re.sub(pattern, lambda found: labels[found[1]], term) if labelled else term


def _with_tuples(stored: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(x) if isinstance(x, list) else x for key, x in stored.items()}


def _numbers(transformer: Transformer, variable: Variable, index: pd.Index) -> Floats:
    with np.errstate(all="ignore"):
        values = transformer.number(variable.tree)
    values = np.full(len(index), values) if values.ndim == 0 else values
    check_finite(variable.name, values, index)
    return values
