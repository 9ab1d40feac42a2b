"""Effective sample sizes and R-hat (Vehtari, Gelman, Simpson, Carpenter and Bürkner, 2021).

Each function maps draws of shape (chains, draws, parameters) to one value per parameter. The
values are ArviZ's, which takes longer to import than a small model takes to fit. They are NaN for a
parameter that is constant or not finite, and for chains of fewer than four draws.
"""

from functools import lru_cache

import numpy as np
from scipy.special import ndtri

from stanmodels.arrays import Floats

MIN_DRAWS = 4
MIN_EFFECTIVE_TERMS = 10


def ess_bulk(draws: Floats) -> Floats:
    """Effective sample size of the rank-normalised, split chains."""
    series, usable = _usable_series(draws)
    values = np.full(usable.shape, np.nan)
    if usable.any():
        values[usable] = _ess(_normal_scores(_split(series)))
    return values


def ess_tail(draws: Floats) -> Floats:
    """The smaller of the effective sample sizes of the 5% and 95% quantiles."""
    series, usable = _usable_series(draws)
    values = np.full(usable.shape, np.nan)
    if usable.any():
        cuts = np.quantile(series, [0.05, 0.95], axis=(1, 2), keepdims=True)
        lower, upper = (_ess(_split((series <= cut).astype(float))) for cut in cuts)
        values[usable] = np.minimum(lower, upper)
    return values


def ess_mean(draws: Floats) -> Floats:
    """Effective sample size for the mean."""
    series, usable = _usable_series(draws)
    values = np.full(usable.shape, np.nan)
    if usable.any():
        values[usable] = _ess(_split(series))
    return values


def mcse_mean(draws: Floats) -> Floats:
    """Monte Carlo standard error of the mean."""
    series, usable = _usable_series(draws)
    values = np.full(usable.shape, np.nan)
    if usable.any():
        values[usable] = series.std(axis=(1, 2), ddof=1) / np.sqrt(_ess(_split(series)))
    return values


def r_hat(draws: Floats) -> Floats:
    """Rank-normalised, folded, split R-hat. A single chain's two halves are compared."""
    series, usable = _usable_series(draws)
    values = np.full(usable.shape, np.nan)
    if usable.any():
        halves = _split(series)
        values[usable] = _folded_r_hat(halves, _normal_scores(halves))
    return values


def bulk_ess_and_r_hat(draws: Floats) -> tuple[Floats, Floats]:
    """`ess_bulk` and `r_hat` from one ranking."""
    series, usable = _usable_series(draws)
    sizes, ratios = np.full((2, usable.size), np.nan)
    if usable.any():
        halves = _split(series)
        scores = _normal_scores(halves)
        sizes[usable], ratios[usable] = _ess(scores), _folded_r_hat(halves, scores)
    return sizes, ratios


def log_mean(log_terms: Floats, *, independent: bool = False) -> tuple[float, float]:
    """The log of the mean of exp(log_terms), given as (chains, draws), and its sampling variance.

    The delta method's variance cannot exceed about 1, however wrong the mean is. So where a
    handful of terms carry the mean, the variance is reported as infinite.
    """
    largest = log_terms.max()
    if largest == -np.inf:
        return -np.inf, np.inf
    terms = np.exp(log_terms - largest)
    mean = terms.mean()
    variance = terms.var(ddof=1) / mean**2
    if variance > 0:
        variance /= terms.size if independent else ess_mean(terms[:, :, None])[0]
    trusted = variance < 1 / MIN_EFFECTIVE_TERMS
    return float(largest + np.log(mean)), float(variance) if trusted else np.inf


def _usable_series(draws: Floats) -> tuple[Floats, np.ndarray]:
    """The parameters that have diagnostics, as (parameters, chains, draws), and their mask."""
    series = np.ascontiguousarray(np.moveaxis(draws, 2, 0), dtype=float)
    varies = (series != series[:, :1, :1]).any(axis=(1, 2))
    usable = varies & np.isfinite(series).all(axis=(1, 2)) & (series.shape[2] >= MIN_DRAWS)
    return series[usable], usable


def _split(series: Floats) -> Floats:
    half = series.shape[2] // 2
    return np.concatenate([series[:, :, :half], series[:, :, -half:]], axis=1)


@lru_cache(maxsize=4)
def _score_table(size: int) -> Floats:
    """Blom's normal scores of the ranks 1, 1.5, 2, ..., size."""
    return ndtri((np.arange(2, 2 * size + 1) / 2 - 3 / 8) / (size + 1 / 4))


def _normal_scores(series: Floats) -> Floats:
    """Replace each value by the normal score of its rank; ties share their average rank."""
    pooled = series.reshape(len(series), -1)
    size = pooled.shape[1]
    table = _score_table(size)
    scores = np.empty_like(pooled)
    for values, target in zip(pooled, scores, strict=True):
        order = values.argsort()
        ordered = values[order]
        rises = ordered[1:] != ordered[:-1]
        if rises.all():
            target[order] = table[::2]
        else:
            edges = np.flatnonzero(np.concatenate([[True], rises, [True]]))
            target[order] = table[edges[:-1] + edges[1:] - 1].repeat(np.diff(edges))
    return scores.reshape(series.shape)


def _folded_r_hat(halves: Floats, scores: Floats) -> Floats:
    folded = np.abs(halves - np.median(halves, axis=(1, 2), keepdims=True))
    return np.fmax(_plain_r_hat(scores), _plain_r_hat(_normal_scores(folded)))


def _plain_r_hat(series: Floats) -> Floats:
    length = series.shape[2]
    between = series.mean(axis=2).var(axis=1, ddof=1)
    within = series.var(axis=2, ddof=1).mean(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.sqrt(between / within + (length - 1) / length)


def _ess(series: Floats) -> Floats:
    """Geyer's initial monotone sequence estimator, pooled over chains."""
    count, chains, length = series.shape
    total = chains * length
    means = series.mean(axis=2, keepdims=True)
    padded = 1 << (2 * length - 1).bit_length()
    spectrum = np.fft.rfft(series - means, padded)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=1)
    autocovariance = np.fft.irfft(power, padded)[:, :length] / length

    within = autocovariance[:, :1] * length / (length - 1)
    pooled = autocovariance[:, :1] + means.var(axis=1, ddof=1)
    constant = pooled[:, 0] == 0  # a tail indicator of a discrete quantity can be
    pooled[constant] = 1
    correlation = 1 - (within - autocovariance) / pooled
    correlation[:, 0] = 1

    # Sum pairs of neighbouring lags, made non-increasing, up to the first that is not positive.
    n_pairs = max((length - 1) // 2, 1)
    pairs = correlation[:, 0 : 2 * n_pairs : 2] + correlation[:, 1 : 2 * n_pairs : 2]
    stops = pairs <= 0
    stops[:, -1] = True
    stop = stops.argmax(axis=1)
    kept = np.arange(n_pairs) < stop[:, None]
    summed = (np.minimum.accumulate(pairs, axis=1) * kept).sum(axis=1)
    # The next even lag steadies the estimate for antithetic chains.
    rows = np.arange(count)
    even = correlation[rows, 2 * stop]
    time = 2 * summed - 1 + np.where((even > 0) | (pairs[rows, stop] >= 0), even, 0)
    return np.where(constant, total, total / np.maximum(time, 1 / np.log10(total)))
