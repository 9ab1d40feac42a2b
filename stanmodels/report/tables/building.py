"""From posteriors to a table's content."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from stanmodels.analysis.summary import summarise
from stanmodels.errors import ModelError, StanModelsError, suggestion
from stanmodels.model import Model
from stanmodels.posterior import Posterior
from stanmodels.report.tables import notes
from stanmodels.report.tables.content import Block, Cell, Content, Row, printable
from stanmodels.report.tables.numbers import decimals_for, rounded
from stanmodels.report.tables.table import Table

BLOCKS = ("Coefficients", "Thresholds", "Other parameters")
UNCERTAINTIES = ("sd", "interval", "hpd")
OTHER_LABELS = {
    "sigma": "Residual SD",
    "sigma2": "Residual variance",
    "phi": "Dispersion (phi)",
    "dp_precision": "DP precision",
    "dp_sd": "DP base SD",
    "dp_clusters": "DP clusters",
}

Key = tuple[str, str]  # a block and a summary row


def build_table(
    posteriors: Mapping[str, Posterior],
    *,
    quantiles: Sequence[float] | None = None,
    uncertainty: str = "sd",
    probability: float = 0.95,
    digits: int | None = None,
    labels: Mapping[str, str] | None = None,
    evidence: bool = True,
    caption: str | None = None,
    label: str | None = None,
) -> Table:
    _check(posteriors, quantiles, uncertainty, digits, label)
    labels = _checked_labels(labels, posteriors)
    models = {name: _relabelled(p.model, labels) for name, p in posteriors.items()}
    names: dict[Key, str] = {}
    columns: list[dict[Key, Cell]] = []
    for title, posterior in posteriors.items():
        shown = _shown(models[title], posterior, labels)
        names |= {key: text for key, text in shown.items() if names.get(key, key[1]) == key[1]}
        summary = summarise(posterior.table, list(posterior.rows), quantiles, probability)
        levels = [column for column in summary.columns if column.endswith("%")]
        for kind in [uncertainty] if quantiles is None else levels:
            columns.append({x: _cell(summary.loc[x[1]], kind, levels, digits) for x in shown})
    header = Row("", tuple((printable(x), *notes.status(m)) for x, m in models.items()))
    if quantiles is not None:
        header = Row("", tuple((level,) for level in levels))
    facts, left_out = _facts(posteriors, models, evidence)
    blocks = [*_blocks(names, columns), Block("", tuple(_padded(x, len(columns)) for x in facts))]
    entries = notes.entries("quantiles" if quantiles is not None else uncertainty, probability)
    remarks = [entries, *notes.about(posteriors, models), *left_out]
    return Table(
        Content(
            header,
            tuple(blocks),
            tuple(map(printable, remarks)),
            tuple(map(printable, notes.warnings(posteriors))),
            printable(caption or ""),
            label or "",
            stacked=quantiles is None,
        )
    )


def _check(
    posteriors: Mapping[str, Posterior], quantiles: Any, uncertainty: str, digits: Any, label: Any
) -> None:
    if quantiles is not None and (len(posteriors) > 1 or not np.size(quantiles)):
        raise ModelError("quantiles= takes one or more levels, for one fit at a time.")
    if uncertainty not in UNCERTAINTIES:
        hint = suggestion(uncertainty, UNCERTAINTIES)
        raise ModelError(f"There is no uncertainty {uncertainty!r}. {hint}")
    if digits is not None and not (isinstance(digits, Integral) and 0 <= int(digits) <= 7):
        raise ModelError(f"digits= is a whole number from 0 to 7, not {digits!r}.")
    if label is not None and not (isinstance(label, str) and re.fullmatch(r"(?a)[\w:./-]+", label)):
        raise ModelError(
            f"label= is a key for cross-references, such as 'tab:trust', not {label!r}. Use "
            "letters, digits and _ : . / -. For the names of rows, use labels=."
        )


def _checked_labels(labels: Any, posteriors: Mapping[str, Posterior]) -> dict[str, str]:
    if labels is not None and not isinstance(labels, Mapping):
        raise ModelError("labels= maps columns or rows to labels, as in {'age': 'Age in years'}.")
    known: list[str] = []
    for posterior in posteriors.values():
        design = posterior.model.design
        known += [*posterior.rows, *design.predictors, design.outcome.name]
        known += [term.name for term in design.effects if term.columns]
    for name in labels or {}:
        if name not in known:
            raise ModelError(f"No model has {name!r} for a label. {suggestion(name, known)}")
    return {name: str(text) for name, text in (labels or {}).items()}


def _relabelled(model: Model, labels: dict[str, str]) -> Model:
    return replace(model, design=replace(model.design, labels=model.design.labels | labels))


def _shown(model: Model, posterior: Posterior, labels: dict[str, str]) -> dict[Key, str]:
    """The label of each row that the table has."""
    design = model.design
    others = OTHER_LABELS | {
        f"sd({x.name})": f"SD of {design.label(x.name)}" for x in design.effects
    }
    shown = {}
    for name in posterior.rows:
        if name in design.columns or name == "Intercept":
            shown[BLOCKS[0], name] = design.label(name)
        elif name in model.threshold_names:
            at = model.threshold_names.index(name)
            between = " | ".join(design.outcome.categories[at : at + 2])
            shown[BLOCKS[1], name] = labels.get(name, between)
        elif name != "sigma2" or model.priors.on_variance:
            shown[BLOCKS[2], name] = labels.get(name, others.get(name, name))
    return shown


def _cell(row: Any, kind: str, levels: list[str], digits: int | None) -> Cell:
    def text(column: str) -> str:
        return rounded(float(row[column]), decimals_for(float(row["sd"]), digits))

    if kind in levels:
        return (text(kind),)
    if kind == "sd":
        return text("mean"), f"({text('sd')})"
    low, high = ("hpd_lower", "hpd_upper") if kind == "hpd" else (levels[0], levels[-1])
    return text("mean"), f"[{text(low)}, {text(high)}]"


def _blocks(names: dict[Key, str], columns: list[dict[Key, Cell]]) -> list[Block]:
    texts = {key: printable(text) or printable(key[1]) for key, text in names.items()}
    uses = Counter(texts.values())
    blocks = []
    for title in BLOCKS:
        keys = sorted((key for key in names if key[0] == title), key=lambda k: k[1] == "Intercept")
        rows = tuple(
            Row(
                texts[key] + f" ({printable(key[1])})" * (uses[texts[key]] > 1),
                tuple(column.get(key, ()) for column in columns),
            )
            for key in keys
        )
        blocks += [Block(title, rows)] * bool(rows)
    return blocks


def _padded(row: Row, width: int) -> Row:
    return Row(printable(row.label), row.cells + ((),) * (width - len(row.cells)))


def _facts(
    posteriors: Mapping[str, Posterior], models: dict[str, Model], evidence: bool
) -> tuple[list[Row], list[str]]:
    """The rows at the foot, and notes on what they lack."""
    facts: dict[str, dict[str, Cell]] = {"N": {x: (f"{m.n:,}",) for x, m in models.items()}}
    for name, posterior in posteriors.items():
        design = models[name].design
        for term in design.effects:
            if term.columns:
                sizes = facts.setdefault(f"Groups: {design.label(term.name)}", {})
                sizes[name] = (f"{len(term.levels):,}",)
        if posterior.imputations:
            facts.setdefault("Imputations", {})[name] = (str(len(posterior.imputations)),)
    found, left_out = _evidence(posteriors) if evidence else ({}, [])
    if found:
        facts["Log marginal likelihood"] = found
        left_out.insert(0, "The log marginal likelihood has its Monte Carlo error in parentheses.")
    rows = [Row(fact, tuple(cells.get(x, ()) for x in models)) for fact, cells in facts.items()]
    return rows, left_out


def _evidence(posteriors: Mapping[str, Posterior]) -> tuple[dict[str, Cell], list[str]]:
    from stanmodels.analysis.evidence.comparability import check_comparable
    from stanmodels.analysis.evidence.marginal import marginal_likelihood

    found: dict[str, Cell] = {}
    causes = {}
    for name, posterior in posteriors.items():
        if posterior.model.rows is None:
            causes[name] = "the fit was saved without its data."
            continue
        if posterior.model.prior_only:
            causes[name] = "the fit is to the prior only."
            continue
        try:
            result = marginal_likelihood(posterior)
        except StanModelsError as error:
            causes[name] = notes.cause(error)
            continue
        error_text = f"({rounded(result.se, 2)})" if result.se >= 1e-4 else "(<0.0001)"
        found[name] = (rounded(result.log, 2), error_text)
    left_out = notes.by_model("No log marginal likelihood", causes, len(posteriors))
    try:
        if len(found) > 1:
            check_comparable({name: posteriors[name] for name in found})
    except StanModelsError as error:
        return {}, [*left_out, f"Log marginal likelihoods are left out: {notes.cause(error)}"]
    return found, left_out
