import numpy as np
import pandas as pd
import pytest
from fitting_tools import assert_same_posterior, fit, simulate
from scipy import special

import stanmodels as stm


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


def test_survey_intervals_cover():
    rng, covered = np.random.default_rng(2), []
    for seed in range(150):
        table = fit(
            "y ~ x", survey(rng), "logit", survey_weights="w", seed=seed, chains=1
        ).summary()
        covered.append((table["2.5%"] < [-1, 0.8]) & (table["97.5%"] > [-1, 0.8]))
    # Three standard errors of a share of 0.95 in 150 are 0.053.
    assert (np.mean(covered, axis=0) > 0.95 - 0.053).all()


def test_survey_weights_with_effects_are_refused():
    with pytest.raises(stm.ModelError, match="cannot be combined"):
        fit("y ~ x + (1 | g)", simulate("logit"), "logit", survey_weights="w")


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
    rubin = {"mean": means.mean(axis=0), "sd": np.sqrt(within + means.var(axis=0))}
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
