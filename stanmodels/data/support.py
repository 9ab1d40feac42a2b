"""Refuses design matrices whose coefficients the data cannot tell apart."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np

from stanmodels.arrays import Floats, Ints
from stanmodels.errors import DataError
from stanmodels.formula.levels import Levels, listing, show

# A column is redundant if the earlier ones leave less than this share of its spread unexplained.
_TOLERANCE = 1e-7


def check_cells(factors: Mapping[str, tuple[Levels, Ints]]) -> None:
    """Every combination of the levels of interacting factors must occur."""
    sizes = [len(levels.names) for levels, _ in factors.values()]
    cells = np.ravel_multi_index([positions for _, positions in factors.values()], sizes)
    filled = np.bincount(cells, minlength=prod(sizes)) > 0
    if not filled.all():
        labels = [[f"{name} = {x}" for x in levels.names] for name, (levels, _) in factors.items()]
        empty = [" and ".join(c) for c, ok in zip(product(*labels), filled, strict=True) if not ok]
        raise DataError(
            f"The interaction {':'.join(factors)} has {len(empty)} empty cell(s): no row has "
            f"{'; or '.join(empty[:4])}. Merge levels, or remove the interaction."
        )


def check_rank(X: Floats, names: Sequence[str], intercept: bool) -> None:
    if not names:
        return
    low, high = X.min(axis=0), X.max(axis=0)
    size = np.maximum(-low, high)
    for name, least, most, magnitude in zip(names, low, high, size, strict=True):
        if magnitude > 1e150:
            raise DataError(f"{name!r} reaches {magnitude:g}, too large to model. Rescale it.")
        if most - least <= 1e-14 * magnitude and (intercept or magnitude == 0):
            raise DataError(
                f"{name!r} is constant ({show(most + 0.0)}) in the rows used, so its coefficient "
                "cannot be estimated. Remove it from the formula."
            )
    if len(names) + intercept > len(X):
        raise DataError(
            f"The model has {len(names) + intercept} coefficients ({listing(names, 5)}) but only "
            f"{len(X)} row(s), so they are collinear. Use fewer terms."
        )
    centre = X.mean(axis=0) if intercept else np.zeros(len(names))
    spread = high - low if intercept else size

    def chunks() -> Iterator[Floats]:
        step = max(4 * len(names), 200_000 // len(names))
        return ((X[start : start + step] - centre) / spread for start in range(0, len(X), step))

    gram = np.zeros((len(names), len(names)))
    for chunk in chunks():
        gram += chunk.T @ chunk
    norms = np.sqrt(np.diag(gram))
    if np.linalg.eigvalsh(gram / np.outer(norms, norms))[0] > 1e-9:
        return
    # The Gram matrix has lost half the digits: a QR decomposition settles close cases.
    R: Any = np.empty((0, len(names)))
    for chunk in chunks():
        R = np.linalg.qr(np.vstack([R, chunk / norms]), mode="r")
    for j in np.flatnonzero(np.abs(np.diag(R)) < _TOLERANCE)[:1].tolist():
        shares = np.abs(np.linalg.solve(R[:j, :j], R[:j, j]))
        others = [names[i] for i in np.flatnonzero(shares > 1e-6 * shares.max()).tolist()]
        raise DataError(
            f"{names[j]!r} is collinear with {listing(others, 12)}: it can be computed from "
            f"{'them' if others[1:] else 'it'}{' and a constant' if intercept else ''}. Remove "
            "one of these from the formula. For high powers of a variable, use poly()."
        )
