"""What every family and kind of effect must satisfy."""

import re
from dataclasses import replace

import numpy as np
import pytest
from fitting_tools import EFFECTS, PLAIN_FAMILIES, WITH_EFFECTS, model_of, simulate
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

every_plain_family = pytest.mark.parametrize("family", PLAIN_FAMILIES)
every_model = pytest.mark.parametrize(("family", "effect"), WITH_EFFECTS)
CONTINUOUS = ("normal", "student_t", "beta")
SUBMODELS = [
    (name, parameter.name)
    for name, family in FAMILIES.items()
    for parameter in family.parameters
    if parameter.submodel != "never"
]


def coordinates_for(family, effect, terms="x + d + offset(o)", **options):
    data, priors = simulate(family), {"x": stm.StudentT(4, 0, 1)}
    if FAMILIES[family].kind == "nominal":
        terms, priors = terms.replace("offset(o)", "choice(a)"), options.pop("priors", None)
        data[["a0", "a1", "a2", "a3"]] = np.random.default_rng(0).normal(size=(len(data), 4))
        data["a2"] = data.a2.where((data.y == 2) | (data.h > 0))
        options["reference"] = 1
    if family != "conditional_logit":
        options["frequency_weights"] = "w"
    priors = options.pop("priors", priors)
    model = model_of(f"y ~ {terms}{EFFECTS[effect]}", data, family, priors, **options)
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


def assert_stan_equals_numpy(coordinates, forms=(True, False), spread=0.5):
    points = np.random.default_rng(1).normal(0, spread, (3, coordinates.dimension))
    np.testing.assert_allclose(coordinates.encode(coordinates.decode(points)), points, atol=1e-9)
    for far_tails in forms:
        target = target_for(coordinates, far_tails)
        for point in points:
            expected = numpy_log_density(coordinates, point)
            assert target.log_density(point) == pytest.approx(expected, abs=1e-8, rel=1e-15)
            assert target.gradient(point)[0] == pytest.approx(expected, abs=1e-8, rel=1e-15)
        step = 1e-5 * np.roll(point, 1)
        change = target.log_density(point + step) - target.log_density(point - step)
        assert target.gradient(point)[1] @ step == pytest.approx(change / 2, rel=1e-4, abs=1e-9)


@every_model
def test_stan_equals_numpy(family, effect):
    assert_stan_equals_numpy(coordinates_for(family, effect))


@pytest.mark.parametrize(("family", "name"), SUBMODELS)
@pytest.mark.parametrize("effect", ["none", "both"])
def test_stan_equals_numpy_with_a_submodel(family, name, effect):
    options = {"submodels": {name: "~ x + C(h)"}, "priors": None}
    assert_stan_equals_numpy(coordinates_for(family, effect, "x + d", **options))


@pytest.mark.parametrize("family", ["ordered_logit", "ordered_probit"])
@pytest.mark.parametrize("effect", ["none", "normal", "dp_rows"])
@pytest.mark.parametrize("submodels", [{}, {"scale": "~ x"}])
def test_stan_equals_numpy_with_cs(family, effect, submodels):
    """Further out, two thresholds of some row meet within the precision of a double."""
    coordinates = coordinates_for(family, effect, "x + cs(o + d)", submodels=submodels)
    assert_stan_equals_numpy(coordinates, spread=0.2)


@pytest.mark.parametrize("priors", [{"x": stm.Normal(0, 1)}, {"choice(a)": stm.HalfNormal(1)}])
def test_stan_equals_numpy_for_a_probit_with_stated_priors(priors):
    assert_stan_equals_numpy(coordinates_for("multinomial_probit", "none", priors=priors))


@pytest.mark.parametrize(
    ("family", "terms"),
    [("ordered_logit", "x + cs(o + d)"), ("multinomial_probit", "x + offset(o)")],
)
def test_a_bend_has_its_jacobian(family, terms):
    coordinates = coordinates_for(family, "none", terms)
    point = np.random.default_rng(1).normal(0, 1, coordinates.dimension)

    def parameters(points):
        draws = coordinates.decode(points)
        return np.hstack([draws.flat(x.name) for x in coordinates.model.priors.free])

    steps = 1e-6 * np.eye(len(point))
    slopes = (parameters(point + steps) - parameters(point - steps)) / 2e-6
    ours = coordinates.log_jacobian(point[None])[0]
    assert ours == pytest.approx(np.linalg.slogdet(slopes)[1], abs=1e-4)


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


# Each program is a compilation. So the variants are spread over the families, and each Stan file
# is compiled in every form that it has.
COMPILED = [
    *((family, "none", False, {}) for family in FAMILIES),
    *((family, "normal", True, {}) for family in ("logit", "ordered_logit", "ordered_probit")),
    *((family, "dp", False, {}) for family in ("ordered_logit", "negative_binomial")),
    ("cloglog", "dp_rows", True, {}),
    ("ordered_probit", "dp_rows", False, {}),
    ("normal", "both", False, {}),
    ("multinomial_logit", "slopes", True, {}),
    ("conditional_logit", "slopes", True, {}),
    ("ordered_logit", "none", False, {"terms": "x + cs(o + d)"}),
    ("ordered_probit", "none", True, {"submodels": {"scale": "~ d"}}),
    *((x, "none", False, {"submodels": {"sigma": "~ d"}}) for x in ("normal", "student_t")),
    *(
        (family, "none", True, {"submodels": {"phi": "~ d"}})
        for family in ("beta", "beta_binomial", "zero_inflated_negative_binomial")
    ),
]


@pytest.mark.parametrize(("family", "effect", "far_tails", "options"), COMPILED)
def test_the_engines_agree(family, effect, far_tails, options, cmdstan, tmp_path):
    coordinates = coordinates_for(family, effect, **options)
    point = np.random.default_rng(2).normal(0, 0.5, coordinates.dimension)
    target = target_for(coordinates, far_tails)
    (tmp_path / "data.json").write_text(target.json)
    program = cmdstan_engine.compiled(target)
    theirs = program.log_prob(target.parameters_at(point), str(tmp_path / "data.json"), sig_figs=17)
    ours, gradient = target.log_density_gradient(point)
    assert ours == pytest.approx(theirs.to_numpy()[0, 0], abs=1e-8)
    np.testing.assert_allclose(gradient, theirs.to_numpy()[0, 1:], rtol=1e-8, atol=1e-8)


def one_draw(eta, dispersion=1.7):
    others = dict.fromkeys(["sigma", "phi"], np.array([[dispersion]]))
    others |= {"nu": np.array([[4.5]]), "zero": np.full(eta.shape, -1.0)}
    return {"eta": eta, "thresholds": np.array([[-1, 0.2, 1.3]])} | others


def scipy_log_likelihood(family, y, n, eta, phi):
    cuts, p, mu = np.array([-np.inf, -1, 0.2, 1.3, np.inf]), special.expit(eta), np.exp(eta)
    if family.startswith("ordered"):
        error = stats.norm if family.endswith("probit") else stats.logistic
        return np.log(error.cdf(cuts[y + 1] - eta) - error.cdf(cuts[y] - eta))
    if family.startswith("zero_inflated_"):
        counts = np.exp(scipy_log_likelihood(family.removeprefix("zero_inflated_"), y, n, eta, phi))
        inflated = np.log(special.expit(-1) + special.expit(1) * counts[0])
        plain = scipy_log_likelihood(family.removeprefix("zero_inflated_"), y, n, eta, phi)
        return np.where(y == 0, inflated, plain + special.log_expit(1))
    return {
        "student_t": lambda: stats.t.logpdf(y, 4.5, eta, phi),
        "beta": lambda: stats.beta.logpdf(y, p * phi, (1 - p) * phi),
        "cloglog": lambda: stats.bernoulli.logpmf(y, stats.gumbel_l.cdf(eta)),
        "normal": lambda: stats.norm.logpdf(y, eta, phi),
        "logit": lambda: stats.bernoulli.logpmf(y, p),
        "probit": lambda: stats.bernoulli.logpmf(y, stats.norm.cdf(eta)),
        "binomial": lambda: stats.binom.logpmf(y, n, p),
        "beta_binomial": lambda: stats.betabinom.logpmf(y, n, p * phi, (1 - p) * phi),
        "poisson": lambda: stats.poisson.logpmf(y, mu),
        "negative_binomial": lambda: stats.nbinom.logpmf(y, phi, phi / (phi + mu)),
    }[family]()


def outcomes(family):
    if family == "beta":
        return np.linspace(0.01, 0.99, 20)
    return np.arange({"ordinal": 4, "binary": 2, "successes": 8}.get(FAMILIES[family].kind, 900))


@every_plain_family
@settings(derandomize=True, max_examples=15, deadline=None)
@given(eta=st.floats(-3, 2), phi=st.floats(0.5, 50))
def test_numpy_equals_scipy_and_sums_to_one(family, eta, phi):
    y = outcomes(family)
    etas, trials = np.full((1, len(y)), eta), np.full(len(y), 7.0)
    ours = FAMILIES[family].log_likelihood(y.astype(float), trials, one_draw(etas, phi))[0]
    np.testing.assert_allclose(
        ours, scipy_log_likelihood(family, y, 7, eta, phi), rtol=1e-8, atol=1e-9
    )
    if family not in CONTINUOUS:
        assert np.exp(ours).sum() == pytest.approx(1)


@pytest.mark.parametrize("family", sorted(set(PLAIN_FAMILIES) - set(CONTINUOUS)))
def test_simulation_follows_the_likelihood(family):
    size, y = 50_000, outcomes(family)
    rng = np.random.default_rng(3)
    drawn = FAMILIES[family].simulate(rng, np.full(size, 7.0), one_draw(np.full((1, size), 0.4)))
    expected = np.exp(scipy_log_likelihood(family, y, 7, 0.4, 1.7))
    np.testing.assert_allclose(np.bincount(drawn[0], minlength=len(y)) / size, expected, atol=0.01)


@pytest.mark.parametrize(
    ("family", "distribution"),
    [
        ("student_t", stats.t(4.5, 0.4, 1.7)),
        ("beta", stats.beta(1.7 * special.expit(0.4), 1.7 * special.expit(-0.4))),
    ],
)
def test_continuous_simulation_follows_the_likelihood(family, distribution):
    values = one_draw(np.full((1, 20_000), 0.4))
    drawn = FAMILIES[family].simulate(np.random.default_rng(3), np.ones(20_000), values)
    assert stats.kstest(drawn[0], distribution.cdf).pvalue > 0.001


@every_plain_family
@pytest.mark.parametrize("offset", [-5000, -800, -40, 40, 800, 5000])
def test_far_tails(family, offset):
    if family in ("poisson", "zero_inflated_poisson", "cloglog"):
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


@every_model
def test_a_program_reads_as_its_model(family, effect):
    model = model_of("y ~ x + d" + EFFECTS[effect], simulate(family), family)
    code = re.sub("//.*", "", model.stan_code)
    words = set(re.findall(r"\w+", code))
    own = {x.name for x in FAMILIES[family].parameters if x.submodel != "only"}
    assert own | {"log_likelihood"} <= words and {"beta", "beta_by_category"} & words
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
