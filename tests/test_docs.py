"""Every Python block of the manual runs, page by page, in an empty folder."""

import re
from pathlib import Path

import pytest

import stanmodels as stm

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = {
    page.name: blocks
    for page in PAGES
    if (blocks := re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.S | re.M))
}


@pytest.mark.parametrize("page", EXAMPLES)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("stanmodels.engine.find_cmdstan", lambda: None)  # as a newcomer has it
    names = {}
    for block in EXAMPLES[page]:
        exec(compile(block, page, "exec"), names)
    assert all(value.converged for value in names.values() if isinstance(value, stm.Fit))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_the_reference_names_everything_public():
    reference = (ROOT / "docs" / "api.md").read_text("utf-8")
    public = [*stm.__all__, *(name for name in dir(stm.RegressionFit) if not name.startswith("_"))]
    assert [name for name in public if not re.search(rf"[`.]{name}\b", reference)] == []
