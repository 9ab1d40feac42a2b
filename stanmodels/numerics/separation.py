"""Whether a direction d has A d >= 0 with some entry above 0, and which columns it needs.

Such a direction exists exactly when the logistic regression that calls every row of A a success
has no finite maximum. Newton's steps then stay long, where otherwise they shrink to nothing.
"""

import numpy as np
from scipy.special import expit

from stanmodels.arrays import Floats

STEPS = 30


def separating_columns(A: Floats, candidates: int) -> list[int]:
    """Those of the first `candidates` columns that separate. The other columns always take part."""
    A = A / np.maximum(np.sqrt(np.mean(A**2, axis=0)), 1e-300)
    always = list(range(candidates, A.shape[1]))
    remaining, found = list(range(candidates)), []
    while remaining and (direction := _direction(A[:, remaining + always])) is not None:
        # Halve towards a small set that still separates, then drop what it can spare.
        needed = [remaining[i] for i in np.argsort(-np.abs(direction[: len(remaining)]))]
        while len(needed) > 1 and _direction(A[:, needed[: len(needed) // 2] + always]) is not None:
            needed = needed[: len(needed) // 2]
        for column in needed[::-1]:
            rest = [other for other in needed if other != column]
            if rest and _direction(A[:, rest + always]) is not None:
                needed = rest
        found += needed
        remaining = [column for column in remaining if column not in needed]
    return sorted(found)


def _direction(A: Floats) -> Floats | None:
    margin = np.zeros(len(A))
    for _ in range(STEPS):
        miss = expit(-margin)
        information = A.T @ (A * (miss * (1 - miss))[:, None])
        scale = np.sqrt(np.maximum(np.diag(information), 1e-300))
        scaled = information / np.outer(scale, scale) + 1e-13 * np.eye(len(scale))
        step = np.linalg.solve(scaled, A.T @ miss / scale) / scale
        change = A @ step
        if np.abs(change).max() < 1e-4:
            return None
        if change.min() > -1e-7 * change.max():
            return step
        while np.logaddexp(0, -margin - change).sum() > np.logaddexp(0, -margin).sum() + 1e-9:
            change /= 2
        margin += change
        if margin.min() > 0:
            return np.linalg.lstsq(A, margin)[0]
    return None
