"""From a formula and data to a design, a sample and an account of the rows."""

import ast
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats, Ints
from stanmodels.core.observations import CATEGORICAL
from stanmodels.data import codes, outcomes, predictors, stacked
from stanmodels.data.alternatives import find_alternatives
from stanmodels.data.choice_sets import learn_choice_sets, whole_sets
from stanmodels.data.data_options import DataOptions, check_options
from stanmodels.data.design import Design, plan_parts
from stanmodels.data.groups import learn_effect
from stanmodels.data.model_checks import check_outcome, check_support, check_terms
from stanmodels.data.survey_design import learn_survey_design
from stanmodels.data.types import Accounting, Outcome, OutcomeKind, Sample
from stanmodels.errors import DataError, FormulaError, ModelError, Option
from stanmodels.formula import matrix
from stanmodels.formula.levels import Levels, listing, show
from stanmodels.formula.parsing import Formula, parse_formula
from stanmodels.formula.transforms import Transformer
from stanmodels.io.codebook import Codebook
from stanmodels.io.columns import (
    Column,
    Missing,
    check_finite,
    missing_codes,
    plain_column,
    require_columns,
)
from stanmodels.io.reading import File, as_frame


def loaded(formula: str, data: object, options: DataOptions) -> pd.DataFrame:
    """A frame as it is, or those columns of a file that the model needs."""
    file = File(data) if isinstance(data, str | os.PathLike) else data
    if not isinstance(file, File):
        return as_frame(data)
    parsed = parse_formula(formula, ["any other"], options.submodels)
    labelled = options.labels if isinstance(options.labels, Mapping) else ()
    is_open = parsed.dotted or parsed.choices or parsed.ballot
    needed = None if is_open else [*parsed.columns, *options.columns, *labelled]
    return file.read(needed, stacked.BOOKKEEPING, options.missing)


def _is_bookkeeping(name: str) -> bool:
    """Row names as R and pandas write them, and the numbers of imputations."""
    return bool(re.fullmatch(r"Unnamed: 0|\.\.\.1|rownames", name)) or name in stacked.BOOKKEEPING


def prepare(
    formula: str, data: object, kind: OutcomeKind, options: DataOptions
) -> tuple[Design, Sample, Accounting]:
    """Cleans and checks the columns that the model uses, and encodes the complete rows."""
    check_options(kind, options)
    order, trials, frequency_weights = options.order, options.trials, options.frequency_weights
    weights = options.survey_weights if frequency_weights is None else frequency_weights
    frame, counters = loaded(formula, data, options), options.counters
    others = [x for x in frame.columns if x not in options.columns and not _is_bookkeeping(x)]
    parsed = parse_formula(formula, others, options.submodels)
    check_terms(parsed, kind, bool(options.set_columns))
    used = [*parsed.columns, *options.columns]
    require_columns(frame, used)
    book = Codebook.of(frame, used)
    notices: list[str] = []
    grouping = [*parsed.group_columns, *options.identifiers, *options.set_columns]
    columns = _clean_columns(frame, used, book, options.missing, grouping, notices)
    if parsed.dotted and (skipped := [x for x in frame.columns if x not in (*others, *used)]):
        notices.append(f"The dot leaves out {listing(skipped)}, which only numbers the rows.")

    node = matrix.operand(parsed.outcome)
    response = columns[node.id] if isinstance(node, ast.Name) else None
    scale = None
    if response:
        _settle_response(response, kind, order, frame.index)
        if order is not None:
            scale = outcomes.ordered_levels(response, order)
    lacking = {name: int(c.absent.sum()) for name, c in columns.items() if c.absent.any()}
    positions = _usable_rows(columns, counters, frame.index, lacking, notices)
    if options.set_columns:
        positions = whole_sets(options.set_columns, columns, positions, notices)
    survey = None
    if options.identifiers:
        survey = learn_survey_design(columns, options.clusters, options.strata, positions)
    index = frame.index[positions] if len(positions) < len(frame) else frame.index
    for column in columns.values():
        if len(positions) < len(frame):
            column.values, column.absent = column.values[positions], column.absent[positions]
        check_finite(column.name, column.values, index)
        _refuse_conflicts(column, book.conflicts.get(column.name, {}))
    for name in parsed.group_columns:
        predictors.check_levels(columns[name], notices)
    for variable in parsed.variables.values():
        if isinstance(variable.tree, ast.Name):
            predictors.settle_text(columns[variable.name], index, notices)

    values = {name: column.values for name, column in columns.items()}
    value_labels = {name: column.labels for name, column in columns.items() if column.labels}
    repeats = np.ones(len(index))
    if frequency_weights is not None:
        repeats = values[frequency_weights].astype(float)
        advice = ("For sampling weights, use ", Option("survey_weights"), ".")
        outcomes.check_counts(frequency_weights, repeats, index, *advice)
    for name in counters:
        predictors.check_number(columns[name], "factor", None)
    transformer = Transformer(values, value_labels, {}, repeats)
    response = response or _computed_response(parsed, columns, transformer, index)
    if kind in CATEGORICAL:
        scale = scale or _learn_scale(response, kind, order, repeats, notices)
        if kind == "ordinal" and response.origin != "numbers" and response.name in values:
            coded = scale.positions(response.values, response.name)
            values[response.name] = pd.Categorical.from_codes(coded, scale.values, ordered=True)
    else:
        predictors.check_number(response, "number" if kind == "continuous" else "count", repeats)
    codings = predictors.learn_codings(parsed, columns, transformer, index, notices)
    sets = learn_choice_sets(options.set_columns, parsed, values) if options.set_columns else None
    plan_parts(parsed, codings, kind, sets, len(index))
    if alternatives := find_alternatives(parsed, scale, frame.columns) if scale else None:
        used += alternatives.columns
        book = Codebook.of(frame, used)
        own = _clean_columns(frame, alternatives.columns, book, options.missing, (), notices)
        values |= {name: _with_gaps(column, positions, index) for name, column in own.items()}
        columns |= own
    column_levels = _column_levels(parsed, columns, codings)
    design = Design(
        formula=formula,
        outcome=Outcome(
            parsed.outcome.name,
            kind,
            scale.names if scale else (),
            outcomes.reference_among(scale, options.reference) if scale else 0,
        ),
        effects=tuple(learn_effect(effect, values, column_levels) for effect in parsed.effects),
        trials=trials,
        weights=weights,
        weight_kind=None
        if weights is None
        else "survey"
        if options.survey_weights
        else "frequency",
        labels=book.variable_labels | _display_labels(options.labels, frame, used),
        value_labels=value_labels,
        missing_codes={
            name: _missing_codes(columns[name])
            for name in (
                *parsed.outcome.columns,
                *parsed.predictors,
                *(alternatives.columns if alternatives else ()),
            )
        },
        candidates=tuple(others) if parsed.dotted else (),
        scale=scale,
        codings=codings,
        column_levels=column_levels,
        learned=transformer.learned,
        survey=survey,
        submodels=dict(options.submodels or {}),
        alternatives=alternatives,
        choice_sets=sets,
    )
    sample = design.assemble(values, index, positions)
    check_outcome(design, sample, notices)
    check_support(design, parsed, sample, transformer)
    return design, sample, Accounting(len(frame), len(index), lacking, tuple(notices))


def _display_labels(labels: Any, frame: pd.DataFrame, used: list[str]) -> dict[str, str]:
    if labels is None:
        return {}
    if not isinstance(labels, Mapping):
        raise ModelError(
            Option("labels"), " maps column names to labels, such as {'age': 'Age in years'}."
        )
    require_columns(frame, labels)
    return {name: str(label) for name, label in labels.items() if name in used}


def _clean_columns(
    frame: pd.DataFrame,
    names: list[str],
    book: Codebook,
    missing: Missing,
    grouping: Sequence[str],
    notices: list[str],
) -> dict[str, Column]:
    declared = missing_codes(missing, frame)
    columns = {}
    for name in dict.fromkeys(names):
        book.require_readable(name)
        column = columns[name] = plain_column(name, frame[name])
        column.labels = book.value_labels.get(name, {})
        if name in book.unlabelled:
            notices.append(
                f"{name} was recoded or converted after it was read, and has lost its value "
                f"labels. If it is a nominal predictor, write C({name})."
            )
        column.confirmed = name in book.confirmed or declared.get(name) == []
        if declared.get(name):
            column.discard(column.matches(declared[name]))
        if name in book.unclear_na and not column.confirmed and column.matches(["NA"]):
            raise DataError(
                f"{name!r} holds NA among codes of two letters. If it is a code, as for Namibia, "
                "pass ",
                Option("missing", {name: []}),
                ". If it means missing, pass ",
                Option("missing", {name: ["NA"]}),
                ".",
            )
        if notice := column.merge_spellings(name in grouping):
            notices.append(notice)
    return columns


def _with_gaps(column: Column, positions: Ints, index: pd.Index) -> Floats:
    """The used rows as numbers, with nan where one is missing."""
    present = ~column.absent[positions]
    values = column.values[positions][present]
    check_finite(column.name, values, index[present])
    predictors.check_number(replace(column, values=values), "number", None)
    numbers = np.full(len(index), np.nan)
    numbers[present] = Transformer({column.name: values}, {}, {}).number(ast.Name(column.name))
    return numbers


def _refuse_conflicts(column: Column, conflicts: Mapping[Any, Sequence[str]]) -> None:
    for code, labels in conflicts.items():
        if not column.is_categorical and (column.values == code).any():
            raise DataError(
                f"{column.name!r} pools data whose labels conflict: the code {show(code)} is "
                f"{' in one and '.join(map(repr, labels))} in another. Recode them to agree before "
                "you pool them, or set the labels anew with stm.labelled."
            )


def _missing_codes(column: Column) -> list[Any]:
    labelled = [code for code, label in column.labels.items() if codes.is_non_answer(label)]
    return column.discarded + ([] if column.confirmed or column.is_categorical else labelled)


def _settle_response(column: Column, kind: OutcomeKind, order: Any, index: pd.Index) -> None:
    """Reads an outcome that spells numbers as those numbers."""
    present = ~column.absent
    if not column.is_categorical or order is not None or not present.any():
        return
    if kind in CATEGORICAL and (column.values.ordered or column.origin == "dates"):
        return
    if column.values.categories.dtype.kind in "ifb" and kind in CATEGORICAL:
        return
    numbers = codes.numbers_in_text(column, column.values[present], index[present])
    if numbers is not None:
        column.values, column.origin = np.zeros(len(present)), "numbers"
        column.values[present] = numbers


def _usable_rows(
    columns: dict[str, Column],
    counters: list[str],
    index: pd.Index,
    lacking: dict[str, int],
    notices: list[str],
) -> Ints:
    """The complete rows that have some weight and some trials."""
    keep = np.ones(len(index), dtype=bool)
    for name in lacking:
        keep &= ~columns[name].absent
    for name in counters:
        column = columns[name]
        numbers = np.zeros(len(index))
        numbers[keep] = Transformer({name: column.values[keep]}, {}, {}).number(ast.Name(name))
        column.values, column.origin = numbers, "numbers"
        if (negative := numbers < 0).any():
            raise DataError(
                f"{name!r} is negative ({show(numbers[negative][0])}) in row "
                f"{index[negative.argmax()]}. Correct it, or list the code in ",
                Option("missing"),
                ".",
            )
    for name in counters:
        if (zero := keep & (columns[name].values == 0)).any():
            notices.append(f"{zero.sum():,} row(s) were dropped because {name} is zero.")
            keep &= ~zero
    if not keep.any():
        causes = [f"{name} is missing in {count:,}." for name, count in lacking.items()]
        raise DataError(
            " ".join([f"No rows are left of the {len(index):,} given.", *causes, *notices]),
            " Check the data, its filters and ",
            Option("missing"),
            ".",
        )
    return np.flatnonzero(keep)


def _computed_response(
    parsed: Formula, columns: dict[str, Column], transformer: Transformer, index: pd.Index
) -> Column:
    outcome = parsed.outcome
    for name in outcome.columns:
        column = columns[name]
        found = codes.suspects(column, column.values, "number", transformer.weights)
        codes.refuse_suspects(column, found, is_scale=False)
    values = transformer.evaluate(matrix.operand(outcome))
    if np.ndim(values) != 1:
        raise FormulaError(f"The outcome {outcome.name} must give one value for each row.")
    check_finite(outcome.name, values, index)
    return Column(outcome.name, values, np.zeros(len(index), dtype=bool), confirmed=True)


def _learn_scale(
    column: Column, kind: OutcomeKind, order: Any, repeats: Floats, notices: list[str]
) -> Levels:
    if order is not None:
        return outcomes.ordered_levels(column, order)
    unordered_text = column.is_categorical and not column.values.ordered
    if not (kind == "ordinal" and unordered_text and isinstance(column.values[0], str)):
        codes.refuse_suspects(column, codes.suspects(column, column.values, "scale", repeats), True)
    if kind == "binary":
        return outcomes.binary_levels(column, column.values)
    if kind == "nominal":
        return outcomes.nominal_levels(column, column.values)
    return outcomes.ordinal_levels(column, column.values, notices)


def _column_levels(
    parsed: Formula, columns: dict[str, Column], codings: dict[str, matrix.Coding]
) -> dict[str, Levels]:
    factors = {}
    for name, variable in parsed.variables.items():
        node, levels = matrix.operand(variable), codings[name].levels
        if levels and isinstance(node, ast.Name):
            factors[node.id] = levels
    words = [x for x in parsed.predictors if columns[x].is_categorical and x not in factors]
    words = [x for x in words if pd.to_numeric(columns[x].values.categories, "coerce").hasnans]
    others = (columns[name] for name in (*words, *parsed.group_columns))
    return {
        column.name: Levels.observed(column.values, column.labels) for column in others
    } | factors
