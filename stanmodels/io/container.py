"""The netCDF file: ArviZ's groups, and beside them a JSON record and arrays under one checksum."""

import hashlib
import json
import os

import numpy as np

from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Arrays, Model, Record
from stanmodels.errors import LimitError, StorageError
from stanmodels.io.file_kinds import HDF5
from stanmodels.io.writing import AnyPath, as_path

FORMAT = 2
GROUP = "stanmodels"


def under(group: str, arrays: Arrays) -> Arrays:
    start = f"{group}/"
    return {name.removeprefix(start): x for name, x in arrays.items() if name.startswith(start)}


def pack(posterior: Posterior[Model], record: Record, arrays: Arrays) -> memoryview:
    import xarray as xr

    from stanmodels.core.datatree import to_datatree

    types = {name: values.dtype.newbyteorder("<").str for name, values in arrays.items()}
    text = json.dumps(record | {"arrays": types}).encode("ascii")
    own = {"record": text, "sha256": _checksum(text, arrays)}
    stored = {name: np.frombuffer(content, np.uint8) for name, content in own.items()} | arrays
    groups: dict[str, dict[str, xr.Variable]] = {}
    for path, values in stored.items():
        group, _, name = f"{GROUP}/{path}".rpartition("/")
        axes = [f"{name}_axis_{axis}" for axis in range(values.ndim)]
        # Draws are noise, which does not compress.
        compress = values.dtype.kind != "f" or "/data/" in path
        encoding = {"zlib": True, "complevel": 1} if compress else {}
        groups.setdefault(group, {})[name] = xr.Variable(axes, values, encoding=encoding)
    datasets = {name: xr.Dataset(variables) for name, variables in groups.items()}
    datasets[GROUP].attrs["format"] = FORMAT
    for group, node in to_datatree(posterior).children.items():
        datasets[str(group)] = node.to_dataset()
    return xr.DataTree.from_dict(datasets).to_netcdf(engine="h5netcdf")


def unpack(path: AnyPath) -> tuple[int, Record, Arrays]:
    """The format's version, the record and the arrays."""
    import h5py

    file = as_path(path)
    if not os.path.isfile(file):
        raise StorageError(f"There is no file {str(file)!r}.")
    foreign = f"{file} is not a saved fit. Only files written by a fit's save() can be loaded."
    damaged = f"{file} is truncated or damaged. Get another copy, or fit the model again."
    try:
        with open(file, "rb") as stream:
            start = stream.read(len(HDF5))
    except OSError as error:
        raise StorageError(f"Cannot read {file}: {error.strerror}.") from error
    if start != HDF5:
        raise StorageError(damaged if HDF5.startswith(start) else foreign)
    try:
        with h5py.File(file, "r", locking=False) as opened:
            if GROUP not in opened:
                raise StorageError(foreign)
            group = opened[GROUP]
            version = int(np.ravel(group.attrs["format"])[0])
            if version > FORMAT:
                raise StorageError(
                    f"{file} is in format {version}, and this release reads up to format "
                    f"{FORMAT}. Upgrade with `pip install --upgrade stanmodels`."
                )
            text = group["record"][...].tobytes()
            record = json.loads(text)
            arrays = {
                name: group[name][...].astype(kind, copy=False)
                for name, kind in record["arrays"].items()
            }
            if group["sha256"][...].tobytes() != _checksum(text, arrays):
                raise StorageError(damaged)
    except StorageError:
        raise
    except MemoryError:
        raise LimitError(f"{file} does not fit in memory.") from None
    except Exception as error:  # HDF5 reports damage as errors of every kind
        raise StorageError(damaged) from error
    return version, record, arrays


def _checksum(text: bytes, arrays: Arrays) -> bytes:
    digest = hashlib.sha256(text)
    for values in arrays.values():
        digest.update(np.array(values.shape, "<i8").tobytes())
        digest.update(np.ascontiguousarray(values, values.dtype.newbyteorder("<")).data)
    return digest.digest()
