import numpy as np
import pytest
from dirichlet.enumeration import partitions as every_partition
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from stanmodels.models.regression.dirichlet import partitions


def test_relabelling_is_by_size_and_then_by_first_appearance():
    assert partitions.relabel(np.array([9, 4, 7, 7, 2])).tolist() == [1, 2, 0, 0, 3]


def variation(partition, labels):
    """The mean of H(a | b) + H(b | a), from each unit's clusters and their overlap."""
    own, theirs = partition[:, None] == partition, labels[:, :, None] == labels[:, None, :]
    return np.log(own.sum(1) * theirs.sum(2) / (own & theirs).sum(2) ** 2).mean()


def test_the_partition_is_the_best_of_all():
    rng = np.random.default_rng(0)
    every = [
        (np.array(masks)[:, None] >> np.arange(7) & 1).argmax(0) for masks in every_partition(7)
    ]
    for noise in (0.2, 0.4, 0.6):
        stray = rng.random((200, 7)) < noise
        labels = np.where(stray, rng.integers(0, 6, stray.shape), [0, 0, 0, 1, 1, 1, 2])
        least = min(variation(one, labels) for one in every)
        assert variation(partitions.representative_partition(labels), labels) == pytest.approx(
            least
        )


@settings(derandomize=True, deadline=None, max_examples=60)
@given(arrays(int, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.integers(0, 4)))
def test_summaries_equal_their_definitions(labels):
    together = labels[:, :, None] == labels[:, None, :]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(partitions, "_BLOCK_CELLS", 30)
        assert partitions.co_clustering(labels) == pytest.approx(together.mean(axis=0))
        best = partitions.representative_partition(labels)
    assert variation(best, labels) <= min(variation(one, labels) for one in labels) + 1e-9
    assert partitions.count_clusters(labels).tolist() == [len(set(row)) for row in labels]
