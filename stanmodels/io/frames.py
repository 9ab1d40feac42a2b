"""The rows that a model used, with their index, as JSON data and arrays."""

from typing import Any

import numpy as np
import pandas as pd

from stanmodels.core.protocol import Arrays


def encode(frame: pd.DataFrame) -> tuple[dict[str, Any], Arrays]:
    levels = [frame.index.get_level_values(i) for i in range(frame.index.nlevels)]
    parts = {"columns": [pd.Index(series) for _, series in frame.items()], "index": levels}
    record: dict[str, Any] = {part: [] for part in parts}
    arrays = {}
    for part, columns in parts.items():
        for number, column in enumerate(columns, 1):
            described, arrays[f"{part}_{number}"] = _encoded(column)
            record[part].append({"name": _plain(column.name)} | described)
    return record, arrays


def decode(record: dict[str, Any], arrays: Arrays) -> pd.DataFrame:
    columns, levels = (
        [
            _decoded(described, arrays[f"{part}_{number}"]).rename(_hashable(described["name"]))
            for number, described in enumerate(record[part], 1)
        ]
        for part in ("columns", "index")
    )
    index = pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else levels[0]
    return pd.DataFrame({column.name: column.array for column in columns}, index=index)


def _encoded(column: pd.Index) -> tuple[dict[str, Any], np.ndarray]:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return {"kind": "numbers"}, column.to_numpy()
    if isinstance(column, pd.CategoricalIndex):
        # Unused categories come from rows that the model did not use, unless they are a scale's.
        column = column if column.ordered else column.remove_unused_categories()
        values = [_plain(value) for value in column.categories]
        return {"kind": "categories", "values": values, "ordered": column.ordered}, column.codes
    if isinstance(column, pd.DatetimeIndex):
        zone = column.tz and (getattr(column.tz, "key", None) or getattr(column.tz, "zone", "UTC"))
        return {"kind": "times", "unit": column.unit, "zone": zone}, column.asi8
    if isinstance(column, pd.PeriodIndex):
        return {"kind": "periods", "frequency": column.freqstr}, column.asi8
    codes, distinct = column.factorize(use_na_sentinel=False)
    return {"kind": "labels", "values": [_plain(value) for value in distinct]}, codes


def _decoded(described: dict[str, Any], numbers: np.ndarray) -> pd.Index:
    match described["kind"]:
        case "categories":
            values, ordered = described["values"], described["ordered"]
            known = [_hashable(value) for value in values]
            return pd.Index(pd.Categorical.from_codes(numbers, known, ordered=ordered))
        case "times":
            times = pd.DatetimeIndex(numbers.astype(f"datetime64[{described['unit']}]"))
            zone = described["zone"]
            return times.tz_localize("UTC").tz_convert(zone) if zone else times
        case "periods":
            return pd.PeriodIndex.from_ordinals(numbers, freq=described["frequency"])
        case "labels":
            known = [_hashable(value) for value in described["values"]]
            return pd.Index(known, tupleize_cols=False)[numbers]
    return pd.Index(numbers)


def _plain(value: Any) -> Any:
    """What JSON cannot hold becomes text."""
    if isinstance(value, tuple):
        return [_plain(part) for part in value]
    if pd.isna(value):
        return None
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float) else str(value)


def _hashable(value: Any) -> Any:
    return tuple(map(_hashable, value)) if isinstance(value, list) else value
