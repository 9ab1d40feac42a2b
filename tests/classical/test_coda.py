"""Expected numbers come from R's coda 0.19-4.1, run on the simulated chains below."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from stanmodels.classical import coda
from stanmodels.errors import DataError, ModelError
from stanmodels.numerics.intervals import hpd


def simulated_chains():
    """Four chains of three autoregressions; the last starts away from its limit."""
    noise = np.random.default_rng(1).normal(size=(3, 4, 4003))
    filters = ([1, -0.3], [1, -1.2, 0.3], [1, -0.6])
    columns = [signal.lfilter([1], f, e) for f, e in zip(filters, noise, strict=True)]
    columns[2] += 5 + 2 * np.exp(-np.arange(4003) / 400)
    columns[0] += 0.1 * np.arange(4)[:, None]
    return np.stack(columns, axis=-1)


CHAINS = simulated_chains()
FIRST = CHAINS[0].T


def test_spectrum_matches_coda():
    found = [coda.spectrum_at_zero(x) for x in FIRST]
    assert found == pytest.approx([2.028756534, 87.344222457, 15.383496037], rel=1e-8)


def test_geweke_matches_coda():
    assert [coda.geweke(x) for x in FIRST] == pytest.approx(
        [-2.086468339, 1.278025145, 9.858174058]
    )
    found = [coda.geweke(x, 0.25, 0.3) for x in FIRST]
    assert found == pytest.approx([-1.0313639634, 0.7388482313, 3.6700321979])


def test_gelman_rubin_matches_coda():
    found = coda.gelman_rubin(CHAINS)
    assert found.point == pytest.approx([1.009464326, 1.000994096, 1.001002364], abs=1e-9)
    assert found.upper == pytest.approx([1.029084505, 1.002231263, 1.003252344], abs=1e-9)
    assert found.multivariate == pytest.approx(1.010022232, abs=1e-9)


def test_gelman_rubin_copes_with_a_sum_of_parameters_and_with_equal_chains():
    redundant = np.dstack([CHAINS, CHAINS.sum(axis=2)])
    assert coda.gelman_rubin(redundant).multivariate == pytest.approx(1.01, abs=0.001)
    assert coda.gelman_rubin(CHAINS[[0, 0]]).upper == pytest.approx(np.sqrt(4002 / 4003))


def test_heidelberger_welch_matches_coda():
    expected = [
        (1, 0, 0.2742034891, 0, -0.0131705416, 0.04412434200),
        (1, 0, 0.4895801589, 0, -0.0935912342, 0.28952119845),
        (1, 1201, 0.9086387400, 1, 4.9087258449, 0.08631845486),
    ]
    np.testing.assert_allclose([coda.heidelberger_welch(x) for x in FIRST], expected, rtol=1e-7)


@pytest.mark.parametrize("jump", [0.5, 2, 50, 5000])
def test_a_chain_that_jumps_is_never_stationary(jump):
    result = coda.heidelberger_welch(FIRST[0] + jump * (np.arange(4003) > 1950))
    assert not result.stationary and result.p_value < 0.05 and np.isnan(result.mean)


@pytest.mark.parametrize(("statistic", "tail"), [(0.3473, 0.1), (0.46136, 0.05), (1.16786, 0.001)])
def test_cramer_von_mises_critical_values(statistic, tail):
    assert coda._cramer_von_mises_tail(statistic) == pytest.approx(tail, rel=1e-3)


def test_raftery_lewis_matches_coda():
    found = [coda.raftery_lewis(x)[:3] for x in FIRST]
    assert found == [(3, 4142, 3746), (12, 13542, 3746), (5, 6149, 3746)]
    found = [coda.raftery_lewis(x, 0.5, 0.02, 0.9)[:3] for x in FIRST]
    assert found == [(4, 2538, 1691), (26, 13690, 1691), (10, 6038, 1691)]


def test_raftery_lewis_suggests_an_accuracy_that_works():
    with pytest.raises(DataError, match=r"3746 draws.*accuracy=0\.01\."):
        coda.raftery_lewis(FIRST[0, :1000])
    assert coda.raftery_lewis(FIRST[0, :1000], accuracy=0.01).minimum <= 1000


def test_hpd_matches_coda():
    expected = [[-1.721986717, -4.241943337, 3.069304174], [1.724962195, 4.308037907, 7.433911856]]
    np.testing.assert_allclose(hpd(CHAINS[0], 0.9), expected, atol=1e-9)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.floats(-12, 12), st.floats(-1e4, 1e4))
def test_units_do_not_matter(log_scale, shift):
    moved = (CHAINS + shift) * 10**log_scale
    assert coda.geweke(moved[0, :, 1]) == pytest.approx(1.278025145)
    assert coda.gelman_rubin(moved).multivariate == pytest.approx(1.010022232)
    assert coda.heidelberger_welch(moved[0, :, 1]).p_value == pytest.approx(0.4895801589)


def test_refusals():
    with pytest.raises(ModelError, match="overlap"):
        coda.geweke(FIRST[0], 0.6, 0.5)
    with pytest.raises(DataError, match="at least 100 draws"):
        coda.geweke(FIRST[0, :50])
    with pytest.raises(DataError, match="2 chains"):
        coda.gelman_rubin(CHAINS[:1])
    with pytest.raises(DataError, match="drifting"):
        coda.raftery_lewis(np.arange(4000.0))
    with pytest.raises(DataError, match="stuck"):
        coda.heidelberger_welch(np.minimum(np.arange(100.0), 10))
