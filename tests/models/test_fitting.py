import pickle

import numpy as np
import pandas as pd
import pytest
from fitting_tools import PLAIN_FAMILIES, assert_same_posterior, fit, model_of, simulate
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special

import stanmodels as stm
from stanmodels.numerics.separation import separating_columns


def test_what_a_fit_holds(anes):
    data = anes.assign(age=anes.age.mask(anes.index < 5))
    result = fit("PID ~ selfLR + age", data, "ordered_logit")
    summary, draws = result.summary(), result.draws()
    assert list(summary.columns) == [
        *("mean", "sd", "2.5%", "50%", "97.5%", "hpd_lower", "hpd_upper", "p_positive", "mcse"),
        *("ess_bulk", "ess_tail", "r_hat"),
    ]
    assert list(summary.index) == ["selfLR", "age", "0|1", "1|2", "2|3", "3|4", "4|5", "5|6"]
    assert draws.index.names == ["chain", "draw"] and draws.shape == (4000, 8)
    assert (result.n, result.dropped, result.data.index[0]) == (939, {"age": 5}, 5)
    assert result.probability("1 < selfLR < 1.1") == draws.selfLR.between(1, 1.1).mean()
    assert list(result.summary(quantiles=[0.01, 0.5]).columns[2:4]) == ["1%", "50%"]
    slopes = result.idata.posterior["coefficients"].sel(coefficient="age")
    np.testing.assert_array_equal(slopes.values.ravel(), draws.age)
    assert "#include" not in result.stan_code
    for shown in (str(result), result._repr_html_()):
        for part in ("5 of 944 rows dropped", "age 5", "at the median of x", "Converged"):
            assert part in shown
    assert pickle.loads(pickle.dumps(result)).draws().equals(draws)


def test_arviz_reads_idata(anes):
    import arviz_stats

    result = fit("vote ~ age", anes, "logit")
    theirs = arviz_stats.ess(result.idata, var_names="Intercept")["Intercept"]
    assert float(theirs) == pytest.approx(result.summary().ess_bulk["Intercept"])


def test_arviz_plots_idata(anes):
    arviz = pytest.importorskip("arviz", reason="ArviZ's plots need Python 3.12")
    result = fit("PID ~ age + (1 | educ)", anes, "ordered_logit", draws=100)
    for plot in (arviz.plot_trace, arviz.plot_forest, arviz.plot_energy):
        assert plot(result.idata, backend="matplotlib").get_viz("figure").axes


@pytest.mark.parametrize("family", [*PLAIN_FAMILIES, "multinomial_logit"])
def test_frequency_weights_equal_duplicated_rows(family):
    data = simulate(family)
    if family.endswith(("_binomial", "zero_inflated_poisson")):  # else its SD rests on a far tail
        data["y"] = data.y.where(data.h > 0, 0)
    weighted = fit("y ~ x + d", data, family, frequency_weights="w")
    repeated = fit("y ~ x + d", data.loc[data.index.repeat(data.w)], family)
    assert weighted.n == repeated.n
    assert_same_posterior(weighted.summary(), repeated.summary())
    assert weighted.marginal_likelihood().log == pytest.approx(
        repeated.marginal_likelihood().log, abs=0.05
    )
    assert weighted.loo().elpd == pytest.approx(repeated.loo().elpd, abs=0.5)
    assert weighted.loo().se == pytest.approx(repeated.loo().se, rel=0.02)


def test_an_offset_gives_the_conjugate_rate():
    data = pd.DataFrame({"y": [3, 0, 7, 2, 5], "t": [10, 2, 30, 4, 9]})
    result = fit("y ~ offset(log(t))", data, "poisson", priors={"Intercept": stm.Flat()})
    moments = {"mean": special.digamma(17) - np.log(55), "sd": special.polygamma(1, 17) ** 0.5}
    assert_same_posterior(result.summary(), pd.DataFrame(moments, ["Intercept"]))


def test_a_normal_outcome_needs_few_rows():
    assert len(model_of("y ~ x + d", simulate("normal", rows=5000), "normal").merged.rows.y) == 6


def test_an_outlier_past_the_fast_forms_reach_is_still_fitted():
    data = simulate("probit", rows=200).assign(o=0.0)
    data.loc[0, ["y", "o"]] = 1, -60
    result = fit("y ~ offset(o)", data, "probit", priors={"Intercept": stm.Normal(0, 5)})
    grid = np.linspace(-1, 2, 3001)
    log_p = special.log_ndtr((2 * data.y.to_numpy() - 1) * (grid[:, None] + data.o.to_numpy()))
    weights = special.softmax(log_p.sum(axis=1) - grid**2 / 50)
    mean = weights @ grid
    moments = {"mean": mean, "sd": np.sqrt(weights @ (grid - mean) ** 2)}
    assert_same_posterior(result.summary(), pd.DataFrame(moments, ["Intercept"]))


def test_a_bad_first_run_goes_on_to_full_adaptation():
    result = fit("y ~ x + d", simulate("poisson"), "poisson", adapt_delta=0.02)
    assert "full adaptation" in str(result) and result.converged


def test_a_fit_that_failed_says_so_first(anes):
    result = fit("PID ~ selfLR + age", anes, "ordered_logit", method="metropolis", thin=1, draws=50)
    assert not result.converged
    for shown in (str(result), repr(result.summary()), str(result.diagnose())):
        assert shown.startswith("NOT CONVERGED")
    assert result._repr_html_().index("NOT CONVERGED") < result._repr_html_().index("Ordered logit")


def test_laplace_hands_a_skewed_posterior_to_nuts():
    data = pd.DataFrame({"x": np.arange(12.0), "y": [0] * 6 + [1] * 6})
    result = fit("y ~ x", data, "logit", method="laplace")
    assert result.method == "nuts" and "set aside" in result._posterior.strategy


def test_laplace_hands_too_few_draws_to_nuts():
    assert (
        fit("y ~ x", simulate("logit"), "logit", method="laplace", chains=1, draws=10).method
        == "nuts"
    )


def test_a_seed_is_drawn_and_recorded():
    first = fit("y ~ x", simulate("logit"), "logit", seed=None)
    assert fit("y ~ x", simulate("logit"), "logit", seed=first.seed).draws().equals(first.draws())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "ordered-logit"}, "Did you mean 'ordered_logit'"),
        ({"engine": "cmdstna"}, "Did you mean 'cmdstan'"),
        ({"method": "gibs"}, "Did you mean 'gibbs'"),
        ({"method": "gibbs"}, "Gibbs sampling covers"),
        ({"chains": 0}, "chains must be"),
        ({"draws": 1.5}, "draws must be"),
        ({"draws": 10**9}, "Take fewer"),
        ({"seed": -1}, "seed must be"),
        ({"adapt_delta": 1}, "adapt_delta"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(stm.StanModelsError, match=message):
        stm.fit("y ~ x", simulate("logit"), **{"family": "logit", "engine": "embedded"} | options)


@pytest.mark.parametrize(
    ("family", "value"), [("logit", 1), ("ordered_probit", 3), ("poisson", 0), ("binomial", 0)]
)
def test_separation_is_named_and_refused_under_a_flat_prior(family, value):
    data = simulate(family).assign(rare=lambda d: (d.index < 5) * 1)
    assert not model_of("y ~ x + d", data, family).notices
    data.loc[data.rare == 1, "y"] = value
    (notice,) = model_of("y ~ x + rare + d", data, family).notices
    assert "by 'rare'." in notice and "prior sets its size" in notice
    with pytest.raises(stm.PriorError, match="'rare', so under a flat prior"):
        model_of("y ~ x + rare", data, family, {"coefficients": stm.Flat()})
    assert model_of("y ~ x + rare", data, family, {"x": stm.Flat()}).notices


def test_separation_of_the_reference_level_and_of_few_rows_among_many():
    data = simulate("logit", rows=30_000).assign(rare=lambda d: d.index.isin([7, 11]) * 1)
    data.loc[[7, 11], "y"] = 1
    assert "'rare'" in model_of("y ~ x + rare", data, "logit").notices[0]
    data.loc[data.h == 0, "y"] = 0
    assert "C(h)[T.1]" in model_of("y ~ x + C(h)", data, "logit").notices[0]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.integers(0, 10**6), st.integers(4, 25), st.booleans())
def test_separation_agrees_with_a_linear_programme(seed, rows, discrete):
    rng = np.random.default_rng(seed)
    A = rng.integers(-1, 3, (rows, 3)).astype(float) if discrete else rng.normal(0.6, 1, (rows, 3))
    best = optimize.linprog(-A.sum(axis=0), A_ub=-A, b_ub=np.zeros(rows), bounds=(-1, 1))
    assert bool(separating_columns(A, 3)) == (-best.fun > 1e-8)


def test_an_empty_end_category_needs_a_proper_prior():
    with pytest.raises(stm.PriorError, match="Nobody chose '4'"):
        priors = {"thresholds": stm.Flat()}
        model_of("y ~ x", simulate("ordered_logit"), "ordered_logit", priors, order=[0, 1, 2, 3, 4])


def test_the_poll_by_stan(engine):
    poll = stm.proportion(279, 509, prior=stm.Beta.from_moments(mean=0.491, sd=0.022)).update(3, 9)
    theta = poll.sample(seed=1, engine=engine)["theta"]
    assert abs(theta.mean() - poll.mean) < 0.1 * poll.sd
    assert theta.std() == pytest.approx(poll.sd, rel=0.1)


def test_labels_reach_transforms_and_the_reference_level_is_shown():
    formula, labels = "y ~ log(x) + C(h, Treatment(2))", {"x": "Income & more"}
    shown = str(fit(formula, simulate("logit"), "logit", labels=labels))
    assert "log(Income & more)" in shown and "Reference C(h, Treatment(2)) = 2" in shown


def test_auto_goes_by_the_models_size_and_yields_to_tuning():
    small, large = simulate("logit"), simulate("logit", rows=8000)
    quick, tuned = fit("y ~ x", large, "logit"), fit("y ~ x", large, "logit", adapt_delta=0.7)
    assert (fit("y ~ x", small, "logit").method, quick.method, tuned.method) == (
        "nuts",
        "laplace",
        "nuts",
    )
    assert_same_posterior(quick.summary(), tuned.summary())
