"""From posteriors to a table's content."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from numbers import Integral

import numpy as np
import pandas as pd

from stanmodels.analysis.overview import describe
from stanmodels.analysis.summary import summary_of
from stanmodels.core.description import Description
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.core.variables import Place, Role
from stanmodels.errors import ModelError, StanModelsError, suggestion
from stanmodels.report.tables import notes
from stanmodels.report.tables.content import Block, Cell, Content, Row, printable
from stanmodels.report.tables.numbers import decimals_for, rounded
from stanmodels.report.tables.table import Table

BLOCKS: dict[Role, str] = {
    "coefficient": "Coefficients",
    "threshold": "Thresholds",
    "parameter": "Parameters",
    "auxiliary": "Other parameters",
    "derived": "Derived quantities",
}
UNCERTAINTIES = ("sd", "interval", "hpd")

PARTS = {True: ("", " (SD)"), False: ("", " (lower)", " (upper)")}

Key = tuple[str, str]  # a block and a summary row


def build_table(
    posteriors: Mapping[str, Posterior[Model]],
    *,
    quantiles: Sequence[float] | None = None,
    uncertainty: str = "sd",
    probability: float = 0.95,
    digits: int | None = None,
    labels: Mapping[str, str] | None = None,
    evidence: bool = True,
    caption: str | None = None,
    label: str | None = None,
    evidence_of: Mapping[str, Posterior[Model]] | None = None,
) -> Table:
    """`evidence_of` has the posteriors as they were fitted, if these are changed for display."""
    _check(posteriors, quantiles, uncertainty, digits, label)
    labels = _checked_labels(labels, posteriors)
    models: dict[str, Description] = {}
    names: dict[Key, str] = {}
    columns: list[dict[Key, Cell]] = []
    heads: list[Cell] = []
    owners: list[str | None] = []  # the model of which each column is the first
    for title, posterior in posteriors.items():
        model = posterior.model.relabelled(labels) if labels else posterior.model
        models[title], shown = describe(posterior, model), _shown(model, quantiles is None)
        names |= {key: x.label for key, x in shown.values() if names.get(key, key[1]) == key[1]}
        summary = summary_of(posterior, list(shown), quantiles, probability)
        levels = [column for column in summary.columns if column.endswith("%")]
        parts = list(dict.fromkeys(x.column for _, x in shown.values() if x.column)) or [""]
        for part in parts:
            own = {row: key for row, (key, x) in shown.items() if (x.column or parts[0]) == part}
            for kind in [uncertainty] if quantiles is None else levels:
                columns.append(
                    {x: _cell(summary.loc[row], kind, levels, digits) for row, x in own.items()}
                )
                owners.append(title if title not in owners else None)
            head = [
                *([title] if len(posteriors) > 1 or not part else []),
                part,
                models[title].status,
            ]
            heads.append(tuple(map(printable, filter(None, head))) or ("",))
    header = Row("", tuple(heads))
    if quantiles is not None:
        header = Row("", tuple((level,) for level in levels))
    facts, left_out = _facts(evidence_of or posteriors, models, owners, evidence)
    blocks = _blocks(names, columns)
    blocks += [Block("", tuple(facts))] if facts else []
    entries = notes.entries("quantiles" if quantiles is not None else uncertainty, probability)
    remarks = [entries, *notes.about(models), *_too_long(posteriors), *left_out]
    return Table(
        Content(
            header,
            tuple(blocks),
            tuple(map(printable, remarks)),
            tuple(map(printable, notes.warnings(posteriors))),
            printable(caption or ""),
            label or "",
            parts=("",) if quantiles is not None else PARTS[uncertainty == "sd"],
        )
    )


def _check(
    posteriors: Mapping[str, Posterior[Model]],
    quantiles: Sequence[float] | None,
    uncertainty: str,
    digits: object,
    label: object,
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


def _checked_labels(
    labels: Mapping[str, str] | None, posteriors: Mapping[str, Posterior[Model]]
) -> dict[str, str]:
    if labels is not None and not isinstance(labels, Mapping):
        raise ModelError("labels= maps columns or rows to labels, as in {'age': 'Age in years'}.")
    known = [key for posterior in posteriors.values() for key in posterior.model.label_keys()]
    for name in labels or {}:
        if name not in known:
            raise ModelError(f"No model has {name!r} for a label. {suggestion(name, known)}")
    return {name: str(text) for name, text in (labels or {}).items()}


def _shown(model: Model, in_columns: bool) -> dict[str, tuple[Key, Place]]:
    """The summary rows that the table has, and where."""
    found = {}
    for variable in (x for x in model.variables if x.is_summarised and not x.minor):
        plain = [Place(*pair, "") for pair in zip(variable.rows, variable.labels, strict=True)]
        for row, place in zip(
            variable.rows, (in_columns and variable.places) or plain, strict=True
        ):
            found[row] = (BLOCKS[variable.role], place.name), place
    return found


def _too_long(posteriors: Mapping[str, Posterior[Model]]) -> list[str]:
    long = {
        name: ", ".join(x.name for x in p.model.variables if x.is_summarised and x.minor and x.dims)
        for name, p in posteriors.items()
    }
    return notes.by_model(
        "Too long to show", {x: y and f"{y}." for x, y in long.items()}, len(long)
    )


def _cell(row: pd.Series, kind: str, levels: list[str], digits: int | None) -> Cell:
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
    for title in BLOCKS.values():
        keys = sorted((key for key in names if key[0] == title), key=lambda k: k[1] == "Intercept")
        rows = tuple(
            Row(
                f"{texts[key]} ({printable(key[1])})" if uses[texts[key]] > 1 else texts[key],
                tuple(column.get(key, ()) for column in columns),
            )
            for key in keys
        )
        blocks += [Block(title, rows)] if rows else []
    return blocks


def _facts(
    posteriors: Mapping[str, Posterior[Model]],
    models: dict[str, Description],
    owners: list[str | None],
    evidence: bool,
) -> tuple[list[Row], list[str]]:
    """The rows at the foot, and notes on what they lack."""
    facts: dict[str, dict[str, Cell]] = {}
    for name, posterior in posteriors.items():
        for fact, size in models[name].sizes.items():
            facts.setdefault(fact, {})[name] = (size,)
        if posterior.imputations:
            facts.setdefault("Imputations", {})[name] = (str(len(posterior.imputations)),)
    found, left_out = _evidence(posteriors) if evidence else ({}, [])
    if found:
        facts["Log marginal likelihood"] = found
        left_out.insert(0, "The log marginal likelihood has its Monte Carlo error in parentheses.")
    rows = [
        Row(printable(fact), tuple(() if x is None else cells.get(x, ()) for x in owners))
        for fact, cells in facts.items()
    ]
    return rows, left_out


def _evidence(posteriors: Mapping[str, Posterior[Model]]) -> tuple[dict[str, Cell], list[str]]:
    from stanmodels.analysis.evidence.comparability import check_comparable
    from stanmodels.analysis.evidence.marginal import marginal_likelihood

    found: dict[str, Cell] = {}
    causes = {}
    for name, posterior in posteriors.items():
        if not posterior.model.has_data:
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
