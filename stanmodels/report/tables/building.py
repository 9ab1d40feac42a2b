"""From posteriors to a table's content."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from stanmodels.analysis.derived import Derived
from stanmodels.analysis.overview import describe
from stanmodels.analysis.summary import summary_of
from stanmodels.core.description import Description
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.core.variables import Place, Role
from stanmodels.errors import ModelError, suggestion
from stanmodels.report.tables import foot, notes
from stanmodels.report.tables.content import Block, Cell, Content, Row, printable
from stanmodels.report.tables.entries import Estimate, Style, cells
from stanmodels.report.tables.selection import Names, Selection

BLOCKS: dict[Role, str] = {
    "coefficient": "Coefficients",
    "threshold": "Thresholds",
    "parameter": "Parameters",
    "auxiliary": "Other parameters",
    "derived": "Derived quantities",
}

Key = tuple[Role, str]  # a block and a row in it


@dataclass(frozen=True)
class Choices:
    """What a table of models has in it. The fields are arguments of `stm.table`."""

    keep: Names = None
    drop: Names = None
    exponentiate: bool = False
    evidence: bool = True
    loo: bool = False
    rows: Mapping[str, object] | None = None


@dataclass
class _Column:
    head: Cell
    owner: str | None  # the model, if this is its first column
    estimates: dict[Key, Estimate] = field(default_factory=dict)


def of_models(
    posteriors: foot.Posteriors,
    style: Style,
    choices: Choices,
    labels: Mapping[str, str] | None = None,
    fitted: foot.Posteriors | None = None,
) -> Content:
    """`fitted` has the posteriors as they were fitted, if these are changed for display."""
    if style.quantiles is not None and len(posteriors) > 1:
        raise ModelError("quantiles= takes one or more levels, for one fit at a time.")
    labels = _checked_labels(labels, posteriors)
    models = {x: p.model.relabelled(labels) if labels else p.model for x, p in posteriors.items()}
    about = {name: describe(posteriors[name], model) for name, model in models.items()}
    selection = Selection(models, about, choices.keep, choices.drop)
    facts = foot.dummies(selection.dummies()) | foot.own_rows(choices.rows, list(models))
    ratios = _ratios(about) if choices.exponentiate else ""
    texts: dict[Key, str] = {}
    ranks: dict[Key, int] = {}
    columns, hidden = [], {}
    for name, posterior in posteriors.items():
        places = _places(models[name], in_columns=style.quantiles is None)
        hidden[name] = selection.unmentioned(name, {row: x.label for row, (_, x) in places.items()})
        places = {row: place for row, place in places.items() if selection.shows(name, row)}
        for row, (key, place) in places.items():
            texts[key] = place.label if texts.get(key, key[1]) == key[1] else texts[key]
            ranks.setdefault(key, selection.rank(name, row))
        estimates = _estimates(posterior, list(places), style, bool(ratios))
        columns += _columns(name, len(posteriors) == 1, about[name].status, places, estimates)

    blocks = _blocks(texts, ranks, columns, style.digits, ratios)
    facts |= foot.sizes(posteriors, about)
    remarks = [_entries(style, ratios, len(blocks) > 1), *notes.about(about)]
    remarks += notes.listed("Not shown", hidden) + notes.listed("Too long to show", _long(models))
    for wanted, measure in (
        (choices.evidence, foot.evidence),
        (choices.loo, foot.cross_validation),
    ):
        if wanted:
            found, more = measure(fitted or posteriors)
            facts, remarks = facts | found, remarks + more
    rows = tuple(
        Row(printable(fact), tuple(by_model.get(x.owner or "\0", ()) for x in columns))
        for fact, by_model in facts.items()
    )
    return Content(
        Row("", tuple(column.head for column in columns)),
        (*blocks, *([Block("", rows, is_foot=True)] if rows else [])),
        tuple(map(printable, remarks)),
        tuple(map(printable, notes.warnings(posteriors))),
        style.parts,
    )


def _checked_labels(
    labels: Mapping[str, str] | None, posteriors: foot.Posteriors
) -> dict[str, str]:
    if labels is not None and not isinstance(labels, Mapping):
        raise ModelError("labels= maps columns or rows to labels, as in {'age': 'Age in years'}.")
    known = [key for posterior in posteriors.values() for key in posterior.model.label_keys()]
    for name in labels or {}:
        if name not in known:
            raise ModelError(f"No model has {name!r} for a label. {suggestion(name, known)}")
    return {name: str(text) for name, text in (labels or {}).items()}


def _ratios(about: Mapping[str, Description]) -> str:
    """What the exponentiated coefficients are."""
    for name, one in about.items():
        if not one.ratios:
            raise ModelError(
                f"exponentiate= is for a logit, log or cloglog link, where it gives ratios, and "
                f"{name!r} has another. Use first_difference() for that model's effects."
            )
    kinds = {one.ratios for one in about.values()}
    return kinds.pop() if len(kinds) == 1 else "exponentiated coefficients"


def _places(model: Model, in_columns: bool) -> dict[str, tuple[Key, Place]]:
    """The summary rows that the table can have, and where."""
    found = {}
    for variable in (x for x in model.variables if x.is_summarised and not x.minor):
        plain = [Place(*pair, "") for pair in zip(variable.rows, variable.labels, strict=True)]
        own = (in_columns and variable.places) or plain
        for row, place in zip(variable.rows, own, strict=True):
            found[row] = (variable.role, place.name), place
    return found


def _estimates(
    posterior: Posterior[Model], rows: list[str], style: Style, exponentiate: bool
) -> dict[str, dict[str, Estimate]]:
    found = {}
    ratios = [x for x in rows if exponentiate and posterior.variable_of[x].role == "coefficient"]
    if others := [row for row in rows if row not in ratios]:
        summary = summary_of(posterior, others, style.quantiles, style.probability)
        found = {row: style.estimates(summary.loc[row]) for row in others}
    if ratios:
        values = np.exp(np.clip(posterior.table(ratios), -300, 300)).reshape(-1, len(ratios))
        own = Derived(
            posterior, values, pd.Index(ratios), "", "", bounds=(0.0, np.inf), may_lack_mean=True
        )
        has_mean = style.quantiles is None and style.uncertainty == "sd"
        if has_mean and own.lacks_mean.any():
            raise ModelError(
                f"The ratio of {ratios[own.lacks_mean.argmax()]!r} has too long a tail for a mean "
                "and an SD. Use uncertainty='interval'."
            )
        summary = own.summary(style.quantiles, style.probability)
        found |= {x: style.estimates(summary.loc[x], "mean" if has_mean else "50%") for x in ratios}
    return {row: found[row] for row in rows}


def _columns(
    name: str,
    is_alone: bool,
    status: str,
    places: Mapping[str, tuple[Key, Place]],
    estimates: Mapping[str, Mapping[str, Estimate]],
) -> list[_Column]:
    """One model's: one in all, or one for each of its categories or quantiles."""
    first = next((place.column for _, place in places.values() if place.column), "")
    by_head: dict[str, dict[Key, Estimate]] = {}
    for row, (key, place) in places.items():
        for level, estimate in estimates[row].items():
            by_head.setdefault(level or place.column or first, {})[key] = estimate
    return [
        _Column(
            tuple(map(printable, filter(None, ["" if is_alone and x else name, x, status])))
            or ("",),
            None if number else name,
            own,
        )
        for number, (x, own) in enumerate((by_head or {"": {}}).items())
    ]


def _blocks(
    names: dict[Key, str],
    ranks: dict[Key, int],
    columns: list[_Column],
    digits: int | None,
    ratios: str,
) -> list[Block]:
    texts = {key: printable(text) or printable(key[1]) for key, text in names.items()}
    uses = Counter(texts.values())
    blocks = []
    for role, title in BLOCKS.items():
        keys = sorted(
            (x for x in names if x[0] == role), key=lambda x: (ranks[x], x[1] == "Intercept")
        )
        rows = tuple(
            Row(
                f"{texts[key]} ({printable(key[1])})" if uses[texts[key]] > 1 else texts[key],
                cells([column.estimates.get(key) for column in columns], digits),
            )
            for key in keys
        )
        title = ratios.capitalize() if ratios and role == "coefficient" else title
        blocks += [Block(title, rows)] if rows else []
    return blocks


def _entries(style: Style, ratios: str, has_others: bool) -> str:
    if not ratios:
        return style.entries()
    text = style.entries("means" if style.uncertainty == "sd" else f"medians of the {ratios}")
    rest = (
        "" if style.quantiles is not None or style.uncertainty == "sd" else ", and have their means"
    )
    return text + (f" Other parameters are not exponentiated{rest}." if has_others else "")


def _long(models: Mapping[str, Model]) -> dict[str, list[str]]:
    return {
        name: [x.name for x in model.variables if x.is_summarised and x.minor and x.dims]
        for name, model in models.items()
    }
