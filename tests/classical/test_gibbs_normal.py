"""The normal model's Gibbs sampler and Chib's estimate, on simulated data."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax

from stanmodels.classical import gibbs_normal as module
from stanmodels.classical.chib import chib_normal
from stanmodels.classical.gibbs_normal import gibbs_normal
from stanmodels.errors import EvidenceError, ModelError, PriorError
from stanmodels.numerics.mixing import ess_bulk, mcse_mean

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def simulated(rows=12, dim=3):
    rng = np.random.default_rng(0)
    X = np.column_stack([np.ones(rows), rng.normal(2, 1, (rows, dim - 1))])
    y = X @ rng.normal(size=dim) + rng.normal(0, 2, rows)
    weights = rng.integers(1, 4, rows) if rows > dim else np.ones(rows, dtype=int)
    return X, y, weights, np.linspace(-1, 1, dim), np.eye(dim) + 0.3


def sample(*model, seed=1, chains=2, draws=2000):
    rng = np.random.default_rng(seed)
    return np.stack(
        [gibbs_normal(*model, rng, draws=draws, warmup=50).draws for _ in range(chains)]
    )


def by_quadrature(X, y, weights, mean, precision, variances, log_masses):
    """Given the variance, y is multivariate normal. Returns the evidence and the posterior mean."""
    X, y, cov = X.repeat(weights, axis=0), y.repeat(weights), np.linalg.inv(precision)
    values, vectors = np.linalg.eigh(X @ cov @ X.T)
    rotated, spread = (y - X @ mean) @ vectors, values + variances[:, None]
    joint = stats.norm.logpdf(rotated, 0, np.sqrt(spread)).sum(axis=1) + log_masses
    means = mean + (rotated / spread) @ vectors.T @ X @ cov
    return logsumexp(joint), softmax(joint) @ np.column_stack([means, variances])


PRIORS = {
    "conjugate": ((2.0, 5.0), stats.invgamma(2, scale=5)),
    "weak": (lambda v: np.log(0.2) - 0.2 * v, stats.expon(scale=5)),
    "strong": (
        lambda v: -0.5 * ((v - 30) / 0.01) ** 2 - np.log(0.01 * np.sqrt(2 * np.pi)),
        stats.norm(30, 0.01),
    ),
    "bounded": (lambda v: 0.0 if 40 < v < 41 else -np.inf, stats.uniform(40, 1)),
}


@pytest.mark.parametrize("shape", [(12, 3), (4, 6)])
@pytest.mark.parametrize("name", PRIORS)
def test_posterior_and_evidence_match_quadrature(name, shape):
    model, (prior, distribution) = simulated(*shape), PRIORS[name]
    edges = np.geomspace(*distribution.ppf([1e-9, 1 - 1e-9]), 5001)
    grid = np.sqrt(edges[1:] * edges[:-1])
    log_evidence, mean = by_quadrature(
        *model, grid, distribution.logpdf(grid) + np.log(np.diff(edges))
    )
    # With more coefficients than rows, a variance that may be near zero makes the ordinate noisy.
    draws = sample(*model, prior, draws=20000 if (name, shape) == ("weak", (4, 6)) else 2000)
    assert (np.abs(draws.mean(axis=(0, 1)) - mean) < 4 * mcse_mean(draws)).all()
    assert ess_bulk(draws).min() > 500
    result = chib_normal(*model, prior, draws[..., -1])
    assert abs(result.log - log_evidence) < 4 * result.se + 1e-5 < 0.1


def test_a_fixed_variance_is_exact():
    model = simulated()
    log_evidence, mean = by_quadrature(*model, np.array([2.5]), 0)
    draws = sample(*model, 2.5)
    result = chib_normal(*model, 2.5, draws[..., -1])
    assert (result.log, result.se) == (pytest.approx(log_evidence, abs=1e-9), 0)
    assert (draws[..., -1] == 2.5).all()
    assert (np.abs(draws.mean(axis=(0, 1)) - mean)[:-1] < 4 * mcse_mean(draws)[:-1]).all()


def test_flat_priors_give_students_t_on_raw_years_and_incomes():
    rng = np.random.default_rng(2)
    year, income = np.arange(1990.0, 2020), rng.normal(5e10, 1e10, 30)
    X = np.column_stack([np.ones(30), year, year**2, income])
    y = 1e8 + 3 * year + income / 1e9 + rng.normal(size=30)
    lengths = np.linalg.norm(X, axis=0)
    inverse = np.linalg.pinv(X / lengths) / lengths[:, None]
    estimate = inverse @ (y - 1e8)
    squares = ((y - 1e8 - X @ estimate) ** 2).sum()
    estimate[0] += 1e8
    draws = sample(X, y, np.ones(30), np.zeros(4), np.zeros((4, 4)), (0, 0), chains=1, draws=20000)[
        0
    ]
    t = (draws[:, :4] - estimate) / np.sqrt(squares / 26 * (inverse**2).sum(axis=1))
    assert stats.kstest(t, stats.t(26).cdf).statistic.max() < 0.015
    assert stats.kstest(squares / draws[:, 4], stats.chi2(26).cdf).statistic < 0.015


def test_blocks_give_the_plain_loops_chain(monkeypatch):
    model = (*simulated(5, 4), (1.0, 1.0))
    blocked = sample(*model, draws=700)
    monkeypatch.setattr(module, "BLOCK", 1)
    np.testing.assert_allclose(blocked, sample(*model, draws=700), rtol=1e-7, atol=1e-7)


def test_reported_error_is_the_spread_over_seeds():
    model = (*simulated(), (2.0, 5.0))
    results = [chib_normal(*model, sample(*model, seed=s, draws=400)[..., -1]) for s in range(50)]
    assert 1 / 1.5 < np.std([r.log for r in results]) / np.mean([r.se for r in results]) < 1.5


@pytest.mark.parametrize("prior", [(0, 0), PRIORS["weak"][0]])
@pytest.mark.parametrize("shape", [(12, 3), (4, 6)])
def test_an_exact_fit_is_refused_where_the_variance_would_collapse(prior, shape):
    X, _, weights, mean, precision = simulated(*shape)
    model = (X, X.sum(axis=1), 3 * weights, mean, precision)
    with pytest.raises(ModelError, match="exactly"):
        sample(*model, prior)
    assert sample(*model, lambda v: -3 * np.log(v) - 1 / v, draws=100)[..., -1].min() > 1e-3


def test_improper_models_are_refused():
    X, y, weights, mean, precision = simulated()
    variances = np.linspace(1, 2, 20).reshape(2, 10)
    with pytest.raises(EvidenceError, match="flat prior"):
        chib_normal(X, y, weights, mean, np.diag([0.0, 1, 1]), (1, 1), variances)
    with pytest.raises(EvidenceError, match="improper"):
        chib_normal(X, y, weights, mean, precision, (0, 0), variances)
    with pytest.raises(ModelError, match="collinear"):
        sample(X[:, [0, 1, 1]], y, weights, mean, 0 * precision, (1, 1))
    with pytest.raises(ModelError, match="improper"):
        sample(X[:3], y[:3], np.ones(3), mean, 0 * precision, (0, 0))
    with pytest.raises(PriorError, match="semi-definite"):
        sample(X, y, weights, mean, -precision, (1, 1))
