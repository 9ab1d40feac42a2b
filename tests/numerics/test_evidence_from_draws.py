"""Bridge sampling and Chib-Jeliazkov on simulated chains whose constant is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from scipy.special import ndtr

from stanmodels.classical.chib_jeliazkov import chib_jeliazkov
from stanmodels.errors import EvidenceError
from stanmodels.numerics import bridge
from stanmodels.numerics.bridge import bridge_sample

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
ESTIMATORS = [bridge_sample, chib_jeliazkov]


def standard_normal(x):
    return -0.5 * (x @ x + len(x) * np.log(2 * np.pi))


def log_exponential(x):
    """The normalised, skewed density of the logs of standard exponentials."""
    return (x - np.exp(x)).sum()


def skewed_chains(rng, rho=0.0, shape=(4, 500, 3)):
    noise = rng.standard_normal(shape)
    noise[:, 1:] *= np.sqrt(1 - rho**2)
    return np.log(-np.log(ndtr(-lfilter([1], [1, -rho], noise, axis=1))))


def plain_bridge(log_density, draws, rng):
    return bridge_sample(log_density, draws, rng, warp=False)


@pytest.mark.parametrize("rho", [-0.6, 0.0, 0.9])
@pytest.mark.parametrize("estimator", [*ESTIMATORS, plain_bridge])
def test_reported_error_is_the_spread_over_seeds(estimator, rho):
    generators = map(np.random.default_rng, range(40))
    results = [estimator(log_exponential, skewed_chains(rng, rho), rng) for rng in generators]
    logs, errors = np.array([(result.log, result.se) for result in results]).T
    assert 1 / 1.5 < logs.std(ddof=1) / errors.mean() < 1.5
    assert abs(logs.mean()) < 4 * errors.mean() / np.sqrt(len(logs))


@pytest.mark.parametrize("estimator", ESTIMATORS)
@settings(derandomize=True, deadline=None, max_examples=8)
@given(power=st.floats(-6, 6), constant=st.floats(-1e6, 1e6))
def test_units_and_constants_carry_through_exactly(estimator, power, constant):
    draws = skewed_chains(np.random.default_rng(1), shape=(2, 200, 3))
    scale = np.array([10**power, 10**-power, 3.0])
    plain = estimator(log_exponential, draws, np.random.default_rng(2))
    moved = estimator(
        lambda x: log_exponential(x / scale - 50) + constant,
        (draws + 50) * scale,
        np.random.default_rng(2),
    )
    assert moved.log == pytest.approx(plain.log + constant + np.log(3), abs=1e-6)
    assert moved.se == pytest.approx(plain.se, rel=1e-4)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_density_may_be_zero_in_places(estimator):
    rng = np.random.default_rng(3)
    draws = np.abs(rng.standard_normal((1, 12000, 2)))
    result = estimator(lambda x: standard_normal(x) if x.min() > 0 else -np.inf, draws, rng)
    assert abs(result.log - np.log(1 / 4)) < 4 * result.se < 0.1


def test_warping_helps_a_skewed_posterior():
    rng = np.random.default_rng(4)
    draws = skewed_chains(rng)
    warped, plain = (f(log_exponential, draws, rng) for f in (bridge_sample, plain_bridge))
    assert warped.se < 0.8 * plain.se


@pytest.mark.parametrize("alike", [True, False])
def test_more_effects_than_draws(alike):
    rng = np.random.default_rng(5)
    effects = 1200 if alike else 200
    scale = np.ones(effects) if alike else np.geomspace(1e-6, 1e6, effects)
    mixing = np.array([[1, 0], [0.99, 0.1]])
    unmixing = np.linalg.inv(mixing)
    z = rng.standard_normal((4, 500, 2 + effects))
    draws = np.concatenate([z[..., :2] @ mixing.T, (z[..., 2:] + 2) * scale], axis=2)
    result = bridge_sample(
        lambda x: standard_normal(unmixing @ x[:2]) + standard_normal(x[2:] / scale - 2),
        draws,
        rng,
        dense=2,
    )
    assert abs(result.log - np.log(0.1) - np.log(scale).sum()) < 4 * result.se < 0.12


def test_max_evaluated_caps_the_work():
    rng = np.random.default_rng(6)
    calls = []
    result = bridge_sample(
        lambda x: calls.append(x) or log_exponential(x), skewed_chains(rng), rng, max_evaluated=203
    )
    assert len(calls) == 200 * 2 * 2
    assert abs(result.log) < 4 * result.se < 0.1


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_poor_overlap_has_an_infinite_error(estimator):
    rng = np.random.default_rng(7)
    assert estimator(standard_normal, rng.standard_normal((2, 200, 120)), rng).se == np.inf


def test_chib_jeliazkov_takes_any_proposal():
    rng = np.random.default_rng(8)
    result = chib_jeliazkov(log_exponential, skewed_chains(rng), rng, np.diag([0.5, 2, 4]))
    assert abs(result.log) < 4 * result.se < 0.2


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_unusable_draws_are_refused(estimator):
    rng = np.random.default_rng(9)
    draws = rng.standard_normal((2, 100, 2))
    with pytest.raises(EvidenceError, match="not finite at"):
        estimator(lambda x: np.nan if x[0] > 1 else 0.0, draws, rng)
    with pytest.raises(EvidenceError, match="too short"):
        estimator(standard_normal, draws[:, :5], rng)
    for stuck in (draws * [1, 0] + 0.1, draws[..., [0, 0]]):
        with pytest.raises(EvidenceError, match="do not vary"):
            estimator(standard_normal, stuck, rng)


def test_an_unconverged_bridge_is_not_a_number(monkeypatch):
    monkeypatch.setattr(bridge, "MAX_ITERATIONS", 2)
    rng = np.random.default_rng(10)
    with pytest.raises(EvidenceError, match="did not converge"):
        bridge_sample(log_exponential, skewed_chains(rng), rng)
