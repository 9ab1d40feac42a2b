"""The action with the least expected loss."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats
from stanmodels.errors import LimitError, ModelError
from stanmodels.numerics import mixing

MAX_LOSSES = 10_000_000  # actions times draws
MAX_PRINTED = 10


@dataclass(frozen=True, repr=False, eq=False)
class Decision:
    """What `stm.decide` found.

    Attributes:
        action: The action with the least expected loss.
        table: For each action, its `expected_loss`, its `excess` over the best one's, the Monte
            Carlo error `mcse` of that excess, and `p_best`, the chance that no other loses less.
    """

    action: Any
    table: pd.DataFrame
    warning: str = ""

    @property
    def expected_loss(self) -> pd.Series:
        """Each action's expected loss."""
        return self.table["expected_loss"]

    def __repr__(self) -> str:
        table = pd.DataFrame(self.table).sort_values("expected_loss", kind="stable")
        close = table.index[(table.excess > 0) & (table.excess < 2 * table.mcse)].tolist()
        text = (
            f"The least expected loss, {self.expected_loss.min():.4g}, is that of {self.action!r}."
        )
        if close:
            text += f"\nThe draws cannot tell it from {', '.join(map(repr, close[:5]))}."
        shown = table.head(MAX_PRINTED).to_string(float_format="{:.4g}".format)
        return "\n\n".join(filter(None, [self.warning, text, shown]))


def least_loss(
    states: list[Any], chains: int, actions: Iterable[Any], loss: Callable[[Any, Any], float]
) -> Decision:
    """`states` has a number or a dict for each draw, with the chains one after another."""
    listed = list(actions) if pd.api.types.is_list_like(actions) else []
    if not listed or not callable(loss):
        raise ModelError("Give a list of actions, and then a function loss(action, value).")
    listed = [x.item() if isinstance(x, np.generic) else x for x in listed]
    if len(listed) * len(states) > MAX_LOSSES:
        raise LimitError(f"actions x draws is over {MAX_LOSSES:,}. List fewer actions.")
    losses = np.column_stack([_losses(action, states, loss) for action in listed])
    expected = losses.mean(axis=0)
    best = int(expected.argmin())
    excess = (losses - losses[:, [best]]).reshape(chains, -1, len(listed))
    columns = {
        "expected_loss": expected,
        "excess": expected - expected[best],
        "mcse": np.nan_to_num(mixing.mcse_mean(excess)),
        "p_best": (losses == losses.min(axis=1, keepdims=True)).mean(axis=0),
    }
    index = pd.Index(listed, name="action", tupleize_cols=False)
    return Decision(listed[best], pd.DataFrame(columns, index))


def _losses(action: Any, states: list[Any], loss: Callable[[Any, Any], float]) -> Floats:
    values = [loss(action, state) for state in states]
    for value in values:
        if not isinstance(value, Real | np.bool_) or not np.isfinite(value):
            raise ModelError(f"The loss of {action!r} must be one finite number, not {value!r}.")
    return np.array(values, dtype=float)
