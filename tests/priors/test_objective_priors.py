"""Jeffreys', reference, maximum-entropy and mixture priors, and decisions."""

import numpy as np
import pandas as pd
import pytest
from fitting_tools import fit, simulate
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

import stanmodels as stm
from stanmodels.cli.prior_syntax import parse_prior
from stanmodels.priors import prior_from_dict


def test_jeffreys_prior_is_the_root_of_the_information():
    theta = np.array([0.01, 0.3, 0.9])
    np.testing.assert_allclose(
        stm.Beta.jeffreys().pdf(theta), (theta * (1 - theta)) ** -0.5 / np.pi
    )


@pytest.mark.parametrize("method", ["nuts", "gibbs"])
def test_the_reference_prior_gives_least_squares(method):
    data = simulate("normal", rows=12)
    result = fit("y ~ x", data, "normal", priors=stm.reference_prior(), method=method, draws=4000)
    line, draws = stats.linregress(data.x, data.y), result.draws()
    assert stats.kstest(draws.x, stats.t(10, line.slope, line.stderr).cdf).statistic < 0.02
    squares = ((data.y - line.intercept - line.slope * data.x) ** 2).sum()
    assert stats.kstest(squares / draws.sigma2, stats.chi2(10).cdf).statistic < 0.02
    with pytest.raises(stm.EvidenceError, match="improper"):
        result.marginal_likelihood()
    with pytest.raises(stm.PriorError, match="without effects"):
        result.update(". ~ . + (1 | g)")


def test_maximum_entropy_has_its_known_forms():
    assert stm.maximum_entropy(mean=1, sd=2) == stm.Normal(1, 2)
    assert stm.maximum_entropy(lower=0, mean=4) == stm.Exponential(0.25)
    assert stm.maximum_entropy(lower=0, upper=1) == stm.Beta(1, 1)
    cut, levels = stats.truncnorm(-0.5, 3, 1, 2), [0.001, 0.3, 0.99]
    known = [
        ({"lower": -1, "upper": 3}, stats.uniform(-1, 4)),
        ({"lower": 2, "mean": 5}, stats.expon(2, 3)),
        ({"lower": 2, "mean": 5, "sd": 3}, stats.expon(2, 3)),
        ({"lower": 0, "upper": 2, "mean": stats.truncexpon(2).mean()}, stats.truncexpon(2)),
        ({"lower": 0, "upper": 7, "mean": cut.mean(), "sd": cut.std()}, cut),
    ]
    for stated, exact in known:
        prior = stm.maximum_entropy(**stated)
        np.testing.assert_allclose(prior.quantile(levels), exact.ppf(levels), atol=1e-4)
        np.testing.assert_allclose(
            prior.pdf(exact.ppf(levels)), exact.pdf(exact.ppf(levels)), rtol=1e-4
        )
        assert prior_from_dict(prior.to_dict()) == prior and prior.pdf(-2) == 0


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.floats(-50, 50), st.floats(-3, 3), st.floats(0.03, 0.97), st.floats(0.05, 0.95))
def test_maximum_entropy_has_the_stated_moments(low, size, place, spread):
    width = 10**size
    mean, sd = low + place * width, spread * width * np.sqrt(place * (1 - place))
    prior = stm.maximum_entropy(lower=low, upper=low + width, mean=mean, sd=sd)
    x = np.linspace(low, low + width, 40_001)
    moments = [integrate.simpson(prior.pdf(x) * ((x - mean) / sd) ** k, x=x) for k in range(3)]
    np.testing.assert_allclose(moments, [1, 0, 1], atol=1e-4)


@pytest.mark.parametrize(
    "stated",
    [{}, {"lower": 0}, {"mean": 1}, {"lower": 0, "upper": 1, "sd": 0.1}, {"lower": 1, "upper": 0},
     {"lower": 0, "mean": -1}, {"lower": 0, "mean": 1, "sd": 2},
     {"lower": 0, "upper": 1, "mean": 0.5, "sd": 0.5}],
)  # fmt: skip
def test_what_has_no_maximum_is_refused(stated):
    with pytest.raises(stm.PriorError):
        stm.maximum_entropy(**stated)


SEPARATE = stm.Mixture([stm.Normal(-0.1, 0.02), stm.Normal(0.9, 0.03)], [0.7, 0.3])


@pytest.mark.parametrize(
    ("row", "prior"),
    [
        ("x", stm.maximum_entropy(lower=0.5, upper=3, mean=1)),
        ("x", stm.maximum_entropy(upper=0.3, mean=-1, sd=0.8)),
        ("x", SEPARATE),
        ("x", stm.Mixture([stm.Normal(0, 0.01), stm.Cauchy(0, 1)])),
        ("sigma", stm.maximum_entropy(lower=1.2, upper=2)),
        ("sigma", stm.Mixture([stm.Normal(0, 0.5), stm.Normal(1.5, 0.2)])),
    ],
    ids=str,
)
def test_a_regression_under_them_is_that_of_quadrature(row, prior, engine, tmp_path):
    x = np.linspace(-1, 1, 30)
    data = pd.DataFrame(
        {"x": x, "y": 0.4 * x + np.tile([1, -1, -1, 1, 1, -1], 5) * np.sign(x) ** 2}
    )
    priors = {"x": stm.Normal(0.4, 1e-4), "sigma": 1} | {row: prior}
    result = fit("y ~ 0 + x", data, "normal", priors=priors, engine=engine, draws=2000)
    grid = np.linspace(-4 if row == "x" else 0.01, 4, 80_001)
    slope, sigma = (grid, 1) if row == "x" else (0.4, grid)
    joint = stats.norm.logpdf(data.y.to_numpy()[:, None], x[:, None] * slope, sigma).sum(axis=0)
    joint += prior.logpdf(grid) - (prior.log_survival(0) if row == "sigma" else 0)
    exact = np.cumsum(special.softmax(joint))
    assert result.converged
    assert stats.kstest(result.draws()[row], lambda at: np.interp(at, grid, exact)).statistic < 0.04
    result.save(tmp_path / "fit.nc")
    evidence = stm.load(tmp_path / "fit.nc").marginal_likelihood()
    total = special.logsumexp(joint) + np.log(grid[1] - grid[0])
    assert evidence.log == pytest.approx(total, abs=4 * evidence.se + 0.002)


def test_too_many_components_are_refused():
    with pytest.raises(stm.LimitError, match="combinations"):
        fit("y ~ C(g)", simulate("logit"), "logit", priors={"coefficients": SEPARATE})


def test_a_mixture_is_the_average_of_its_components():
    mixed, rng = stm.Mixture([stm.HalfNormal(1), stm.Gamma(9, 2)], [1, 3]), np.random.default_rng(1)
    draws = mixed.sample(rng, 200_000)
    assert (mixed.mean, mixed.sd) == pytest.approx((draws.mean(), draws.std()), abs=0.01)
    assert mixed.cdf(2) == pytest.approx(
        0.25 * stats.halfnorm.cdf(2) + 0.75 * stats.gamma.cdf(4, 9)
    )
    assert mixed.cdf(mixed.quantile([0.01, 0.6])) == pytest.approx([0.01, 0.6])
    assert parse_prior("x=Mixture([HalfNormal(1), Gamma(9, 2)], [1, 3])")[1] == mixed
    assert parse_prior("x=maximum_entropy(lower=0, mean=2)")[1] == stm.Exponential(0.5)
    with pytest.raises(stm.PriorError, match="same support"):
        stm.Mixture([stm.Normal(0, 1), stm.Beta(1, 1)])


def test_a_proportion_under_a_mixture_is_exact():
    prior = stm.Mixture([stm.Beta(30, 70), stm.Beta(70, 30)], [0.7, 0.3])
    poll, grid = stm.proportion(6, 10, prior).update(5, 9), np.linspace(0, 1, 200_001)
    joint = prior.pdf(grid) * stats.binom.pmf(6, 10, grid) * stats.binom.pmf(5, 9, grid)
    shares = joint / joint.sum()
    assert poll.marginal_likelihood().log == pytest.approx(np.log(np.trapezoid(joint, grid)))
    assert poll.probability("theta > 0.5") == pytest.approx(shares[grid > 0.5].sum(), abs=1e-5)
    assert poll.predictive(4)[3] == pytest.approx(shares @ stats.binom.pmf(3, 4, grid))
    starts = np.linspace(1e-4, 0.0499, 200)
    widths = poll.posterior.quantile(starts + 0.95) - poll.posterior.quantile(starts)
    assert np.ptp(poll.hpd()) == pytest.approx(widths.min(), abs=1e-4)
    assert "Mixture" in str(poll) and poll.plot().axes


def test_the_best_estimates_are_the_mean_and_a_quantile():
    poll, grid = stm.proportion(2, 10), np.arange(100) / 200
    squared = stm.decide(poll, grid, lambda guess, theta: (guess - theta) ** 2)
    assert squared.action == 0.25 and squared.expected_loss.min() == pytest.approx(
        poll.sd**2, rel=1e-3
    )
    uneven = stm.decide(poll, grid, lambda guess, x: 3 * (x - guess) if x > guess else guess - x)
    assert uneven.action == pytest.approx(stats.beta.ppf(0.75, 3, 9), abs=0.003)


def test_a_decision_takes_any_draws_and_their_warning():
    result = fit("y ~ x + d", simulate("logit"), "logit")
    chances = result.expected({"d": [0, 1]})
    choice = stm.decide(chances, [0, 1], lambda d, chance: -chance[d])
    assert choice.action == 1 and list(-choice.expected_loss) == pytest.approx(
        list(chances.summary()["mean"])
    )
    assert choice.table.p_best[1] == pytest.approx(result.probability("d > 0"))
    assert str(stm.decide(result.update(draws=10), ["ab"], lambda _, x: x["d"])).startswith(
        "NOT CONV"
    )
    with pytest.raises(stm.ModelError, match="one finite number"):
        stm.decide(chances, [0], lambda *_: np.nan)
