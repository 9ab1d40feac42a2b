import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from stanmodels.models.regression.dirichlet import partitions


def test_relabelling_is_by_size_and_then_by_first_appearance():
    assert partitions.relabel(np.array([9, 4, 7, 7, 2])).tolist() == [1, 2, 0, 0, 3]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(arrays(int, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.integers(0, 4)))
def test_summaries_equal_their_definitions(labels):
    together = labels[:, :, None] == labels[:, None, :]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(partitions, "_BLOCK_CELLS", 30)
        assert partitions.co_clustering(labels) == pytest.approx(together.mean(axis=0))
        best = partitions.representative_partition(labels)
    least = min((pairs != together).sum() for pairs in together)
    assert ((best[:, None] == best) != together).sum() == least
    assert partitions.count_clusters(labels).tolist() == [len(set(row)) for row in labels]
