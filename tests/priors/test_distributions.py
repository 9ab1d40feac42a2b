import json
import pickle

import numpy as np
import pytest
from scipy import integrate, stats

from stanmodels import priors
from stanmodels.errors import PriorError
from stanmodels.priors import (
    Beta,
    Cauchy,
    ExpectedClusters,
    Exponential,
    Flat,
    Gamma,
    HalfNormal,
    InverseGamma,
    MultivariateNormal,
    Normal,
    StudentT,
    prior_from_dict,
)

PEERS = {
    Normal(1, 2.5): stats.norm(1, 2.5),
    StudentT(5, -1, 2): stats.t(5, -1, 2),
    Cauchy(1, 3): stats.cauchy(1, 3),
    HalfNormal(2): stats.halfnorm(scale=2),
    Exponential(4): stats.expon(scale=0.25),
    Gamma(2.5, 4): stats.gamma(2.5, scale=0.25),
    InverseGamma(3, 2): stats.invgamma(3, scale=2),
    Beta(2, 5): stats.beta(2, 5),
}
COV = np.array([[4, 1, 0.5], [1, 2, -0.3], [0.5, -0.3, 1]])


@pytest.mark.parametrize("prior", PEERS, ids=str)
def test_agrees_with_scipy(prior):
    peer, p = PEERS[prior], np.array([0, 1e-9, 0.1, 0.5, 0.77, 0.9999, 1])
    x = np.r_[peer.ppf(p[1:-1]), -3, 0, 1, 7]
    np.testing.assert_allclose(prior.logpdf(x), peer.logpdf(x))
    np.testing.assert_allclose(prior.pdf(x), peer.pdf(x))
    np.testing.assert_allclose(prior.cdf(x), peer.cdf(x))
    np.testing.assert_allclose(prior.log_survival(x), peer.logsf(x), atol=1e-15)
    np.testing.assert_allclose(prior.quantile(p), peer.ppf(p))
    assert prior.log_survival([-np.inf, np.inf]).tolist() == [0, -np.inf]
    assert isinstance(prior.logpdf(0.3), float) and np.isnan(prior.logpdf(np.nan))
    np.testing.assert_allclose(prior.mean, peer.mean())
    np.testing.assert_allclose(prior.sd, 2 if prior == HalfNormal(2) else peer.std())
    assert stats.kstest(prior.sample(np.random.default_rng(1), 5000), peer.cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("prior", "x"),
    [
        (Normal(-100, 1), 0),
        (StudentT(1000, -100, 1), 0),
        (HalfNormal(1), 60),
        (Gamma(300, 2), 1500),
        (InverseGamma(400, 2), 0.2),
        (Beta(30.5, 3000), 0.5),
    ],
    ids=str,
)
def test_tails_past_underflow(prior, x):
    peak = prior.logpdf(x)
    width = 60e-6 / (peak - prior.logpdf(x + 1e-6))
    area, _ = integrate.quad(lambda t: np.exp(prior.logpdf(t) - peak), x, x + width)
    assert peak < -750
    assert prior.log_survival(x) == pytest.approx(peak + np.log(area), abs=1e-7)


@pytest.mark.parametrize("prior", PEERS, ids=str)
def test_scaled(prior):
    if prior.support == "unit":
        assert prior.scaled(2) == Beta(0.5, 1.25)
    else:
        centre, p = prior.quantile(0.5 if prior.support == "real" else 0), [0.1, 0.8]
        assert prior.scaled(3).quantile(p) - centre == pytest.approx(
            3 * (prior.quantile(p) - centre)
        )


@pytest.mark.parametrize(
    "prior",
    [
        *PEERS,
        Flat(),
        ExpectedClusters(4),
        Normal(1 / 3, np.float64(0.1)),
        MultivariateNormal([1, 2, 3], cov=COV),
        MultivariateNormal([0, 0], precision=0),
    ],
    ids=str,
)
def test_round_trips(prior):
    stored = prior_from_dict(json.loads(json.dumps(prior.to_dict())))
    assert {stored, pickle.loads(pickle.dumps(prior)), eval(repr(prior), vars(priors))} == {prior}
    with pytest.raises(AttributeError):
        prior.mean = 3


def test_printing():
    assert str(Normal(-0.0, 2.5)) == "Normal(0, 2.5)"
    assert str(Gamma(1 / 3, 12345.6)) == "Gamma(0.3333, 12350)"
    assert (
        str(MultivariateNormal([0, 1], precision=0.1))
        == "MultivariateNormal([0, 1], precision=0.1)"
    )


@pytest.mark.parametrize("units", [np.ones(3), np.array([1e-9, 1, 1e9])])
@pytest.mark.parametrize("form", ["cov", "precision"])
def test_multivariate_normal_in_any_units(units, form):
    square = np.outer(units, units)
    matrix = COV * square if form == "cov" else np.linalg.inv(COV) / square
    prior = MultivariateNormal(units, **{form: matrix})
    draws = prior.sample(np.random.default_rng(1), 20_000)
    np.testing.assert_allclose(np.cov((draws / units).T), COV, atol=0.15)
    expected = stats.multivariate_normal(np.ones(3), COV).logpdf(draws[:5] / units)
    np.testing.assert_allclose(prior.logpdf(draws[:5]), expected)
    np.testing.assert_allclose(prior.scaled(2).cov, 4 * COV * square)
    assert prior.marginal(2).parameters == pytest.approx((units[2], units[2]))


def test_singular_precision():
    prior = MultivariateNormal([0, 0, 1], precision=[[1, -1, 0], [-1, 1, 0], [0, 0, 4]])
    assert not prior.proper and prior.logpdf([3, 1, 2]) == -4
    assert prior.marginal(0) == Flat()
    assert prior.marginal(2).parameters == pytest.approx((1, 0.5))
    assert MultivariateNormal([0, 0], cov=[4, 4]) == MultivariateNormal([0, 0], precision=0.25)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Normal(0, 0), "sd must be greater than 0"),
        (lambda: Normal(np.nan, 1), "mean must be one finite"),
        (lambda: Gamma("2", 1), "shape"),
        (lambda: Normal(0, 1).scaled(-1), "factor"),
        (lambda: Normal(0, 1).quantile(95), "from 0 to 1"),
        (lambda: Flat().sample(np.random.default_rng(1), 2), "improper"),
        (lambda: MultivariateNormal(0, cov=1), "vector"),
        (lambda: MultivariateNormal([0, 0]), "exactly one"),
        (lambda: MultivariateNormal([0, 0], cov=COV), "2 x 2"),
        (lambda: MultivariateNormal([0, 0], cov=[[1e-20, 1e-21], [0, 1e-20]]), "symmetric"),
        (lambda: MultivariateNormal([0, 0], cov=[[1, 1], [1, 1]]), "positive definite"),
        (lambda: MultivariateNormal([0, 0], precision=[1, -1e-30]), "semidefinite"),
        (lambda: MultivariateNormal([0, 0], precision=0).cov, "improper"),
        (lambda: prior_from_dict({"distribution": "normal"}), "Did you mean 'Normal'"),
        (lambda: prior_from_dict({"distribution": "Flat", "sd": 1}), "exactly"),
    ],
)
def test_refusals(build, message):
    with pytest.raises(PriorError, match=message):
        build()
