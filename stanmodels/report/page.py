"""One offline page about a fit. It shows nothing of a single row, nor of a single group."""

from base64 import b64encode
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from stanmodels.analysis.checks import predictive_check
from stanmodels.analysis.overview import describe, warning
from stanmodels.analysis.summary import summary_of
from stanmodels.core.capabilities import Generative, Illustrated, Simulates
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.errors import StanModelsError
from stanmodels.io.file_kinds import HTML
from stanmodels.io.writing import AnyPath, check_writable, write_atomically
from stanmodels.report import figures
from stanmodels.report.figures.showing import unshown
from stanmodels.report.printing import prior_lines
from stanmodels.report.tables.building import Choices, of_models
from stanmodels.report.tables.content import printable, typeset
from stanmodels.report.tables.entries import Style
from stanmodels.report.tables.numbers import decimals_for, rounded
from stanmodels.report.tables.table import Table

MAX_TRACES = 6
MIN_CASES_NAMED = 20  # in a subgroup whose outcomes the page shows
DOTS_PER_INCH, PIXELS_PER_INCH = 200, 118
STATISTICS = {
    "ordinal": ("mean", "sd"),
    "nominal": (),
    "binary": ("mean",),
    "continuous": ("mean", "sd", "median"),
    "count": ("mean", "sd", "zeros"),
    "successes": ("mean", "sd", "zeros"),
}


def write_report(fitted: Posterior[Model], path: AnyPath, small_groups: bool) -> Path:
    check_writable(path, HTML)
    posterior = fitted if small_groups else fitted.anonymised()
    model, about = posterior.model, describe(posterior)
    rows = posterior.main_rows
    summary = summary_of(posterior, rows)
    hardest = summary["ess_bulk"].dropna().nsmallest(MAX_TRACES)
    estimates = [_figure("Means and 95% intervals.", partial(figures.coefficients, posterior))]
    if isinstance(model, Illustrated):
        estimates += [
            _figure(x, partial(draw, posterior)) for x, draw in model.report_figures().items()
        ]
    table = Table(
        of_models(
            {"Estimate": posterior},
            Style(uncertainty="interval"),
            Choices(),
            None,
            {"Estimate": fitted},
        )
    )
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["text"] = printable
    template = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    page = environment.from_string(template).render(
        about=about,
        warning=warning(posterior),
        posterior=posterior,
        priors=prior_lines(about.priors),
        table=Markup(table.to_html()),
        estimates=estimates,
        diagnostics=_diagnostics(summary),
        traces=_figure(
            "The chains of the parameters with the fewest effective draws.",
            partial(figures.trace, posterior, list(hardest.index)),
        ),
        checks=_checks(fitted) if isinstance(model, Simulates) else None,
        is_ours=isinstance(model, Generative),
        program=model.stan_code,
        version=version("stanmodels"),
    )
    return write_atomically(path, page.encode(), HTML)


def _diagnostics(summary: pd.DataFrame) -> list[tuple[str, list[str]]]:
    def cells(row: pd.Series) -> list[str]:
        decimals = decimals_for(row.sd, None)
        return [
            *(typeset(rounded(x, decimals)) for x in (row["mean"], row.sd)),
            f"{row.p_positive:.3f}",
            typeset(rounded(row.mcse, decimals + 1)),
            *(f"{x:,.0f}" for x in (row.ess_bulk, row.ess_tail)),
            f"{row.r_hat:.3f}",
        ]

    return [(str(name), cells(row)) for name, row in summary.iterrows()]


def _checks(posterior: Posterior[Model]) -> dict[str, Any]:
    if not posterior.model.has_data:
        return {"lacking": "the fit was saved without its data."}
    try:
        check = predictive_check(posterior)
    except StanModelsError as error:
        return {"lacking": str(error)}
    captions = {
        "shares": "Observed shares, and those of simulated data sets with their 95% intervals.",
        "table": "Where the simulations put the cases of each observed class.",
    }
    shown = [_figure(text, partial(figures.check, check, kind)) for kind, text in captions.items()]
    try:
        names = STATISTICS[check.observed.kind]
        p_values = [(name, [f"{check.p_value(name):.2f}"]) for name in names]
    except StanModelsError as error:
        p_values, shown = [], [*shown, {"lacking": f"The p-values are left out: {error}"}]
    return {
        "figures": shown,
        "p_values": p_values,
        "reading": check.reading(MIN_CASES_NAMED, posterior.model.private_columns()),
    }


def _figure(caption: str, draw: Callable[[], Figure]) -> dict[str, Any]:
    try:
        with unshown():
            figure = draw()
    except StanModelsError as error:
        return {"lacking": f"A figure is left out: {error}"}
    image = BytesIO()
    figure.savefig(image, format="png", dpi=DOTS_PER_INCH, metadata={"Software": None})
    width = round(PIXELS_PER_INCH * figure.get_figwidth())
    return {"caption": caption, "png": b64encode(image.getvalue()).decode(), "width": width}
