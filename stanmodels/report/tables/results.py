"""Tables of what is computed from fits: quantities of interest, and comparisons of models."""

from collections.abc import Mapping

import pandas as pd

from stanmodels.analysis.derived import Derived
from stanmodels.errors import LimitError, ModelError, suggestion
from stanmodels.formula.levels import show
from stanmodels.report.tables import notes
from stanmodels.report.tables.content import Block, Content, Row, printable
from stanmodels.report.tables.entries import Estimate, Style, cells

MAX_ROWS = 5_000
# A comparison's column, its label, and the column of its standard error.
COMPARED = (
    ("log_marginal_likelihood", "Log marginal likelihood", "se"),
    ("log_bayes_factor", "Log Bayes factor", "log_bayes_factor_se"),
    ("log_bf_halved", "With prior scales halved", ""),
    ("log_bf_doubled", "With prior scales doubled", ""),
    ("probability", "Posterior probability", ""),
    ("elpd_loo", "LOO", "elpd_loo_se"),
    ("elpd_diff", "Difference in LOO", "elpd_diff_se"),
    ("p_loo", "Effective number of parameters", ""),
)


def of_quantities(
    quantities: Mapping[str, Derived], style: Style, labels: Mapping[str, str] | None
) -> Content:
    """Quantities stand side by side, as do an outcome's categories."""
    if style.quantiles is not None and len(quantities) > 1:
        raise ModelError("quantiles= takes one or more levels, for one quantity at a time.")
    columns: dict[tuple[str, ...], dict[str, Estimate]] = {}
    point = "mean"
    if any(quantity.lacks_mean.any() for quantity in quantities.values()):
        point = "50%"
        if style.quantiles is None and style.uncertainty == "sd":
            raise ModelError(
                "Its tails are too heavy for a mean and an SD. Use uncertainty='interval'."
            )
    for name, quantity in quantities.items():
        if len(quantity.index) > MAX_ROWS:
            raise LimitError(f"A table has at most {MAX_ROWS:,} rows. Use summary() for more.")
        summary = quantity.summary(style.quantiles, style.probability)
        across = style.quantiles is None
        for (row, category), (_, own) in zip(
            _names(quantity, across), summary.iterrows(), strict=True
        ):
            for level, estimate in style.estimates(own, point).items():
                part = level or category
                head = tuple(filter(None, ["" if part and len(quantities) == 1 else name, part]))
                column = columns.setdefault(head, {})
                column[f"{row} ({len(column) + 1})" if row in column else row] = estimate
    names = list(dict.fromkeys(row for column in columns.values() for row in column))
    for name in labels or {}:
        if name not in names:
            raise ModelError(f"There is no row {name!r} for a label. {suggestion(name, names)}")
    rows = tuple(
        Row(
            printable((labels or {}).get(name, name)),
            cells([column.get(name) for column in columns.values()], style.digits),
        )
        for name in names
    )
    words = {x: " ".join([f"{q.title}.", *q.notes, *q.cautions]) for x, q in quantities.items()}
    remarks = [style.entries("means" if point == "mean" else "medians")]
    remarks += notes.by_model("Quantity", words, len(words))
    return Content(
        Row("", tuple(tuple(map(printable, head)) for head in columns)),
        (Block("", rows),),
        tuple(map(printable, remarks)),
        tuple(map(printable, notes.warnings({x: q.posterior for x, q in quantities.items()}))),
        style.parts,
    )


def _names(quantity: Derived, across: bool) -> list[tuple[str, str]]:
    """Each row's words, and its category if those go `across`."""
    keys = quantity.labelled_index.to_frame(index=False).map(show)
    categories = keys.pop("category") if across and "category" in keys else [""] * len(keys)
    is_single = list(quantity.index) == [quantity.measure] or not keys.shape[1]
    if is_single:
        return [(quantity.measure.capitalize(), category) for category in categories]
    # A long list of words, such as the states, says by itself what it is of.
    are_plain = {
        x for x in keys if keys[x].nunique() > 8 and keys[x].str.contains(r"[^\W\d]").all()
    }
    named = [f"{x}: " if x in set(quantity.level_labels.values()) - are_plain else "" for x in keys]
    rows = (", ".join(map("".join, zip(named, row, strict=True))) for row in keys.to_numpy())
    return list(zip(rows, categories, strict=True))


def of_comparison(comparison: pd.DataFrame, digits: int | None) -> Content:
    def row(column: str, label: str, error: str) -> Row:
        values = comparison[[column, error] if error else [column]].to_numpy()
        shown = (
            (3 if column == "probability" else 1 if "elpd" in column else 2)
            if digits is None
            else digits
        )
        if column == "probability":  # a tiny one would set every other's decimals
            texts = (
                f"{x:.{shown}f}" if x >= 10**-shown else f"<{10**-shown:g}" for x in values[:, 0]
            )
            return Row(label, tuple((text,) for text in texts))
        return Row(label, cells([Estimate(tuple(x), 0) for x in values], shown))

    rows = tuple(row(*one) for one in COMPARED if one[0] in comparison)
    remarks = ["Standard errors are in parentheses.", *comparison.attrs.get("notes", ())]
    if "se" in comparison:
        remarks.insert(1, "Those of marginal likelihoods and Bayes factors are Monte Carlo errors.")
    header = Row("", tuple((printable(name),) for name in comparison.index))
    return Content(header, (Block("", rows),), tuple(map(printable, remarks)), (), ("", " (SE)"))
