"""What `fit.sensitivity()` returns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from stanmodels.analysis import sensitivity

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Sensitivity(sensitivity.Sensitivity):
    def plot(self, parameters: str | Sequence[str] | None = None, ax: Axes | None = None) -> Figure:
        """Each parameter's estimate under each prior."""
        from stanmodels.report import figures

        return figures.sensitivity(self.table, parameters, posterior=self._posterior, ax=ax)
