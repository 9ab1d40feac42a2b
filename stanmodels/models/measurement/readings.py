"""The tables that users get from a measurement model's draws."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from stanmodels.analysis.summary import summarise
from stanmodels.arrays import Floats
from stanmodels.core.draws import CHUNK_CELLS
from stanmodels.core.posterior import Posterior
from stanmodels.errors import DataError, ModelError, Option
from stanmodels.formula.levels import listing, show
from stanmodels.io.columns import require_columns
from stanmodels.io.reading import as_frame
from stanmodels.models.measurement.measure import Measure
from stanmodels.models.measurement.roster import chosen_rows, parties

if TYPE_CHECKING:
    from stanmodels.models.measurement.blocs import Blocs
    from stanmodels.models.measurement.ideal_points import IdealPoints
    from stanmodels.models.measurement.scaling import Scaling

CLASSIFYING_DRAWS = 200


def rows_of(model: Measure) -> pd.Index:
    if not len(model.grid.rows):
        raise ModelError(
            "This fit was saved without its rows, which may be people. Use a copy that was saved "
            "with its data, or with ",
            Option("small_groups", True),
            ".",
        )
    return model.grid.rows


def summarised(
    posterior: Posterior[Measure], values: Floats, index: pd.Index, probability: float
) -> pd.DataFrame:
    """`values` is (draws, len(index))."""
    step = max(1, 4 * CHUNK_CELLS // len(values))
    parts = (slice(i, i + step) for i in range(0, len(index), step))
    each = (posterior.by_chain(values[:, x].astype(float)) for x in parts)
    table = pd.concat([summarise(x, pd.RangeIndex(x.shape[2]), None, probability) for x in each])
    return table.set_axis(index)


def on_dimension(posterior: Posterior[Scaling], name: str, dimension: int) -> Floats:
    if name == "position":
        rows_of(posterior.model)
    if dimension not in range(1, posterior.model.dimensions + 1):
        raise ModelError(f"dimension is from 1 to {posterior.model.dimensions}, not {dimension!r}.")
    return posterior.draws[name][..., dimension - 1]


def ranks(positions: Floats) -> Floats:
    return positions.argsort(axis=1).argsort(axis=1) + 1.0


def one_side(posterior: Posterior[Scaling], wanted: Any, dimension: int) -> Floats:
    """A row's position, or the median of a party or of several rows."""
    positions, grid = on_dimension(posterior, "position", dimension), posterior.model.grid
    return np.median(positions[:, chosen_rows(wanted, grid.rows, grid.party, "row")], axis=1)


def median_chances(posterior: Posterior[Scaling], among: Any, dimension: int) -> pd.Series:
    """Of an even number, the two in the middle share each draw."""
    positions, grid = on_dimension(posterior, "position", dimension), posterior.model.grid
    mask = np.ones(grid.size, bool)
    mask = mask if among is None else chosen_rows(among, grid.rows, grid.party, "among")
    size = int(mask.sum())
    middle = positions[:, mask].argsort(axis=1)[:, [(size - 1) // 2, size // 2]].ravel()
    chances = np.bincount(middle, minlength=size) / len(middle)
    return pd.Series(chances, grid.rows[mask], name="p_median").sort_values(ascending=False)


def party_medians(
    posterior: Posterior[Scaling], party: Any, dimension: int
) -> tuple[Floats, pd.Index]:
    positions, grid = on_dimension(posterior, "position", dimension), posterior.model.grid
    own = np.array(grid.party if party is None else parties(pd.DataFrame(index=grid.rows), party))
    if not (names := sorted(set(own.tolist()) - {""})):
        raise ModelError("The data had no parties. Pass party=, a Series under the rows' names.")
    medians = np.column_stack([np.median(positions[:, own == name], axis=1) for name in names])
    return medians, pd.Index(names, name="party")


def by_column(
    posterior: Posterior[Measure], columns: Mapping[str, Floats], probability: float
) -> pd.DataFrame:
    """A row for each item or word, with the mean and interval of several parameters."""
    parts, ends = {}, [(1 - probability) / 2, (1 + probability) / 2]
    for name, values in columns.items():
        parts[name], parts[f"{name} sd"] = values.mean(axis=0), values.std(axis=0, ddof=1)
        parts |= {f"{name} {100 * q:g}%": np.quantile(values, q, axis=0) for q in ends}
    return pd.DataFrame(parts, posterior.model.grid.columns)


def items(posterior: Posterior[IdealPoints], probability: float) -> pd.DataFrame:
    """A cutting point is a ratio, which has a median but no mean."""
    model, draws = posterior.model, posterior.draws
    slopes, difficulty = draws["discrimination"], draws["difficulty"]
    suffixes = [f" {d + 1}" for d in range(model.dimensions)] if model.dimensions > 1 else [""]
    columns = {f"discrimination{x}": slopes[..., d] for d, x in enumerate(suffixes)}
    table = by_column(posterior, columns | {"difficulty": difficulty}, probability)
    if model.dimensions == 1:
        levels = [0.5, (1 - probability) / 2, (1 + probability) / 2]
        names = ["cutting_point", *(f"cutting_point {100 * q:g}%" for q in levels[1:])]
        table[names] = np.quantile(difficulty / slopes[..., 0], levels, axis=0).T
    if model.is_ordinal:
        cuts = (model.ends(draws["log_gap"])[..., 1:-1] + difficulty[..., None]).mean(axis=0)
        names = [f"threshold {k + 1}" for k in range(cuts.shape[1])]
        table[names] = np.where(np.isfinite(cuts), cuts, np.nan)
    return table


def classification(posterior: Posterior[IdealPoints], by: str | None) -> pd.DataFrame | pd.Series:
    """Each answer is predicted to be the most probable one, on average over some draws."""
    if by not in (None, "member", "item"):
        raise ModelError(f'by is "member" or "item", not {by!r}.')
    model, y = posterior.model, posterior.model.grid.values
    _, draws, _ = next(posterior.parts(CLASSIFYING_DRAWS))
    up_to: Floats = np.zeros(1)
    for some in draws.chunks(y.size * model.grid.widths.max()):
        cuts = model.ends(model.gaps_of(some))[:, None, :, 1:-1]
        up_to = up_to + ndtr(cuts - model.eta(some)[..., None]).sum(axis=0) / len(draws)
    chances = np.diff(up_to, prepend=0.0, append=1.0)
    commonest = np.array([(y == k).sum(axis=0) for k in range(chances.shape[2])]).argmax(axis=0)
    axis = {"member": 1, "item": 0}.get(by or "")
    answers, right, modal = (
        np.atleast_1d(x.sum(axis)) for x in (y >= 0, chances.argmax(axis=2) == y, commonest == y)
    )
    index = {"member": model.grid.rows, "item": model.grid.columns}.get(by or "")
    table = pd.DataFrame({"answers": answers, "correct": right / answers}, index)
    table["majority"] = modal / answers
    table["error_reduction"] = (right - modal) / np.where(answers > modal, answers - modal, np.nan)
    return table if by else table.iloc[0].rename(None)


def membership(posterior: Posterior[Blocs]) -> pd.DataFrame:
    model, draws = posterior.model, posterior.draws
    chunks = draws.chunks(len(model.indicators) * model.number)
    total = sum((model.membership(x).sum(axis=0) for x in chunks), np.zeros(()))
    return pd.DataFrame(total.T / len(draws), model.grid.rows, list(model.names))


def spaced(posterior: Posterior[Measure], count: int) -> np.ndarray:
    if not isinstance(count, Integral) or not 2 <= count <= len(posterior.draws):
        raise ModelError(f"count is from 2 to {len(posterior.draws):,}, not {count!r}.")
    if not posterior.verdict.converged:
        raise ModelError(f"These draws would hide their fault in another fit. {posterior.verdict}")
    return np.linspace(0, len(posterior.draws) - 1, count).round().astype(int)


def joined(model: Measure, data: Any, on: str | None, each: list[dict[str, Any]]) -> list[Any]:
    """A copy of the data for each set of columns. A row that was not fitted gets empty cells."""
    rows = rows_of(model)
    frame = pd.DataFrame(index=rows) if data is None else as_frame(data)
    on = rows.name if on is None and rows.name in frame.columns else on
    require_columns(frame, [] if on is None else [on])
    keys = frame.index if on is None else frame[on]
    places = rows.map(show).get_indexer([show(key) for key in keys])
    if (places < 0).all():
        raise DataError(
            f"No row of the data is named like {listing(rows.tolist(), 3)}. Name the column that "
            "has those names with on=."
        )
    if taken := [name for name in each[0] if name in frame.columns]:
        raise DataError(f"The data already have a column {taken[0]!r}. Choose another name=.")
    return [
        frame.assign(**{x: pd.array(y).take(places, allow_fill=True) for x, y in columns.items()})
        for columns in each
    ]
