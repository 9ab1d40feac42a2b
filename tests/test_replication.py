"""The quick parts of the replication archive. `replication/run_all.py` is its full test."""

import ast
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import stanmodels as stm

ARCHIVE = Path(__file__).parents[1] / "replication"
CHEAP = ["poll", "bundestag", "leapfrog", "precision"]


def script(path, out, *arguments):
    command = [sys.executable, path, "--out", out, "--engine", "embedded", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture
def module(monkeypatch):
    """Imports a script, and forgets the archive's short module names afterwards."""
    monkeypatch.syspath_prepend(ARCHIVE)
    yield import_module
    for path in ARCHIVE.glob("*.py"):
        sys.modules.pop(path.stem, None)


@pytest.mark.slow
def test_the_cheap_scripts_match_and_make_an_offline_page(tmp_path):
    done = script(ARCHIVE / "run_all.py", tmp_path, "--only", *CHEAP)
    assert done.returncode == 0, done.stdout + done.stderr
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert page.count("all pass") == len(CHEAP)
    assert "<td>-21.0638</td>" in page and "not real elections" in page
    assert not re.search(r'(src|href)="(?!data:|#)|<script', page)
    figures = list(tmp_path.rglob("*.png"))
    assert len(figures) == page.count("<img") == 6
    assert all(path.with_suffix(".pdf").read_bytes().startswith(b"%PDF") for path in figures)
    table = pd.read_csv(tmp_path / "bundestag" / "posterior_against_published.csv")
    assert list(table["verdict"]) == ["matches"] * 25


def test_a_wrong_number_fails_the_run(tmp_path):
    copy = shutil.copytree(ARCHIVE, tmp_path / "copy", ignore=shutil.ignore_patterns("*.pyc"))
    published = copy / "published.py"
    published.write_text(published.read_text().replace('mean": 0.519', 'mean": 0.520'))
    done = script(copy / "run_all.py", tmp_path, "--only", "poll")
    assert done.returncode == 1
    assert "posterior mean: ours is 0.519" in done.stdout
    assert "FAILS (1)" in (tmp_path / "index.html").read_text(encoding="utf-8")


def test_the_tolerance_adds_rounding_to_both_errors(module):
    match = module("archive").match
    given = {"error": 0.03, "target_error": 0.04, "rounding": 0.05}
    assert not match("x", 1, 1.249, **given).failed
    assert match("x", 1, 0.749, **given).failed
    assert match("x", 1, np.nan, **given).failed


def test_the_constructed_design_has_the_printed_least_squares_results(module):
    rows = module("bundestag").constructed_elections()
    x = np.column_stack([np.ones(13), rows[["normvt", "chancdec", "term"]]])
    estimates, (squares,), *_ = np.linalg.lstsq(x, rows["incvt"])
    errors = np.sqrt(squares / 9 * np.diag(np.linalg.inv(x.T @ x)))
    assert estimates == pytest.approx([-6.55054, 0.75845, 0.38560, -1.49808])
    assert errors == pytest.approx([6.61005, 0.10367, 0.04582, 0.34495])
    assert np.sqrt(squares / 9) == pytest.approx(1.46)


@pytest.mark.parametrize("empty", [0, 2])
def test_elections_are_forecast_without_their_own_result(module, tmp_path, empty):
    rows = module("bundestag").constructed_elections().assign(year=range(2001, 2014))
    rows.loc[13 - empty :, "incvt"] = np.nan
    file = tmp_path / "a&b constructed.csv"
    rows.to_csv(file, index=False)
    archive = module("archive")
    section = archive.run(
        "elections", module("elections").main, tmp_path, engine="embedded", data=file, majority=55
    )
    assert archive.publish([section], tmp_path / "page.html") == 0, section.failures
    assert "a&amp;b constructed.csv" in (tmp_path / "page.html").read_text(encoding="utf-8")
    known, coming = np.split(np.arange(13), [13 - (empty or 1)])
    x = np.column_stack([np.ones(13), rows[["normvt", "chancdec", "term"]]])
    expected = x[coming] @ np.linalg.lstsq(x[known], rows["incvt"][known])[0]
    forecast = pd.read_csv(tmp_path / "elections" / "forecast.csv", index_col=0)
    assert list(forecast.index) == list(2001 + coming)
    assert (abs(forecast["mean"] - expected) < 4 * forecast["mcse"]).all()


def test_a_simulated_survey_file_is_read_and_recovery_can_fail(module, tmp_path):
    simulated, survey, archive = module("simulated"), module("survey"), module("archive")
    published = module("published").TABLE_50_2
    simulated.from_table_50_2(np.random.default_rng(1)).to_csv(tmp_path / "s.csv", index=False)
    rows = survey.read_survey(tmp_path / "s.csv")
    fit = stm.fit("stress ~ .", rows, "ordered_probit", seed=1, engine="embedded")

    section = archive.Section(tmp_path)
    survey.beside(section, "50.2", published, fit)
    simulated.recovery(section, "50.2", published[0.5], fit)
    assert len(section.numbers) == 15 * 7 + 15 and not section.failures
    simulated.recovery(section, "50.2", -published[0.5], fit)
    assert any(failure.startswith("Hours/Week") for failure in section.failures)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.drop(columns="hours"), "columns too: hours"),
        (lambda rows: rows.assign(hours="many"), "numbers only: hours"),
        (lambda rows: rows.assign(stress=rows["stress"] - 1), "codes 1 to 5"),
    ],
)
def test_a_wrong_survey_file_is_refused_by_name(module, tmp_path, spoil, message):
    file = tmp_path / "simulated.csv"
    spoil(module("simulated").from_table_50_1(np.random.default_rng(1))).to_csv(file, index=False)
    section = module("archive").run(
        "survey", module("survey").main, tmp_path, engine="embedded", data=file
    )
    assert message in section.failures[0]


def test_the_scripts_use_only_the_public_interface():
    for path in ARCHIVE.glob("*.py"):
        source = path.read_text(encoding="utf-8")
        imported = re.findall(r"(?:from|import) stanmodels\.(\w+)", source)
        assert set(imported) <= {"samplers", "datasets"}, path.name
        used = [x.attr for x in ast.walk(ast.parse(source)) if isinstance(x, ast.Attribute)]
        assert not [name for name in used if name.startswith("_")], path.name
