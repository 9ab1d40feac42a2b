"""Draws as the tables that users get."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats
from stanmodels.errors import ModelError
from stanmodels.numerics import mixing
from stanmodels.numerics.intervals import check_probability, hpd


def summarise(
    draws: Floats,
    index: Sequence[str] | pd.Index,
    quantiles: Sequence[float] | None = None,
    probability: float = 0.95,
    imputations: int = 1,
) -> pd.DataFrame:
    """`draws` is (chains, draws, rows). Chains are compared only within an imputation."""
    check_probability(probability)
    if quantiles is None:
        quantiles = ((1 - probability) / 2, 0.5, (1 + probability) / 2)
    levels = np.atleast_1d(quantiles).tolist()
    if not all(isinstance(level, float) and 0 < level < 1 for level in levels):
        raise ModelError(f"quantiles lie between 0 and 1, as in [0.05, 0.95], not {quantiles!r}.")
    pooled = draws.reshape(-1, draws.shape[2])
    parts = np.split(draws, imputations)
    bulk, r_hat = zip(*map(mixing.bulk_ess_and_r_hat, parts), strict=True)
    lower, upper = hpd(pooled, probability)
    columns = {"mean": pooled.mean(axis=0), "sd": pooled.std(axis=0, ddof=1)}
    columns |= zip((f"{100 * q:g}%" for q in levels), np.quantile(pooled, levels, 0), strict=True)
    columns |= {
        "hpd_lower": lower,
        "hpd_upper": upper,
        "p_positive": (pooled > 0).mean(axis=0),
        "mcse": np.linalg.norm([mixing.mcse_mean(part) for part in parts], axis=0) / imputations,
        "ess_bulk": np.sum(bulk, axis=0),
        "ess_tail": np.sum([mixing.ess_tail(part) for part in parts], axis=0),
        "r_hat": np.max(r_hat, axis=0),
    }
    return pd.DataFrame(columns, index=index)


def draws_frame(draws: Floats, columns: Sequence[str] | pd.Index) -> pd.DataFrame:
    """(chains, draws, columns) as a frame indexed by (chain, draw)."""
    chains, length, width = draws.shape
    index = pd.MultiIndex.from_product([range(chains), range(length)], names=["chain", "draw"])
    return pd.DataFrame(draws.reshape(-1, width), index=index, columns=columns, copy=True)
