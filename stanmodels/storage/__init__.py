"""Saved fits: one netCDF file, whose format docs/saved-fits.md sets out."""

import os
import sys
from dataclasses import replace

from stanmodels.errors import ModelError, StanModelsError, StorageError
from stanmodels.posterior import Posterior
from stanmodels.storage import container, fits
from stanmodels.storage.files import AnyPath, check_writable, write_atomically

__all__ = ["load", "save"]


def save(posterior: Posterior, path: AnyPath, data: bool = True) -> None:
    """With `data`, the file holds the rows and columns that the model used."""
    if data not in (True, False):
        raise ModelError(f"data= is True or False, not {data!r}.")
    check_writable(path)
    data = data and posterior.model.rows is not None
    record = fits.run_record(posterior)
    record |= {"imputed": bool(posterior.imputations), "fits": []}
    arrays: container.Arrays = {}
    for number, part in enumerate(posterior.each, 1):
        described, numbers = fits.encode(part, data)
        record["fits"].append(described)
        arrays |= {f"fit_{number}/{name}": values for name, values in numbers.items()}
    write_atomically(path, container.pack(posterior, record, arrays))
    if disclosed := _disclosed(posterior, data):
        print(f"{os.fspath(path)} holds {disclosed}", file=sys.stderr)


def load(path: AnyPath) -> Posterior:
    record, arrays = container.unpack(path)
    try:
        parts = [
            fits.decode(described, fits.under(f"fit_{number}", arrays))
            for number, described in enumerate(record["fits"], 1)
        ]
        if not record["imputed"]:
            return parts[0]
        run = fits.restored_run(record)
        return replace(Posterior.pooled(parts, run["options"]), **run)
    except (StanModelsError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise StorageError(
            f"{os.fspath(path)} does not describe a whole fit ({type(error).__name__}: {error}). "
            "Get another copy, or fit the model again."
        ) from error


def _disclosed(posterior: Posterior, data: bool) -> str:
    model = posterior.model
    if data:
        rows, columns = model.sample.frame.shape
        return (
            f"the {rows:,} rows and {columns:,} columns of data that the model used. To leave "
            "them out, save with data=False."
        )
    groupings = ", ".join(term.name for term in model.effects.terms if term.columns)
    return groupings and f"no rows of data, but the label and effect of each group in {groupings}."
