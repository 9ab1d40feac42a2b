import re
import shutil
import subprocess
from html.parser import HTMLParser

import docx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import stanmodels as stm
from stanmodels.report.tables import latex_text
from stanmodels.report.tables.numbers import decimals_for, rounded

AWKWARD = '[a](b) & _x_ 5% <i>y</i> | € \\input{z} $1$ #2 ~3 ^4 *5* \u00d7 "q" it\'s `c` é ą --'
OPTIONS = {"engine": "embedded", "seed": 1}
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is absent")


@pytest.fixture(scope="module")
def anes():
    data = stm.datasets.load("anes96").iloc[::4].copy()
    return data.assign(dollars=data.income * 5000.0, w=1 + data.TVnews % 3)


@pytest.fixture(scope="module")
def base(anes):
    return stm.fit("PID ~ selfLR", anes, "ordered_logit", **OPTIONS)


@pytest.fixture(scope="module")
def full(anes):
    priors = {"selfLR": stm.Normal(0, 2)}
    return stm.fit(
        "PID ~ selfLR + dollars + C(vote)", anes, "ordered_logit", priors=priors, **OPTIONS
    )


def words(table):
    return " ".join(str(table).split())


def texts(html):
    found = []
    parser = HTMLParser()
    parser.handle_data = found.append
    parser.feed(html)
    return found


def numbers(cell):
    return [float(x) for x in re.findall(r"-?[\d.]+(?:e-?\d+)?", cell)]


def compiled(latex, folder, size="10pt"):
    source = rf"\documentclass[{size}]{{article}}\usepackage{{booktabs}}\begin{{document}}{latex}"
    (folder / "paper.tex").write_text(source + r"\end{document}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-1500:]
    return run.stdout


def test_cells_are_the_draws_moments(base, full):
    frame = stm.table({"Base": base, "Full": full}).to_frame()
    for name, fit in (("Base", base), ("Full", full)):
        draws = fit.draws()["selfLR"]
        cell = frame.loc[("Coefficients", "Left-right self-placement"), name]
        assert numbers(cell) == pytest.approx([draws.mean(), draws.std()], abs=0.005)
        cell = frame.loc[("Fit", "Log marginal likelihood"), name]
        assert numbers(cell)[0] == pytest.approx(fit.marginal_likelihood().log, abs=0.005)
    assert frame.loc[("Coefficients", "dollars"), "Base"] == ""
    small = numbers(frame.loc[("Coefficients", "dollars"), "Full"])[0]
    assert small == pytest.approx(full.draws()["dollars"].mean(), rel=0.05)
    assert frame.loc["Thresholds"].index[0] == "0 | 1"
    assert frame.loc[("Fit", "N")].tolist() == ["236", "236"]


def test_quantiles_and_intervals(base):
    draws, levels = base.draws()["5|6"], [0.01, 0.5, 0.975]
    frame = stm.table(base, quantiles=levels, evidence=False).to_frame()
    assert frame.columns.tolist() == ["1%", "50%", "97.5%"]
    shown = frame.loc[("Thresholds", "5 | 6")].astype(float).tolist()
    assert shown == pytest.approx(np.quantile(draws, levels), abs=0.005)
    table = stm.table(base, uncertainty="interval", probability=0.9, evidence=False)
    ends = numbers(table.to_frame().loc[("Thresholds", "5 | 6"), "Estimate"])[1:]
    assert ends == pytest.approx(np.quantile(draws, [0.05, 0.95]), abs=0.005)
    assert "90% credible" in words(table) and "marginal" not in words(table)


def test_notes_give_priors_and_references(base, full):
    text = words(stm.table({"Base": base, "Full": full}, evidence=False))
    assert "Left-right self-placement Normal(0, 2) in Full" in text
    assert "Reference categories for Full: 0 (Expected vote for Dole)" in text


def test_evidence_is_left_out_with_its_cause(anes, base):
    fewer = stm.fit("PID ~ selfLR", anes.iloc[10:], "ordered_logit", **OPTIONS)
    table = stm.table([base, fewer])
    assert ("Fit", "Log marginal likelihood") not in table.to_frame().index
    assert "different rows" in words(table)
    weighted = stm.fit("PID ~ selfLR", anes, "ordered_logit", survey_weights="w", **OPTIONS)
    table = stm.table([base, weighted, base.sample_prior()])
    frame = table.to_frame()
    assert frame.columns.tolist() == ["(1)", "(2), pseudo-posterior", "(3), prior only"]
    assert [bool(x) for x in frame.loc[("Fit", "Log marginal likelihood")]] == [True, False, False]
    assert "No log marginal likelihood for (2): this fit has survey weights" in words(table)


def test_an_unconverged_fit_is_flagged_first_in_every_form(anes, tmp_path):
    fit = stm.fit("age ~ selfLR + (1 | educ)", anes, "normal", draws=20, **OPTIONS)
    table = stm.table(fit)
    paragraphs = docx.Document(table.to_docx(tmp_path / "t.docx")).paragraphs
    assert paragraphs[0].text.startswith("NOT CONVERGED")
    forms = (str(table), table.to_latex(), table.to_html(), table.to_markdown(), table.to_frame())
    for text in map(str, forms):
        assert text.index("NOT CONVERGED") < text.index("Estimate")
    assert table.to_frame().loc["Other parameters"].index.tolist() == [
        "Residual SD",
        "SD of Education",
    ]
    assert table.to_frame().loc[("Fit", "Groups: Education"), "Estimate"] == str(
        anes.educ.nunique()
    )


def test_labels_arrive_as_text(base, tmp_path):
    labels = {"selfLR": AWKWARD + "\x00\x1b\n"}
    table = stm.table({AWKWARD: base}, labels=labels, caption=AWKWARD, evidence=False)
    assert texts(table.to_html()).count(AWKWARD) == 3
    rendered = (
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(table.to_markdown())
    )
    assert texts(rendered).count(AWKWARD) == 2
    document = docx.Document(table.to_docx(tmp_path / "t.docx"))
    cells = [cell.text for row in document.tables[0].rows for cell in row.cells]
    assert cells.count(AWKWARD) == 2 and document.paragraphs[0].text == AWKWARD
    table.to_html(tmp_path / "t.html")
    assert 'charset="utf-8"' in (tmp_path / "t.html").read_text(encoding="utf-8")


@needs_latex
@pytest.mark.parametrize("size", ["10pt", "11pt", "12pt"])
def test_latex_compiles_and_fits_the_page(anes, base, full, tmp_path, size):
    long = stm.fit("age ~ C(income) + C(educ)", anes, "normal", **OPTIONS)
    tables = [
        stm.table({AWKWARD: base, "*": full}, labels={"selfLR": AWKWARD}, caption=AWKWARD),
        stm.table(full, quantiles=[0.01, 0.025, 0.25, 0.5, 0.75, 0.975, 0.99], label="tab:a_b"),
        stm.table([full] * 7, uncertainty="interval", caption="Wide"),
        stm.table(long, caption="Long", evidence=False),
        stm.table([base, full], rows={AWKWARD: ["a_b", "-1"]}, loo=True),
        stm.table(full.first_difference("selfLR", 2, 6), uncertainty="interval"),
        *(
            stm.table([long, long], keep=list(long.summary().index[:n]), caption="Any " * n)
            for n in range(8, 30)
        ),
    ]
    log = compiled(r"\clearpage".join(table.to_latex() for table in tables), tmp_path, size)
    assert "Overfull" not in log and "too large" not in log


@needs_latex
def test_latex_takes_every_character(tmp_path):
    characters = [*map(chr, range(0x500)), *map(chr, range(0x2000, 0x2270)), "\U0001f600"]
    assert "Output written" in compiled(" ".join(map(latex_text.escaped, characters)), tmp_path)


def test_a_script_that_pdflatex_lacks_is_pointed_out(base):
    with pytest.warns(UserWarning, match="XeLaTeX"):
        stm.table(base, labels={"selfLR": "政党"}, evidence=False).to_latex()


@settings(derandomize=True, max_examples=300)
@given(
    st.floats(-15, 15), st.floats(-3, 3), st.sampled_from([-1, 1]), st.none() | st.integers(0, 7)
)
def test_rounding_never_hides_a_number(size, precision, sign, digits):
    value, sd = sign * 10**size, 10 ** (size + precision)
    shown = float(rounded(value, decimals_for(sd, digits)))
    assert shown * sign > 0
    assert abs(shown - value) <= (0.051 if digits is None else 0.51) * sd


@pytest.mark.parametrize(
    "options",
    [
        {"labels": {"selfRL": "x"}},
        {"labels": ["x"]},
        {"label": "a}b"},
        {"uncertainty": "se"},
        {"digits": -1},
        {"quantiles": [5, 95]},
        {"quantiles": []},
        {"probability": 95},
    ],
)
def test_bad_options(base, options):
    with pytest.raises(stm.StanModelsError):
        stm.table(base, **options)


def test_bad_fits(base):
    for fits in ([], {}, "fit.nc", pd.DataFrame(), [base, None]):
        with pytest.raises(stm.ModelError, match=r"fits by name|not what stm\.fit returns"):
            stm.table(fits)
    with pytest.raises(stm.ModelError, match="one fit"):
        stm.table([base, base], quantiles=[0.5])
