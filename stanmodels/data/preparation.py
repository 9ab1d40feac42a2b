"""From a formula and data to a design, a sample and an account of the rows."""

import ast
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats, Ints
from stanmodels.data import codes, outcomes, predictors, stacked, support
from stanmodels.data.data_options import DataOptions, check_options
from stanmodels.data.design import Design, plan_parts
from stanmodels.data.groups import learn_effect
from stanmodels.data.survey_design import learn_survey_design
from stanmodels.data.types import Accounting, Outcome, OutcomeKind, Sample
from stanmodels.errors import DataError, FormulaError, LimitError, ModelError, Option
from stanmodels.formula import limits, matrix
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
    parsed = parse_formula(formula, ["any other"])
    labelled = options.labels if isinstance(options.labels, Mapping) else ()
    needed = None if parsed.dotted else [*parsed.columns, *options.columns, *labelled]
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
    parsed = parse_formula(formula, others)
    _check_intercept(parsed, kind)
    used = [*parsed.columns, *options.columns]
    require_columns(frame, used)
    book = Codebook.of(frame, used)
    notices: list[str] = []
    grouping = [*parsed.group_columns, *options.identifiers]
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
    if kind in ("ordinal", "binary"):
        scale = scale or _learn_scale(response, kind, order, repeats, notices)
        if kind == "ordinal" and response.origin != "numbers" and response.name in values:
            coded = scale.positions(response.values, response.name)
            values[response.name] = pd.Categorical.from_codes(coded, scale.values, ordered=True)
    else:
        predictors.check_number(response, "number" if kind == "continuous" else "count", repeats)
    codings = predictors.learn_codings(parsed, columns, transformer, index, notices)
    plan_parts(parsed, codings, kind, len(index))
    column_levels = _column_levels(parsed, columns, codings)
    design = Design(
        formula=formula,
        outcome=Outcome(parsed.outcome.name, kind, scale.names if scale else ()),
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
        missing_codes={name: _missing_codes(columns[name]) for name in parsed.predictors},
        candidates=tuple(others) if parsed.dotted else (),
        scale=scale,
        codings=codings,
        column_levels=column_levels,
        learned=transformer.learned,
        survey=survey,
    )
    sample = design.assemble(values, index, positions)
    _check_outcome(design, sample, notices)
    _check_support(design, parsed, sample, transformer)
    return design, sample, Accounting(len(frame), len(index), lacking, tuple(notices))


def _check_intercept(parsed: Formula, kind: OutcomeKind) -> None:
    if parsed.intercept or kind == "ordinal":
        return
    if any(effect.kind == "dp" for effect in parsed.effects):
        raise FormulaError("A model with dp() needs its intercept. Remove the 0 or -1.")
    if not parsed.parts["eta"].products and not parsed.effects:
        raise FormulaError("The formula has neither an intercept nor a predictor. Add one.")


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
    if kind in ("ordinal", "binary") and (column.values.ordered or column.origin == "dates"):
        return
    if column.values.categories.dtype.kind in "ifb" and kind in ("ordinal", "binary"):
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


def _check_outcome(design: Design, sample: Sample, notices: list[str]) -> None:
    name, kind, index = design.outcome.name, design.outcome.kind, sample.frame.index
    if design.scale:
        outcomes.check_scale(name, design.scale, sample.y, kind == "binary", notices)
    elif kind == "continuous":
        if sample.y.min() == sample.y.max():
            raise DataError(f"{name!r} is constant ({show(sample.y[0])}): nothing can explain it.")
    else:
        advice = (
            "Give counts, not rates or shares, and list any missing code in ",
            Option("missing"),
            ".",
        )
        outcomes.check_counts(name, sample.y, index, *advice)
    if design.trials is not None:
        outcomes.check_counts(design.trials, sample.trials, index, "Correct those rows.")
        if (over := sample.y > sample.trials).any():
            raise DataError(
                f"{name!r} has more successes than {design.trials!r} has trials, in row(s) "
                f"{listing(index[over][:9].tolist(), 9)}: {show(sample.y[over][0])} of "
                f"{show(sample.trials[over][0])} in the first. Correct those rows."
            )


def _check_support(
    design: Design, parsed: Formula, sample: Sample, transformer: Transformer
) -> None:
    for term in (term for terms in parsed.parts.values() for term in terms.products):
        factors = {name: levels for name in term if (levels := design.codings[name].levels)}
        if len(factors) > 1:
            cells = {}
            for name, levels in factors.items():
                values = transformer.evaluate(matrix.operand(parsed.variables[name]))
                cells[name] = (levels, levels.positions(values, name))
            support.check_cells(cells)
    for part in design.parts.values():
        names = ["Intercept", *part.columns][-part.size :] if part.size else []
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise DataError(f"Two coefficients would be named {twice!r}. Rename that column.")
        support.check_rank(sample.X[:, part.span], part.columns, part.has_constant)
    for place, grouping in enumerate(design.effects):
        if (size := sum(part.size for part, _ in design.varying(place))) > limits.VARYING_TERMS:
            raise LimitError(
                f"{size} terms would vary by {grouping.name}, and the limit is "
                f"{limits.VARYING_TERMS}. For a factor f, try (1 | {grouping.name}:f)."
            )
