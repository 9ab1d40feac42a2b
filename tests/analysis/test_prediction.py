"""Predictions and simulations against formulas written out from the draws."""

import tracemalloc
from functools import cache

import numpy as np
import pandas as pd
import pytest
from fitting_tools import PLAIN_FAMILIES, suited
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

import stanmodels as stm
from stanmodels.models.regression.families import FAMILIES

OUTCOMES = {
    "ordinal": "o",
    "nominal": "o",
    "binary": "b",
    "continuous": "z",
    "count": "k",
    "successes": "k",
}


@cache
def simulated():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.normal(size=48), "g": list("abcdef") * 8, "n": 6})
    eta = 0.7 * data.x + np.tile([-1, -1, 0, 0, 1, 1], 8)
    data["z"] = eta + rng.normal(size=48)
    data["o"] = 10 * np.digitize(data.z, [-0.6, 0.6]) + 10
    data["b"] = (data.z > 0).astype(int)
    data["k"] = rng.binomial(6, special.expit(eta))
    return data.set_axis(range(100, 148))


@cache
def fitted(family, effect=""):
    kind = FAMILIES[family].kind
    formula, trials = f"{OUTCOMES[kind]} ~ x {effect}", "n" if kind == "successes" else None
    options = {"engine": "embedded", "seed": 1, "chains": 2, "draws": 200}
    return stm.fit(formula, suited(simulated(), family, "z"), family, trials=trials, **options)


CASES = [(family, effect) for family in PLAIN_FAMILIES for effect in ("", "+ (1 | g)")]
CASES += [
    ("multinomial_probit", ""),
    ("multinomial_logit", "+ (1 | g)"),
    ("ordered_logit", "+ cs(x) + (1 | g)"),
]
CASES += [("normal", "+ dp(g)"), ("ordered_probit", "+ dp()"), ("poisson", "+ dp(g)")]


@pytest.mark.parametrize(("family", "effect"), CASES)
@pytest.mark.parametrize("groups", ["known", "average"])
def test_simulated_outcomes_average_to_the_predictions(family, effect, groups):
    fit, new = fitted(family, effect), simulated().iloc[:3]
    predicted = fit.predict(new, groups=groups)
    assert predicted.index.equals(new.index)
    outcomes = fit.simulate(pd.concat([new] * 40), groups=groups).reshape(-1, 3)
    if family.startswith(("ordered", "multinomial")):
        np.testing.assert_allclose(predicted.sum(axis=1), 1)
        outcomes = outcomes[..., None] == [10, 20, 30]
    else:
        outcomes = outcomes[..., None] / (6 if "binomial" in family and family[0] == "b" else 1)
    error = outcomes.std(axis=0) / np.sqrt(len(outcomes))
    assert (np.abs(outcomes.mean(axis=0) - predicted.to_numpy()) < 4.5 * error).all()
    alone = fit.predict(new.iloc[[2]], groups=groups)
    np.testing.assert_allclose(alone, predicted.iloc[[2]], rtol=1e-10)
    average = fit.expected(over=new, groups=groups).summary()["mean"]
    np.testing.assert_allclose(average, predicted.mean(), rtol=1e-10)
    check = fit.check(groups=groups, draws=40)
    assert check.table().to_numpy().sum() == pytest.approx(48)
    assert np.isfinite(check.levels()["predicted"]).all()


@pytest.mark.parametrize(
    ("family", "cdf"), [("ordered_logit", special.expit), ("ordered_probit", special.ndtr)]
)
def test_ordinal_probabilities_of_a_known_group(family, cdf):
    fit = fitted(family, "+ (1 | g)")
    draws = fit.draws()
    eta = 1.5 * draws.x + fit.effect_draws()["e"]
    up_to = [0, cdf(draws["10|20"] - eta).mean(), cdf(draws["20|30"] - eta).mean(), 1]
    predicted = fit.predict({"x": 1.5, "g": "e"})
    assert list(predicted) == ["10", "20", "30"]
    np.testing.assert_allclose(predicted.iloc[0], np.diff(up_to))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(-2000, 2000), min_size=1, max_size=5), st.floats(-3000, 3000))
def test_the_fast_logit_survives_extremes(thresholds, eta):
    cuts = np.sort(thresholds)
    chances = FAMILIES["ordered_logit"].expected(
        {"eta": np.array([[eta]]), "thresholds": cuts[None]}
    )
    exact = np.diff(special.expit(cuts - eta), prepend=0, append=1)
    np.testing.assert_allclose(chances[0, 0], exact, atol=1e-12)


@pytest.mark.parametrize("effect", ["+ (1 | g)", "+ dp(g)"])
def test_a_new_group_keeps_its_effect_among_other_rows(effect):
    fit = fitted("normal", effect)
    new = pd.DataFrame({"x": 0.0, "g": ["zz", "a", "yy", "zz"]})
    together = fit.predict(new, groups="new")["mean"]
    assert together[0] == together[3] != together[2]
    assert together[1] == pytest.approx(fit.predict(new.iloc[[1]])["mean"][1])
    assert together[3] == pytest.approx(fit.predict(new.iloc[[3]], groups="new")["mean"][3])
    assert together[0] != fit.predict(new, groups="new", seed=5)["mean"][0]
    with pytest.raises(stm.DataError, match=r"'zz'|'yy'.*groups='new'"):
        fit.predict(new)
    with pytest.raises(stm.DataError, match="groups='average'"):
        fit.predict(new[["x"]])


def test_outcomes_come_back_as_the_data_codes_them():
    data = simulated().assign(o=lambda d: d.o.map({10: "None", 20: "Some", 30: "All"}))
    order = ["None", "Some", "All"]
    fit = stm.fit("o ~ x", data, "ordered_logit", order=order, engine="embedded", seed=1)
    assert list(fit.predict()) == order
    assert set(fit.simulate(draws=40).ravel()) == set(order)
    assert fit.simulate(draws=40).shape == (40, 48)
    assert 0 < fit.check().p_value(lambda y: np.mean(y == "None")) < 1


def test_refusals():
    with pytest.raises(stm.DataError, match="'n'"):
        fitted("binomial").simulate({"x": 1})
    with pytest.raises(stm.LimitError, match="draws="):
        fitted("normal").simulate(pd.DataFrame({"x": np.zeros(700_000)}))
    with pytest.raises(stm.ModelError, match="'known', 'new' or 'average'"):
        fitted("normal").predict(groups="all")


def test_new_rows_need_no_stored_data():
    fit, new = fitted("ordered_logit", "+ (1 | g)"), simulated().head(4)
    bare = stm.RegressionFit(fit._posterior.without_data(small_groups=True))
    np.testing.assert_array_equal(bare.predict(new), fit.predict(new))
    np.testing.assert_array_equal(bare.simulate(new), fit.simulate(new))
    slopes = (f.marginal_effect("x", over=new).draws() for f in (bare, fit))
    np.testing.assert_allclose(*slopes, atol=1e-7)
    with pytest.raises(stm.ModelError, match="saved without"):
        bare.expected()


def test_memory_does_not_grow_with_draws_times_rows():
    fit, new = fitted("ordered_logit"), pd.DataFrame({"x": np.linspace(-2, 2, 50_000)})
    tracemalloc.start()
    fit.predict(new)
    fit.expected(over=new)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400 * 50_000 * 8 / 8
