from itertools import product

import numpy as np
import pandas as pd
import pytest
from fitting_tools import (
    PLAIN_FAMILIES,
    assert_same_posterior,
    fit,
    model_of,
    simulate,
    was_escalated,
)
from scipy import special, stats

import stanmodels as stm
from stanmodels.models.regression import conditionals
from stanmodels.models.regression.dirichlet import stick_breaking
from stanmodels.models.regression.dirichlet.collapsed import CollapsedGibbs
from stanmodels.models.regression.dirichlet.truncation import atoms_needed
from stanmodels.models.regression.families import FAMILIES


@pytest.mark.parametrize("family", PLAIN_FAMILIES)
@pytest.mark.parametrize(("rows", "groups"), [(160, 80), (400, 4)], ids=["many", "large"])
@pytest.mark.slow
def test_normal_effects_need_no_tuning(family, rows, groups):
    result = fit("y ~ x + (1 | g)", simulate(family, rows, groups=groups), family, method="nuts")
    assert result.converged and not was_escalated(result)
    assert list(result.effects().index) == [str(g) for g in range(groups)]


def test_crossed_effects_against_the_closed_form():
    data = simulate("normal", rows=90)
    priors = {"Intercept": stm.Normal(0, 3), "d": stm.Normal(0, 2), "sigma": 0.9}
    priors |= {"sd(g)": stm.HalfNormal(1), "sd(h)": stm.HalfNormal(1)}
    result = fit("y ~ d + (1 | g) + (1 | h)", data, "normal", priors=priors)
    same = {name: np.equal.outer(data[name].to_numpy(), data[name].to_numpy()) for name in "gh"}
    fixed = 9 + 4 * np.outer(data.d, data.d) + 0.81 * np.eye(90)
    nodes, weights = np.polynomial.legendre.leggauss(30)
    sds = 2 * (nodes + 1)
    log_weights = np.log(2 * weights) + stats.halfnorm.logpdf(sds)
    log_p = np.add.outer(log_weights, log_weights) + [
        [
            stats.multivariate_normal.logpdf(
                data.y, cov=fixed + a**2 * same["g"] + b**2 * same["h"]
            )
            for b in sds
        ]
        for a in sds
    ]
    assert result.marginal_likelihood().log == pytest.approx(special.logsumexp(log_p), abs=0.05)
    margins = np.array([special.softmax(log_p).sum(axis=axis) for axis in (1, 0)])
    mean = margins @ sds
    moments = {"mean": mean, "sd": np.sqrt(margins @ sds**2 - mean**2)}
    assert_same_posterior(result.summary(), pd.DataFrame(moments, ["sd(g)", "sd(h)"]))


def test_nested_effects():
    result = fit("y ~ x + (1 | g/h)", simulate("logit", rows=300), "logit")
    assert result.converged and {"sd(g)", "sd(g:h)"} < set(result.summary().index)


def partitions(units):
    if not units:
        yield []
        return
    for rest in partitions(units[1:]):
        yield [units[:1], *rest]
        for i in range(len(rest)):
            yield [*rest[:i], units[:1] + rest[i], *rest[i + 1 :]]


@pytest.mark.parametrize(
    ("family", "method"),
    [*product(PLAIN_FAMILIES, ["nuts", "urn"]), *product(conditionals.FAMILIES, ["gibbs"])],
)
@pytest.mark.slow
def test_dirichlet_process_evidence_by_enumeration(family, method, monkeypatch):
    """Four groups, with everything but one or two parameters fixed by a very narrow prior."""
    data, chosen = simulate(family, rows=16, groups=4, seed=1), FAMILIES[family]
    priors = {"dp_precision": 0.8, "dp_sd": 0.7}
    cuts = np.array([-1, 0.2, 1.3])
    if chosen.kind == "ordinal":
        priors |= {f"{k}|{k + 1}": stm.Normal(cut, 0.02) for k, cut in enumerate(cuts)}
    else:
        priors["Intercept"] = stm.Normal(0.3, 0.02)
    scales = [
        x.name
        for x in chosen.parameters[1:]
        if x.width == "one" and x.submodel in ("never", "optional")
    ]
    priors |= dict.fromkeys(scales, stm.Normal(2, 0.02))
    if "zero" in family:
        priors["zero: Intercept"] = stm.Normal(-1, 0.02)
    if method == "nuts":  # on priors this narrow it is slow, and would hand over
        monkeypatch.setattr(CollapsedGibbs, "refusal", lambda *_: stm.ModelError())
    result = fit("y ~ dp(g)", data, family, priors=priors, draws=500, method=method)
    assert result.method == method
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    eta = np.tile(0.7 * nodes[:, None] + 0.3 * (chosen.kind != "ordinal"), 16)
    values = {"eta": eta, "thresholds": cuts[None]} | dict.fromkeys(scales, np.array([[2.0]]))
    values["zero"] = np.full(eta.shape, -1.0)
    log_p = chosen.log_likelihood(data.y.to_numpy(float), data.n.to_numpy(float), values)
    by_group = np.exp(log_p.reshape(60, 4, 4).sum(axis=2))
    terms = {
        tuple(map(tuple, clusters)): np.prod(
            [
                0.8 * special.gamma(len(c)) * np.average(by_group[:, c].prod(1), weights=weights)
                for c in clusters
            ]
        )
        / special.poch(0.8, 4)
        for clusters in partitions([0, 1, 2, 3])
    }
    total = sum(terms.values())
    assert result.marginal_likelihood().log == pytest.approx(np.log(total), abs=0.08)
    clusters = sum(len(c) * term for c, term in terms.items()) / total
    row = result.summary().loc["dp_clusters"]
    assert abs(row["mean"] - clusters) < 4 * row["mcse"]


@pytest.fixture(scope="module")
def three_clusters():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"g": np.repeat(np.arange(36), 4), "x": rng.normal(size=144)})
    return data.assign(y=4.0 * (data.g % 3) + data.x + rng.normal(size=144))


@pytest.mark.slow
def test_three_separated_clusters(three_clusters):
    hmc = fit("y ~ x + dp(g)", three_clusters, "normal", method="nuts")
    gibbs = fit("y ~ x + dp(g)", three_clusters, "normal", method="gibbs")
    assert hmc.converged and gibbs.converged and (hmc.method, gibbs.method) == ("nuts", "gibbs")
    assert_same_posterior(
        hmc.summary(), gibbs.summary(), ["Intercept", "x", "sigma", "dp_precision"]
    )
    for result in (hmc, gibbs):
        found = result.clusters().partition().to_numpy().ravel()
        np.testing.assert_array_equal(pd.factorize(found)[0], np.arange(36) % 3)
    normal = fit("y ~ x + (1 | g)", three_clusters, "normal")
    table = stm.compare({"normal": normal, "dp": hmc}, sensitivity=False)
    assert table.log_bayes_factor["dp"] > 5 and table.elpd_diff["dp"] > 0
    assert gibbs.marginal_likelihood().log == pytest.approx(hmc.marginal_likelihood().log, abs=0.15)


@pytest.mark.parametrize(("base_sd", "taken"), [(2, "nuts"), (0.7, "laplace")])
def test_one_answer_per_row_against_importance_sampling(base_sd, taken):
    """The error is G plus a standard normal, standardised; G comes from Beta sticks. With a wide
    G, proposals from its prior fail their check."""
    rng, size, x = np.random.default_rng(0), 200_000, np.arange(-2, 3)
    data = pd.DataFrame({"x": rng.choice(x, 600)})
    data["y"] = 0.4 * data.x + rng.normal(size=600) > 0
    priors = {"Intercept": stm.Normal(0, 1), "x": stm.Normal(0, 1), "dp_precision": 1}
    priors["dp_sd"] = base_sd
    result = fit("y ~ x + dp()", data, "probit", priors=priors)
    assert result.method == taken

    left = np.cumprod(1 - rng.beta(1, 1, (size, 20)), axis=1)
    shares, atoms = -np.diff(left, prepend=1), rng.normal(0, base_sd, (size, 20))
    atoms -= (shares * atoms).sum(axis=1, keepdims=True)
    s = np.sqrt(1 + (shares * atoms**2).sum(axis=1))
    proposal = stats.t(5, [0, 0.45], [0.2, 0.1])
    theta = proposal.rvs((size, 2), rng)
    log_weights = (stats.norm.logpdf(theta) - proposal.logpdf(theta)).sum(axis=1)
    for value in x:
        eta = (s * (theta @ [1, value]))[:, None] + atoms
        for sign, cases in ((1, data.y), (-1, ~data.y)):
            chance = (shares * special.ndtr(sign * eta)).sum(axis=1)
            log_weights += special.xlogy(cases[data.x == value].sum(), chance)
    weights = special.softmax(log_weights)
    mean = weights @ theta
    moments = {"mean": mean, "sd": np.sqrt(weights @ (theta - mean) ** 2)}
    assert_same_posterior(result.summary(), pd.DataFrame(moments, ["Intercept", "x"]))
    evidence = special.logsumexp(log_weights) - np.log(size)
    assert result.marginal_likelihood().log == pytest.approx(evidence, abs=0.15)
    np.testing.assert_allclose(
        result.predict(data), fit("y ~ x", data, "probit").predict(data), atol=0.03
    )
    assert "identified scale" in " ".join(str(result).split())
    with pytest.raises(stm.ModelError, match="not identified"):
        fit("y ~ x + dp()", data, "probit", method="gibbs")


def test_gibbs_takes_over_where_groups_are_too_sharp_for_nuts():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"g": np.repeat(np.arange(6), 4)})
    data["y"] = data.g % 3 + rng.normal(0, 0.002, 24)
    for method, taken in (("nuts", "gibbs"), ("auto", "urn")):
        result = fit("y ~ dp(g)", data, "normal", method=method)
        assert result.converged and result.method == taken
        assert result.summary().loc["dp_clusters", "50%"] == 3


def test_truncation_follows_the_prior():
    assert atoms_needed(stm.Gamma(2, 2).quantile((np.arange(4000) + 0.5) / 4000)) == 17


def test_truncation_grows_until_the_clusters_are_right(monkeypatch):
    monkeypatch.setattr(stick_breaking, "first_atoms", lambda model: 4)
    data = simulate("logit", groups=30)
    result = fit("y ~ dp(g)", data, "logit", priors={"dp_precision": 5}, prior_only=True, draws=500)
    expected = stm.expected_clusters(30, 5)
    assert result.summary()["mean"]["dp_clusters"] == pytest.approx(expected, abs=0.25)


def test_the_precision_from_expected_clusters():
    priors = {"dp_precision": stm.ExpectedClusters(6)}
    result = fit(
        "y ~ dp()",
        simulate("poisson"),
        "poisson",
        priors=priors,
        prior_only=True,
        frequency_weights="w",
    )
    assert result.summary()["mean"]["dp_clusters"] == pytest.approx(6, abs=0.25)


@pytest.mark.parametrize(("repeated", "rescaled"), [(0, True), (1, True), (10, True), (40, False)])
def test_a_few_repeated_units_do_not_leave_the_identified_scale(repeated, rescaled):
    data = simulate("logit", rows=60 + repeated).assign(unit=lambda rows: rows.index % 60)
    assert model_of("y ~ x + dp(unit)", data, "logit").effects[0].rescaled == rescaled
