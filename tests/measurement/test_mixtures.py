"""Blocs and topics."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import stanmodels as stm
from stanmodels.cli import main
from stanmodels.models.measurement import bloc_sampler

REFERENCES = json.loads(Path(__file__).with_name("references.json").read_text())
HOUSE = stm.datasets.load("house84")
TWELVE = HOUSE.iloc[REFERENCES["twelve_rows"]["rows_zero_based"]]
# Simulated, with three answers, and so little structure that the blocs overlap.
WORDS = pd.DataFrame(np.random.default_rng(0).choice(["a", "b", "c", None], (7, 3)))


def exact_log_evidence(number, shares, profiles):
    """Of WORDS, over every assignment."""

    def log_polya(counts, prior):
        total = counts.shape[-1] * prior
        each = (special.gammaln(counts + prior) - special.gammaln(prior)).sum(axis=-1)
        return each + special.gammaln(total) - special.gammaln(total + counts.sum(axis=-1))

    members = np.eye(number)[list(product(range(number), repeat=7))].mT
    total = log_polya(members.sum(axis=2), shares)
    for _, item in WORDS.items():
        total += log_polya(members @ pd.get_dummies(item).to_numpy(float), profiles).sum(axis=1)
    return special.logsumexp(total)


def test_the_number_of_blocs_is_exact():
    fit = stm.blocs(TWELVE, range(1, 11), seed=1)
    np.testing.assert_allclose(fit.number(), REFERENCES["twelve_rows"]["posterior_K"], atol=0.02)
    assert fit.converged and fit.membership().shape == (12, 2) and fit.plot().axes


@pytest.mark.parametrize("sweeps", [0, 1])
def test_splits_and_merges_keep_the_posterior(sweeps):
    priors = {"shares": 2.0, "profiles": 0.4}
    model = stm.blocs(WORDS, [1, 3, 4], priors=priors, seed=1, draws=10)._posterior.model
    rng = np.random.default_rng(1)
    (problem, state), occupied = bloc_sampler.set_up(model, model.numbers, rng), []
    for _ in range(30_000):
        bloc_sampler.move(problem, state, sweeps, rng)
        occupied.append(np.count_nonzero(state.sizes))
    ours = special.softmax(bloc_sampler.log_joint(model, model.numbers)[occupied], 1).mean(axis=0)
    exact = special.softmax([exact_log_evidence(k, 2, 0.4) for k in model.numbers])
    np.testing.assert_allclose(ours, exact, atol=0.015)


def test_the_house():
    fit = stm.blocs(HOUSE, seed=1)
    np.testing.assert_allclose(
        fit.number(), REFERENCES["house"]["posterior_K_1_to_20"][:10], atol=0.05
    )
    assert fit.converged and len(fit.membership()) == 435


@pytest.mark.parametrize("number", [1, 2, 3])
def test_evidence_where_blocs_overlap(number):
    evidence = stm.blocs(WORDS, number, seed=1, engine="embedded").marginal_likelihood()
    assert evidence.log == pytest.approx(exact_log_evidence(number, 1, 1), abs=4 * evidence.se)


def test_three_blocs_of_the_house(engine, tmp_path):
    fit = stm.blocs(HOUSE, 3, seed=1, engine=engine)
    filters = REFERENCES["house"]["particle_log_evidence"]["3"]
    assert fit.converged and fit.marginal_likelihood().log == pytest.approx(
        np.mean(filters), abs=0.5
    )
    gibbs = stm.blocs(HOUSE, 3, seed=1, method="gibbs")
    np.testing.assert_allclose(fit.profiles(), gibbs.profiles(), atol=0.02)
    np.testing.assert_allclose(fit.membership().mean(), fit.summary()["mean"][:3], atol=0.005)
    assert fit.loo().elpd > fit.marginal_likelihood().log
    fit.save(tmp_path / "fit.nc")
    pd.testing.assert_frame_equal(stm.load(tmp_path / "fit.nc").membership(), fit.membership())
    assert list(stm.table(fit).to_frame()) == ["Bloc 1", "Bloc 2", "Bloc 3"]
    copies = fit.plausible_values(HOUSE, 200)
    drawn = np.mean([copy.bloc == "Bloc 1" for copy in copies], axis=0)
    np.testing.assert_allclose(drawn, fit.membership()["Bloc 1"], atol=0.15)


COUNTS = pd.DataFrame([[3, 0, 1], [0, 3, 0], [2, 1, 0]], columns=list("abc"))


@pytest.mark.parametrize("method", ["gibbs", "nuts"])
def test_topics_against_enumeration(method):
    """By each document's chances of the words, which no labelling changes."""
    settings = {"priors": {"shares": 0.8, "words": 0.6}, "engine": "embedded", "draws": 2000}
    draws = stm.topics(COUNTS, 2, method=method, seed=1, **settings)._posterior.draws
    documents, words = np.argwhere(COUNTS).repeat(COUNTS.values[COUNTS > 0], axis=0).T
    topics = np.eye(2)[list(product(range(2), repeat=len(words)))]
    share, profile = np.eye(3)[documents].T @ topics + 0.8, topics.mT @ np.eye(3)[words] + 0.6
    log_p = special.gammaln(share).sum((1, 2)) + special.gammaln(profile).sum((1, 2))
    weights = special.softmax(log_p - special.gammaln(profile.sum(2)).sum(1))
    means = (share / share.sum(2, keepdims=True)) @ (profile / profile.sum(2, keepdims=True))
    ours = (draws["share"] @ draws["profile"]).mean(axis=0)
    np.testing.assert_allclose(ours, np.average(means, 0, weights), atol=0.012)


def test_the_topics_program_keeps_its_constants():
    posterior = stm.topics(COUNTS, 2, seed=1, draws=10)._posterior
    stan = posterior.model.stan_target(posterior.draws)
    point = np.random.default_rng(1).normal(size=stan.target.dimension)
    share, profile = (stan.decode(point[None])[name][0] for name in ("share", "profile"))
    total = stats.multinomial.logpmf(
        COUNTS.values, COUNTS.values.sum(axis=1), share @ profile
    ).sum()
    for rows, prior in ((share, 0.5), (profile, 0.1)):
        total += stats.dirichlet.logpdf(rows.T, [prior] * rows.shape[1]).sum() + np.log(rows).sum()
    assert stan.target.gradient(point)[0] == pytest.approx(total)


def test_simulated_topics_are_recovered(tmp_path):
    rng = np.random.default_rng(0)
    shares, words = rng.dirichlet([0.3] * 3, 60), np.kron(np.eye(3), np.full(10, 0.1))
    fit = stm.topics(pd.DataFrame(rng.multinomial(80, shares @ words)), 3, seed=1)
    order = (words @ fit.words().to_numpy()).argmax(axis=1)
    assert fit.converged and fit.stability().stable.all() and sorted(order) == [0, 1, 2]
    assert np.abs(fit.shares().to_numpy()[:, order] - shares).mean() < 0.04
    fit.save(tmp_path / "fit.nc", data=False)
    pd.testing.assert_frame_equal(stm.load(tmp_path / "fit.nc").words(3), fit.words(3))
    assert "Topic 3" in fit.report(tmp_path / "report.html").read_text("utf-8")


def test_unstable_topics_never_converge(capsys):
    assert (
        main(["topics", "sotu", "--number", "12", "--draws", "20", "--warmup", "20", "--seed", "1"])
        == 3
    )
    assert "found different versions of" in " ".join(capsys.readouterr().out.split())
