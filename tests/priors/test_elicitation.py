import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from stanmodels.errors import PriorError
from stanmodels.priors import (
    Beta,
    Cauchy,
    ExpectedClusters,
    Exponential,
    Gamma,
    HalfNormal,
    InverseGamma,
    Normal,
    StudentT,
    pool,
)


@pytest.mark.parametrize("family", [Normal, Gamma, InverseGamma, Beta])
def test_from_moments(family):
    prior = family.from_moments(0.3, 0.1)
    assert (prior.mean, prior.sd) == pytest.approx((0.3, 0.1))


@pytest.mark.parametrize("family", [Normal, Cauchy, Gamma, InverseGamma, Beta])
@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.floats(-12, 6), st.floats(-6, 2), st.floats(0.5, 0.99))
def test_any_interval_is_met(family, logit, log_width, probability):
    ends = stats.logistic.cdf([logit, logit + np.exp(log_width)])
    prior = family.from_interval(*ends, probability)
    assert prior.cdf(ends) == pytest.approx(
        [(1 - probability) / 2, (1 + probability) / 2], abs=1e-6
    )


@pytest.mark.parametrize(
    "prior",
    [Beta(0.4, 3), Gamma(0.2, 1e6), InverseGamma(9, 2), HalfNormal(3), Exponential(2)],
    ids=str,
)
def test_several_quantiles_recover_the_member(prior):
    found = type(prior).from_quantiles({p: prior.quantile(p) for p in (0.9, 0.1, 0.5)})
    assert found.parameters == pytest.approx(prior.parameters)


def test_least_squares_and_fixed_degrees_of_freedom():
    prior = Normal.from_quantiles({0.05: -1, 0.5: 0.09, 0.95: 1})
    assert prior.parameters == pytest.approx((0.03, 1 / stats.norm.ppf(0.95)))
    assert StudentT.from_interval(-1, 3, df=4).quantile([0.025, 0.975]) == pytest.approx([-1, 3])
    assert StudentT.from_moments(1, 2, df=4).sd == pytest.approx(2)


def test_from_sample_size():
    assert Beta.from_sample_size(0.25, 40) == Beta(10, 30)
    assert Normal.from_sample_size(1, 6, 9) == Normal(1, 2)
    assert InverseGamma.from_sample_size(3, 10) == InverseGamma(5, 15)
    assert Gamma.from_sample_size(3, 10) == Gamma(30, 10)


@pytest.mark.parametrize(
    ("clusters", "n", "shape"), [(5, 100, 2), (1.1, 20, 2), (19.9, 20, 2), (30, 5000, 0.5)]
)
def test_expected_clusters(clusters, n, shape):
    prior = ExpectedClusters(clusters, shape).for_units(n)

    def clusters_at(p):
        m = stats.gamma.ppf(p, shape, scale=1 / prior.rate)
        return np.sum(m / (m + np.arange(n)))

    assert integrate.quad(clusters_at, 0, 1)[0] == pytest.approx(clusters)


@pytest.mark.parametrize(
    "experts",
    [
        (Normal(0, 1), Normal(3, 2)),
        (Beta(2, 8), Beta(30, 10)),
        (Gamma(2, 1), Gamma(5, 3)),
        (InverseGamma(3, 1), InverseGamma(5, 3)),
        (HalfNormal(1), HalfNormal(3)),
        (Exponential(1), Exponential(3)),
    ],
)
def test_pooling(experts):
    first, second = experts
    x = np.linspace(0.1, 0.9, 5)
    geometric = 0.25 * first.logpdf(x) + 0.75 * second.logpdf(x)
    assert np.ptp(pool(experts, [1, 3], "logarithmic").logpdf(x) - geometric) < 1e-12
    if len(first.parameters) == 2:
        linear = pool(experts, [1, 3])
        moments = np.array([(p.mean, p.mean**2 + p.sd**2) for p in (first, second, linear)])
        assert moments[2] == pytest.approx([0.25, 0.75] @ moments[:2])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Beta.from_moments(0.5, 0.6), "below 0.5"),
        (lambda: Beta.from_interval(40, 60), "between 0 and 1"),
        (lambda: Normal.from_interval(2, 1), "must rise"),
        (lambda: Normal.from_quantiles({5: 0, 95: 1}), "0.95 for 95%"),
        (lambda: Normal.from_quantiles({0.5: 1}), "2 or more"),
        (lambda: Normal.from_quantiles({0.05: 0, 0.5: 1, 0.95: 20}), "No Normal fits"),
        (lambda: Exponential.from_interval(9, 10), "No Exponential fits"),
        (lambda: StudentT.from_interval(0, 1), "df="),
        (lambda: ExpectedClusters(1), "more than 1"),
        (lambda: ExpectedClusters(30).for_units(20), "20 units"),
        (lambda: pool([Normal(0, 1), Cauchy(0, 1)]), "one family"),
        (lambda: pool([Cauchy(0, 1), Cauchy(1, 1)]), "no finite SD"),
        (lambda: pool([Normal(0, 1)], [1, 2]), "weights"),
        (lambda: pool([Normal(0, 1)], method="logaritmic"), "Did you mean"),
    ],
)
def test_refusals(build, message):
    with pytest.raises(PriorError, match=message):
        build()
