import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stanmodels.errors import LimitError, ModelError
from stanmodels.models.regression.dirichlet.urn import (
    cluster_count_distribution,
    expected_clusters,
    polya_urn,
    precision_log_likelihood,
)

STIRLING = np.array([24, 50, 35, 10, 1])  # unsigned, of the first kind, for n = 5


def test_cluster_counts_follow_the_stirling_numbers():
    expected = STIRLING * 2.0 ** np.arange(1, 6) / (2 * 3 * 4 * 5 * 6)
    assert cluster_count_distribution(5, 2) == pytest.approx(expected)
    for k in range(1, 6):
        likelihood = np.exp(precision_log_likelihood(2, 5, clusters=k))
        assert STIRLING[k - 1] * likelihood == pytest.approx(expected[k - 1])


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(1, 300), st.floats(1e-6, 1e6))
def test_the_distribution_has_the_expected_mean(n, precision):
    probabilities = cluster_count_distribution(n, precision)
    assert probabilities.sum() == pytest.approx(1)
    assert probabilities @ np.arange(1, n + 1) == pytest.approx(expected_clusters(n, precision))


def test_the_urn_is_exchangeable_with_the_base_as_its_margin():
    rng = np.random.default_rng(1)
    effects, labels = map(
        np.array, zip(*(polya_urn(5, 2, 3, rng) for _ in range(5000)), strict=True)
    )
    shares = np.bincount(labels.max(axis=1)) / 5000
    assert shares == pytest.approx(cluster_count_distribution(5, 2), abs=0.025)
    for first, second in [(0, 1), (0, 4), (3, 4)]:
        together = labels[:, first] == labels[:, second]
        assert together.mean() == pytest.approx(1 / 3, abs=0.025)
        assert np.array_equal(together, effects[:, first] == effects[:, second])
    assert effects.std(axis=0) == pytest.approx(3, rel=0.04)


def test_the_precision_likelihood_can_peak_dip_or_be_flat():
    m = np.geomspace(0.01, 100, 41)
    assert precision_log_likelihood(m, 5, log_components=np.log(STIRLING)) == pytest.approx(0 * m)
    assert 0 < np.argmax(precision_log_likelihood(m, 5, clusters=3)) < 40
    ends = [np.log(24), -np.inf, -np.inf, -np.inf, 0]
    assert 0 < np.argmin(precision_log_likelihood(m, 5, log_components=ends)) < 40


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: polya_urn(0, 1), "n must"),
        (lambda: polya_urn(2.5, 1), "n must"),
        (lambda: polya_urn(3, "1"), "precision"),
        (lambda: polya_urn(3, 1, np.nan), "base_sd"),
        (lambda: polya_urn(3, 1, seed=-1), "seed"),
        (lambda: expected_clusters(3, [1, 2]), "one finite number"),
        (lambda: precision_log_likelihood([1, 0], 3, 2), "above 0"),
        (lambda: precision_log_likelihood(1, 3), "either"),
        (lambda: precision_log_likelihood(1, 3, 4), "at most 3"),
        (lambda: precision_log_likelihood(1, 2, log_components=[0, np.nan]), "2 numbers"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ModelError, match=message):
        call()


def test_a_huge_urn_is_refused():
    with pytest.raises(LimitError, match="at most"):
        cluster_count_distribution(10**9, 1)
