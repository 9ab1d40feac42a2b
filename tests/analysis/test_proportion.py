import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from stanmodels import proportion
from stanmodels.errors import DataError, FormulaError, LimitError, PriorError
from stanmodels.models.proportion import Proportion
from stanmodels.priors import Beta, Normal

POLL = proportion(279, 509, prior=Beta.from_moments(mean=0.491, sd=0.022))
EXACT = stats.beta(*POLL.posterior.parameters)


def test_the_worked_poll():
    assert np.round(POLL.posterior.parameters).tolist() == [532, 492]
    assert np.round([POLL.mean, *POLL.hpd()], 3).tolist() == [0.519, 0.489, 0.550]
    assert POLL.interval(0.9) == pytest.approx(EXACT.interval(0.9))
    expected = [EXACT.mean(), EXACT.std(), *EXACT.ppf([0.025, 0.5, 0.975]), *POLL.hpd()]
    assert POLL.summary().loc["theta"].tolist() == pytest.approx(expected)
    assert "279 of 509" in str(POLL) and "0.489 to 0.550" in str(POLL)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("theta > 0.5", EXACT.sf(0.5)),
        ("theta / (1 - theta) > 1", EXACT.sf(0.5)),
        ("theta > 0.8", EXACT.sf(0.8)),
        ("theta < 0.2", EXACT.cdf(0.2)),
        ("0.51 < theta < 0.5100001", EXACT.cdf(0.5100001) - EXACT.cdf(0.51)),
        ("abs(theta - 0.5) > 0.02", EXACT.cdf(0.48) + EXACT.sf(0.52)),
        ("theta > 0", 1),
        ("theta > 1", 0),
    ],
)
def test_probabilities_are_exact(expression, expected):
    assert POLL.probability(expression) == pytest.approx(expected, rel=1e-8, abs=0)


def test_probability_with_mass_piled_at_the_ends():
    unseen = proportion(0, 0, Beta(0.001, 0.003))
    assert unseen.probability("theta > 0.5") == pytest.approx(stats.beta.sf(0.5, 0.001, 0.003))


def test_hpd_at_the_boundaries():
    assert proportion(0, 9).hpd() == (0, pytest.approx(1 - 0.05**0.1))
    assert proportion(9, 9).hpd() == (pytest.approx(0.05**0.1), 1)
    assert proportion(0, 0, Beta(0.3, 0.6)).hpd() == (
        0,
        pytest.approx(stats.beta.ppf(0.95, 0.3, 0.6)),
    )


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 50), st.integers(0, 50), st.integers(0, 300))
def test_predictive_and_evidence(successes, failures, n):
    poll = proportion(successes, successes + failures)
    expected = stats.betabinom.pmf(np.arange(n + 1), n, successes + 1, failures + 1)
    np.testing.assert_allclose(poll.predictive(n), expected, rtol=1e-9)
    assert poll.marginal_likelihood().log == pytest.approx(-np.log(successes + failures + 1))


def test_updates_keep_the_joint_evidence_and_the_class():
    class Subclass(Proportion):
        pass

    both = Subclass(Beta(2, 3), ((4, 10),)).update(7, 12)
    joint, _ = integrate.quad(
        lambda t: stats.beta.pdf(t, 2, 3) * stats.binom.pmf([4, 7], [10, 12], t).prod(), 0, 1
    )
    assert type(both) is Subclass and both.posterior == Beta(13, 14)
    assert both.marginal_likelihood().log == pytest.approx(np.log(joint))
    assert repr(both.marginal_likelihood()).endswith(f"{np.log(joint):.3f} (exact)")


@pytest.mark.parametrize(
    "counts", [(509, 279), (0.55, 509), (-1, 5), ("3", 5), (np.nan, 5), (1, np.inf)]
)
def test_bad_counts(counts):
    with pytest.raises(DataError):
        proportion(*counts)
    with pytest.raises(DataError):
        POLL.update(*counts)


def test_other_refusals():
    with pytest.raises(PriorError, match="Beta"):
        proportion(1, 2, Normal(0.5, 0.1))
    with pytest.raises(FormulaError):
        POLL.probability("theta + 1")
    with pytest.raises(LimitError):
        POLL.predictive(10**10)
