"""A pandas column of numbers that carries its labels.

Whatever moves the values keeps the labels. Whatever computes new values gives plain numbers, and
a code that is written over other answers loses its label.
"""

import array as buffers
import json
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow
from pandas.api.extensions import ExtensionArray, ExtensionDtype, take
from pandas.api.indexers import check_array_indexer

from stanmodels.io.labels import Labels


class LabelledDtype(ExtensionDtype):
    name, type, kind, na_value = "labelled", np.float64, "f", np.nan
    numpy_dtype, itemsize = np.dtype(float), 8
    _is_numeric = True

    def __str__(self) -> str:
        """Parquet files record this, and must open where the package is not installed."""
        return "float64"

    def __repr__(self) -> str:
        return self.name

    @classmethod
    def construct_array_type(cls) -> Any:
        return LabelledArray

    def _get_common_dtype(self, dtypes: list[Any]) -> Any:
        return self if all(dtype.kind in "iuf" for dtype in dtypes) else None

    def __from_arrow__(self, array: Any) -> "LabelledArray":
        labels = getattr(array.type, "labels", Labels())
        numbers = array.cast(getattr(array.type, "storage_type", array.type))
        return LabelledArray(np.asarray(numbers).copy(), labels)


class _ArrowType(pyarrow.ExtensionType):
    """Other readers of a Parquet file see the plain numbers."""

    def __init__(self, storage: pyarrow.DataType, labels: Labels) -> None:
        self.labels = labels
        super().__init__(storage, "stanmodels.labelled")

    def __arrow_ext_serialize__(self) -> bytes:
        return json.dumps(self.labels.to_record()).encode()

    @classmethod
    def __arrow_ext_deserialize__(cls, storage: pyarrow.DataType, stored: bytes) -> Self:
        return cls(storage, Labels.from_record(json.loads(stored)))

    def to_pandas_dtype(self) -> LabelledDtype:
        return LabelledDtype()


pyarrow.register_extension_type(_ArrowType(pyarrow.float64(), Labels()))


def _numbers(values: Any) -> np.ndarray:
    """As int64, or else as float64 with nan for what is missing."""
    if isinstance(values, LabelledArray):
        return values._data
    array = np.asarray(values)
    if array.dtype == object:
        array = np.array([np.nan if pd.isna(x) else x for x in array.flat]).reshape(array.shape)
    if array.dtype.kind not in "iuf":
        raise TypeError(
            "A labelled column holds numbers. For words, use its .array.as_labels() or .map()."
        )
    return array.astype(float if array.dtype.kind == "f" else np.int64, copy=False)


def _plain(value: Any) -> Any:
    return value._data if isinstance(value, LabelledArray) else value


def _operator(name: str) -> Callable[..., Any]:
    def method(self: "LabelledArray", *others: Any) -> Any:
        if any(isinstance(other, pd.Series | pd.DataFrame | pd.Index) for other in others):
            return NotImplemented
        result = getattr(pd.Series(self._data, copy=False), name)(*map(_plain, others))
        return tuple(map(_unboxed, result)) if isinstance(result, tuple) else _unboxed(result)

    return method


def _unboxed(series: pd.Series) -> Any:
    return np.array(series) if isinstance(series.dtype, np.dtype) else series.array


class LabelledArray(ExtensionArray):
    __array_priority__ = 1000
    _readonly = False  # which pandas 3 sets on views

    def __init__(self, values: Any, labels: Labels) -> None:
        self._data, self._labels = _numbers(values), labels

    @property
    def labels(self) -> dict[Any, str]:
        """By code."""
        return dict(self._labels.values)

    @property
    def label(self) -> str:
        """Of the variable."""
        return self._labels.variable

    def as_labels(self) -> pd.Categorical:
        """The labels in place of the codes, in the codes' order."""
        codes, distinct = pd.factorize(self._data, sort=True)
        return pd.Categorical.from_codes(codes, self._labels.levels(distinct.tolist()).names)

    # What pandas asks of any array.

    @property
    def dtype(self) -> LabelledDtype:
        return LabelledDtype()

    @property
    def nbytes(self) -> int:
        return self._data.nbytes

    def __len__(self) -> int:
        return len(self._data)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return LabelledArray, (self._data, self._labels)

    def __iter__(self) -> Any:
        return iter(self._data.tolist())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        array = np.array(self._data, dtype, copy=copy).view()
        if self._readonly and np.may_share_memory(array, self._data):
            array.flags.writeable = False
        return array

    def __arrow_array__(self, type: Any = None) -> Any:
        numbers = pyarrow.array(self._data, from_pandas=True)
        labelled = _ArrowType(numbers.type, self._labels).wrap_array(numbers)
        return labelled if type is None or type == labelled.type else numbers.cast(type)

    def isna(self) -> np.ndarray:
        return np.isnan(self._data)

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        if isinstance(dtype, LabelledDtype):
            return _Buffered.of(self._data, self._labels)
        return _unboxed(pd.Series(self._data).astype(dtype))

    def _formatter(self, boxed: bool = False) -> Any:
        return None if boxed else str

    def _values_for_factorize(self) -> tuple[np.ndarray, Any]:
        return self._data, np.nan if self._data.dtype.kind == "f" else None

    @classmethod
    def _from_sequence(cls, scalars: Any, *, dtype: Any = None, copy: bool = False) -> Any:
        return _Buffered.of(_numbers(scalars), getattr(scalars, "_labels", Labels()))

    # What moves the values.

    def _like(self, values: Any) -> Any:
        return LabelledArray(values, self._labels)

    @classmethod
    def _from_factorized(cls, values: np.ndarray, original: Self) -> Self:
        return original._like(values)

    def __getitem__(self, key: Any) -> Any:
        found = self._data[check_array_indexer(self, key)]
        return self._like(found) if np.ndim(found) == 1 else found

    def copy(self) -> Self:
        return self._like(self._data.copy())

    def take(self, indices: Any, *, allow_fill: bool = False, fill_value: Any = None) -> Self:
        fill = np.nan if pd.isna(fill_value) else fill_value
        return self._like(take(self._data, indices, allow_fill=allow_fill, fill_value=fill))

    @classmethod
    def _concat_same_type(cls, to_concat: Sequence[Self]) -> Any:
        labels = Labels.pooled([(part._labels, part._data) for part in to_concat])
        return LabelledArray(np.concatenate([part._data for part in to_concat]), labels)

    # What changes them.

    def __setitem__(self, key: Any, value: Any) -> None:
        if self._readonly:
            raise ValueError("Cannot modify read-only array")
        key, new = check_array_indexer(self, key), _numbers(value)
        old = np.array(self._data[key])
        if new.dtype != self._data.dtype and (new % 1 != 0).any():
            self._data = self._data.astype(float)
        self._data[key] = new
        written = np.ravel(self._data[key])
        if theirs := getattr(value, "_labels", None):  # answers from elsewhere, with their labels
            others = np.delete(self._data, np.arange(len(self))[key])
            self._labels = Labels.pooled([(self._labels, others), (theirs, written)])
        else:
            self._labels = self._labels.overwritten(old.ravel(), written, self._data)

    # What computes from them.

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(x, pd.Series | pd.DataFrame | pd.Index) for x in inputs):
            return NotImplemented
        return getattr(ufunc, method)(*map(_plain, inputs), **options)

    def _cast_pointwise_result(self, values: Any) -> Any:
        return _unboxed(pd.Series(list(values)))

    def _reduce(self, name: str, *, keepdims: bool = False, **options: Any) -> Any:
        options.pop("axis", None)
        result = getattr(pd.Series(self._data, copy=False), name)(**options)
        return np.array([result]) if keepdims else result

    def _accumulate(self, name: str, **options: Any) -> Any:
        return _unboxed(getattr(pd.Series(self._data), name)(**options))

    def _groupby_op(self, *, how: str, **options: Any) -> Any:
        result = pd.array(self._data)._groupby_op(how=how, **options)
        if isinstance(result, ExtensionArray):
            result = (
                result.to_numpy(float, na_value=np.nan)
                if result.isna().any()
                else result.to_numpy()
            )
        return self._like(result) if how in ("first", "last", "min", "max") else result

    def _quantile(self, qs: np.ndarray, interpolation: Any) -> Any:
        return self._from_sequence(pd.Series(self._data).quantile(qs, interpolation))

    def map(self, mapper: Any, na_action: Any = None) -> Any:
        return _unboxed(pd.Series(self._data).map(mapper, na_action))

    def round(self, decimals: int = 0) -> Self:
        rounded = self.copy()
        rounded[:] = self._data.round(decimals)
        return rounded

    def interpolate(self, *, index: pd.Index, axis: int, copy: bool, **options: Any) -> Self:
        return self._like(pd.Series(self._data, index).interpolate(**options))

    def value_counts(self, dropna: bool = True) -> pd.Series:
        counts = pd.Series(self._data).value_counts(sort=False, dropna=dropna)
        return counts.set_axis(pd.Index(self._like(counts.index)))


class _Buffered(LabelledArray, buffers.array):  # type: ignore[misc]
    """To merge a labelled key with a plain one, pandas converts both, and reads them as buffers."""

    @classmethod
    def of(cls, values: np.ndarray, labels: Labels) -> Self:
        made: Any = cls.__new__(cls, "d", values.astype(float).tobytes())
        made._data, made._labels = np.frombuffer(made), labels
        return made


_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "divmod", "pow", "and", "or")
_OTHERS = ("eq", "ne", "lt", "le", "gt", "ge", "neg", "pos", "abs")
for _name in (*_ARITHMETIC, *(f"r{name}" for name in _ARITHMETIC), *_OTHERS):
    setattr(LabelledArray, f"__{_name}__", _operator(f"__{_name}__"))
