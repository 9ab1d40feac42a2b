import nbformat
import pytest

import stanmodels as stm
from stanmodels.cli import main
from stanmodels.course import copy_exercises
from stanmodels.course.notebooks import sources


def test_command_writes_plain_notebooks(tmp_path, capsys):
    folder = tmp_path / "Übungen" / "week 1"
    assert main(["exercises", str(folder)]) == 0
    files = sorted(folder.iterdir())
    assert [file.name for file in files] == [f"{source.stem}.ipynb" for source in sources()]
    assert capsys.readouterr().out.splitlines() == [str(file) for file in files]
    for file in files:
        notebook = nbformat.read(file, as_version=4)
        nbformat.validate(notebook)
        assert list(notebook.metadata) == ["kernelspec"]
        assert '"solution"' not in file.read_text(encoding="utf-8")


def test_solutions_are_added_beside_a_students_work(tmp_path):
    mine, lost, *_ = copy_exercises(tmp_path, solutions=False)
    mine.write_text("my work")
    lost.unlink()
    with pytest.warns(UserWarning, match=mine.name):
        written = copy_exercises(tmp_path, solutions=True)
    assert mine.read_text() == "my work"
    assert set(written) == {lost, *(tmp_path / f"{x.stem}_solution.ipynb" for x in sources())}
    assert "def wald" in written[0].read_text(encoding="utf-8")


def test_a_file_is_no_folder(tmp_path):
    file = tmp_path / "notes"
    file.write_text("my notes")
    with pytest.raises(stm.StorageError, match="notes"):
        copy_exercises(file, solutions=False)
    assert file.read_text() == "my notes"
