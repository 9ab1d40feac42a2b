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
from stanmodels.engine import cmdstan as cmdstan_engine
from stanmodels.models.regression.coordinates import initial_coordinates
from stanmodels.models.regression.families import FAMILIES
from stanmodels.models.regression.likelihood import log_likelihood_at, row_log_likelihood
from stanmodels.models.regression.stan_target import StanTarget
from stanmodels.resources import shipped

every_family = pytest.mark.parametrize("family", FAMILIES)
every_effect = pytest.mark.parametrize("effect", EFFECTS)


def coordinates_for(family, effect):
    formula = "y ~ x + d + offset(o)" + EFFECTS[effect]
    priors = {"x": stm.StudentT(4, 0, 1)}
    model = model_of(formula, simulate(family), family, priors, frequency_weights="w")
    if not model.effects:
        return initial_coordinates(model)
    return model.effects[-1].coordinates(model, {"dp_atoms": np.zeros((1, 4))})


def target_for(coordinates, far_tails):
    model = replace(coordinates.model, far_tails=far_tails)
    return StanTarget(replace(coordinates, model=model)).target


def log_density_of_effects(term, draws):
    """From the reported SDs and correlations."""
    total = 0
    for one in term.grouped:
        correlation, sd = np.eye(len(one.terms)), draws["sd"][0, one.sds]
        for i, (a, b) in enumerate(one.pairs, one.first_partial):
            correlation[a, b] = correlation[b, a] = draws["cor"][0, i]
        covariance = np.kron(correlation * np.outer(sd, sd), (np.eye(one.width) + 1) / 2)
        total += np.sum(
            stats.multivariate_normal(cov=covariance).logpdf(one.of(draws["effects"])[0])
        )
    return total


def numpy_log_density(coordinates, point):
    """Row by row, with nothing merged."""
    model, sample = coordinates.model, coordinates.model.sample
    draws, (z, rest) = coordinates.decode(point[None]), np.split(point, [len(coordinates.origin)])
    total = model.log_prior(draws)[0] + coordinates.log_jacobian(z[None])[0]
    if "sd" in draws:
        own, rest = np.split(rest, [draws["effects"].shape[1]])
        total += log_density_of_effects(model.effects[0], draws)
        # The effects are linear in their coordinates.
        steps = np.vstack([0 * own, np.eye(len(own))])
        moved = coordinates.decode(
            np.c_[np.tile(z, (len(steps), 1)), steps, np.tile(rest, (len(steps), 1))]
        )
        total += np.linalg.slogdet(moved["effects"][1:] - moved["effects"][0])[1]
    if "dp_atoms" not in draws:
        return total + row_log_likelihood(model, draws, sample)[0] @ sample.weights
    process = model.effects[-1]
    values = model.evaluate(draws, sample, leaving_out=[process])
    log_p = log_likelihood_at(model, values, sample, process.integration_nodes(draws))[:, 0]
    shares = draws["dp_weights"].T
    total += stats.norm.logpdf(rest).sum()
    if process.per_row:
        return total + special.logsumexp(log_p, b=shares, axis=0) @ sample.weights
    by_group = np.array([np.bincount(sample.groups[-1], sample.weights * row) for row in log_p])
    return total + special.logsumexp(by_group, b=shares, axis=0).sum()


def assert_stan_equals_numpy(coordinates, forms=(True, False)):
    points = np.random.default_rng(1).normal(0, 0.5, (3, coordinates.dimension))
    np.testing.assert_allclose(coordinates.encode(coordinates.decode(points)), points, atol=1e-9)
    for far_tails in forms:
        target = target_for(coordinates, far_tails)
        for point in points:
            expected = numpy_log_density(coordinates, point)
            assert target.log_density(point) == pytest.approx(expected, abs=1e-8, rel=1e-15)
            assert target.gradient(point)[0] == pytest.approx(expected, abs=1e-8, rel=1e-15)


@every_family
@every_effect
def test_stan_equals_numpy(family, effect):
    assert_stan_equals_numpy(coordinates_for(family, effect))


ON_THE_LINE = [stm.Normal(0.5, 2), stm.StudentT(5, -1, 2), stm.Cauchy(1, 0.5)]
BOUNDED = [stm.HalfNormal(2), stm.Exponential(3), stm.Gamma(3, 2), stm.InverseGamma(3, 2)]
ANY_PRIOR = st.sampled_from([*ON_THE_LINE, *BOUNDED, stm.Beta(2, 5), stm.Flat()])
SHARED = [stm.Normal(0, 3), stm.HalfNormal(1)]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    priors=st.fixed_dictionaries(
        {},
        optional=dict.fromkeys(["Intercept", "o", "d", "n"], ANY_PRIOR)
        | {"coefficients": st.sampled_from(SHARED)},
    ),
    scale=st.dictionaries(
        st.sampled_from(["sigma", "sigma2"]), ANY_PRIOR | st.just(1.5), max_size=1
    ),
)
def test_stan_equals_numpy_under_any_mix_of_priors(priors, scale):
    model = model_of("y ~ o + d + n", simulate("normal"), "normal", priors | scale)
    assert_stan_equals_numpy(initial_coordinates(model), [False])


@pytest.mark.parametrize("family", ["ordered_logit", "ordered_probit"])
def test_two_ordered_categories(family):
    model = model_of("y ~ x", simulate("logit"), family)
    assert_stan_equals_numpy(initial_coordinates(model))


def test_stans_named_parameters_are_the_reported_ones():
    for family, own in (("ordered_probit", "thresholds"), ("beta_binomial", "phi")):
        coordinates = coordinates_for(family, "normal")
        points = np.random.default_rng(1).normal(0, 0.5, (3, coordinates.dimension))
        ours, stans = (
            coordinates.decode(points),
            target_for(coordinates, False).constrain(points, 1),
        )
        for name, in_stan in {"coefficients": "beta", own: own, "sd": "group_sd"}.items():
            np.testing.assert_allclose(ours[name], stans[in_stan], rtol=1e-10)
    np.testing.assert_allclose(ours["Intercept"], stans["intercept"], rtol=1e-10)


# Each program is a compilation. So every family has each kind of effect in one form of its
# likelihood, and both forms among them; dp() has both, on and off the identified scale.
COMPILED = [
    *(
        (family, effect, effect == "normal")
        for family in FAMILIES
        for effect in ("none", "normal", "dp")
    ),
    ("ordered_logit", "slopes", False),
    ("normal", "both", False),
    ("poisson", "dp_rows", False),
    ("logit", "dp_rows", True),
    ("ordered_probit", "dp_rows", False),
]


@pytest.mark.parametrize(("family", "effect", "far_tails"), COMPILED)
def test_the_engines_agree(family, effect, far_tails, cmdstan, tmp_path):
    coordinates = coordinates_for(family, effect)
    point = np.random.default_rng(2).normal(0, 0.5, coordinates.dimension)
    target = target_for(coordinates, far_tails)
    (tmp_path / "data.json").write_text(target.json)
    program = cmdstan_engine.compiled(target.code)
    theirs = program.log_prob(target.parameters_at(point), str(tmp_path / "data.json"), sig_figs=17)
    ours, gradient = target.log_density_gradient(point)
    assert ours == pytest.approx(theirs.to_numpy()[0, 0], abs=1e-8)
    np.testing.assert_allclose(gradient, theirs.to_numpy()[0, 1:], rtol=1e-8, atol=1e-8)


def one_draw(eta, dispersion=1.7):
    others = dict.fromkeys(["sigma", "phi"], np.array([[dispersion]]))
    return {"eta": eta, "thresholds": np.array([[-1, 0.2, 1.3]])} | others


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
    ours = FAMILIES[family].log_likelihood(y.astype(float), trials, one_draw(etas, phi))[0]
    np.testing.assert_allclose(
        ours, scipy_log_likelihood(family, y, 7, eta, phi), rtol=1e-8, atol=1e-9
    )
    if family != "normal":
        assert np.exp(ours).sum() == pytest.approx(1)


@pytest.mark.parametrize("family", sorted(set(FAMILIES) - {"normal"}))
def test_simulation_follows_the_likelihood(family):
    size, y = 50_000, outcomes(family)
    rng = np.random.default_rng(3)
    drawn = FAMILIES[family].simulate(rng, np.full(size, 7.0), one_draw(np.full((1, size), 0.4)))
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
        near.model,
        stored_sample=replace(near.model.sample, offset=np.full(len(data), float(offset))),
    )
    coordinates = replace(near, model=far)
    target, point = target_for(coordinates, True), np.full(coordinates.dimension, 0.1)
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
        np.array([1.0, 2.0]), np.ones(2), one_draw(eta)
    )
    x = np.array([59.8, 60.2])
    np.testing.assert_allclose(ours[0], stats.norm.logpdf(x) + np.log(1 / x - 1 / x**3), rtol=1e-9)


def test_no_program_drops_a_constant():
    programs = list(shipped("stan").rglob("*.stan"))
    assert len(programs) > 15
    for path in programs:
        assert not re.search(r"~|_lup[dm]f", re.sub("//.*", "", path.read_text())), path


@every_family
@every_effect
def test_a_program_reads_as_its_model(family, effect):
    model = model_of("y ~ x + d" + EFFECTS[effect], simulate(family), family)
    code = re.sub("//.*", "", model.stan_code)
    words = set(re.findall(r"\w+", code))
    own = {parameter.name for parameter in FAMILIES[family].parameters}
    assert own | {"beta", "log_likelihood"} <= words
    unused = {"sigma", "phi", "thresholds"} - own | {"theta", "safe", "eta_offset", "cauchy_lpdf"}
    assert not unused & words
    assert ("group_sd" in words, "atom" in words) == (
        "|" in EFFECTS[effect],
        "dp" in EFFECTS[effect],
    )
    assert not re.search(r"[#$~]|\bif\b", code)
    assert max(map(len, model.stan_code.splitlines())) <= 100


def test_only_a_priors_kind_changes_the_program():
    codes = [
        model_of("y ~ x + d", simulate("logit"), "logit", {"coefficients": prior}).stan_code
        for prior in (stm.Normal(0, 1), stm.Normal(2, 5), stm.Cauchy(0, 1))
    ]
    assert codes[0] == codes[1] != codes[2]
    assert "normal_lpdf(beta | " in codes[0] and "cauchy_lpdf(beta | " in codes[2]


def test_a_program_does_not_grow_with_its_predictors():
    data = simulate("normal", rows=300)
    codes = {model_of(f"y ~ bs(x, df={df})", data, "normal").stan_code for df in (4, 60)}
    assert len(codes) == 1 and "for (" not in codes.pop()
