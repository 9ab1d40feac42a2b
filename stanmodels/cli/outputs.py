"""Printing a fit, and writing the files that were asked for."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from stanmodels.cli.spelling import for_the_shell
from stanmodels.errors import StorageError

if TYPE_CHECKING:
    from stanmodels.api.result import Fit

NOT_CONVERGED = 3
TABLE_FORMATS = {".tex": "latex", ".docx": "docx", ".html": "html", ".md": "markdown", ".txt": ""}
DATA_SUFFIXES = (".csv", ".tsv", ".dta", ".sav", ".xlsx", ".xls", ".rds", ".rdata", ".parquet")


def check(options: Namespace, sources: list[str]) -> None:
    """Before any sampling, so that a slip costs neither time nor data."""
    paths = [path for path in (options.save, options.report, *options.table) if path is not None]
    if not paths:
        return
    from stanmodels.io.writing import check_writable

    inputs = [x for x in map(os.path.expanduser, sources) if os.path.exists(x)]
    files = [check_writable(path) for path in paths]
    for path, file in zip(paths, files, strict=True):
        if os.path.exists(file) and any(os.path.samefile(file, source) for source in inputs):
            raise StorageError(f"{path} is the input, and is never overwritten. Use another name.")
        if os.path.exists(file) and file.suffix.lower() in DATA_SUFFIXES:
            raise StorageError(f"{path} is a data file, and is not overwritten. Use another name.")
        if files.count(file) > 1:
            raise StorageError(f"{path} is named for two outputs. Give each its own file.")
    for path in options.table:
        if Path(path).suffix.lower() not in TABLE_FORMATS:
            raise StorageError(f"--table {path} must end in one of {', '.join(TABLE_FORMATS)}.")


def deliver(fit: Fit, options: Namespace) -> int:
    try:
        print(fit, flush=True)
    finally:  # a reader that closed the pipe still wants the files
        _write(fit, options)
    if options.evidence:
        print(fit.marginal_likelihood())
    return 0 if fit.converged else NOT_CONVERGED


def _write(fit: Fit, options: Namespace) -> None:
    if options.save and (disclosure := fit._save(options.save, not options.no_data)):
        print(for_the_shell(disclosure), file=sys.stderr)
    if options.table:
        from stanmodels.api.publishing import table
        from stanmodels.io.writing import write_atomically

        made = table(fit)
        for path in options.table:
            if kind := TABLE_FORMATS[Path(path).suffix.lower()]:
                getattr(made, f"to_{kind}")(path)
            else:
                write_atomically(path, f"{made}\n".encode())
    if options.report:
        fit.report(options.report)
