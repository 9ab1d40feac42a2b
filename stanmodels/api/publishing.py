"""`stm.load` and `stm.table`."""

from collections.abc import Mapping, Sequence
from os import PathLike

from stanmodels import storage
from stanmodels.api.arguments import named_posteriors
from stanmodels.api.result import Fit
from stanmodels.report.tables import Table, build_table


def load(path: str | PathLike[str]) -> Fit:
    """A fit that `Fit.save` wrote. Nothing is refitted, and no code in the file is run."""
    return Fit(storage.load(path))


def table(
    fits: Fit | Sequence[Fit] | Mapping[str, Fit],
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
    """A table for a manuscript, with `to_latex`, `to_docx`, `to_html` and `to_markdown`.

    fits: one fit, a list, or a dict whose keys head the columns.
    quantiles: for one fit, show these posterior quantiles instead of means.
    uncertainty: what stands below a mean: "sd", or an "interval" or "hpd" of this `probability`.
    digits: decimals. By default they follow each SD; a small number always gets enough to show.
    labels: maps a column of the data, or a row of the summary, to the label to show.
    evidence: compute the log marginal likelihoods.
    caption, label: the table's title, and its key for cross-references.
    """
    if isinstance(fits, Fit):
        fits = {"Estimate": fits}
    elif isinstance(fits, list | tuple):
        fits = {f"({number})": fit for number, fit in enumerate(fits, 1)}
    return build_table(
        named_posteriors(fits),
        quantiles=quantiles,
        uncertainty=uncertainty,
        probability=probability,
        digits=digits,
        labels=labels,
        evidence=evidence,
        caption=caption,
        label=label,
    )
