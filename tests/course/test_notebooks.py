"""Every notebook runs, in both versions, and the key agrees with independent answers."""

import inspect
import re
import runpy
from functools import cache
from pathlib import Path
from unittest import mock

import matplotlib
import matplotlib.pyplot as plt
import pytest

from stanmodels import course
from stanmodels.course.checking import UNANSWERED, tasks
from stanmodels.course.notebooks import TASK_HEADING, notebook, sources

REFERENCE = runpy.run_path(str(Path(__file__).with_name("course_reference.py")))
every_notebook = pytest.mark.parametrize("source", sources(), ids=lambda source: source.stem)


def tasks_of(source):
    return {n: task for n, task in tasks().items() if int(n.split(".")[0]) == int(source.name[:2])}


@cache
def run(source, solved):
    """The notebook's variables, and the feedback of its checks."""
    matplotlib.use("Agg")
    variables, feedback = {}, []
    with mock.patch.object(plt, "show", lambda: plt.close("all")):
        for cell in notebook(source, solved).cells:
            if cell.cell_type == "code" and cell.source.startswith("check("):
                feedback.append(eval(cell.source, variables))
            elif cell.cell_type == "code":
                exec(cell.source, variables)
    return variables, feedback


@every_notebook
@pytest.mark.slow
def test_solution_passes_all_its_checks(source):
    feedback = run(source, True)[1]
    assert [one.task for one in feedback] == list(tasks_of(source))
    assert [one for one in feedback if not one] == []


@every_notebook
@pytest.mark.slow
def test_student_version_runs_to_the_end_unanswered(source):
    variables, feedback = run(source, False)
    assert variables["hint"] is course.hint
    assert [one.task for one in feedback] == list(tasks_of(source))
    assert {remark for one in feedback for remark in one.remarks.values()} == {UNANSWERED}


@every_notebook
@pytest.mark.slow
def test_key_agrees_with_independent_answers(source):
    derive, variables = REFERENCE[source.stem[3:]], run(source, True)[0]
    answers = derive(*(variables[name] for name in inspect.signature(derive).parameters))
    for number, task in tasks_of(source).items():
        for place, part in enumerate(task.parts):
            if part.within:
                expected = pytest.approx(answers[number][place], abs=part.within / 10)
                assert part.value == expected, (number, part.name)


@every_notebook
def test_student_version_holds_no_solution(source):
    solved, student = notebook(source, True).cells, notebook(source, False).cells
    hidden = [cell.source for cell in solved if "solution" in cell.metadata.get("tags", ())]
    text = "\n".join(cell.source for cell in student)
    assert len(hidden) >= len(tasks_of(source))
    assert not any(solution in text for solution in hidden)
    assert text.count("**Interpret:**") == text.count("*Your interpretation")
    code = "\n".join(cell.source for cell in student if cell.cell_type == "code")
    for task in tasks_of(source).values():
        for part in task.parts:
            assert re.findall(rf"^{part.name}\b.*", code, re.MULTILINE) == [f"{part.name} = ..."]


@every_notebook
def test_tasks_ask_for_what_the_key_checks(source):
    cells = [cell.source for cell in notebook(source, False).cells]
    questions = {found[1]: text for text in cells if (found := TASK_HEADING.search(text))}
    assert list(questions) == list(tasks_of(source))
    for number, task in tasks_of(source).items():
        names = [part.name for part in task.parts]
        assert f'check("{number}", {", ".join(names)})' in cells
        assert all(f"`{name}`" in questions[number] for name in names)


def test_every_task_has_its_notebook():
    assert sum(len(tasks_of(source)) for source in sources()) == len(tasks()) > 0


def test_untouched_notebook_offers_the_hint(capsys):
    assert 'not answered yet. For help, run hint("1.1")' in repr(run(sources()[0], False)[1][0])
    course.hint("1.1")
    assert "standard errors" in capsys.readouterr().out
