import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from stanmodels.errors import DataError, ModelError
from stanmodels.numerics.intervals import hpd, hpd_from_quantile


def test_hpd_works_along_the_first_axis():
    draws = np.random.default_rng(1).gamma(2, size=(200, 3, 4))
    draws[5, 0, 0] = np.nan
    ends = hpd(draws)
    assert ends.shape == (2, 3, 4) and np.isnan(ends[:, 0, 0]).all()
    assert ends[:, 2, 1].tolist() == hpd(draws[:, 2, 1]).tolist()
    assert hpd([100, 1, 2, 3, 5, 50], 0.5).tolist() == [1, 5]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.floats(1.5, 500), st.floats(0.1, 0.99))
def test_the_ends_have_equal_density(shape, probability):
    gamma = stats.gamma(shape)
    lower, upper = hpd_from_quantile(gamma.ppf, probability)
    assert gamma.cdf(upper) - gamma.cdf(lower) == pytest.approx(probability)
    assert gamma.pdf(lower) == pytest.approx(gamma.pdf(upper), rel=1e-4)


def test_monotone_and_flat_densities():
    assert hpd_from_quantile(stats.expon.ppf) == (0, pytest.approx(np.log(20)))
    assert hpd_from_quantile(stats.uniform.ppf) == pytest.approx((0.025, 0.975))


def test_refusals():
    with pytest.raises(ModelError, match="95"):
        hpd([1, 2, 3], 95)
    with pytest.raises(DataError, match="2 draws"):
        hpd([1])
