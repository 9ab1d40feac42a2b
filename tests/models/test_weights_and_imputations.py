import numpy as np
import pandas as pd
import pytest
from fitting_tools import assert_same_posterior, fit, simulate
from scipy import special, stats

import stanmodels as stm
from stanmodels.numerics.widening import Widening


def survey(rng, rows=400):
    """Simulated: people with y = 1 are six times as likely to be asked."""
    x = rng.normal(size=rows * 20)
    y = rng.random(len(x)) < special.expit(-1 + 0.8 * x)
    chance = np.where(y, 1, 1 / 6)
    asked = np.flatnonzero(rng.random(len(x)) < chance)[:rows]
    return pd.DataFrame({"x": x, "y": y, "w": 1 / chance}).iloc[asked]


def test_survey_weights_do_not_depend_on_their_scale():
    data = survey(np.random.default_rng(0))
    one, other = (
        fit("y ~ x", data.assign(w=data.w * by), "logit", survey_weights="w") for by in (1, 977)
    )
    assert_same_posterior(one.summary(), other.summary())
    assert "pseudo-posterior" in str(one) and one.n == 400
    for refused in (one.marginal_likelihood, one.loo, lambda: stm.bayes_factor(one, other)):
        with pytest.raises(stm.EvidenceError, match="survey weights"):
            refused()


def test_survey_intervals_match_the_sandwich():
    data = simulate("normal", rows=3000).assign(w=np.random.default_rng(1).lognormal(0, 1, 3000))
    X, w = np.column_stack([np.ones(3000), data.x]), data.w.to_numpy()
    bread = np.linalg.inv(X.T @ (X * w[:, None]))
    estimate = bread @ X.T @ (w * data.y.to_numpy())
    scores = X * (w * (data.y.to_numpy() - X @ estimate))[:, None]
    sd = np.sqrt(np.diag(bread @ scores.T @ scores @ bread))
    expected = pd.DataFrame({"mean": estimate, "sd": sd}, ["Intercept", "x"])
    assert_same_posterior(fit("y ~ x", data, "normal", survey_weights="w").summary(), expected)


@pytest.mark.slow
def test_survey_intervals_cover():
    rng, covered = np.random.default_rng(2), []
    for seed in range(150):
        table = fit(
            "y ~ x", survey(rng), "logit", survey_weights="w", seed=seed, chains=1
        ).summary()
        covered.append((table["2.5%"] < [-1, 0.8]) & (table["97.5%"] > [-1, 0.8]))
    # Three standard errors of a share of 0.95 in 150 are 0.053.
    assert (np.mean(covered, axis=0) > 0.95 - 0.053).all()


def imputed(count=3):
    data, rng = simulate("normal", rows=120), np.random.default_rng(5)
    return [
        data.assign(x=data.x.mask(data.index < 50, rng.normal(50, 10, 120))) for _ in range(count)
    ]


def test_imputations_are_diagnosed_singly_and_pooled():
    sets = imputed()
    pooled = fit("y ~ x + d", sets, "normal")
    singles = [fit("y ~ x + d", data, "normal") for data in sets]
    means = np.array([one.summary()["mean"] for one in singles])
    within = np.mean([one.summary()["sd"] ** 2 for one in singles], axis=0)
    rubin = {"mean": means.mean(axis=0), "sd": np.sqrt(within + 4 / 3 * means.var(axis=0, ddof=1))}
    assert_same_posterior(pooled.summary(), pd.DataFrame(rubin, pooled.summary().index))
    assert pooled.converged and pooled.summary().r_hat.max() < 1.01
    assert len(pooled.imputations) == 3 and len(pooled.draws()) == 12_000
    difference = pooled.first_difference("x", 40, 41).draws()
    np.testing.assert_allclose(difference.to_numpy()[:, 0], pooled.draws()["x"])
    with pytest.raises(stm.EvidenceError, match="imputations"):
        pooled.marginal_likelihood()


def test_imputations_share_one_basis():
    pooled = fit("y ~ poly(x, 2)", imputed(2), "normal")
    parts = [part.predict({"x": [35]}).iloc[0, 0] for part in pooled.imputations]
    assert pooled.predict({"x": [35]}).iloc[0, 0] == pytest.approx(np.mean(parts))


def test_unlike_data_sets_are_not_imputations():
    first, second = imputed(2)
    with pytest.raises(stm.DataError, match="Imputation 2 differs"):
        fit("y ~ x", [first, second.head(100)], "normal")


def test_equal_survey_weights_get_the_sandwich_too():
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"x": rng.normal(size=200), "w": 33.8})
    data["y"] = rng.poisson(500 * np.exp(0.1 * data.x) * rng.gamma(3, 1 / 3, 200))
    result = fit("y ~ x", data, "poisson", survey_weights="w")
    X, mu = np.c_[np.ones(200), data.x], result.predict().to_numpy()
    influence = np.linalg.solve(X.T @ (X * mu), (X * (data[["y"]].to_numpy() - mu)).T)
    np.testing.assert_allclose(result.summary().sd, np.linalg.norm(influence, axis=1), rtol=0.08)


@pytest.mark.parametrize("share", [0.02, 0.0005])
def test_an_oversample_has_the_precision_of_its_size(share):
    counts = np.array([240, 160, 240, 360])
    data = pd.DataFrame(
        {"m": np.repeat([1, 1, 0, 0], counts), "y": np.repeat([1, 0, 1, 0], counts)}
    )
    data["w"] = np.where(data.m, share / 400, (1 - share) / 600)
    expected = pd.DataFrame({"mean": np.log(2.25), "sd": np.sqrt(np.sum(1 / counts))}, ["m"])
    assert_same_posterior(fit("y ~ m", data, "logit", survey_weights="w").summary(), expected)


@pytest.mark.parametrize(("family", "rare"), [("logit", 8), ("normal", 1)])
def test_rows_that_fit_exactly_keep_their_uncertainty(family, rare):
    data = simulate(family, rows=300).assign(w=2.0, r=np.arange(300) < rare)
    data.loc[data.r, "y"] = 0
    weighted, plain = (
        fit("y ~ d + r", data, family, **options).summary([0.25, 0.75]).iloc[2]
        for options in ({"survey_weights": "w"}, {})
    )
    assert weighted["75%"] - weighted["25%"] == pytest.approx(plain["75%"] - plain["25%"], rel=0.15)


def test_few_imputations_follow_rubins_rules():
    pooled = fit("y ~ x + d", imputed(), "normal")
    each = pd.DataFrame([part.summary().loc["x"] for part in pooled.imputations])
    within, between = (each.sd**2).mean(), 4 / 3 * each["mean"].var()
    t = stats.t(2 * (1 + within / between) ** 2, each["mean"].mean(), np.sqrt(within + between))
    quantity = pooled.first_difference("x", 40, 41)
    for row in (pooled.summary().loc["x"], quantity.summary().iloc[0]):
        assert row.sd == pytest.approx(np.sqrt(within + between))
        np.testing.assert_allclose(row[["2.5%", "97.5%"]], t.interval(0.95), atol=0.08 * row.sd)
        assert row.mcse == pytest.approx(each["mean"].sem(), rel=0.01)
        assert row.ess_bulk == pytest.approx((row.sd / row.mcse) ** 2, rel=0.05)
    high = t.ppf(0.9)
    assert pooled.probability(f"x > {high}") == pytest.approx(0.1, abs=0.01)
    assert (quantity > high).draws().mean().item() == pytest.approx(0.1, abs=0.01)
    for printed in (pooled, quantity, stm.table(pooled)):
        assert "more are needed" in " ".join(str(printed).split())


def test_intervals_cover_at_three_imputations():
    """Simulated: the mean of 40 normal values, of which half are missing. The draws are exact."""
    rng = np.random.default_rng(0)
    seen = rng.normal(size=2000) / np.sqrt(20)
    completed = seen + rng.normal(size=(3, 1, 2000)) * np.sqrt(2 / 20) / 2
    draws = (completed + rng.normal(size=(3, 400, 2000)) / np.sqrt(40)).reshape(1200, 2000)
    low, high = np.quantile(Widening(3).for_intervals(draws), [0.025, 0.975], axis=0)
    assert np.mean((low < 0) & (high > 0)) == pytest.approx(0.95, abs=0.02)
