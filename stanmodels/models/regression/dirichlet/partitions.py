"""Label-free summaries of sampled partitions, given as integer labels of shape (draws, units)."""

from collections.abc import Iterator

import numpy as np

from stanmodels.arrays import Floats, Ints

_BLOCK_CELLS = 4_000_000


def count_clusters(labels: Ints) -> Ints:
    """The number of distinct labels along the last axis."""
    ordered = np.sort(labels, axis=-1)
    return 1 + np.count_nonzero(ordered[..., 1:] != ordered[..., :-1], axis=-1)


def relabel(labels: Ints) -> Ints:
    """One partition, numbered 0, 1, ... from the largest cluster; ties by first appearance."""
    _, first, cluster, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((first, -sizes)))[cluster]


def co_clustering(labels: Ints) -> Floats:
    """The share of draws in which each pair of units is in one cluster: (units, units)."""
    draws, units = labels.shape
    together = np.zeros((units, units))
    for _, members in _memberships(labels):
        together += members.T @ members
    together /= draws
    return together


def representative_partition(labels: Ints) -> Ints:
    """The sampled partition with the least expected Binder loss, relabelled by cluster size.

    The loss counts the pairs of units that a partition joins and a draw parts, or the reverse.
    """
    cost_of_joining = (1 - 2 * co_clustering(labels)).astype(np.float32)
    loss = np.zeros(len(labels))
    for draw, members in _memberships(labels):
        np.add.at(loss, draw, ((members @ cost_of_joining) * members).sum(axis=1, dtype=float))
    return relabel(labels[np.argmin(loss)])


def _memberships(labels: Ints) -> Iterator[tuple[Ints, Floats]]:
    """Blocks of (each cluster's draw, a 0/1 matrix of clusters by units), for matrix products."""
    draws: list[int] = []
    rows = []
    for draw, partition in enumerate(labels):
        rows.append(np.unique(partition)[:, None] == partition)
        draws += [draw] * len(rows[-1])
        if len(draws) * len(partition) >= _BLOCK_CELLS or draw == len(labels) - 1:
            yield np.array(draws), np.concatenate(rows, dtype=np.float32)
            draws, rows = [], []
