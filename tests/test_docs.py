"""Every Python block of the manual runs, page by page, in an empty folder."""

import inspect
import pkgutil
import re
import textwrap
from pathlib import Path
from unittest import mock

import pytest

import stanmodels as stm

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = {
    page.name: blocks
    for page in PAGES
    if (blocks := re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.S | re.M))
}


@pytest.mark.slow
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


REFERENCE = re.findall(
    r"^::: stanmodels\.(\S+)",
    "".join(page.read_text("utf-8") for page in sorted(ROOT.glob("docs/reference/*.md"))),
    re.M,
)
FUNCTIONS = {
    **{name: pkgutil.resolve_name(f"stanmodels.{name}") for name in REFERENCE if "." in name},
    **{name: getattr(stm, name) for name in REFERENCE if "." not in name},
}
FUNCTIONS |= {
    f"{kind.__name__}.{name}": method
    for kind in (stm.Fit, stm.RegressionFit)
    for name, method in vars(kind).items()
    if inspect.isfunction(method) and not name.startswith("_")
}
HAS_EXAMPLE = [name for name, one in FUNCTIONS.items() if "```python" in (one.__doc__ or "")]


def test_the_reference_has_everything_public():
    errors = re.findall(r"`(\w+Error)`", (ROOT / "docs" / "api.md").read_text("utf-8"))
    assert set(stm.__all__) - {*REFERENCE, *errors} == {"datasets", "samplers"}


@pytest.mark.parametrize("name", [x for x in FUNCTIONS if inspect.isfunction(FUNCTIONS[x])])
def test_a_docstring_gives_every_parameter_and_an_example(name):
    described = re.findall(r"^    \**(\w+): ", inspect.getdoc(FUNCTIONS[name]), re.M)
    assert described == [x for x in inspect.signature(FUNCTIONS[name]).parameters if x != "self"]
    assert name in HAS_EXAMPLE or name == "datasets.names"


@pytest.fixture(scope="module")
def assumed():
    names = {}
    with mock.patch("stanmodels.engine.find_cmdstan", lambda: None):
        exec(EXAMPLES["api.md"][0], names)
    return names


@pytest.mark.slow
@pytest.mark.parametrize("name", HAS_EXAMPLE)
def test_a_docstrings_example_runs(name, assumed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("stanmodels.engine.find_cmdstan", lambda: None)
    example = re.search(r"```python\n(.*?) *```", FUNCTIONS[name].__doc__, re.S)[1]
    names = dict(assumed)
    exec(textwrap.dedent(example), names)
    assert all(value.converged for value in names.values() if isinstance(value, stm.Fit))
