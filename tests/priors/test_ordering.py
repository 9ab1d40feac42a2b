import math
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from stanmodels.errors import PriorError
from stanmodels.priors import Cauchy, Flat, Gamma, Normal, StudentT, log_probability_increasing


def test_equal_priors_are_exact_and_nearly_equal_ones_close():
    assert log_probability_increasing([Cauchy(1, 2)] * 6) == -math.lgamma(7)
    for n in (3, 10, 40):
        nearly = [Normal(1e-10 * i, 1) for i in range(n)]
        assert log_probability_increasing(nearly) == pytest.approx(-math.lgamma(n + 1), abs=1e-4)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.floats(-25, 25), st.floats(-4, 4), st.floats(-4, 4))
def test_pairs_have_closed_forms(z, log_first, log_second):
    a, b = 10**log_first, 10**log_second
    found = log_probability_increasing([Normal(3, a), Normal(3 + z * math.hypot(a, b), b)])
    assert found == pytest.approx(stats.norm.logcdf(z), abs=1e-4)
    found = log_probability_increasing([Cauchy(3, a), Cauchy(3 + z * (a + b), b)])
    assert found == pytest.approx(stats.cauchy.logcdf(z), abs=1e-4)


@pytest.mark.parametrize("sds", [(1, 2, 3), (0.01, 100, 0.01), (1000, 0.001, 1)])
def test_three_centred_normals_are_an_orthant(sds):
    a, b, c = sds
    correlation = -(b**2) / math.hypot(a, b) / math.hypot(b, c)
    expected = math.log(0.25 + math.asin(correlation) / (2 * math.pi))
    assert log_probability_increasing([Normal(0, sd) for sd in sds]) == pytest.approx(
        expected, abs=1e-4
    )


def test_all_orders_sum_to_one():
    mixed = [Normal(0, 0.01), Cauchy(2, 50), StudentT(3, -1, 1), Normal(1, 2)]
    logs = np.array([log_probability_increasing(order) for order in permutations(mixed)])
    assert special.logsumexp(logs) == pytest.approx(0, abs=1e-4)


def test_refusals():
    with pytest.raises(PriorError, match="Gamma"):
        log_probability_increasing([Normal(0, 1), Gamma(1, 1)])
    with pytest.raises(PriorError, match="Flat"):
        log_probability_increasing([Normal(0, 1), Flat()])
