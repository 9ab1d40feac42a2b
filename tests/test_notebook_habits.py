"""update, ArviZ, and what prints."""

import pickle

import numpy as np
import pandas as pd
import pytest

import stanmodels as stm
from stanmodels.formula.editing import updated

OPTIONS = {"engine": "embedded", "seed": 1, "chains": 2, "draws": 500}
ANES = stm.datasets.load("anes96").iloc[::3]


@pytest.mark.parametrize(
    ("old", "change", "new"),
    [
        ("y ~ a + b", ". ~ . + c - a", "y ~ b + c"),
        ("y ~ a + C(r, ref='x') + (1 | g)", "~ . - r + a", "y ~ a + (1 | g)"),
        ("y ~ a + (1|g)", ". ~ . - (1 | g) + dp(g)", "y ~ a + dp(g)"),
        ("y ~ a * b", ". ~ . - a:b", "y ~ a * b - a:b"),
        ("y ~ a + b + (1 | g)", "log(.) ~ . * c", "log(y) ~ (a + b) * c + (1 | g)"),
        ("y ~ a", "- a", "y ~ 1"),
        ("y ~ a", "+ I(b > .5) - 1", "y ~ a + I(b > .5) - 1"),
        ("y ~ a", "z ~ `b . c`", "z ~ `b . c`"),
        ("y ~ a * b - a:b", ". ~ . + a:b", "y ~ a * b - a:b + a:b"),
    ],
)
def test_a_dot_stands_for_what_was_there(old, change, new):
    assert updated(old, change) == new


@pytest.mark.parametrize("change", [". ~ . - age", ". ~ . - (1 | h)", ". ~", ". ~ . - x"])
def test_what_is_not_there_cannot_be_removed(change):
    with pytest.raises(stm.FormulaError):
        updated("y ~ log(x) + (1 | g)", change)


def test_update_is_the_call_made_again():
    data = ANES.assign(
        age=ANES.age.mask(ANES.educ == 2), income=ANES.income.mask(ANES.educ == 3, 99)
    )
    shared = {"order": range(6, -1, -1), "missing": {"income": 99}, "labels": {"income": "Pay"}}
    priors = {"age": stm.Normal(0, 1), "selfLR": stm.Normal(0, 0.1)}
    first = stm.fit("PID ~ selfLR + age", data, "ordered_logit", priors=priors, **shared, **OPTIONS)
    direct = stm.fit(
        "PID ~ selfLR + income", data, "ordered_logit", priors={"selfLR": priors["selfLR"]},
        **shared, **OPTIONS | {"seed": 2},
    )  # fmt: skip
    data["income"] = 0
    again = first.update(". ~ . + income - age", seed=2)
    assert str(again) == str(direct) and again.draws().equals(direct.draws())
    assert first.update().draws().equals(first.draws())
    with pytest.raises(stm.ModelError, match="Did you mean 'seed'"):
        first.update(sead=2)


def test_a_loaded_fit_updates_with_the_data_that_it_has_or_is_given(tmp_path):
    data = ANES.assign(age=ANES.age.mask(ANES.educ == 2, 999))
    first = stm.fit("age ~ selfLR + educ", data, "normal", missing={"age": 999}, **OPTIONS)
    first.save(tmp_path / "fit.nc")
    for other in (stm.load(tmp_path / "fit.nc"), pickle.loads(pickle.dumps(first))):
        for change, given in ((". ~ . - educ", {}), (". ~ . + income", {"data": data})):
            result = other.update(change, engine="embedded", **given)
            assert result.draws().equals(first.update(change).draws())
        with pytest.raises(stm.DataError, match="data="):
            other.update(". ~ . + income")


def test_a_joint_prior_does_not_pass_to_other_slopes():
    priors = {"coefficients": stm.MultivariateNormal([0, 1], np.eye(2))}
    first = stm.fit("vote ~ age + selfLR", ANES, "logit", priors=priors, **OPTIONS)
    with pytest.raises(stm.PriorError, match="other slopes"):
        first.update(". ~ . - age + educ")


def test_arviz_computes_our_loo_and_picks_coefficients():
    import arviz_stats

    counted = ANES.assign(w=1 + ANES.TVnews % 3)
    fit = stm.fit("PID ~ age + C(vote)", counted, "ordered_logit", frequency_weights="w", **OPTIONS)
    tree = fit.to_arviz()
    assert {"prior", "prior_predictive", "posterior_predictive", "observed_data"} < set(
        tree.children
    )
    assert arviz_stats.loo(tree).elpd == pytest.approx(fit.loo().elpd, abs=0.3)
    summary = arviz_stats.summary(tree, var_names=["age"], round_to=8)
    assert float(summary["mean"].iloc[0]) == pytest.approx(fit.draws().age.mean(), rel=1e-3)
    np.testing.assert_array_equal(tree.observed_data.PID, np.repeat(counted.PID, counted.w))
    assert float(tree.posterior_predictive.PID.mean()) == pytest.approx(
        counted.PID @ counted.w / fit.n, abs=0.05
    )
    assert fit.to_arviz(thin=5).log_likelihood.PID.shape == (2, 100, fit.n)


def test_arviz_compares_and_plots():
    az = pytest.importorskip("arviz", minversion="1.0")
    fit = stm.fit("age ~ selfLR + (1 | educ)", ANES, "normal", **OPTIONS)
    trees = {"one": fit.to_arviz(), "other": fit.update(". ~ . + TVnews").to_arviz()}
    assert az.compare(trees).index[0] == "other"
    az.plot_ppc_dist(trees["one"])
    az.plot_prior_posterior(trees["one"], var_names=["selfLR"])
    az.plot_trace(trees["one"], var_names=["selfLR"])


def test_arviz_gets_no_group_that_a_fit_cannot_have():
    weighted = stm.fit("vote ~ age", ANES, "logit", survey_weights="educ", **OPTIONS)
    assert "log_likelihood" not in weighted.to_arviz().children
    flat = stm.fit(
        "age ~ I(educ / 2)", [ANES, ANES], "normal", priors=stm.reference_prior(), **OPTIONS
    )
    assert set(flat.to_arviz().children) == {
        "posterior",
        "sample_stats",
        "posterior_predictive",
        "observed_data",
    }


@pytest.mark.parametrize("length", [1, 40])
def test_a_print_leads_with_labels_within_100_columns(length):
    name = "party_" * length
    data = ANES.assign(**{name: pd.Categorical(ANES.vote)})
    labels = {"age": "Years " * length}
    fit = stm.fit(
        f"PID ~ age * {name} + (1 | educ)", data, "ordered_logit", labels=labels, **OPTIONS
    )
    lines = str(fit).splitlines()
    assert max(map(len, lines)) <= 100 and any(line.startswith("Years") for line in lines)


def test_scenarios_print_labels_and_are_picked_by_either():
    data = ANES.assign(lr=stm.labelled(ANES.selfLR, {1: "Left", 7: "Right"}, "Ideology"))
    fit = stm.fit("vote ~ lr + age", data, "logit", **OPTIONS)
    curve = fit.expected({"lr": [1, 7], "age": [30, 60]})
    assert all(word in str(curve) for word in ("Ideology", "Left", "Right"))
    assert curve["Right"].draws().equals(curve[7].draws())
    assert "from Left to Right" in str(fit.first_difference("lr", 1, 7))
    assert "Ideology = Left" in str(fit.expected({"lr": 1}))


@pytest.mark.parametrize(
    ("word", "meant"),
    [("ologit", "ordered_logit"), ("oprobit", "ordered_probit"), ("mlogit", "multinomial_logit"),
     ("poison", "poisson"), ("Logit", "logit"), ("gologit", ""), ("ivprobit", ""), ("tobit", "")],
)  # fmt: skip
def test_another_model_is_not_taken_for_a_slip(word, meant):
    with pytest.raises(stm.ModelError, match=f"mean '{meant}'" if meant else "The choices"):
        stm.fit("vote ~ age", ANES, word)


@pytest.mark.parametrize("function", ["lag", "lead", "sing", "loc"])
def test_another_function_is_not_taken_for_a_slip(function):
    with pytest.raises(stm.FormulaError) as caught:
        stm.fit(f"vote ~ {function}(age)", ANES, "logit")
    assert "Did you mean" not in str(caught.value)
