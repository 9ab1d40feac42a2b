"""The default sampler against those that share no code with it. test_effects.py has enumeration."""

import numpy as np
import pytest
from fitting_tools import fit, simulate

from stanmodels.models.regression.dirichlet import urn_chain


def assert_agree(one, other):
    ours, theirs = one.summary(), other.summary()
    assert one.method == "urn" and one.converged and other.converged
    assert ((ours["mean"] - theirs["mean"]).abs() < 4 * np.hypot(ours.mcse, theirs.mcse)).all()
    np.testing.assert_allclose(ours.sd, theirs.sd, rtol=0.15)


def panel(family):
    """`level` is constant within groups, and `mostly` nearly so."""
    data = simulate(family, rows=160, groups=40, group_sd=1.5)
    return data.assign(level=data.g % 3, mostly=(data.g % 2) ^ (data.index % 16 == 0))


@pytest.mark.parametrize("family", ["ordered_probit", "normal"])
def test_against_gibbs(family):
    formula = "y ~ x + level + mostly + dp(g)"
    assert_agree(*(fit(formula, panel(family), family, method=x) for x in ("auto", "gibbs")))


def test_each_of_a_rows_frequency_is_a_unit():
    data, options = panel("poisson").iloc[::12], {"frequency_weights": "w"}
    options |= {"priors": {"dp_precision": 0.5}, "draws": 4000}  # the slope has a long tail
    each = (fit("y ~ o + dp()", data, "poisson", method=x, **options) for x in ("auto", "nuts"))
    assert_agree(*each)


def test_a_poor_table_changes_nothing(monkeypatch):
    monkeypatch.setattr(urn_chain, "NODES", 5)
    monkeypatch.setattr(urn_chain, "REACH", 1.0)
    data = panel("probit").head(48)
    urn, gibbs = (fit("y ~ level + dp(g)", data, "probit", method=x) for x in ("auto", "gibbs"))
    assert urn.idata["sample_stats"]["acceptance_rate"].mean() < 0.9
    assert_agree(urn, gibbs)


@pytest.mark.parametrize(
    ("family", "terms", "options"),
    [
        ("logit", "x + (1 | h)", {}),
        ("ordered_logit", "cs(d)", {"submodels": {"scale": "~ o"}}),
    ],
)
def test_against_nuts_beside_other_terms(family, terms, options):
    data, formula = simulate(family, rows=48, groups=8), f"y ~ {terms} + dp(g)"
    options = options | {"priors": {"dp_precision": 0.5}}
    assert_agree(*(fit(formula, data, family, method=x, **options) for x in ("auto", "nuts")))
