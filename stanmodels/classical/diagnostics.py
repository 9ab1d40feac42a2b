"""Classical convergence diagnostics for anyone's draws, as labelled tables.

`draws` is a fit, a DataFrame or an array: see `as_chains`. `parameters` picks some by name.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from stanmodels.arrays import Floats
from stanmodels.classical import coda
from stanmodels.errors import DataError, suggestion

Names = str | Iterable[str] | None

# cmdstanpy and R's posterior package mark their bookkeeping columns as chain__ and .chain.
_CHAIN = ("chain", "Chain", "chain__", ".chain")
_DRAW = ("draw", "iteration", "Iteration", "draw__", "iter__", ".draw", ".iteration")


def as_chains(draws: Any) -> tuple[Floats, list[str]]:
    """Draws as an array (chains, draws, parameters), and the parameters' names.

    Takes an array (draws,), (chains, draws) or (chains, draws, parameters); a DataFrame with a
    column per parameter and, unless it is one chain, a "chain" column or index level; or a fit.
    """
    values, names, _ = _labelled(draws, None)
    return values, names


def geweke(
    draws: Any, first: float = 0.1, last: float = 0.5, *, parameters: Names = None
) -> pd.DataFrame:
    """For each chain and parameter, `z` and `p_value` for equal means early and late in it.

    Args:
        draws: A fit, a DataFrame, or an array of (chains, draws, parameters).
        first: The share of each chain that counts as early.
        last: The share that counts as late.
        parameters: The names of the parameters to use. By default, all.

    Examples:
        ```python
        stm.geweke(fit)
        ```
    """

    def test(chain: Floats) -> dict[str, float]:
        z = coda.geweke(chain, first, last)
        return {"z": z, "p_value": 2 * special.ndtr(-abs(z))}

    return _chain_by_chain(draws, parameters, test)


def gelman_rubin(draws: Any, confidence: float = 0.95, *, parameters: Names = None) -> pd.DataFrame:
    """For each parameter, the scale reduction factor (`point`) and its `upper` confidence limit.

    `multivariate` is one number for all the parameters together. No draws are discarded.

    Args:
        draws: A fit, a DataFrame, or an array of (chains, draws, parameters).
        confidence: The level of the upper limit.
        parameters: The names of the parameters to use. By default, all.

    Examples:
        ```python
        stm.gelman_rubin(fit)
        ```
    """
    values, names, _ = _moving(draws, parameters)
    factors = coda.gelman_rubin(values, confidence)
    return pd.DataFrame(factors._asdict(), index=pd.Index(names, name="parameter"))


def heidelberger_welch(
    draws: Any, tolerance: float = 0.1, level: float = 0.05, *, parameters: Names = None
) -> pd.DataFrame:
    """For each chain and parameter: is it `stationary` once `discard` draws are dropped?

    If so, it is `precise` where the 95% `halfwidth` of its `mean` is within `tolerance` of it.

    Args:
        draws: A fit, a DataFrame, or an array of (chains, draws, parameters).
        tolerance: The largest halfwidth that counts as precise, as a share of the mean.
        level: The significance level of the test of stationarity.
        parameters: The names of the parameters to use. By default, all.

    Examples:
        ```python
        stm.heidelberger_welch(fit)
        ```
    """
    table = _chain_by_chain(
        draws, parameters, lambda chain: coda.heidelberger_welch(chain, tolerance, level)._asdict()
    )
    return table.astype({"discard": "Int64"})


def raftery_lewis(
    draws: Any,
    quantile: float = 0.025,
    accuracy: float = 0.005,
    probability: float = 0.95,
    tolerance: float = 0.001,
    *,
    parameters: Names = None,
) -> pd.DataFrame:
    """For each chain and parameter, the `burn_in` and `total` draws that estimate `quantile`.

    Independent draws would need `minimum`; `dependence` is `total / minimum`.

    Args:
        draws: A fit, a DataFrame, or an array of (chains, draws, parameters).
        quantile: The level of the quantile that is to be estimated.
        accuracy: How far that level may be missed.
        probability: The probability of that accuracy.
        tolerance: How near the chain must come to its stationary distribution.
        parameters: The names of the parameters to use. By default, all.

    Examples:
        ```python
        stm.raftery_lewis(fit, accuracy=0.02)
        ```
    """
    settings = (quantile, accuracy, probability, tolerance)
    return _chain_by_chain(
        draws, parameters, lambda chain: coda.raftery_lewis(chain, *settings)._asdict()
    )


def _chain_by_chain(
    draws: Any, parameters: Names, test: Callable[[Floats], Mapping[str, Any]]
) -> pd.DataFrame:
    values, names, chains = _moving(draws, parameters)
    rows = []
    for chain, columns in zip(chains, values, strict=True):
        for name, column in zip(names, columns.T, strict=True):
            try:
                rows.append(test(column))
            except DataError as error:
                raise DataError(f"Cannot test {name!r} in chain {chain}. {error}") from None
    index = pd.MultiIndex.from_product([chains, names], names=["chain", "parameter"])
    return pd.DataFrame(rows, index=index)


def _moving(draws: Any, parameters: Names) -> tuple[Floats, list[str], list[Any]]:
    values, names, chains = _labelled(draws, parameters)
    if values.shape[1] < coda.MIN_DRAWS:
        raise DataError(
            f"Chains of {values.shape[1]} draws are too short to diagnose. Run longer chains."
        )
    constant = np.argwhere(np.ptp(values, axis=1) == 0)
    if constant.size:
        chain, column = constant[0]
        raise DataError(
            f"{names[column]!r} is constant in chain {chains[chain]}: the sampler is stuck, or "
            "the parameter is fixed. To leave it out, name the others in parameters=."
        )
    return values, names, chains


def _labelled(draws: Any, parameters: Names) -> tuple[Floats, list[str], list[Any]]:
    if isinstance(draws, pd.Series):
        draws = draws.to_frame("x" if draws.name is None else draws.name)
    elif callable(getattr(draws, "draws", None)):
        draws = draws.draws()
    frame, labels = _split_frame(draws) if isinstance(draws, pd.DataFrame) else _split_array(draws)
    frame = _selected(frame.rename(columns=str), parameters)
    codes, chains = pd.factorize(labels)
    if codes.min() < 0:
        raise DataError("Some draws have no chain. Give every row its chain's label.")
    lengths = np.bincount(codes)
    if np.ptp(lengths):
        raise DataError(
            f"The chains have from {lengths.min()} to {lengths.max()} draws. Give equal lengths."
        )
    flat = frame.to_numpy(dtype=float, na_value=np.nan)[np.argsort(codes, kind="stable")]
    values, names = flat.reshape(len(chains), lengths[0], -1), list(frame.columns)
    broken = np.argwhere(~np.isfinite(values).all(axis=1))
    if broken.size:
        chain, column = broken[0]
        raise DataError(
            f"{names[column]!r} has missing or infinite draws in chain {chains[chain]}. "
            "Leave that parameter or chain out."
        )
    return values, names, list(chains)


def _selected(frame: pd.DataFrame, parameters: Names) -> pd.DataFrame:
    if parameters is not None:
        wanted = [parameters] if isinstance(parameters, str) else list(parameters)
        for name in wanted:
            if name not in frame.columns:
                raise DataError(f"There are no draws of {name!r}. {suggestion(name, frame)}")
        frame = frame[wanted]
    if frame.empty:
        raise DataError("There are no draws to diagnose. Give at least one parameter's chain.")
    for name, dtype in frame.dtypes.items():
        if dtype.kind not in "biuf":
            raise DataError(
                f"Column {name!r} does not hold numbers. Drop it or, if it labels the chains, "
                "rename it 'chain'."
            )
    return frame


def _split_frame(frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.Index]:
    """The parameters' columns, with rows in the order of sampling, and each row's chain."""
    index = frame.index

    def find(names: tuple[str, ...]) -> pd.Index | None:
        found = [index.get_level_values(name) for name in names if name in index.names]
        found += [pd.Index(frame[name]) for name in names if name in frame.columns]
        return found[0] if found else None

    chain, draw = find(_CHAIN), find(_DRAW)
    if chain is None and index.nlevels > 1:
        raise DataError(
            f"The index levels are {list(index.names)}. Name them 'chain' and 'draw', "
            "as in draws.rename_axis(['chain', 'draw'])."
        )
    if chain is None:
        chain = pd.Index(np.zeros(len(frame), dtype=int))
    # Beside an index of chains, a column called "draw" or "chain" is a parameter like any other.
    if not {"chain", "draw"} <= set(index.names):
        frame = frame.drop(columns=[*_CHAIN, *_DRAW], errors="ignore")
    if draw is None:
        return frame, chain
    if draw.dtype.kind not in "iuf" or pd.MultiIndex.from_arrays([chain, draw]).has_duplicates:
        raise DataError(
            f"{draw.name!r} must number the draws of each chain without repeats. "
            "If there are several chains, label them in a 'chain' column."
        )
    order = np.lexsort((draw, pd.factorize(chain, sort=True)[0]))
    return frame.iloc[order], chain[order]


def _split_array(draws: Any) -> tuple[pd.DataFrame, pd.Index]:
    expected = (
        "Draws must be a fit, a DataFrame, or numbers in an array of shape (draws,), "
        "(chains, draws) or (chains, draws, parameters)"
    )
    try:
        array = np.asarray(draws, dtype=float)
    except (TypeError, ValueError):
        raise DataError(f"{expected}; this {type(draws).__name__} is not.") from None
    if not 1 <= array.ndim <= 3 or not array.size:
        raise DataError(f"{expected}; got shape {array.shape}.")
    chains, length, count = np.atleast_3d(array).shape
    if chains > length or (count > length and length < 100):
        raise DataError(
            f"{expected}. Shape {array.shape} would be {chains} chains of {length} draws, so its "
            "axes look swapped. Transpose it, or pass a DataFrame with a column per parameter."
        )
    names = [f"x[{i}]" for i in range(count)] if array.ndim == 3 else ["x"]
    frame = pd.DataFrame(array.reshape(-1, count), columns=names)
    return frame, pd.Index(np.repeat(np.arange(chains), length))
