"""A user's data as the arrays that a program's data block declares."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from stanmodels.engine import source
from stanmodels.errors import DataError, ModelError
from stanmodels.models.custom.program_text import ProgramText, read_text

MAX_INT = 2**31 - 1
NOT_FINITE = ("nan", "inf", "+inf", "-inf", "infinity", "+infinity", "-infinity")


def declared_data(text: ProgramText, data: object) -> dict[str, np.ndarray]:
    """What the program does not declare is dropped, and so never saved."""
    if isinstance(data, str | os.PathLike):
        data = _from_json(Path(os.path.expanduser(data)))
    if not isinstance(data, Mapping | None):
        raise DataError(
            "A Stan program's data map names to values, as in {'N': len(frame), 'y': frame['y']}, "
            f"or are a JSON file's path. A {type(data).__name__} is neither."
        )
    arrays = {}
    for one in text.declarations("data"):
        if data and one.name in data:
            try:
                arrays[one.name] = _numbers(one, data[one.name])
            except DataError as error:
                line = source.line_at(text.code, one.end)
                raise DataError(f"The data's {one.name!r} {error} See {text.quote(line)}") from None
    return arrays


def _from_json(path: Path) -> object:
    try:
        return json.loads(read_text(path))
    except ModelError as error:
        raise DataError(str(error)) from None
    except (ValueError, RecursionError) as error:
        raise DataError(
            f"{path.name} is not JSON ({error}). A Stan program's data file is written as "
            '{"N": 2, "y": [0, 1]}.'
        ) from None


def _numbers(declared: source.Declaration, value: object) -> np.ndarray:
    if declared.type == "tuple":
        raise DataError("is a tuple. Declare each of its parts as a variable of its own.")
    try:
        array = np.asarray(value)
    except ValueError:
        raise DataError("has rows of unequal length.") from None
    if array.dtype.kind not in "biuf":
        array = np.array([_number(x) for x in array.ravel().tolist()]).reshape(array.shape)
    array = array.astype(float)
    if isinstance(value, np.ma.MaskedArray):
        array[np.ma.getmaskarray(value)] = np.nan
    if declared.type != "int":
        return array
    if np.isnan(array).any():
        raise DataError(f"has {np.isnan(array).sum():,} missing value(s). Drop those rows.")
    if (bad := (array != np.round(array)) | (np.abs(array) > MAX_INT)).any():
        raise DataError(f"is declared as int, but holds {array[bad].flat[0]:.12g}.")
    return array.astype(np.int64)


def _number(value: object) -> float:
    """Text is no number, except for what JSON cannot spell otherwise."""
    if value is None or value is pd.NA:
        return np.nan
    if isinstance(value, str) and value.lower() not in NOT_FINITE:
        raise DataError(f"holds the text {value[:40]!r}. Stan takes only numbers.")
    try:
        return float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        raise DataError(f"holds a {type(value).__name__}. Stan takes only numbers.") from None
