"""Draws as the tables that users get."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stanmodels.arrays import Floats
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.errors import ModelError
from stanmodels.numerics import mixing
from stanmodels.numerics.intervals import check_probability, hpd
from stanmodels.numerics.rubin import Rubin
from stanmodels.numerics.widening import NO_WIDENING, Bounds, Widening


def summary_of(
    posterior: Posterior[Model],
    rows: Sequence[str],
    quantiles: Sequence[float] | None = None,
    probability: float = 0.95,
) -> pd.DataFrame:
    widening, bounds = posterior.widening, posterior.bounds(rows)
    return summarise(posterior.table(rows), rows, quantiles, probability, widening, bounds)


def summarise(
    draws: Floats,
    index: Sequence[str] | pd.Index,
    quantiles: Sequence[float] | None = None,
    probability: float = 0.95,
    widening: Widening = NO_WIDENING,
    bounds: Bounds | None = None,
) -> pd.DataFrame:
    """`draws` is (chains, draws, rows). Chains are compared only within an imputation."""
    check_probability(probability)
    if quantiles is None:
        quantiles = ((1 - probability) / 2, 0.5, (1 + probability) / 2)
    levels = np.atleast_1d(quantiles).tolist()
    if not all(isinstance(level, float) and 0 < level < 1 for level in levels):
        raise ModelError(f"quantiles lie between 0 and 1, as in [0.05, 0.95], not {quantiles!r}.")
    pooled, imputations = draws.reshape(-1, draws.shape[2]), widening.imputations
    parts = np.split(draws, imputations)
    bulk, r_hat = zip(*map(mixing.bulk_ess_and_r_hat, parts), strict=True)
    spread = widening.for_intervals(pooled, bounds)
    is_signed = bounds is None or np.less(bounds[0], 0)
    lower, upper = hpd(spread, probability)
    columns = {"mean": pooled.mean(axis=0), "sd": pooled.std(axis=0, ddof=1)}
    columns |= zip((f"{100 * q:g}%" for q in levels), np.quantile(spread, levels, 0), strict=True)
    columns |= {
        "hpd_lower": lower,
        "hpd_upper": upper,
        "p_positive": (np.where(is_signed, spread, pooled) > 0).mean(axis=0),
        "mcse": np.linalg.norm([mixing.mcse_mean(part) for part in parts], axis=0) / imputations,
        "ess_bulk": np.sum(bulk, axis=0),
        "ess_tail": np.sum([mixing.ess_tail(part) for part in parts], axis=0),
        "r_hat": np.max(r_hat, axis=0),
    }
    if imputations > 1:
        rubin = Rubin.of(pooled, imputations)
        # The imputations' means also differ by the chains' own error, which is counted once.
        error = np.maximum(rubin.between / imputations - columns["mcse"] ** 2, 0)
        columns["sd"] = np.sqrt(rubin.variance)
        columns["mcse"] = np.sqrt(columns["mcse"] ** 2 + error)
        for name in ("ess_bulk", "ess_tail"):
            columns[name] = 1 / (1 / columns[name] + error / (rubin.variance + 1e-300))
    return pd.DataFrame(columns, index=index)


def few_imputations(values: Floats, names: Sequence[object], imputations: int) -> list[str]:
    """A caution, if more are needed. `values` is (draws, names)."""
    if imputations == 1:
        return []
    rubin = Rubin.of(values, imputations)
    worst = int(np.nan_to_num(rubin.missing_share).argmax())
    if not rubin.needed[worst] > imputations:
        return []
    subject = f" of {names[worst]}" if len(names) > 1 else ""
    return [
        f"The missing values cause {rubin.missing_share[worst]:.0%} of the variance{subject}. The "
        f"intervals allow for there being only {imputations} imputations, but more are needed for "
        f"stable results: about {rubin.needed[worst]:.0f}."
    ]


def draws_frame(draws: Floats, columns: Sequence[str] | pd.Index) -> pd.DataFrame:
    """(chains, draws, columns) as a frame indexed by (chain, draw)."""
    chains, length, width = draws.shape
    index = pd.MultiIndex.from_product([range(chains), range(length)], names=["chain", "draw"])
    return pd.DataFrame(draws.reshape(-1, width), index=index, columns=columns, copy=True)
