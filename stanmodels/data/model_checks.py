"""Whether a formula suits its outcome, and whether a sample can support it."""

import numpy as np

from stanmodels.data import outcomes, support
from stanmodels.data.choice_sets import check_choices, within_sets
from stanmodels.data.design import Design
from stanmodels.data.types import OutcomeKind, Sample
from stanmodels.errors import DataError, FormulaError, LimitError, Option
from stanmodels.formula import limits, matrix
from stanmodels.formula.levels import listing, show
from stanmodels.formula.parsing import Formula
from stanmodels.formula.transforms import Transformer


def check_terms(parsed: Formula, kind: OutcomeKind, in_sets: bool) -> None:
    has_dp = any(effect.kind == "dp" for effect in parsed.effects)
    if "cs" in parsed.parts and kind != "ordinal":
        raise FormulaError("cs() is for the ordered families. Write its predictors plainly.")
    if (parsed.choices or parsed.ballot) and kind != "nominal":
        raise FormulaError("choice() and available() are for the multinomial families.")
    if kind == "nominal" and parsed.offsets:
        raise FormulaError("An offset would add the same to every category. Remove it.")
    if has_dp and (kind == "nominal" or in_sets):
        raise FormulaError("dp() cannot model a choice among alternatives. Use normal effects.")
    if parsed.intercept or kind == "ordinal" or parsed.choices:
        return
    if has_dp:
        raise FormulaError("A model with dp() needs its intercept. Remove the 0 or -1.")
    if not parsed.parts["eta"].products and not parsed.effects:
        raise FormulaError("The formula has neither an intercept nor a predictor. Add one.")


def check_outcome(design: Design, sample: Sample, notices: list[str]) -> None:
    name, kind, index = design.outcome.name, design.outcome.kind, sample.frame.index
    if design.choice_sets and sample.rivals:
        check_choices(design.choice_sets.columns, sample, sample.rivals.sets)
    if design.scale and design.alternatives:
        on_ballot = design.by_alternative(sample)[:, -1]
        notices += design.alternatives.check_chosen(on_ballot, sample.y, index, design.scale)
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


def check_support(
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
    eta = design.parts["eta"]
    if cs := design.parts.get("cs"):
        support.check_rank(sample.X[:, : cs.span.stop], (*eta.columns, *cs.columns), True)
    if cs and (scale := design.parts.get("scale")):
        for name, column in zip(cs.columns, sample.X[:, cs.span].T, strict=True):
            if name in scale.columns and len(np.unique(column)) == 2:
                raise FormulaError(
                    f"cs() already gives {name!r} thresholds of its own, so the data cannot tell "
                    "its scale too. Remove it from one of the two."
                )
    if sample.rivals:
        differences = within_sets(sample.X[:, eta.span], eta.columns, sample.rivals.sets)
        support.check_rank(differences, eta.columns, False)
    if design.alternatives:
        _check_choice_columns(design, sample, list(design.alternatives.choices))
    for place, grouping in enumerate(design.effects):
        sizes = [part.size for part, _ in design.varying(place)]
        if not all(sizes):
            raise FormulaError(
                f"An intercept of {grouping.name} cancels within each choice set. Let a slope "
                f"vary instead, as in (x | {grouping.name})."
            )
        if (size := sum(sizes) * (len(design.contrasts) or 1)) > limits.VARYING_TERMS:
            raise LimitError(
                f"{size} terms would vary by {grouping.name}, and the limit is "
                f"{limits.VARYING_TERMS}. For a factor f, try (1 | {grouping.name}:f)."
            )


def _check_choice_columns(design: Design, sample: Sample, stems: list[str]) -> None:
    """Each must differ between categories by more than the other terms can account for."""
    if not stems:
        return
    part, values = design.parts["eta"], design.by_alternative(sample)[:, :-1]
    left = whole = (values - values.mean(axis=2, keepdims=True)).reshape(len(sample), -1)
    X = sample.X[:, part.span]
    if part.has_constant:
        left, X = left - left.mean(axis=0), X - X.mean(axis=0)
    if part.columns:
        X = X / np.abs(X).max(axis=0)
        left = left - X @ np.linalg.lstsq(X, left)[0]
    left, whole = (
        x.reshape(values.shape).swapaxes(1, 2).reshape(-1, len(stems)) for x in (left, whole)
    )
    for stem, rest, size in zip(stems, left.T, np.abs(whole).max(axis=0), strict=True):
        if not np.abs(rest).max() > 1e-9 * size:
            raise DataError(
                f"choice({stem}) differs between the categories by the same amounts in every row, "
                "or as the other predictors do, so it has no slope of its own. Remove it."
            )
    support.check_rank(left, [f"choice({stem})" for stem in stems], False)
