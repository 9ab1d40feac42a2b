import numpy as np
import pandas as pd
import pytest
from fitting_tools import assert_same_posterior, fit, simulate
from scipy import integrate, special, stats

import stanmodels as stm
from stanmodels.analysis.evidence import estimators
from stanmodels.numerics.evidence import Evidence

DATA = simulate("normal", rows=40)
PRIORS = {"Intercept": stm.Normal(0, 3), "coefficients": stm.Normal(0, 0.4), "sigma": 1.1}


def exact_evidence(columns, scale=0.4, sigma=1.1):
    X = DATA[columns].to_numpy()
    covariance = 9 + scale**2 * X @ X.T + sigma**2 * np.eye(len(X))
    return stats.multivariate_normal.logpdf(DATA.y, cov=covariance)


@pytest.fixture(scope="module")
def small():
    return fit("y ~ x", DATA, "normal", priors=PRIORS)


@pytest.fixture(scope="module")
def large():
    return fit("y ~ x + d", DATA, "normal", priors=PRIORS)


@pytest.mark.parametrize("method", ["bridge", "bridge_normal", "chib", "chib_jeliazkov"])
@pytest.mark.parametrize(
    "stated",
    [{"sigma2": stm.InverseGamma(2, 3)}, {"sigma": stm.Cauchy(1, 2)}, {"sigma": 1.1}],
    ids=str,
)
def test_normal_evidence_against_quadrature(method, stated):
    ((name, prior),) = stated.items()
    priors = {key: PRIORS[key] for key in ("Intercept", "coefficients")} | stated
    expected = exact_evidence(["x"])
    if not isinstance(prior, float):
        power = 0.5 if name == "sigma2" else 1

        def ratio(value):
            return np.exp(exact_evidence(["x"], sigma=value**power) - expected) * prior.pdf(value)

        expected += np.log(integrate.quad(ratio, 0.2, 6)[0]) - prior.log_survival(0)
    evidence = fit("y ~ x", DATA, "normal", priors=priors).marginal_likelihood(method)
    assert abs(evidence.log - expected) < 4 * evidence.se + 1e-6 and evidence.se < 0.04


def test_a_binomial_against_the_beta_function():
    data = pd.DataFrame({"y": [3, 5, 1], "n": [10, 9, 4]})
    grid = np.linspace(-8, 8, 4001)
    joint = stats.binom.pmf(data.y, data.n, special.expit(grid)[:, None]).prod(1) * stats.norm.pdf(
        grid, 0, 2
    )
    evidence = fit(
        "y ~ 1", data, "binomial", priors={"Intercept": stm.Normal(0, 2)}
    ).marginal_likelihood()
    assert evidence.log == pytest.approx(np.log(np.trapezoid(joint, grid)), abs=0.01)


def test_bayes_factors_and_their_sensitivity(small, large):
    def exact(scale):
        return exact_evidence(["x", "d"], scale) - exact_evidence(["x"], scale)

    factor = stm.bayes_factor(large, small)
    assert factor.log == pytest.approx(exact(0.4), abs=0.02)
    assert factor.sensitivity == pytest.approx(
        {"halved": exact(0.2), "doubled": exact(0.8)}, abs=0.06
    )
    assert large.savage_dickey("d").log == pytest.approx(exact(0.4), abs=0.03)
    table = stm.compare({"small": small, "large": large}, prior_odds={"small": 3, "large": 1})
    row = table.loc["large"]
    assert row.probability == pytest.approx(1 / (1 + 3 * np.exp(-exact(0.4))), abs=0.01)
    assert row.probability == pytest.approx(factor.probability(prior_odds=1 / 3))
    assert (row.log_bf_halved, row.log_bf_doubled) == pytest.approx(
        (exact(0.2), exact(0.8)), abs=0.06
    )
    assert "leaves out one case" in str(table)


def test_savage_dickey_in_the_tail(anes):
    full, without = (
        fit(formula, anes, "logit") for formula in ("vote ~ age + income", "vote ~ age")
    )
    expected = stm.bayes_factor(full, without, sensitivity=False).log
    assert expected > 10
    assert full.savage_dickey("income").log == pytest.approx(expected, abs=0.1)


def exact_loo(covariance):
    precision = np.linalg.inv(covariance)
    variance = 1 / np.diag(precision)
    return stats.norm.logpdf(precision @ DATA.y.to_numpy() * variance, 0, np.sqrt(variance))


def test_loo_against_the_closed_form_and_arviz():
    import arviz_stats
    import xarray

    small = fit("y ~ x", DATA, "normal", priors=PRIORS, draws=25_000)  # one row is influential
    loo = small.loo()
    expected = exact_loo(9 + 0.16 * np.outer(DATA.x, DATA.x) + 1.21 * np.eye(40))
    np.testing.assert_allclose(loo.pointwise.elpd, expected, atol=0.03)
    tree = small.idata.copy()
    tree["log_likelihood"] = xarray.Dataset(
        {"y": (("chain", "draw", "row"), small.log_likelihood())}
    )
    theirs = arviz_stats.loo(tree, pointwise=True)
    se = np.sqrt(40 * theirs.elpd_i.values.var(ddof=1))  # as in ArviZ 1; 0.8 divides by n
    assert (loo.elpd, loo.se, loo.p_loo) == pytest.approx((theirs.elpd, se, theirs.p), abs=0.01)


@pytest.mark.parametrize(
    ("family", "term"),
    [("probit", "(1 | g)"), ("poisson", "(1 | g)"), ("poisson", "dp(g)"), ("poisson", "dp()")],
)
@pytest.mark.slow
def test_loo_with_effects_is_a_ratio_of_marginal_likelihoods(family, term):
    data = simulate(family, rows=24, groups=8, group_sd=1)
    priors = {"Intercept": stm.Normal(0, 2)}
    full, rest = (fit(f"y ~ {term}", rows, family, priors=priors) for rows in (data, data[1:]))
    expected = full.marginal_likelihood().log - rest.marginal_likelihood().log
    assert full.loo().pointwise.elpd.iloc[0] == pytest.approx(expected, abs=0.08)


def test_subsampled_loo(anes):
    result = fit("PID ~ selfLR + age", anes, "ordered_logit")
    sampled = result.loo(subsample=100)
    assert 0 < sampled.subsampling_se < 1
    assert abs(sampled.elpd - result.loo().elpd) < 4 * sampled.subsampling_se


def test_an_outlier_trips_the_pareto_check():
    data = DATA.copy()
    data.loc[0, ["x", "y"]] = 400.5, -30
    assert "unreliable" in str(fit("y ~ x", data, "normal").loo())


COUNTS = simulate("binomial").sort_values("y", ignore_index=True).assign(m=lambda d: d.n + 1)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"priors": {"x": stm.Flat()}}, "improper"),
        ({"data": COUNTS[1:]}, "different rows"),
        ({"formula": "n ~ x", "trials": "m"}, "outcomes differ"),
        ({"data": COUNTS.assign(y=COUNTS.y // 2)}, "recoded or transformed"),
        ({"frequency_weights": "w"}, "weights differ"),
        ({"trials": "m"}, "trials differ"),
        ({"family": "normal"}, "density and the other a probability mass"),
        ({"method": "metropolis", "thin": 1, "draws": 30}, "did not converge"),
        ({"prior_only": True}, "prior alone"),
    ],
)
def test_refusals(other, message):
    base = {"formula": "y ~ x", "data": COUNTS, "family": "binomial"}
    fits = fit(**base), fit(**base | other)
    with pytest.raises(stm.EvidenceError, match=message):
        stm.bayes_factor(*fits)
    with pytest.raises(stm.EvidenceError, match=message):
        stm.compare(fits)


def test_a_transformed_outcome_is_refused(small):
    with pytest.raises(stm.EvidenceError, match="transformed"):
        stm.bayes_factor(small, fit("I(y / 10) ~ x", DATA, "normal"))


@pytest.mark.parametrize("renumber", [False, True])
def test_different_rows_in_equal_number_with_equal_outcomes(renumber):
    parts = [COUNTS.drop(index=row) for row in (0, 1)]
    assert COUNTS.y[0] == COUNTS.y[1]
    parts = [part.reset_index(drop=True) if renumber else part for part in parts]
    with pytest.raises(stm.EvidenceError, match="different rows"):
        stm.compare([fit("y ~ x", part, "binomial") for part in parts])


def test_the_same_rows_in_another_guise_are_accepted(small):
    shuffled = fit("y ~ x", DATA.sample(frac=1, random_state=0), "normal", priors=PRIORS)
    table = stm.compare([small, shuffled])
    assert abs(table.log_bayes_factor.iloc[1]) < 0.02 and table.elpd_diff_se.iloc[1] < 0.1
    gappy = DATA.assign(x=DATA.x.mask(DATA.index == 3))
    renumbered = gappy.dropna().reset_index(drop=True).assign(x=lambda d: d.x / 10)
    assert (
        abs(stm.bayes_factor(fit("y ~ x", gappy, "normal"), fit("y ~ x", renumbered, "normal")).log)
        < 0.03
    )


@pytest.mark.parametrize("words", [False, True])
def test_common_rows(words):
    data, scale = simulate("ordered_logit", rows=80), ["None", "Little", "Some", "Much"]
    data = data.assign(x=data.x.mask(data.index == 0), o=data.o.mask(data.index == 1))
    options = {"order": scale} if words else {}
    data["y"] = np.array(scale)[data.y] if words else data.y
    fits = {name: fit(f"y ~ {name}", data, "ordered_logit", **options) for name in "xo"}
    with pytest.raises(stm.EvidenceError, match="common_rows"):
        stm.compare(fits)
    common = stm.common_rows(fits)
    direct = fit("y ~ x", data.dropna(), "ordered_logit", **options)
    assert_same_posterior(common["x"].summary(), direct.summary())
    assert stm.compare(common).probability.sum() == pytest.approx(1)


def test_more_draws_are_taken_and_failure_gives_no_number(small, monkeypatch):
    assert small.marginal_likelihood(target_se=1e-5).se < small.marginal_likelihood().se / 3
    monkeypatch.setattr(estimators, "_bridge", lambda *_, **__: Evidence(-1.0, np.inf, "bridge"))
    with pytest.raises(stm.EvidenceError, match="did not converge"):
        small.marginal_likelihood(seed=2)


def exact_posterior(scale):
    X = np.column_stack([np.ones(40), DATA.x, DATA.d])
    covariance = np.linalg.inv(X.T @ X / 1.21 + np.diag([1 / 9, scale**-2, scale**-2]))
    moments = {
        "mean": covariance @ X.T @ DATA.y.to_numpy() / 1.21,
        "sd": np.diag(covariance) ** 0.5,
    }
    return pd.DataFrame(moments, ["Intercept", "x", "d"])


def test_sensitivity_of_estimates(large):
    result = large.sensitivity(scales=[0.02, 0.8])
    for name, scale, how in [
        ("scales x 0.02", 0.008, "refitted"),
        ("scales x 0.8", 0.32, "reweighted"),
    ]:
        table = result.summary().xs(name, level="prior")
        assert set(table.how) == {how}
        assert_same_posterior(table, exact_posterior(scale))
    assert "largest shift" in str(result) and result.plot().axes
    named = large.sensitivity({"wide": {"coefficients": stm.Normal(0, 5)}}).summary()
    assert_same_posterior(named.xs("wide", level="prior"), exact_posterior(5))


def test_common_rows_keep_the_specification(anes):
    data = anes.astype(float)
    data.loc[0, "age"] = data.loc[1, "educ"] = np.nan
    options = {"order": [1, 0], "labels": {"selfLR": "Ideology"}, "seed": 1, "engine": "embedded"}
    fits = {x: stm.fit(f"vote ~ selfLR + {x}", data, "logit", **options) for x in ("age", "educ")}
    refit = stm.common_rows(fits)["age"]
    before, after = (one.summary().loc["selfLR", "mean"] for one in (fits["age"], refit))
    assert before < 0 and after == pytest.approx(before, abs=0.02) and "Ideology" in str(refit)
