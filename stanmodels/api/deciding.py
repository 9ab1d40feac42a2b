"""`stm.decide`."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from stanmodels.analysis.decisions import Decision, least_loss
from stanmodels.api.quantity import Quantity
from stanmodels.api.result import Fit
from stanmodels.errors import ModelError
from stanmodels.models.proportion import Proportion
from stanmodels.report.flagging import with_warning

EXACT_POINTS = 20_000


def decide(draws: Any, actions: Iterable[Any], loss: Callable[[Any, Any], float]) -> Decision:
    """Find the action with the least expected loss.

    Args:
        draws: A quantity, a fit, a proportion, or draws of your own as an array, a Series or a
            DataFrame.
        actions: The actions to choose among. For an estimate, give a grid of numbers.
        loss: A function of an action and one draw. The draw is a number or, where there are
            several rows or columns, a dict of numbers by their labels.

    Examples:
        ```python
        effect = fit.first_difference("selfLR", 3, 4)
        stm.decide(effect, ["run", "wait"], lambda act, x: 1 - 10 * x if act == "run" else 0)
        ```
    """
    if isinstance(draws, Proportion):
        points = draws.posterior.quantile((np.arange(EXACT_POINTS) + 0.5) / EXACT_POINTS)
        found = least_loss(points.tolist(), 1, actions, loss)
        return replace(found, table=found.table.assign(mcse=0.0))
    warning = getattr(draws, "attrs", {}).get("warning", "")
    if isinstance(draws, Fit | Quantity):
        warning = "" if draws.diagnose().converged else str(draws.diagnose())
        draws = draws.draws()
    try:
        table = pd.DataFrame(draws).astype(float)
    except (TypeError, ValueError):
        table = pd.DataFrame()
    if len(table) < 10 or table.isna().any(axis=None):
        raise ModelError("draws must be a quantity, a fit or ten or more numbers, none missing.")
    if isinstance(draws, np.ndarray) and draws.ndim > 1:
        raise ModelError("Give an array of one axis, or a DataFrame with a row for each draw.")
    states = table.iloc[:, 0].tolist() if table.shape[1] == 1 else table.to_dict("records")
    chains = len(table.index.unique("chain")) if "chain" in table.index.names else 1
    found = least_loss(states, 1 if len(table) % chains else chains, actions, loss)
    if not warning:
        return found
    return replace(found, table=with_warning(found.table, warning), warning=warning)
