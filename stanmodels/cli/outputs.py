"""Printing a fit, and writing the files that were asked for."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from stanmodels.cli.spelling import for_the_shell
from stanmodels.errors import StorageError
from stanmodels.io import file_kinds
from stanmodels.io.writing import check_writable

if TYPE_CHECKING:
    from stanmodels.api.result import Fit

NOT_CONVERGED = 3
# By suffix: the table's method, and the kind of file.
TABLE_FORMATS = {
    ".tex": ("to_latex", file_kinds.LATEX),
    ".docx": ("to_docx", file_kinds.WORD),
    ".html": ("to_html", file_kinds.HTML),
    ".md": ("to_markdown", file_kinds.MARKDOWN),
    ".txt": ("to_text", file_kinds.TEXT),
    ".csv": ("to_csv", file_kinds.CSV),
    ".xlsx": ("to_xlsx", file_kinds.XLSX),
}


def check(options: Namespace, sources: list[str]) -> None:
    """Before any sampling, so that a slip costs neither time nor data."""
    outputs = [(options.save, file_kinds.SAVED_FIT), (options.report, file_kinds.HTML)]
    for path in options.table:
        if Path(path).suffix.lower() not in TABLE_FORMATS:
            raise StorageError(f"--table {path} must end in one of {', '.join(TABLE_FORMATS)}.")
        outputs.append((path, TABLE_FORMATS[Path(path).suffix.lower()][1]))
    inputs, files = [x for x in map(os.path.expanduser, sources) if os.path.exists(x)], []
    for path, kind in outputs:
        if path is None:
            continue
        named = os.path.expanduser(path)
        if os.path.exists(named) and any(os.path.samefile(named, source) for source in inputs):
            raise StorageError(f"{path} is the input, and is never overwritten. Use another name.")
        if (file := check_writable(path, kind)) in files:
            raise StorageError(f"{path} is named for two outputs. Give each its own file.")
        files.append(file)


def deliver(fit: Fit, options: Namespace) -> int:
    try:
        print(fit, flush=True)
    finally:  # a reader that closed the pipe still wants the files
        _write(fit, options)
    if options.evidence:
        print(fit.marginal_likelihood())
    return 0 if fit.converged else NOT_CONVERGED


def _write(fit: Fit, options: Namespace) -> None:
    if options.save and (
        disclosure := fit._save(options.save, not options.no_data, options.small_groups)
    ):
        print(for_the_shell(disclosure), file=sys.stderr)
    if options.table:
        from stanmodels.api.publishing import table

        made = table(fit)
        for path in options.table:
            getattr(made, TABLE_FORMATS[Path(path).suffix.lower()][0])(path)
    if options.report:
        fit.report(options.report, small_groups=options.small_groups)
