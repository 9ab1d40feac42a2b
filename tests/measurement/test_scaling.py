"""Ideal points and Wordfish."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import stanmodels as stm
from stanmodels.cli import main
from stanmodels.core.options import Options
from stanmodels.engine import cmdstan as cmdstan_engine
from stanmodels.models.measurement.ballots import read_ballots
from stanmodels.models.measurement.ideal_points import IdealPoints
from stanmodels.models.measurement.roster import Layout
from stanmodels.models.measurement.scaling_target import scaling_start
from stanmodels.models.measurement.vote_codes import Coding
from stanmodels.models.measurement.word_counts import read_counts
from stanmodels.models.measurement.wordfish import Wordfish

REFERENCES = json.loads(Path(__file__).with_name("references.json").read_text())
SOTU = stm.datasets.load("sotu").iloc[:, :42]


def simulated(members, items, dimensions=1, cuts=(0,), seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(members, dimensions))
    slopes = rng.normal(size=(dimensions, items)) * np.linspace(1.5, 1, dimensions)[:, None]
    latent = x @ slopes + rng.normal(0, 0.5, items) + rng.normal(size=(members, items))
    votes = pd.DataFrame(np.digitize(latent, cuts), [f"m{i}" for i in range(members)])
    return votes.mask(rng.random(votes.shape) < 0.05), pd.DataFrame(x, votes.index)


@cache
def senators():
    votes = stm.datasets.load("senate109").iloc[:, :53]
    return stm.ideal_points(votes, positive="R", seed=1, cores=1)


def program(name):
    if name in ("poisson", "negative_binomial"):
        counts = SOTU if name == "poisson" else SOTU.iloc[:, :12]
        model = Wordfish(read_counts(counts, Layout(), None, None, 10**6), 1, [], "", [], name)
    else:
        shape = {"binary": (9, 15), "plane": (12, 30, 2), "ordinal": (40, 5, 2, (-1, 0, 1))}[name]
        votes, x = simulated(*shape)
        votes[0] = votes[0].clip(upper=1)
        grid, about = read_ballots(votes, Layout(), Coding(True))
        model = IdealPoints(grid, x.shape[1], [], "", [])
        model = model if name == "binary" else model.with_predictors(x[[0]] ** 3, about)
    start = scaling_start(model, Options(1))
    return start.parameterisation, len(start.mean)


def log_posterior(model, draws):
    """From SciPy's distributions, up to a constant."""
    (rows, columns), own = model.grid.cells, {name: x[0] for name, x in draws.arrays.items()}
    x, y = own["position"], model.grid.values[rows, columns]
    if isinstance(model, Wordfish):
        eta = x @ own["slope"].T + own["word_effect"] + own["document_effect"][:, None]
        mean, phi, sd = np.exp(eta[rows, columns]), own.get("phi"), own["slope_sd"]
        cells = stats.poisson(mean) if phi is None else stats.nbinom(phi, phi / (phi + mean))
        total = stats.norm.logpdf(own["slope"], 0, sd).sum() + stats.norm.logpdf(sd) + np.log(sd)
        total += stats.norm.logpdf(np.r_[own["word_effect"], own["document_effect"]], 0, 5).sum()
        return cells.logpmf(y), total + (0 if phi is None else stats.norm.logpdf(np.log(phi), 1, 2))
    eta = (x @ own["discrimination"].T - own["difficulty"])[rows, columns]
    ends = model.ends(model.gaps_of(draws))[0]
    chance = special.ndtr(ends[columns, y + 1] - eta) - special.ndtr(ends[columns, y] - eta)
    total = stats.norm.logpdf(np.c_[own["discrimination"], own["difficulty"]], 0, 2).sum()
    total += stats.norm.logpdf(own.get("log_gap", 0)).sum()
    for column in model.predictors.values():  # the matrix angular central Gaussian
        centred = np.array(column) - np.mean(column)
        covariance = np.eye(len(x)) + len(x) * np.outer(centred, centred) / (centred @ centred)
        total -= (len(x) - 1) / 2 * np.linalg.slogdet(x.T @ np.linalg.solve(covariance, x))[1]
    return np.log(chance), total


PROGRAMS = ["binary", "plane", "ordinal", "poisson", "negative_binomial"]


@pytest.mark.parametrize("name", PROGRAMS)
def test_stan_equals_scipy(name):
    stan, size = program(name)
    model, data, gaps = stan.model, stan.data, []
    N, D, F = data["N"], data["D"], data["F"]
    for point in np.random.default_rng(1).normal(0, 0.5, (3, size)):
        draws = stan.parameters(point[None])
        cells, prior = log_posterior(model, draws)
        ours = model.cell_log_likelihood(draws, *model.grid.cells)[0]
        np.testing.assert_allclose(ours, cells, atol=1e-12)
        free = data["few_origin"] + data["few_root"] @ point[:F]
        if not model.has_few_rows:
            own = point[F : F + len(data["many_origin"])].reshape(-1, N)
            free = data["many_origin"] + data["many_by_few"] @ point[:F]
            free += np.einsum("nba,bn->an", data["many_root"].reshape(N, len(own), -1), own).ravel()
        free = free.reshape(-1, N).T
        stretch = draws["position"][0].T @ free[:, :D] / (N - 1)
        held = stats.norm.logpdf(free.mean(axis=0), 0, data["pin"]).sum()
        held += stats.norm.logpdf(stretch, np.eye(D), data["pin"][0]).sum()
        held -= (N - 1 - D) * np.linalg.slogdet(stretch)[1]
        held += data["lean"].sum() * np.log(draws["slope_sd"][0]) if "lean" in data else 0
        gaps.append(stan.target.gradient(point)[0] - cells.sum() - prior - held)
    assert np.ptp(gaps) < 1e-7


@pytest.mark.parametrize("name", ["ordinal", "negative_binomial"])
def test_the_engines_agree(name, cmdstan, tmp_path):
    stan, size = program(name)
    point, target = np.random.default_rng(2).normal(0, 0.5, size), stan.target
    (tmp_path / "data.json").write_text(target.json)
    theirs = cmdstan_engine.compiled(target).log_prob(
        target.parameters_at(point), str(tmp_path / "data.json"), sig_figs=17
    )
    np.testing.assert_allclose(np.r_[target.gradient(point)], theirs.to_numpy()[0], atol=1e-7)


def test_three_members_against_quadrature():
    """Their positions lie on a circle, and each item's parameters are summed over a grid."""
    votes = pd.DataFrame([[1, 1, 1, 1, 0, 0, 1], [1, 0, 0, 1, 1, 0, 1], [0, 0, 0, 0, 1, 1, 0]])
    fit = stm.ideal_points(votes, positive=0, seed=1, draws=3000, method="nuts", engine="embedded")
    angles, grid = np.linspace(0, np.pi, 90, endpoint=False), np.linspace(-8, 8, 81)
    x = np.sqrt(4 / 3) * np.cos(angles[:, None] + 2 * np.pi / 3 * np.arange(3))
    eta = x[..., None, None] * grid[:, None] - grid
    prior, weights = np.outer(*[stats.norm.pdf(grid, 0, 2)] * 2), np.ones(90)
    for _, item in votes.items():
        side = (2 * item.to_numpy() - 1)[:, None, None]
        weights *= (special.ndtr(side * eta).prod(axis=1) * prior).sum(axis=(1, 2))
    expected = np.average(x**2, axis=0, weights=weights)
    np.testing.assert_allclose((fit.position_draws() ** 2).mean(), expected, atol=0.03)


def test_the_109th_senate():
    fit = stm.ideal_points("senate109", positive="R", seed=1, draws=100, chains=2)
    ours, reference = (
        fit.positions(),
        pd.DataFrame(REFERENCES["senate"]).set_axis(fit.ranks().index),
    )
    errors = (ours["mean"] - reference["mean"]) / reference["sd"]
    assert errors.abs().max() < 0.4 and errors.std() < 0.12
    assert (ours["sd"] / reference["sd"]).mean() == pytest.approx(1, abs=0.03)


def test_both_samplers_agree_on_either_engine(engine):
    votes, x = simulated(40, 5, 2, (-1, 0, 1))
    settings = {"predictors": x[[0]], "positive": x[0] > 0, "seed": 1}
    short = stm.ideal_points(votes, **settings)
    nuts = stm.ideal_points(votes, **settings, method="nuts", engine=engine)
    ours, theirs = short.summary(), nuts.summary()
    assert short.converged and nuts.converged and "short paths" in str(short)
    assert ((ours["mean"] - theirs["mean"]).abs() < 4 * np.hypot(ours.mcse, theirs.mcse)).all()


def test_two_dimensions_are_recovered():
    votes, x = simulated(50, 60, 2)
    fit = stm.ideal_points(votes, 2, positive="m0", seed=1)
    found = np.column_stack([fit.positions(d)["mean"] for d in (1, 2)])
    residuals = np.linalg.lstsq(found, x - x.mean())[1]
    assert fit.converged and (residuals / (49 * x.var()) < 0.15).all() and (found[0] > 0).all()
    sizes = (fit.items()[["discrimination 1", "discrimination 2"]] ** 2).sum()
    assert sizes.iloc[0] > sizes.iloc[1] and fit.plot().axes


def test_a_predictor_of_ordinal_positions_is_not_attenuated():
    votes, x = simulated(500, 4, cuts=(-1, 0, 1))
    z = x[0] + np.random.default_rng(5).normal(size=500)
    fit = stm.ideal_points(votes, predictors=z.rename("z"), positive=x[0] > 0, seed=1)
    row, truth = fit.summary().loc["coefficient[z]"], np.polyfit(z, x[0] / x[0].std(), 1)[0]
    assert fit.converged and abs(row["mean"] - truth) < 2 * row["sd"]
    pooled = stm.fit(
        "position ~ z",
        fit.plausible_values(z.to_frame("z"), 8),
        "normal",
        engine="embedded",
        seed=1,
    )
    assert pooled.summary()["mean"]["z"] == pytest.approx(row["mean"], abs=row["sd"])


def test_the_quantities_are_those_of_the_draws():
    fit, party = senators(), stm.datasets.load("senate109").party
    draws = fit.position_draws()
    np.testing.assert_allclose(draws.std(axis=1), 1)
    np.testing.assert_allclose(fit.ranks()["mean"], draws.rank(axis=1).mean())
    republicans = draws.loc[:, party[draws.columns] == "R"].median(axis=1)
    assert fit.party_medians()["mean"]["R"] == pytest.approx(republicans.mean())
    assert fit.left_of("KYL (R AZ)", "R") == (draws["KYL (R AZ)"] < republicans).mean()
    middle = (draws.rank(axis=1) - (draws.shape[1] + 1) / 2).abs() < 1
    expected = (middle.mean() / middle.mean().sum())[fit.median_member().index]
    np.testing.assert_allclose(fit.median_member(), expected)
    whole, by_item = fit.classification(), fit.classification("item")
    assert whole.correct == pytest.approx(np.average(by_item.correct, weights=by_item.answers))
    assert whole.correct > 0.9 > whole.majority and "MENENDEZ" in str(fit)


def test_the_draws_do_not_depend_on_the_cores():
    votes = simulated(20, 20)[0]
    one, two = (stm.ideal_points(votes, seed=1, cores=x, draws=50).draws() for x in (1, 2))
    pd.testing.assert_frame_equal(one, two)


def test_files_name_rows_only_when_asked(tmp_path):
    fit = senators()
    fit.save(tmp_path / "whole.nc")
    assert str(stm.load(tmp_path / "whole.nc")) == str(fit)
    pd.testing.assert_frame_equal(stm.load(tmp_path / "whole.nc").items(), fit.items())
    fit.save(tmp_path / "public.nc", data=False)
    fit.report(tmp_path / "report.html")
    for name in ("public.nc", "report.html"):
        assert not any(x in (tmp_path / name).read_bytes() for x in (b"(R AZ)", b"MENENDEZ"))
    with pytest.raises(stm.ModelError, match="small_groups"):
        stm.load(tmp_path / "public.nc").positions()
    fit.save(tmp_path / "named.nc", data=False, small_groups=True)
    pd.testing.assert_frame_equal(stm.load(tmp_path / "named.nc").positions(), fit.positions())
    assert "KYL (R AZ)" in stm.table(fit).to_latex()


def test_wordfish_recovers_simulated_positions():
    rng = np.random.default_rng(0)
    x = stats.zscore(rng.normal(size=20), ddof=1)
    mean = np.exp(
        rng.normal(2, 1, 60) + rng.normal(0, 0.5, (20, 1)) + np.outer(x, rng.normal(0, 0.5, 60))
    )
    counts = pd.DataFrame(rng.negative_binomial(4, 4 / (4 + mean)))
    fit = stm.wordfish(counts, positive=int(x.argmax()), seed=1)
    errors, phi = (fit.positions()["mean"] - x) / fit.positions()["sd"], fit.summary().loc["phi"]
    assert fit.converged and 0.6 < errors.std() < 1.5 and phi["2.5%"] < 4 < phi["97.5%"]
    assert "No misfit" in fit.check().reading() and len(fit.words()) == 60


def test_the_command_line(tmp_path, capsys):
    simulated(20, 20)[0].rename_axis("name").to_csv(tmp_path / "votes.csv", sep=";")
    command = ["ideal-points", str(tmp_path / "votes.csv"), "--positive", "m3", "--seed", "1"]
    assert main([*command, "--table", str(tmp_path / "table.md")]) == 0
    assert "'m3' is above zero" in capsys.readouterr().out
    assert "m19" in (tmp_path / "table.md").read_text("utf-8")
