"""Quantities of interest against closed forms in the draws."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import stanmodels as stm

ANES = stm.datasets.load("anes96")
OPTIONS = {"engine": "embedded", "seed": 1}


@pytest.fixture(scope="module")
def logit():
    return stm.fit("vote ~ selfLR * age + log(income) + C(educ, ref=3)", ANES, "logit", **OPTIONS)


@pytest.fixture(scope="module")
def ordinal():
    return stm.fit("PID ~ selfLR + vote", ANES, "ordered_logit", **OPTIONS)


def chances(fit, data):
    b = fit.draws().to_numpy()
    columns = {
        "Intercept": 1.0,
        "selfLR:age": data.selfLR * data.age,
        "log(income)": np.log(data.income),
    }
    columns |= {x: data.educ == int(x[-2]) for x in fit.draws() if "educ" in x}
    return expit(b @ data.assign(**columns)[list(fit.draws())].to_numpy(float).T)


def test_first_difference_follows_interactions(logit):
    high, low = (chances(logit, ANES.assign(selfLR=x, age=30)).mean(axis=1) for x in (7, 1))
    change = logit.first_difference("selfLR", 1, 7, at={"age": 30})
    np.testing.assert_allclose(change.draws()["difference"], high - low)
    assert change.draws().index.names == ["chain", "draw"]


def test_marginal_effects_are_the_derivatives(logit):
    b, p = logit.draws(), chances(logit, ANES)
    slopes = {
        "income": np.outer(b["log(income)"], 1 / ANES.income),
        "age": b[["age"]].to_numpy() + np.outer(b["selfLR:age"], ANES.selfLR),
    }
    for name, slope in slopes.items():
        exact = (p * (1 - p) * slope).mean(axis=1)
        np.testing.assert_allclose(logit.marginal_effect(name).draws()["effect"], exact, atol=1e-8)


def test_factors_and_switches_get_contrasts(logit, ordinal):
    contrasts = logit.marginal_effect("educ").draws()
    assert list(contrasts) == [f"{level} vs 3" for level in (1, 2, 4, 5, 6, 7)]
    np.testing.assert_allclose(contrasts[["7 vs 3"]], logit.first_difference("educ", 3, 7).draws())
    switch = ordinal.first_difference("vote", 0, 1).draws()
    np.testing.assert_allclose(ordinal.marginal_effect("vote").draws(), switch)
    np.testing.assert_allclose(ordinal.marginal_effect("selfLR").draws().sum(axis=1), 0, atol=1e-9)


def test_a_spline_has_a_slope_and_a_step_has_none():
    spline = stm.fit("selfLR ~ bs(age, df=4)", ANES, "normal", **OPTIONS)
    slope = spline.marginal_effect("age", at={"age": [19, 50]}).draws()
    for age in (19, 50):
        near = spline.first_difference("age", age, age + 1e-4).draws()["difference"] / 1e-4
        np.testing.assert_allclose(slope[age], near, atol=1e-4)
    for term in ("I(age > 40)", "I(1 * (age > 40.5))", "age + floor(age / 10)"):
        with pytest.raises(stm.ModelError, match="first_difference"):
            stm.fit(f"selfLR ~ {term}", ANES, "normal", **OPTIONS).marginal_effect("age")


def test_the_typical_case_has_means_and_modes(logit):
    case = ANES.mean().to_frame().T.assign(educ=ANES.educ.mode()[0])
    np.testing.assert_allclose(logit.expected(over="typical").draws(), chances(logit, case))


@pytest.mark.parametrize("kind", ["frequency_weights", "survey_weights"])
def test_weights_count(kind):
    data = ANES.assign(w=1 + 3 * (ANES.age > 50))
    fit = stm.fit("selfLR ~ age", data, "normal", **{kind: "w"}, **OPTIONS)
    exact = fit.draws().Intercept + fit.draws().age * np.average(data.age, weights=data.w)
    for over in ("observed", "typical", data):
        np.testing.assert_allclose(fit.expected(over=over).draws()["mean"], exact)


def test_each_imputation_uses_its_own_rows():
    fit = stm.fit(
        "selfLR ~ age", [ANES, ANES.assign(age=ANES.age[::-1].to_numpy() + 5)], "normal", **OPTIONS
    )
    own = np.concatenate([part.expected().draws()["mean"] for part in fit.imputations])
    np.testing.assert_allclose(fit.expected().draws()["mean"], own)
    assert fit.simulate(ANES.head(2)).shape == (8000, 2)
    assert 0.3 < fit.check().p_value("mean") < 0.7


def test_statements_and_arithmetic(ordinal):
    q = ordinal.expected(at={"selfLR": [5, 4]}, over="typical")
    draws = q.draws()
    assert list(draws.columns[:2]) == [(5, "0"), (5, "1")]
    share = (draws[5, "3"] > draws[4, "3"]).mean()
    assert q.probability("value[5, 3] > value[4, 3]") == share
    assert (q[5] - q[4]).probability("difference > 0")["3"] == share
    assert q[4].probability("`1` > 0.25") == (draws[4, "1"] > 0.25).mean()
    np.testing.assert_allclose((1 - q[4].sum()).draws(), 0, atol=1e-12)
    with pytest.raises(stm.FormulaError, match="names no row"):
        q[4].probability("1 > 0.25")
    with pytest.raises(stm.ModelError, match="different rows"):
        q - q[4]


def test_a_forecast_adds_up(logit, ordinal):
    votes = logit.simulate(ANES.head(21), seed=3).sum(axis=1)
    total = logit.forecast(ANES.head(21), seed=3).sum()
    assert total.probability("total > 3") == (votes > 3).mean()
    with pytest.raises(stm.ModelError, match="different fits"):
        total - ordinal.expected()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": {"selfLr": 1}}, "Did you mean 'selfLR'"),
        ({"at": {"age": []}}, "no values"),
        ({"at": {"age": None}}, "cannot be set"),
        ({"at": {"age": "old"}}, "age"),
        ({"at": {"educ": 9}}, "educ"),
        ({"over": "mean"}, "'typical'"),
        ({"over": pd.DataFrame({"age": [1]})}, "no column"),
        ({"draws": 0}, "draws"),
    ],
)
def test_mistakes_are_named(logit, options, message):
    with pytest.raises(stm.StanModelsError, match=message):
        logit.expected(**options)


def test_an_unconverged_fit_warns_first():
    fit = stm.fit("vote ~ age", ANES, "logit", draws=10, **OPTIONS)
    for shown in (fit.predict(), fit.expected(), fit.expected().summary(), fit.check()):
        assert repr(shown).startswith("NOT CONVERGED")
        assert "NOT CONVERGED" in shown._repr_html_()
