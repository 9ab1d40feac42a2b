"""Random-walk Metropolis, hit-and-run and HMC against known moments."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import digamma, polygamma

from stanmodels.classical.chain import slice_step
from stanmodels.classical.hit_and_run import hit_and_run
from stanmodels.classical.hmc import hamiltonian_monte_carlo, leapfrog
from stanmodels.classical.metropolis import random_walk_metropolis
from stanmodels.errors import ModelError
from stanmodels.numerics.mixing import mcse_mean

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
WALKS = [random_walk_metropolis, hit_and_run]
MIXING = np.array([[100.0, 0], [0.009, 0.004]])
UNMIXING = np.linalg.inv(MIXING)


def skewed(x):
    """Correlated, badly scaled mixtures of two log-gamma(3) variables, with the gradient."""
    z = UNMIXING @ x
    return (3 * z - np.exp(z)).sum(), (3 - np.exp(z)) @ UNMIXING


def normal(x):
    return -x @ x / 2, -x


def assert_skewed_moments(draws):
    z = draws @ UNMIXING.T - digamma(3)
    errors = np.column_stack([z, z**2 - polygamma(1, 3), z.prod(axis=1)])[None]
    assert (np.abs(errors.mean(axis=(0, 1))) < 4 * mcse_mean(errors)).all()
    assert mcse_mean(errors).max() < 0.03


@pytest.mark.parametrize("sampler", WALKS)
@pytest.mark.parametrize("misjudged", [1e-8, 1e8])
def test_walks_recover_from_a_poor_step_length(sampler, misjudged):
    with np.errstate(over="ignore", invalid="ignore"):
        chain = sampler(
            lambda x: skewed(x)[0],
            np.zeros(2),
            np.random.default_rng(1),
            draws=15000,
            warmup=1000,
            proposal_cov=misjudged * MIXING @ MIXING.T,
        )
    assert_skewed_moments(chain.draws)
    assert 0.25 < chain.acceptance < 0.5


@pytest.mark.parametrize("sampler", WALKS)
@pytest.mark.parametrize("options", [{"warmup": 0}, {"warmup": 100, "adapt": False}])
def test_untuned_steps_have_the_given_covariance(sampler, options):
    cov = np.array([[4, 1.0], [1, 2]])
    rng = np.random.default_rng(2)
    chain = sampler(lambda x: 0.0, np.zeros(2), rng, draws=10000, proposal_cov=cov, **options)
    assert chain.acceptance == 1
    np.testing.assert_allclose(chain.proposal_cov, cov)
    np.testing.assert_allclose(np.cov(np.diff(chain.draws, axis=0).T), cov, atol=0.3)


@pytest.mark.parametrize("sampler", WALKS)
def test_thinning_keeps_every_third_and_respects_the_support(sampler):
    def run(**options):
        rng = np.random.default_rng(3)
        return sampler(lambda x: -x[0] if x[0] > 0 else np.nan, [1.0], rng, **options).draws

    np.testing.assert_array_equal(run(draws=100, thin=3), run(draws=300)[2::3])
    assert run(draws=300).min() > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"draws": 0}, "draws"),
        ({"thin": 1.5}, "thin"),
        ({"warmup": -1}, "warmup"),
        ({"proposal_cov": np.ones((2, 2))}, "proposal_cov"),
        ({"proposal_cov": np.eye(3)}, "proposal_cov"),
        ({"proposal_cov": [[1, 0.5], [0, 1]]}, "proposal_cov"),
        ({"start": [np.inf, 0]}, "start"),
    ],
)
def test_bad_options_are_named(options, message):
    options = {"start": [0, 0], "draws": 5, "rng": np.random.default_rng(4)} | options
    with pytest.raises(ModelError, match=message):
        random_walk_metropolis(lambda x: -x @ x, **options)


def test_hmc_has_the_right_moments():
    rng = np.random.default_rng(5)
    chain = hamiltonian_monte_carlo(
        skewed, np.zeros(2), rng, draws=3000, warmup=300, inverse_mass=MIXING @ MIXING.T
    )
    assert_skewed_moments(chain.draws)
    assert 0.65 < chain.acceptance < 0.95
    assert chain.trajectories is None


def test_leapfrog_follows_the_oscillator_to_second_order():
    def error(steps):
        path, momenta = leapfrog(lambda x: -x, [1.0], [0.0], 2 / steps, steps, inverse_mass=[4.0])
        angle = np.linspace(0, 4, steps + 1)
        return np.abs(np.hstack([path, 2 * momenta]) - np.c_[np.cos(angle), -np.sin(angle)]).max()

    assert error(100) < 1e-3
    assert error(100) / error(200) == pytest.approx(4, rel=0.02)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.floats(-2, 2), st.floats(-2, 2), st.integers(1, 20))
def test_leapfrog_is_reversible(position, momentum, steps):
    out, momenta = leapfrog(lambda x: -(x**3), [position], [momentum], 0.1, steps)
    back, _ = leapfrog(lambda x: -(x**3), out[-1], -momenta[-1], 0.1, steps)
    np.testing.assert_allclose(back[::-1], out, atol=1e-9)


def test_trajectories_join_the_draws():
    rng = np.random.default_rng(6)
    chain = hamiltonian_monte_carlo(
        normal, [1.0, 1], rng, draws=50, warmup=5, step_size=1.2, steps=4, keep_trajectories=True
    )
    paths = np.array(chain.trajectories)
    assert (paths.shape, chain.step_size, chain.divergent.any()) == ((50, 5, 2), 1.2, False)
    np.testing.assert_array_equal(paths[1:, 0], chain.draws[:-1])
    assert (paths[:, -1] == chain.draws).all(axis=1).mean() == chain.acceptance < 1


@pytest.mark.parametrize("steps", [20, 1000])
def test_unstable_steps_diverge_and_are_rejected(steps):
    rng = np.random.default_rng(7)
    chain = hamiltonian_monte_carlo(normal, [1.0], rng, draws=10, step_size=3, steps=steps)
    assert chain.divergent.all()
    assert (chain.draws == 1).all()


@pytest.mark.parametrize("width", [0.1, 100])
def test_slice_steps_sample_an_exponential(width):
    rng, points = np.random.default_rng(8), [1.0]
    for _ in range(10000):
        points.append(slice_step(lambda x: -x if x > 0 else -np.inf, points[-1], width, rng))
    assert abs(np.mean(points) - 1) < 4 * mcse_mean(np.reshape(points, (1, -1, 1)))[0] < 0.2
