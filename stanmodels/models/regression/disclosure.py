"""A regression with nothing about any one respondent, for a public file or a report."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.data import Design
from stanmodels.formula.levels import Levels, folded, show
from stanmodels.formula.syntax import called, spell
from stanmodels.models.regression.term_lists import terms_of
from stanmodels.models.regression.terms.term import sampled_variables

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

R = TypeVar("R", bound="Regression")
MIN_CASES = 5  # of any group, or of a value whose label is kept
MIN_MEDIAN_CASES = 20  # where half of the groups have fewer, they may all be people
MAX_PLAIN_LEVELS = 12  # a factor with no more than these is no list of people


def anonymised(model: R) -> R:
    """With numbers for the names of a factor's levels that may be people, and without notices
    that quote a private value. The data stay."""
    if not model.has_data:
        return model
    design, values = model.design, model.design.variable_values(model.sample.frame)
    codings, renamed = dict(design.codings), dict[Levels, Levels]()
    for name, coding in design.codings.items():
        if levels := coding.levels:
            sizes = _sizes(model, values[name], len(levels.names))
            hidden = _may_be_people(sizes) if len(sizes) > MAX_PLAIN_LEVELS else sizes < 2
            if hidden.any():
                renamed[levels] = _numbered(levels, hidden)
                codings[name] = replace(coding, levels=renamed[levels])
    column_levels = {name: renamed.get(x, x) for name, x in design.column_levels.items()}
    new = replace(design, codings=codings, column_levels=column_levels)
    terms = terms_of(new, model.family, model.predictors)
    old, now = ([r for t in x for v in t.variables() for r in v.rows] for x in (model.terms, terms))
    rows = dict(zip(old, now, strict=True))
    new = replace(new, labels={x: y for x, y in new.labels.items() if rows.get(x, x) == x})
    priors = replace(
        model.priors,
        variables=sampled_variables(terms),
        entries={rows.get(name, name): prior for name, prior in model.priors.entries.items()},
        stated=frozenset(rows.get(name, name) for name in model.priors.stated),
    )
    private = _private_words(model)
    return replace(
        model,
        design=new,
        priors=priors,
        stated_priors={rows.get(name, name): x for name, x in model.stated_priors.items()},
        notices=tuple(with_rows_renamed(notice, rows) for notice in model.notices),
        accounting=replace(
            model.accounting,
            notices=tuple(x for x in model.accounting.notices if not _quotes(x, private)),
        ),
    )


def with_rows_renamed(text: str, rows: dict[str, str]) -> str:
    for old in sorted((x for x in rows if rows[x] != x), key=len, reverse=True):
        text = text.replace(old, rows[old])
    return text


def private_columns(model: Regression) -> list[str]:
    """Those whose values may be people."""
    names = model.design.column_levels if model.has_data else ()
    counted = ((name, _counts(model, name).to_numpy()) for name in names)
    grouping = {name for one in model.design.effects for name in one.columns}
    many = ((x, sizes) for x, sizes in counted if x in grouping or len(sizes) > MAX_PLAIN_LEVELS)
    return [name for name, sizes in many if _may_be_people(sizes).all()]


def without_data(model: R, draws: Draws, small_groups: bool) -> tuple[R, Draws]:
    if not model.has_data:
        return model, draws
    draws, public = model.for_averaging(draws), model if small_groups else anonymised(model)
    groupings, kept = [], []
    for grouping, groups in zip(model.design.effects, model.sample.groups, strict=True):
        sizes = _sizes(model, groups, len(grouping.levels)) if grouping.columns else np.zeros(0)
        kept.append(np.full(len(sizes), True) if small_groups else ~_may_be_people(sizes))
        levels = tuple(x for x, keep in zip(grouping.levels, kept[-1], strict=True) if keep)
        groupings.append(replace(grouping, levels=levels, withheld=len(sizes) - len(levels)))
    for effect in model.effects:
        if not effect.per_row:
            each = [len(effect.names_within(g)) or 1 for g in range(len(effect.places))]
            own = np.concatenate(
                [np.repeat(kept[x], n) for x, n in zip(effect.places, each, strict=True)]
            )
            draws |= {effect.by_unit: draws[effect.by_unit][:, own]}
    column_levels = _column_levels(model, public.design, kept)
    design = replace(
        public.design,
        effects=tuple(groupings),
        column_levels=column_levels,
        value_labels=_value_labels(model, column_levels),
        learned=_rounded_values(model),
    )
    priors = public.priors
    if priors.centre:  # a median is somebody's value
        spreads = model.sample.X.std(axis=0)[: len(priors.centre.x)]
        x = [_rounded(*pair) for pair in zip(priors.centre.x, spreads, strict=True)]
        priors = replace(priors, centre=replace(priors.centre, x=x))
    public = replace(public, design=design, priors=priors, saved_nesting=model.nesting)
    return replace(public, stored_sample=None), draws


def _weights(model: Regression) -> Floats:
    return model.sample.weights ** (model.design.weight_kind == "frequency")


def _sizes(model: Regression, positions: np.ndarray, count: int) -> Floats:
    return np.bincount(positions, _weights(model), count).astype(float)


def _counts(model: Regression, name: str) -> pd.Series:
    """Of each value in a column."""
    return pd.Series(_weights(model)).groupby(np.asarray(model.sample.frame[name])).sum()


def _may_be_people(sizes: Floats) -> np.ndarray:
    return (sizes < MIN_CASES) | (len(sizes) and np.median(sizes) < MIN_MEDIAN_CASES)


def _numbered(levels: Levels, hidden: np.ndarray) -> Levels:
    numbers = (f"withheld {number}" for number in np.cumsum(hidden))
    triples = list(zip(levels.values, levels.names, numbers, strict=True))
    pairs = [(z, z) if hide else (x, y) for (x, y, z), hide in zip(triples, hidden, strict=True)]
    return Levels(*zip(*pairs, strict=True))


def _private_words(model: Regression) -> set[str]:
    people, words = private_columns(model), set()
    for name, levels in model.design.column_levels.items():
        counts = _counts(model, name)
        for value, label in zip(levels.values, levels.names, strict=True):
            if name in people or counts.get(value, 0) < MIN_CASES:
                words |= {folded(value), folded(label)}
    return words


def _quotes(notice: str, words: Iterable[str]) -> bool:
    text = folded(notice)
    return any(f"{mark}{word}" in text for word in words for mark in "'\"")


def _column_levels(model: Regression, public: Design, kept: list[np.ndarray]) -> dict[str, Levels]:
    """Those of factors, and the values that the kept groups have. Text that the formula only
    matches against words needs none."""
    factors = [coding.levels for coding in public.codings.values()]
    found = {name: x for name, x in public.column_levels.items() if x in factors}
    shown: dict[str, set[Any]] = {}
    for grouping, groups, keep in zip(model.design.effects, model.sample.groups, kept, strict=True):
        for name in grouping.columns:
            shown.setdefault(name, set()).update(model.sample.frame[name][keep[groups]].unique())
    for name in shown.keys() - found.keys():
        levels = model.design.column_levels[name]
        pairs = [x for x in zip(levels.values, levels.names, strict=True) if x[0] in shown[name]]
        found[name] = Levels(tuple(x for x, _ in pairs), tuple(y for _, y in pairs))
    return found


def _value_labels(model: Regression, column_levels: dict[str, Levels]) -> dict[str, dict[Any, str]]:
    """Those of kept levels, of the outcome's scale, of common values and of the formula's words."""
    design, found = model.design, {}
    for name, labels in design.value_labels.items():
        if name in column_levels:
            codes = set(column_levels[name].values)
        else:
            counts = _counts(model, name)
            is_list = len(counts) > MAX_PLAIN_LEVELS
            codes = set(counts.index[~_may_be_people(counts.to_numpy()) if is_list else counts > 1])
            codes |= {code for code, label in labels.items() if folded(label) in _words(design)}
            codes |= set(design.codes if name == design.outcome.name else ())
        found[name] = {code: label for code, label in labels.items() if code in codes}
    return found


def _words(design: Design) -> set[str]:
    nodes = (node for tree in design.trees for node in ast.walk(tree))
    return {folded(show(node.value)) for node in nodes if isinstance(node, ast.Constant)}


def _rounded_values(model: Regression) -> dict[str, list[float]]:
    """Knots, extremes and medians are values that single respondents have."""
    learned = dict(model.design.learned)
    nodes = (node for tree in model.design.trees for node in ast.walk(tree))
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        values = learned.get(spell(call), [])
        if values and called(call) in ("bs", "ns", "cr"):
            gaps = np.diff(values)
            nearest = np.minimum(np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]])
            ways = [np.floor, *[np.round] * (len(values) - 2), np.ceil]
            learned[spell(call)] = list(map(_rounded, values, nearest, ways))
        elif values and called(call) in ("min", "max", "median"):
            spread = model.design.evaluated(call.args[0], model.sample.frame).std()
            learned[spell(call)] = [_rounded(values[0], spread)]
    return learned


def _rounded(value: float, spread: float, way: Any = np.round) -> float:
    """To the third digit of the spread."""
    decimals = 2 - int(np.floor(np.log10(spread or 1)))
    return round(float(way(round(value * 10.0**decimals, 6)) / 10.0**decimals), decimals)
