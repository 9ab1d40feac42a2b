"""The sampler against sums over every partition, on small simulated data."""

from dataclasses import replace

import numpy as np
import pytest
from dirichlet.enumeration import partitions
from scipy import stats
from scipy.special import gammaln, ndtr, softmax

from stanmodels.errors import ModelError, PriorError
from stanmodels.models.regression.dirichlet.gibbs_chain import GibbsPriors, collapsed_gibbs
from stanmodels.models.regression.dirichlet.gibbs_clusters import split_or_merge
from stanmodels.models.regression.dirichlet.gibbs_regression import log_interval, truncated_normal
from stanmodels.models.regression.dirichlet.partitions import count_clusters

UNIT = np.array([0, 1, 2, 3, 0, 1, 2, 0])
X1 = np.array([2.0, 1.0, 3.0, 2.5, 1.5, 1.0, 3.0, 0.5])
OFFSET = np.linspace(-0.4, 0.6, 8)


def log_normal(log_value):
    return -0.5 * (log_value / 0.5) ** 2


def priors_for(p, thresholds=0):
    return GibbsPriors(
        coefficient_mean=np.full(p, 0.2),
        coefficient_precision=np.eye(p) * 2,
        threshold_mean=np.linspace(0, 1, thresholds),
        threshold_sd=np.ones(thresholds),
        sigma=log_normal,
        precision=log_normal,
        base_sd=log_normal,
    )


def sample(outcome, X, y, categories, unit, priors, draws=6000):
    rng, units = np.random.default_rng(1), unit.max() + 1
    offset = OFFSET[: len(y)]
    return collapsed_gibbs(
        outcome, X, y, categories, offset, unit, units, priors, rng, draws=draws, warmup=100
    )


def exact_moments(outcome, X, y, unit, priors, count=200_000):
    """Weigh prior draws of the parameters and atoms, summing over the partitions."""
    rng, units = np.random.default_rng(2), unit.max() + 1
    beta = rng.normal(0.2, 0.5**0.5, (count, X.shape[1]))
    cuts = rng.normal(priors.threshold_mean, 1, (count, len(priors.threshold_mean)))
    sigma, m, tau = np.exp(rng.normal(0, 0.5, (3, count)))
    atoms = rng.normal(size=(count, units)) * tau[:, None]
    inner = cuts if cuts.size else np.zeros((count, 1))
    edges = np.c_[np.full(count, -np.inf), inner, np.full(count, np.inf)]
    eta = beta @ X.T + OFFSET[: len(y)]
    at_atom = [
        stats.norm.pdf(y, mean, sigma[:, None])
        if outcome == "normal"
        else ndtr(edges[:, y + 1] - mean) - ndtr(edges[:, y] - mean)
        for mean in (eta + atom[:, None] for atom in atoms.T)
    ]
    common = np.exp(gammaln(m) - gammaln(m + units)) * (np.diff(cuts) > 0).all(axis=1)
    sums, total = 0, 0
    for partition in partitions(units):
        weight = common * m ** len(partition)
        sizes = np.array([mask.bit_count() for mask in partition])
        for c, mask in enumerate(partition):
            weight *= at_atom[c][:, (mask >> unit) & 1 == 1].prod(1) * np.exp(gammaln(sizes[c]))
        mean_of_g = atoms[:, : len(sizes)] @ sizes / (units + m)
        columns = np.c_[beta, cuts, m, tau, np.full(count, len(sizes)), atoms[:, 0], sigma]
        sums += np.r_[weight @ columns, weight @ columns**2, weight @ mean_of_g]
        total += weight.sum()
    mean, square = np.split(sums[:-1] / total, 2)
    return mean, np.sqrt(square - mean**2), sums[-1] / total


@pytest.mark.parametrize(
    ("outcome", "X", "y", "categories", "unit"),
    [
        ("normal", np.c_[np.ones(8), X1], [2.1, -1, 1, 0.3, 2.6, 0, 1.9, 1.2], 0, UNIT),
        ("normal", np.ones((4, 1)), [2.5, -1.5, 2.0, 0.3], 0, np.arange(4)),
        ("probit", np.c_[X1, np.ones(8)], [1, 0, 1, 1, 1, 0, 0, 1], 2, UNIT),
        ("ordered_probit", X1[:, None], [2, 0, 1, 1, 2, 0, 2, 2], 3, UNIT),
        ("ordered_probit", np.zeros((8, 0)), [2, 0, 2, 0, 2, 0, 0, 2], 4, UNIT),
    ],
    ids=["normal", "normal per row", "probit", "ordered", "empty categories and no predictor"],
)
def test_the_posterior_matches_enumeration(outcome, X, y, categories, unit):
    y, priors = np.array(y), priors_for(X.shape[1], (categories - 1) * outcome.startswith("ord"))
    draws = sample(outcome, X, y, categories, unit, priors)
    first_effect = draws.atoms[np.arange(len(draws.atoms)), draws.labels[:, 0]]
    columns = np.c_[
        draws.coefficients,
        draws.thresholds,
        draws.precision,
        draws.base_sd,
        count_clusters(draws.labels),
        first_effect,
        draws.sigma,
    ]
    mean, sd, mean_of_g = exact_moments(outcome, X, y, unit, priors)
    kept = slice(None if outcome == "normal" else -1)
    assert np.abs((columns.mean(axis=0) - mean) / sd)[kept].max() < 0.07
    assert columns.std(axis=0)[kept] == pytest.approx(sd[kept], rel=0.08)
    assert draws.weights.sum(axis=1) == pytest.approx(1)
    assert (draws.weights * draws.atoms).sum(axis=1).mean() == pytest.approx(mean_of_g, abs=0.05)
    # Two new units share an atom with a probability that the urn gives.
    m, sizes = draws.precision, (draws.labels[:, :, None] == np.arange(4)).sum(axis=1)
    tie = ((sizes * (sizes + 1)).sum(axis=1) + m) / ((4 + m) * (5 + m))
    assert (draws.weights**2).sum(axis=1).mean() == pytest.approx(tie.mean(), abs=0.01)


def test_splits_and_merges_alone_keep_the_posterior():
    rng, y = np.random.default_rng(1), np.array([-1.5, -1.0, 0.4, 1.5, 2.0])
    terms = []
    for partition in partitions(5):
        members = (np.array(partition)[:, None] >> np.arange(5)) & 1
        density = stats.multivariate_normal(cov=np.eye(5) + 4 * members.T @ members).logpdf(y)
        terms.append(density + len(partition) * np.log(1.5) + gammaln(members.sum(1)).sum())
    exact = np.bincount([len(partition) for partition in partitions(5)], softmax(terms))
    labels, counts = np.zeros(5, dtype=np.int64), [1]
    for _ in range(40_000):
        counts.append(split_or_merge(labels, counts[-1], np.ones(5), y, np.array([1, 1.5, 2]), rng))
    assert np.bincount(counts) / len(counts) == pytest.approx(exact, abs=0.02)


@pytest.mark.parametrize(
    ("low", "high"),
    [(-np.inf, np.inf), (-0.2, 0.5), (-1, 3), (1, 2.5), (-np.inf, -40), (50, 50.01)],
)
def test_truncated_normals_hold_in_the_tails(low, high):
    rng, exact = np.random.default_rng(1), stats.truncnorm(low, high)
    draws = [truncated_normal(float(low), float(high), rng) for _ in range(3000)]
    assert stats.kstest(draws, exact.cdf).pvalue > 0.001
    log_mass = stats.norm.logpdf(draws[0]) - exact.logpdf(draws[0])
    assert log_interval(float(low), float(high)) == pytest.approx(log_mass, abs=1e-6)


def test_raw_units_change_nothing_and_fixed_values_stay():
    y = np.array([2, 0, 1, 1, 2, 0, 2, 1])
    priors = replace(priors_for(1, 2), threshold_sd=np.full(2, np.inf), precision=2.0, base_sd=0.7)
    plain = sample("ordered_probit", X1[:, None], y, 3, UNIT, priors, draws=20)
    shifted = sample("ordered_probit", X1[:, None] + 2**24, y, 3, UNIT, priors, draws=20)
    assert shifted.coefficients == pytest.approx(plain.coefficients)
    assert shifted.thresholds - 2**24 * shifted.coefficients == pytest.approx(
        plain.thresholds, abs=1e-6
    )
    assert set(plain.precision) == {2.0} and set(plain.base_sd) == {0.7}


def test_what_cannot_be_sampled_is_refused():
    y, priors = np.arange(8) % 2, priors_for(1)
    with pytest.raises(ModelError, match="cannot take"):
        sample("probit", np.ones((8, 1)), y + 1, 2, UNIT, priors)
    with pytest.raises(ModelError, match="cannot tell"):
        flat = replace(priors, coefficient_precision=np.zeros((1, 1)))
        sample("probit", np.zeros((8, 1)), y, 2, UNIT, flat)
    with pytest.raises(PriorError, match="dp_precision"):
        diffuse = replace(priors, precision=lambda u: 0.001 * (u - np.exp(u)))
        sample("probit", np.ones((8, 1)), y, 2, UNIT, diffuse)
