"""Label-free summaries of sampled partitions, given as integer labels of shape (draws, units)."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.special import xlogy

from stanmodels.arrays import Floats, Ints

_BLOCK_CELLS = 4_000_000
_MAX_COMPARED = 1_000_000  # draws x units
_MAX_CUTS, _STARTS = 40, 3
_MIN_GAIN = 1e-9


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
    """A partition of least expected variation of information, relabelled by cluster size.

    The search starts from the best of some draws and of the cuts of a tree of the units (Wade and
    Ghahramani, 2018), and moves single units and merges clusters while that gains.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    if labels.shape[1] == 1:
        return np.zeros(1, dtype=np.intp)
    draws = np.array([relabel(x) for x in labels[:: -(-labels.size // _MAX_COMPARED)]])
    tree = linkage(squareform(1 - co_clustering(draws), checks=False), "average")
    cuts = [fcluster(tree, k, "maxclust") - 1 for k in range(1, min(draws.max() + 2, _MAX_CUTS))]
    starts = sorted([*cuts, *draws[:: -(-len(draws) // _MAX_CUTS)]], key=partial(_loss, draws))
    found = [_improved(draws, start) for start in starts[:_STARTS]]
    return relabel(min(found, key=partial(_loss, draws)))


def _crossed(draws: Ints, partition: Ints, size: int) -> Ints:
    """The units in each pair of clusters: (draws, their clusters, the partition's)."""
    width = draws.max() + 1
    cells = (np.arange(len(draws))[:, None] * width + draws) * size + partition
    return np.bincount(cells.ravel(), minlength=len(draws) * width * size).reshape(-1, width, size)


def _cost(crossed: Ints) -> Floats:
    """Each cluster's part of the expected loss, in units of nats times the number of units."""
    sizes = crossed[0].sum(axis=0)
    return xlogy(sizes, sizes) - 2 * xlogy(crossed, crossed).sum(axis=(0, 1)) / len(crossed)


def _loss(draws: Ints, partition: Ints) -> float:
    """Up to a constant."""
    return float(_cost(_crossed(draws, partition, partition.max() + 1)).sum())


def _improved(draws: Ints, partition: Ints) -> Ints:
    counts, each = np.arange(len(partition) + 2), np.arange(len(draws))
    growth = np.diff(xlogy(counts, counts))
    while True:
        partition = relabel(partition)
        before = partition.copy()
        crossed = _crossed(draws, partition, partition.max() + 2)  # with room for a new cluster
        sizes = crossed[0].sum(axis=0)
        for unit, own in enumerate(draws.T):
            crossed[each, own, partition[unit]] -= 1
            sizes[partition[unit]] -= 1
            costs = growth[sizes] - 2 * growth[crossed[each, own]].mean(axis=0)
            costs[partition[unit]] -= _MIN_GAIN
            partition[unit] = costs.argmin()
            crossed[each, own, partition[unit]] += 1
            sizes[partition[unit]] += 1
        if (partition == before).all():
            apart = _cost(crossed)
            gains = np.array(
                [apart[k] + apart - _cost(crossed + crossed[..., [k]]) for k in range(len(apart))]
            )
            np.fill_diagonal(gains, 0)
            if gains.max() < _MIN_GAIN:
                return partition
            first, second = np.unravel_index(gains.argmax(), gains.shape)
            partition[partition == second] = first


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
