import numpy as np
import pytest
from arviz_stats.base import array_stats
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from stanmodels.numerics import mixing

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:stanmodels")
DIAGNOSTICS = [mixing.ess_bulk, mixing.ess_tail, mixing.ess_mean, mixing.mcse_mean, mixing.r_hat]


def varied_draws(chains, length, seed):
    noise = np.random.default_rng(seed).normal(size=(chains, length))
    columns = [lfilter([1], [1, -rho], noise) for rho in (-0.9, -0.3, 0, 0.5, 0.99)]
    shifted = noise + np.arange(chains)[:, None]
    binary = noise > np.median(noise)
    return np.stack([*columns, np.round(3 * noise), binary, shifted, np.exp(3 * noise)], axis=2)


def assert_equal_to_arviz(draws):
    axes = {"chain_axis": 0, "draw_axis": 1}
    with np.errstate(all="ignore"):
        expected = [
            array_stats.ess(draws, method="bulk", **axes),
            array_stats.ess(draws, method="tail", prob=(0.05, 0.95), **axes),
            array_stats.ess(draws, method="mean", **axes),
            array_stats.mcse(draws, method="mean", **axes),
            array_stats.rhat(draws, **axes),
        ]
    for diagnostic, values in zip(DIAGNOSTICS, expected, strict=True):
        if diagnostic is not mixing.r_hat or len(draws) > 1:
            np.testing.assert_allclose(diagnostic(draws), values, rtol=1e-8)


@pytest.mark.parametrize(("chains", "length"), [(4, 1000), (1, 501), (2, 4), (3, 7)])
def test_values_are_arviz_values(chains, length):
    assert_equal_to_arviz(varied_draws(chains, length, seed=1))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(1, 5), st.integers(8, 90), st.integers(0, 1000))
def test_values_are_arviz_values_for_any_shape(chains, length, seed):
    assert_equal_to_arviz(varied_draws(chains, length, seed))


def test_shared_ranking_changes_nothing():
    draws = varied_draws(4, 100, seed=2)
    sizes, ratios = mixing.bulk_ess_and_r_hat(draws)
    np.testing.assert_array_equal(sizes, mixing.ess_bulk(draws))
    np.testing.assert_array_equal(ratios, mixing.r_hat(draws))


@pytest.mark.parametrize("diagnostic", DIAGNOSTICS)
def test_constant_broken_and_short_series_are_nan(diagnostic):
    draws = varied_draws(2, 50, seed=3)[:, :, :4]
    draws[:, :, 0], draws[0, 3, 1], draws[1, 4, 2] = 0.1, np.nan, np.inf
    assert np.isnan(diagnostic(draws)).tolist() == [True, True, True, False]
    assert np.isnan(diagnostic(draws[:, :3])).all()


def test_one_chain_is_judged_by_its_halves():
    noise = np.random.default_rng(4).normal(size=1000)
    steady, drifting = mixing.r_hat(np.stack([noise, noise + np.linspace(0, 3, 1000)], 1)[None])
    assert steady < 1.01 < 1.2 < drifting


def test_chains_stuck_apart_fail():
    assert mixing.r_hat(np.arange(4.0).repeat(100).reshape(4, 100, 1))[0] > 100


def test_units_do_not_matter():
    draws = varied_draws(4, 200, seed=5)
    np.testing.assert_allclose(mixing.ess_mean(draws * 1e-20), mixing.ess_mean(draws))
