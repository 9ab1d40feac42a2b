"""Tables of a fit that did not converge. The warning stays with whatever is made from them."""

from collections.abc import Callable
from functools import wraps
from html import escape
from typing import Any, TypeVar

import pandas as pd

from stanmodels.core.verdict import Verdict

FLAG = "NOT CONVERGED"
EXPORTS = ("csv", "excel", "latex", "markdown", "html", "json", "parquet", "stata", "clipboard")

T = TypeVar("T", pd.DataFrame, pd.Series)


class _Flagged:
    attrs: dict[Any, Any]

    @property
    def warning(self) -> str:
        return self.attrs.get("warning", f"{FLAG}: do not report these numbers.")

    def _plain(self) -> Any:
        return pd.DataFrame(self) if isinstance(self, pd.DataFrame) else pd.Series(self)

    def __repr__(self) -> str:
        return f"{self.warning}\n\n{self._plain()!r}"

    def to_string(self, buf: Any = None, **options: Any) -> Any:
        if buf is not None:
            return _with_flag(self).to_string(buf, **options)
        return f"{self.warning}\n\n{self._plain().to_string(**options)}"


class UnconvergedFrame(_Flagged, pd.DataFrame):
    """It prints its fit's warning first, and its exports gain a column that repeats it."""

    @property
    def _constructor(self) -> type:
        return UnconvergedFrame

    @property
    def _constructor_sliced(self) -> type:
        return UnconvergedSeries

    def _repr_html_(self) -> str:
        return f"<p><b>{escape(self.warning)}</b></p>{self._plain().to_html()}"


class UnconvergedSeries(_Flagged, pd.Series):
    @property
    def _constructor(self) -> type:
        return UnconvergedSeries

    @property
    def _constructor_expanddim(self) -> type:
        return UnconvergedFrame


def _with_flag(table: _Flagged) -> pd.DataFrame:
    return pd.DataFrame(table._plain()).assign(warning=FLAG)


def _flagging(export: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(export)
    def method(self: _Flagged, *arguments: Any, **options: Any) -> Any:
        if options.get("columns") is not None:
            options["columns"] = [*options["columns"], "warning"]
        return export(_with_flag(self), *arguments, **options)

    return method


for _format in EXPORTS:
    setattr(_Flagged, f"to_{_format}", _flagging(getattr(pd.DataFrame, f"to_{_format}")))


def with_warning(table: T, warning: str) -> T:
    marked = (UnconvergedFrame if isinstance(table, pd.DataFrame) else UnconvergedSeries)(table)
    marked.attrs["warning"] = warning
    return marked


def flagged(table: T, verdict: Verdict) -> T:
    return table if verdict.converged else with_warning(table, str(verdict))
