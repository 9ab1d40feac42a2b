"""The grid, the filter and the marginal likelihood against enumeration, on simulated data."""

import numpy as np
import pytest
from dirichlet.enumeration import log_terms, partitions
from scipy import stats
from scipy.special import gammaln, log_ndtr, logsumexp

from stanmodels.errors import EvidenceError
from stanmodels.models.regression.dirichlet.gibbs_chain import GibbsPriors, collapsed_gibbs
from stanmodels.models.regression.dirichlet.particle_filter import log_likelihood
from stanmodels.models.regression.dirichlet.proposal import Proposal
from stanmodels.models.regression.dirichlet.quadrature import quadrature
from stanmodels.models.regression.dirichlet.urn_sampling import urn_evidence

Y = np.array([-2.0, -1.6, 0.1, 1.9, 2.2])


def normal(y, sd):
    sd = np.reshape(sd, (-1, 1))
    return lambda grid: -0.5 * ((y[:, None] - grid) / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi))


def probit(grid):
    ones = np.array([0, 3, 20, 38, 40, 40])[:, None]
    return ones * log_ndtr(grid) + (40 - ones) * log_ndtr(-grid)


def poisson(grid):
    return stats.poisson.logpmf(np.array([0, 0, 2, 30, 900, 950])[:, None], np.exp(grid))


CASES = {
    "plain": (2.0, normal(Y, 0.7), (-15, 15)),
    "tiny tau": (1e-3, normal(Y, 0.7), (-0.01, 0.01)),
    "huge tau": (1e4, normal(Y, 0.7), (-15, 15)),
    "far beyond five tau": (1.0, normal(Y + 15, 0.3), (0, 25)),
    "far only together": (0.1, normal(np.full(6, 30.0), 1.0), (-1, 4)),
    "sharp and blunt units": (2.0, normal(Y, [0.02, 1, 3, 0.02, 0.5]), (-15, 15)),
    "probit with one-sided units": (20.0, probit, (-150, 150)),
    "poisson": (4.0, poisson, (-30, 10)),
}


@pytest.mark.parametrize(("tau", "likelihood", "span"), CASES.values(), ids=CASES)
def test_the_grid_integrates_every_cluster(tau, likelihood, span):
    grid, fine = quadrature(tau, likelihood), np.linspace(*span, 20_001)
    n = len(grid.log_likelihood)
    members = (np.arange(1, 2**n)[:, None] >> np.arange(n)) & 1
    base = stats.norm.logpdf(fine, 0, tau) + np.log(fine[1] - fine[0])
    exact = logsumexp(members @ likelihood(fine) + base, axis=1)
    assert grid.resolved
    found = logsumexp(members @ grid.log_likelihood + grid.log_base, axis=1)
    assert found == pytest.approx(exact, abs=2e-3)


@pytest.mark.parametrize(("tau", "likelihood", "span"), CASES.values(), ids=CASES)
def test_the_filter_is_unbiased_even_with_three_particles(tau, likelihood, span):
    rng = np.random.default_rng(1)
    exact = logsumexp(log_terms(1.3, tau, likelihood, np.linspace(*span, 20_001)))
    ratios = np.exp([log_likelihood(1.3, tau, likelihood, rng, 3) - exact for _ in range(400)])
    assert abs(ratios.mean() - 1) < 4 * ratios.std() / 20 + 2e-3
    assert ratios.std() / 20 < 0.1


def test_the_filter_makes_room_for_many_clusters():
    y = np.linspace(-2, 2, 40)
    alone = stats.norm.logpdf(y, 0, np.hypot(1, 0.005)).sum()
    exact = alone - np.log(np.arange(1, 41)).sum()
    found = log_likelihood(1.0, 1.0, normal(y, 0.005), np.random.default_rng(1), 4)
    assert found == pytest.approx(exact, abs=0.01)


def test_with_everything_fixed_the_evidence_is_the_likelihood():
    likelihood = normal(Y, 0.7)
    exact = logsumexp(log_terms(1.3, 2.0, likelihood, np.linspace(-15, 15, 2001)))
    found = urn_evidence(
        np.zeros((4, 100, 0)),
        lambda _: 0.0,
        lambda _: (1.3, 2.0, likelihood),
        np.random.default_rng(1),
    )
    assert found.log == pytest.approx(exact, abs=4 * found.se + 1e-3)


def funnel_prior(point):
    return -0.5 * ((point[0] / 10) ** 2 + point[1] ** 2) - np.log(20 * np.pi)


def funnel_conditional(point):
    return 1.3, np.exp(point[1]), normal(Y - point[0], 0.7)


@pytest.fixture(scope="module")
def funnel_draws():
    priors = GibbsPriors(
        coefficient_mean=np.zeros(1),
        coefficient_precision=np.eye(1) / 100,
        precision=1.3,
        base_sd=lambda u: -0.5 * u**2,
        sigma=0.7,
    )
    rng = np.random.default_rng(1)
    chain = collapsed_gibbs(
        "normal",
        np.ones((5, 1)),
        Y,
        0,
        np.zeros(5),
        np.arange(5),
        5,
        priors,
        rng,
        draws=2000,
        warmup=100,
    )
    return np.c_[chain.coefficients, np.log(chain.base_sd)][None]


@pytest.mark.parametrize("location", [(), (0,)])
def test_the_evidence_matches_enumeration_in_a_funnel(funnel_draws, location):
    log_tau, terms = np.linspace(-5, 5, 41), []
    for partition in partitions(5):
        members = (np.array(partition)[:, None] >> np.arange(5)) & 1
        urn = len(partition) * np.log(1.3) + gammaln(members.sum(axis=1)).sum()
        urn += gammaln(1.3) - gammaln(1.3 + 5)
        for u in log_tau:
            cov = 100 + 0.49 * np.eye(5) + np.exp(2 * u) * members.T @ members
            terms.append(urn + stats.multivariate_normal.logpdf(Y, cov=cov) + stats.norm.logpdf(u))
    rng = np.random.default_rng(1)
    found = urn_evidence(funnel_draws, funnel_prior, funnel_conditional, rng, location=location)
    assert found.se < 0.03
    assert found.log == pytest.approx(logsumexp(terms) + np.log(0.25), abs=4 * found.se)


def test_the_proposal_density_is_that_of_its_draws():
    rng = np.random.default_rng(1)
    target = stats.multivariate_normal([1, 2, 0], [[2, 1.8, 0], [1.8, 2, 0.1], [0, 0.1, 0.3]])
    proposal = Proposal(target.rvs(2000, rng), [0, 1], lambda point: np.exp(point[2]))
    points, log_density = proposal.draw(20_000, rng)
    assert np.exp(target.logpdf(points) - log_density).mean() == pytest.approx(1, abs=0.02)


def test_untrustworthy_numbers_are_refused(funnel_draws, monkeypatch):
    monkeypatch.setattr("stanmodels.models.regression.dirichlet.urn_sampling._MAX_PROPOSALS", 6000)
    rng = np.random.default_rng(1)
    with pytest.raises(EvidenceError, match="more draws"):
        urn_evidence(funnel_draws[:, :20], funnel_prior, funnel_conditional, rng)
    with pytest.raises(EvidenceError, match="not trustworthy"):
        urn_evidence(funnel_draws / 30, funnel_prior, funnel_conditional, rng)
    with pytest.raises(EvidenceError, match="dp_sd"):
        log_likelihood(1.0, 1.0, normal(Y * 100, 0.1), rng)
