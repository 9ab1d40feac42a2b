import numpy as np
import pandas as pd
import pytest
from fitting_tools import EFFECTS, assert_same_posterior, fit, simulate
from scipy import stats

import stanmodels as stm
from stanmodels.models.regression.families import FAMILIES

SCALARS = [
    stm.Normal(0.5, 2),
    stm.StudentT(5, -1, 2),
    stm.Cauchy(1, 0.5),
    stm.HalfNormal(2),
    stm.Exponential(3),
    stm.Gamma(3, 2),
    stm.InverseGamma(3, 2),
    stm.Beta(2, 5),
]


def assert_integrates_to_one(formula, family, priors=None):
    evidence = fit(
        formula, simulate(family), family, priors=priors, prior_only=True
    ).marginal_likelihood()
    assert abs(evidence.log) < 4 * evidence.se + 1e-3
    assert evidence.se < 0.11


@pytest.mark.parametrize("family", FAMILIES)
def test_default_priors_integrate_to_one(family):
    assert_integrates_to_one("y ~ x + d", family)


@pytest.mark.parametrize("effect", ["normal", "dp", "dp_rows"])
def test_priors_with_effects_integrate_to_one(effect):
    assert_integrates_to_one("y ~ x" + EFFECTS[effect], "ordered_probit")


@pytest.mark.parametrize("prior", SCALARS, ids=str)
@pytest.mark.parametrize("name", ["x", "Intercept", "sigma", "sigma2"])
def test_each_prior_integrates_to_one(name, prior):
    assert_integrates_to_one("y ~ x", "normal", {name: prior})


@pytest.mark.parametrize(
    "priors",
    [
        {"thresholds": stm.StudentT(6, 1, 2)},
        {"0|1": stm.Normal(-1, 1), "1|2": stm.Normal(0, 2), "thresholds": stm.Normal(0.5, 1)},
        {"coefficients": stm.MultivariateNormal([1, 2], cov=[[2, 1], [1, 3]])},
    ],
)
def test_joint_priors_integrate_to_one(priors):
    assert_integrates_to_one("y ~ x + d", "ordered_logit", priors)


def test_a_stated_prior_is_on_the_reported_parameter():
    priors = {"Intercept": stm.Normal(3, 2), "x": stm.Normal(-1, 0.5), "sigma": stm.HalfNormal(4)}
    half = stats.halfnorm(scale=4)
    moments = {"mean": [3, -1, half.mean()], "sd": [2, 0.5, half.std()]}
    sampled = fit("y ~ x", simulate("normal"), "normal", priors=priors, prior_only=True)
    for prior in (sampled, sampled.sample_prior()):
        assert_same_posterior(prior.summary(), pd.DataFrame(moments, list(priors)))


@pytest.mark.parametrize("effect", EFFECTS)
def test_stan_and_direct_draws_give_one_prior(effect):
    data = simulate("ordered_logit")
    options = {"priors": {"x": stm.Normal(0, 0.2)}, "prior_only": True, "draws": 2500}
    sampled = fit("y ~ x" + EFFECTS[effect], data, "ordered_logit", **options)
    assert_same_posterior(sampled.summary(), sampled.sample_prior().summary())


@pytest.mark.parametrize("method", ["nuts", "gibbs"])
def test_the_lectures_flat_prior_gives_student_t(method):
    data = simulate("normal", rows=25)
    priors = {
        "coefficients": stm.MultivariateNormal(np.zeros(3), precision=0),
        "sigma2": stm.InverseGamma(0.0005, 0.0005),
    }
    X = np.column_stack([np.ones(25), data.x, data.d])
    estimate, (squares,), *_ = np.linalg.lstsq(X, data.y)
    sd = np.sqrt(np.diag(np.linalg.inv(X.T @ X)) * squares / (25 - 3 - 2))
    expected = pd.DataFrame({"mean": estimate, "sd": sd}, ["Intercept", "x", "d"])
    assert_same_posterior(
        fit("y ~ x + d", data, "normal", priors=priors, method=method).summary(), expected
    )


@pytest.mark.parametrize("family", ["normal", "ordered_logit", "poisson"])
def test_units_and_origin_change_nothing_under_default_priors(family):
    data = simulate(family)
    formula = "y ~ x * d + I(x^2)"
    small = fit(formula, data.assign(x=(data.x - 50) / 10), family)
    raw = fit(formula, data.assign(x=2000 + data.x / 2), family)
    rescaled = raw.summary().filter(like="I(", axis=0)
    assert len(rescaled) == 1
    assert_same_posterior(rescaled[["mean", "sd"]] * 25, small.summary(), list(rescaled.index))
    assert raw.marginal_likelihood().log == pytest.approx(small.marginal_likelihood().log, abs=0.06)


@pytest.mark.parametrize(
    ("family", "priors", "message"),
    [
        ("normal", {"coeficients": stm.Normal(0, 1)}, "Did you mean 'coefficients'"),
        ("normal", {"intercept": stm.Normal(0, 1)}, "Did you mean 'Intercept'"),
        ("normal", {"sigma": 1, "sigma2": 1}, "not for both"),
        ("normal", {"sigma": -1}, "positive number"),
        ("normal", {"x": 2}, "must be a distribution"),
        ("normal", stm.Normal(0, 1), "maps names"),
        ("normal", {"coefficients": stm.MultivariateNormal([0] * 4, cov=1)}, "4 entries for 2"),
        ("ordered_logit", {"Intercept": stm.Normal(0, 1)}, "no 'Intercept'"),
        ("ordered_logit", {"0|1": stm.Normal(0, 1)}, "'1|2' has none"),
        ("ordered_logit", {"thresholds": stm.Gamma(2, 1)}, "whole real line"),
        ("negative_binomial", {"phi": stm.Flat()}, "need not be a distribution"),
    ],
)
def test_bad_priors_are_named(family, priors, message):
    with pytest.raises(stm.PriorError, match=message):
        fit("y ~ x + d", simulate(family), family, priors=priors)
