"""What every quantity of interest does: set some columns of some cases, encode them again so that
interactions and transforms follow, and average the expected outcome."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stanmodels.analysis.derived import Derived
from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.posterior import Posterior
from stanmodels.data.types import Rows
from stanmodels.errors import LimitError, ModelError
from stanmodels.formula.levels import listing
from stanmodels.io.columns import require_columns
from stanmodels.models.regression.quantities import cases, nesting, prediction, scenarios
from stanmodels.models.regression.quantities.population import By, Column, Population, populations
from stanmodels.models.regression.quantities.scenarios import Scenarios, value_label, with_columns
from stanmodels.models.regression.quantities.shortcut import computed

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

MAX_NUMBERS = 100_000_000  # draws times rows of the result


@dataclass(frozen=True)
class Request:
    """What every quantity is asked with."""

    at: Mapping[str, Any] | None = None
    over: Any = "observed"
    by: By = None
    weights: Column | None = None
    groups: str | None = None
    seed: int | None = None
    draws: int | None = None


@dataclass(frozen=True)
class Scene:
    """One data set's cases under one setting of `at`. Results are (draws, subgroups, layers)."""

    model: Regression
    draws: Draws
    population: Population
    groups: str
    seed: int
    setting: Mapping[str, Any]

    def frame(self, changes: Mapping[str, Any]) -> pd.DataFrame:
        changes = nesting.followed(self.model, {**self.setting, **changes})
        frame = self.population.frame
        for name in changes.keys() & set(self.model.design.per_alternative) & set(frame.columns):
            if frame[name].hasnans:  # nobody's ballot changes
                changes[name] = np.where(frame[name].isna(), np.nan, changes[name])
        return with_columns(frame, changes)

    def rows(self, changes: Mapping[str, Any]) -> Rows:
        """In a choice set, each row is changed in turn while its rivals stay as they are."""
        frame, sets = self.frame(changes), self.model.design.choice_sets
        rows = cases.encode(self.model, frame, self.groups)
        if not (sets and rows.rivals):
            return rows
        shared = {name: frame[name] for name in sets.shared if name in frame.columns}
        rivals = cases.encode(self.model, with_columns(self.population.frame, shared), self.groups)
        return replace(rows, rivals=rivals.rivals)

    def numbers(self, variable: str) -> Floats:
        frame = self.frame({})
        require_columns(frame, [variable], "The data in over=")
        return scenarios.numbers(frame[variable])

    def total(self, rows: Rows, weights: Floats) -> Floats:
        averaged, subgroup = cases.is_averaged(self.model, self.groups), self.population.subgroup
        return prediction.weighted_sums(
            self.model, self.draws, rows, weights, subgroup, averaged, self.seed
        )

    def mean(self, changes: Mapping[str, Any]) -> Floats:
        return self.total(self.rows(changes), self.population.weights)


@dataclass(frozen=True, eq=False)
class Recipe:
    """`compute` gives a scene's result, with one after another along the layers for `contrasts`."""

    compute: Callable[[Scene], Floats]
    measure: str
    title: str
    moved: str = ""  # the column that it sets
    contrasts: pd.MultiIndex | None = None
    contrast: str = ""  # what changes, in a few words


def derive(
    posterior: Posterior[Regression], request: Request, recipe: Recipe
) -> Derived[Regression]:
    model, over = posterior.model, request.over
    at = Scenarios.of(model, request.at)
    named = [*at.names, recipe.moved]
    following = nesting.followers(model, named)
    groups = scenarios.group_treatment(model, over, request.groups, named, following)
    parts = list(posterior.parts(request.draws, request.seed))
    each = populations([own for own, _, _ in parts], over, request.weights, request.by)
    subgroups = each[0].subgroups
    if subgroups is not None and (both := [x for x in subgroups.names if x in at.names]):
        raise ModelError(f"{both[0]!r} is in both at= and by=. Keep it in one.")
    levels = [pd.MultiIndex.from_arrays([_as_given(x)], names=[k]) for k, x in at.varied.items()]
    levels += [x for x in (subgroups, recipe.contrasts) if x is not None]
    if len(layers := prediction.columns(model)) > 1:
        levels.append(pd.MultiIndex.from_arrays([_as_given(layers)], names=["category"]))
    if (size := prod(map(len, levels))) * len(parts) * len(parts[0][1]) > MAX_NUMBERS:
        raise LimitError(
            f"The result would have {size:,} rows, and so over {MAX_NUMBERS:,} numbers. Ask for "
            "fewer subgroups or values, or pass draws= to use fewer draws."
        )
    by_part = []
    for (own, draws, seed), population in zip(parts, each, strict=True):
        draws = own.for_averaging(draws) if cases.is_averaged(own, groups) else draws
        scenes = (Scene(own, draws, population, groups, seed, x) for x in at.settings())
        by_part.append(np.hstack([computed(recipe.compute, x) for x in scenes]))
    notes = ["From the prior alone."] if model.prior_only else []
    notes += _in_words(model, each[0], groups, at, recipe.moved)
    notes += [f"{x} is that of each {':'.join(key)}." for x, key in following.items()]
    values = dict(at.varied)
    if subgroups is not None:
        values |= {str(x): list(subgroups.unique(i)) for i, x in enumerate(subgroups.names)}
    return Derived(
        posterior,
        np.vstack(by_part),
        _crossed(levels) if levels else pd.Index([recipe.measure]),
        recipe.measure,
        recipe.title,
        tuple(notes),
        bounds=None if recipe.measure in ("difference", "effect") else prediction.bounds(model),
        may_lack_mean=groups == "new" and model.averages_fitted_groups,
        level_labels={name: model.design.label(name) for name in values},
        value_labels={
            **{x: {v: value_label(model, x, v) for v in own} for x, own in values.items()},
            "variable": {name: model.design.label(name) for name in model.design.predictors},
        },
        subject=_outcome(model),
        contrast=recipe.contrast,
    )


def refuse_set(model: Regression, variable: str, request: Request) -> None:
    if variable in Scenarios.of(model, request.at).names:
        raise ModelError(f"{variable!r} is what changes, so at= cannot hold it fixed. Remove it.")


def subject(model: Regression) -> str:
    """The expected outcome in words."""
    outcome = model.design.outcome
    name = model.design.label(outcome.name)
    if outcome.kind == "binary":
        return f"P({_outcome(model)})"
    if outcome.kind == "successes":
        return f"probability of {name} per trial"
    return f"P({name})" if outcome.categories else f"expected {name}"


def _outcome(model: Regression) -> str:
    """A binary one with its modelled value, unless the label says that already."""
    outcome = model.design.outcome
    name = model.design.label(outcome.name)
    if outcome.kind != "binary":
        return name
    value, words = outcome.categories[1].casefold(), name.casefold()
    is_said = value in ("1", "true", "yes") or words.endswith(f" {value}") or words == value
    is_said = is_said and outcome.categories[0].casefold() not in words.split()
    return name if is_said else f"{name} = {outcome.categories[1]}"


def _as_given(values: list[Any]) -> pd.Categorical:
    return pd.Categorical.from_codes(np.arange(len(values)), pd.Index(values))


def _crossed(factors: list[pd.MultiIndex]) -> pd.Index:
    """Every level keeps its order, also when the table is sorted or unstacked."""
    places = np.indices([len(x) for x in factors]).reshape(len(factors), -1)
    levels = [list(level) for x in factors for level in x.levels]
    codes = [own[place] for x, place in zip(factors, places, strict=True) for own in x.codes]
    names = [name for x in factors for name in x.names]
    names = [f"outcome {x}" if x in names[:i] else x for i, x in enumerate(names)]
    index = pd.MultiIndex(levels, codes, names=names)
    return index if len(levels) > 1 else index.get_level_values(0)


def _in_words(
    model: Regression, population: Population, groups: str, at: Scenarios, moved: str
) -> list[str]:
    """What a quantity holds fixed and what it averages over."""

    def listed(values: Mapping[str, Any]) -> str:
        return ", ".join(
            f"{model.design.label(x)} = {value_label(model, x, v)}" for x, v in values.items()
        )

    notes = [f"At {listed(at.fixed)}."] if at.fixed else []
    if population.words:
        notes.append(population.words)
    else:
        moving = {*at.names, moved, *nesting.followers(model, [*at.names, moved])}
        rest = {x: v for x, v in scenarios.typical_case(model).items() if x not in moving}
        notes.append(f"For the typical case{': ' if rest else ''}{listed(rest)}.")
    if model.design.choice_sets and (moved or at.names):
        notes.append("Each alternative is changed in turn, against its rivals as they are.")
    if cases.is_averaged(model, groups):
        kind = "fitted" if model.averages_fitted_groups else "distribution of the"
        notes.append(f"Averaged over the {kind} effects.")
    elif model.effects:
        notes.append("With each case's own group effect.")
    if groups == "new":
        kept = population.frame.drop(columns=[*at.names, moved], errors="ignore")
        for name, labels in cases.unseen_groups(model, kept).items():
            notes.append(f"Not in the fit, and so with a new effect of {name}: {listing(labels)}.")
    return notes
