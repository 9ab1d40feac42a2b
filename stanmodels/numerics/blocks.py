"""Linear algebra on very many tiny matrices. Their rows and columns are the first axes."""

import numpy as np

from stanmodels.arrays import Floats


def cholesky(matrices: Floats) -> Floats:
    """In place. Only the lower triangles are read and written."""
    for q in range(len(matrices)):
        for r in range(q + 1):
            for s in range(r):
                matrices[q, r] -= matrices[q, s] * matrices[r, s]
            matrices[q, r] = np.sqrt(matrices[q, q]) if q == r else matrices[q, r] / matrices[r, r]
    return matrices


def solve_lower(lower: Floats, vectors: Floats) -> Floats:
    """In place."""
    for q in range(len(vectors)):
        for s in range(q):
            vectors[q] -= lower[q, s] * vectors[s]
        vectors[q] /= lower[q, q]
    return vectors


def solve_upper(lower: Floats, vectors: Floats) -> Floats:
    """With the transposes, in place."""
    for q in reversed(range(len(vectors))):
        for s in range(q + 1, len(vectors)):
            vectors[q] -= lower[s, q] * vectors[s]
        vectors[q] /= lower[q, q]
    return vectors


def times_upper(lower: Floats, vectors: Floats) -> Floats:
    size = len(vectors)
    return np.array([sum(lower[s, q] * vectors[s] for s in range(q, size)) for q in range(size)])


def log_determinant(lower: Floats) -> Floats:
    return sum((np.log(lower[q, q]) for q in range(1, len(lower))), np.log(lower[0, 0]))


def correlation_root(partials: Floats, size: int) -> Floats:
    """Cholesky factors (n, size, size), from the partial correlations below the diagonal by row."""
    root = np.zeros((len(partials), size, size))
    root[:, *np.tril_indices(size, -1)] = partials
    left = np.ones((len(partials), size))
    for column in range(size):
        root[:, column, column] = 1
        root[:, :, column] *= np.sqrt(left)
        left = np.maximum(left - root[:, :, column] ** 2, 0)
    return root
