"""What every family and kind of effect must satisfy."""

import re
from dataclasses import replace

import numpy as np
import pytest
from fitting_tools import EFFECTS, model_of, simulate
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import stanmodels as stm
from stanmodels.effects.dirichlet import Truncation
from stanmodels.engine import cmdstan as cmdstan_engine
from stanmodels.families import FAMILIES
from stanmodels.fitting.group_start import group_start
from stanmodels.fitting.start import target_for
from stanmodels.model.coordinates import initial_coordinates
from stanmodels.model.density import row_log_likelihood
from stanmodels.parameters import Parameters
from stanmodels.resources import shipped

every_family = pytest.mark.parametrize("family", FAMILIES)
every_effect = pytest.mark.parametrize("effect", EFFECTS)


def coordinates_for(family, effect):
    formula = "y ~ x + d + offset(o)" + EFFECTS[effect]
    priors = {"x": stm.StudentT(4, 0, 1)}
    model = model_of(formula, simulate(family), family, priors, frequency_weights="w")
    if effect == "normal":
        return group_start(model).coordinates
    coordinates = initial_coordinates(model)
    return (
        coordinates
        if effect == "none"
        else replace(coordinates, latent=Truncation(model.effects, 4))
    )


def numpy_log_density(coordinates, point):
    """Row by row, with nothing merged."""
    model, sample = coordinates.model, coordinates.model.sample
    draws, (z, rest) = coordinates.decode(point[None]), np.split(point, [len(coordinates.free)])
    total = model.log_prior(draws)[0] + coordinates.log_jacobian(z[None])[0]
    if model.effects.kind == "normal":
        sd = draws.hyper[0, model.effects.grouping]
        total += stats.norm.logpdf(draws.latent["group_effects"][0], 0, sd).sum()
        total += np.log(coordinates.latent.variance(draws.hyper[0])).sum() / 2
    if model.effects.kind != "dp":
        return total + row_log_likelihood(model, draws, sample)[0] @ sample.weights
    eta, scaled = model.effects.predictor(draws, sample)
    at_atoms = eta + scaled.latent["dp_atoms"].T
    log_p = model.family.log_likelihood(sample.y, sample.trials, at_atoms, scaled)
    shares = draws.latent["dp_weights"].T
    total += stats.norm.logpdf(rest).sum()
    if model.effects.per_row:
        return total + special.logsumexp(log_p, b=shares, axis=0) @ sample.weights
    by_group = np.array([np.bincount(sample.groups[0], sample.weights * row) for row in log_p])
    return total + special.logsumexp(by_group, b=shares, axis=0).sum()


@every_family
@every_effect
def test_stan_equals_numpy(family, effect):
    coordinates = coordinates_for(family, effect)
    points = np.random.default_rng(1).normal(0, 0.5, (3, coordinates.dimension))
    np.testing.assert_allclose(coordinates.encode(coordinates.decode(points)), points, atol=1e-9)
    for safe in (True, False):
        target = target_for(coordinates, safe)
        for point in points:
            expected = numpy_log_density(coordinates, point)
            assert target.log_density(point) == pytest.approx(expected, abs=1e-8)
            assert target.gradient(point)[0] == pytest.approx(expected, abs=1e-8)


@every_family
@every_effect
def test_the_engines_agree(family, effect, cmdstan, tmp_path):
    coordinates = coordinates_for(family, effect)
    point = np.random.default_rng(2).normal(0, 0.5, coordinates.dimension)
    ends = np.cumsum(list(coordinates.blocks.values()))[:-1]
    values = dict(zip(coordinates.blocks, np.split(point, ends), strict=True))
    for safe in (True, False):
        target = target_for(coordinates, safe)
        (tmp_path / "data.json").write_text(target.json)
        program = cmdstan_engine.compiled(target.code)
        theirs = program.log_prob(values, str(tmp_path / "data.json"), sig_figs=17).to_numpy()[0]
        ours, gradient = target.log_density_gradient(point)
        assert ours == pytest.approx(theirs[0], abs=1e-8)
        np.testing.assert_allclose(gradient, theirs[1:], rtol=1e-8, atol=1e-8)


def one_draw(dispersion=1.7):
    none = np.zeros((1, 0))
    return Parameters(none, np.zeros(1), np.array([dispersion]), np.array([[-1, 0.2, 1.3]]), none)


def scipy_log_likelihood(family, y, n, eta, phi):
    cuts, p, mu = np.array([-np.inf, -1, 0.2, 1.3, np.inf]), special.expit(eta), np.exp(eta)
    if family.startswith("ordered"):
        error = stats.norm if family.endswith("probit") else stats.logistic
        return np.log(error.cdf(cuts[y + 1] - eta) - error.cdf(cuts[y] - eta))
    return {
        "normal": lambda: stats.norm.logpdf(y, eta, phi),
        "logit": lambda: stats.bernoulli.logpmf(y, p),
        "probit": lambda: stats.bernoulli.logpmf(y, stats.norm.cdf(eta)),
        "binomial": lambda: stats.binom.logpmf(y, n, p),
        "beta_binomial": lambda: stats.betabinom.logpmf(y, n, p * phi, (1 - p) * phi),
        "poisson": lambda: stats.poisson.logpmf(y, mu),
        "negative_binomial": lambda: stats.nbinom.logpmf(y, phi, phi / (phi + mu)),
    }[family]()


def outcomes(family):
    return np.arange({"ordinal": 4, "binary": 2, "successes": 8}.get(FAMILIES[family].kind, 900))


@every_family
@settings(derandomize=True, max_examples=15, deadline=None)
@given(eta=st.floats(-3, 2), phi=st.floats(0.5, 50))
def test_numpy_equals_scipy_and_sums_to_one(family, eta, phi):
    y = outcomes(family)
    etas, trials = np.full((1, len(y)), eta), np.full(len(y), 7.0)
    ours = FAMILIES[family].log_likelihood(y.astype(float), trials, etas, one_draw(phi))[0]
    np.testing.assert_allclose(
        ours, scipy_log_likelihood(family, y, 7, eta, phi), rtol=1e-8, atol=1e-9
    )
    if family != "normal":
        assert np.exp(ours).sum() == pytest.approx(1)


@pytest.mark.parametrize("family", sorted(set(FAMILIES) - {"normal"}))
def test_simulation_follows_the_likelihood(family):
    size, y = 50_000, outcomes(family)
    rng = np.random.default_rng(3)
    drawn = FAMILIES[family].simulate(rng, np.full(size, 7.0), np.full((1, size), 0.4), one_draw())
    expected = np.exp(scipy_log_likelihood(family, y, 7, 0.4, 1.7))
    np.testing.assert_allclose(np.bincount(drawn[0], minlength=len(y)) / size, expected, atol=0.01)


@every_family
@pytest.mark.parametrize("offset", [-5000, -800, -40, 40, 800, 5000])
def test_far_tails(family, offset):
    if family == "poisson":
        offset = min(offset, 600)  # past 709 the log likelihood itself is no double
    data = simulate(family).assign(o=0.0)
    near = initial_coordinates(model_of("y ~ d + offset(o)", data, family))
    far = replace(
        near.model, rows=replace(near.model.sample, offset=np.full(len(data), float(offset)))
    )
    coordinates = replace(near, model=far)
    target, point = target_for(coordinates), np.full(coordinates.dimension, 0.1)
    value, gradient = target.gradient(point)
    assert value == pytest.approx(numpy_log_density(coordinates, point), rel=1e-7)
    steps = 1e-4 * np.eye(len(point))
    slopes = [
        numpy_log_density(coordinates, point + h) - numpy_log_density(coordinates, point - h)
        for h in steps
    ]
    np.testing.assert_allclose(
        gradient, np.array(slopes) / 2e-4, atol=1e-5 * np.abs(gradient).max()
    )


def test_probit_tails_against_the_asymptotic_series():
    eta = np.array([[60.0, -60.0]])
    ours = FAMILIES["ordered_probit"].log_likelihood(
        np.array([1.0, 2.0]), np.ones(2), eta, one_draw()
    )
    x = np.array([59.8, 60.2])
    np.testing.assert_allclose(ours[0], stats.norm.logpdf(x) + np.log(1 / x - 1 / x**3), rtol=1e-9)


def test_no_program_drops_a_constant():
    programs = list(shipped("stan").rglob("*.stan"))
    assert len(programs) > 15
    for path in programs:
        assert not re.search(r"~|_lup[dm]f", re.sub("//.*", "", path.read_text())), path
