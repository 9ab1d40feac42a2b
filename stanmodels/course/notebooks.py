"""The student's notebook and the worked solution, both made from one source."""

import re
import warnings
from pathlib import Path
from typing import Any

from stanmodels.course.checking import tasks
from stanmodels.errors import StorageError
from stanmodels.io.file_kinds import NOTEBOOK
from stanmodels.io.writing import write_atomically
from stanmodels.resources import shipped

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
TASK_HEADING = re.compile(r"^### Task (\d+\.\d+)", re.MULTILINE)


def sources() -> list[Path]:
    return sorted(shipped("exercises").glob("[0-9][0-9]_*.py"))


def notebook(source: Path, solved: bool) -> Any:
    """Unless `solved`, each run of cells tagged "solution" gives way to room for an answer."""
    import jupytext
    from nbformat import v4

    cells, task, last_left_out = [], "", None
    for cell in jupytext.read(source, fmt="py:percent").cells:
        if heading := TASK_HEADING.search(cell.source):
            task = heading[1]
        if solved or "solution" not in cell.metadata.get("tags", ()):
            cells.append(cell)
            last_left_out = None
        elif cell.cell_type != last_left_out:
            last_left_out = cell.cell_type
            if cell.cell_type == "code":
                blanks = [f"{part.name} = ..." for part in tasks()[task].parts]
                cells.append(v4.new_code_cell("\n".join(["# Your answer", *blanks])))
            else:
                cells.append(v4.new_markdown_cell("*Your interpretation, in a few sentences:*"))
    return v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


def copy_exercises(folder: str | Path, solutions: bool = False) -> list[Path]:
    """Write the notebooks, and their solutions if asked. Files that exist are left as they are.

    Returns the files written.
    """
    import nbformat

    folder = Path(folder).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(
            f"Cannot make the folder {folder}: {error.strerror}. Choose another place."
        ) from error
    written, kept = [], []
    for source in sources():
        for solved in (False, True) if solutions else (False,):
            file = folder / f"{source.stem}{'_solution' if solved else ''}.ipynb"
            if file.exists():
                kept.append(file.name)
            else:
                text = nbformat.writes(notebook(source, solved))
                written.append(write_atomically(file, text.encode(), NOTEBOOK))
    if kept:
        warnings.warn(
            f"Already in {folder}, and left unchanged: {', '.join(kept)}. "
            "For a fresh copy of a notebook, rename yours first.",
            stacklevel=2,
        )
    return written
