"""Figures show the right numbers, keep their text inside the page, and leave no trace."""

import os
from io import BytesIO

import matplotlib
import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from nbclient import NotebookClient
from scipy import stats

import stanmodels as stm
from stanmodels.report import figures

ANES = stm.datasets.load("anes96")
OPTIONS = {"engine": "embedded", "seed": 1}
AWKWARD = r"Age in years at the interview, with $\nonsense{$ & 5% _of_ it top-coded"


@pytest.fixture(scope="module")
def fit():
    formula = "PID ~ selfLR + age + (1 | educ)"
    return stm.fit(formula, ANES, "ordered_logit", labels={"age": AWKWARD}, **OPTIONS)


def sensitivity(fit):
    table = pd.concat(dict.fromkeys(["as fitted", "$wide$"], fit.summary().head(3))).swaplevel()
    return figures.sensitivity(table, posterior=fit._posterior)


def clusters(_):
    small = stm.fit("age ~ dp(educ)", ANES.head(30), "normal", chains=1, draws=100, **OPTIONS)
    return small.plot("clusters")


FIGURES = {
    **{kind: lambda f, kind=kind: f.plot(kind) for kind in ("coefficients", "latent", "effects")},
    **{
        kind: lambda f, kind=kind: f.plot(kind, ["age", "0|1", "sd(educ)"])
        for kind in ("trace", "autocorrelation", "prior_posterior")
    },
    **{
        kind: lambda f, kind=kind: f.check(draws=100).plot(kind)
        for kind in ("shares", "levels", "table", "statistic")
    },
    "models": lambda f: stm.plot_coefficients({AWKWARD: f, "_B": f}),
    "curves": lambda f: f.expected({"age": [20, 50, 80], "selfLR": [1, 7]}, "typical").plot(),
    "difference": lambda f: f.first_difference("age", 20, 80, over="typical").plot(),
    "one": lambda f: f.expected(over="typical")["3"].plot(),
    "poll": lambda f: stm.proportion(279, 509).plot(),
    "sensitivity": sensitivity,
    "clusters": clusters,
}


@pytest.mark.filterwarnings("error:constrained_layout")
@pytest.mark.parametrize("name", FIGURES)
def test_every_figure_fits_its_page(fit, name):
    plt.get_backend()
    settings = matplotlib.rcParams.copy()
    figure = FIGURES[name](fit)
    figure.savefig(BytesIO(), format="png")
    width, height = figure.get_size_inches()
    drawn = figure.get_tightbbox()
    assert width in (3.4, 7.0)
    assert drawn.x0 >= 0 and drawn.y0 >= 0 and drawn.x1 <= width and drawn.y1 <= height
    assert dict.items(matplotlib.rcParams) == dict.items(settings)


def test_the_likelihood_is_the_closed_form():
    priors = {"Intercept": stm.Normal(46, 0.6), "sigma": 16}
    fit = stm.fit("age ~ 1", ANES, "normal", priors=priors, draws=5000, **OPTIONS)
    prior, likelihood, _ = (line.get_data() for line in fit.plot("prior_posterior").axes[0].lines)
    np.testing.assert_allclose(prior[1], stats.norm.pdf(prior[0], 46, 0.6), atol=0.03)
    exact = stats.norm.pdf(likelihood[0], ANES.age.mean(), 16 / np.sqrt(len(ANES)))
    np.testing.assert_allclose(likelihood[1] / likelihood[1].max(), exact / exact.max(), atol=0.12)


def test_a_users_panel_gets_the_estimates(fit):
    own = Figure()
    ax = own.add_subplot()
    assert fit.plot("coefficients", ax=ax) is own
    np.testing.assert_allclose(ax.lines[0].get_xdata(), fit.summary()["mean"][["selfLR", "age"]])
    assert " ".join(ax.get_yticklabels()[1].get_text().split()) == AWKWARD
    assert fit.plot()._repr_png_()[0].startswith(b"\x89PNG")


def test_an_unconverged_fit_says_so():
    fit = stm.fit("vote ~ age", ANES, "logit", draws=10, **OPTIONS)
    for figure in (fit.plot("trace"), fit.expected().plot(), fit.check().plot()):
        assert figure.get_suptitle().startswith("NOT CONVERGED")


def test_mistakes_are_named(fit):
    with pytest.raises(stm.ModelError, match="Did you mean 'trace'"):
        fit.plot("traces")
    with pytest.raises(stm.ModelError, match="Did you mean 'age'"):
        fit.plot("trace", "agee")
    with pytest.raises(stm.ModelError, match="takes parameters"):
        fit.plot("trace", colour="red")


def pixels(figure):
    figure.set_dpi(40)
    figure.canvas.draw()
    return np.asarray(figure.canvas.buffer_rgba())[..., :3].astype(int)


@pytest.mark.parametrize(
    "name", ["models", "curves", "latent", "table", "poll", "trace", "clusters"]
)
def test_one_switch_takes_all_colour_away(fit, name):
    stm.use_greyscale()
    try:
        assert np.ptp(pixels(FIGURES[name](fit)), axis=2).max() == 0
    finally:
        stm.use_greyscale(False)
    assert np.ptp(pixels(FIGURES[name](fit)), axis=2).max() > 50


def test_labels_are_short_and_the_interval_is_explained_once():
    data = ANES.assign(vote=stm.labelled(ANES.vote, {0: "Other", 1: "Dole"}, "Voted for Dole"))
    fit = stm.fit("vote ~ age + selfLR", data, "logit", **OPTIONS)
    figure = fit.expected({"age": [30, 40, 50], "selfLR": [2, 6]}).plot()
    ax = figure.axes[0]
    assert (figure.get_suptitle(), ax.get_xlabel(), ax.get_ylabel()) == (
        "Voted for Dole",
        "Age",
        "Probability",
    )
    texts = [x.get_text() for x in figure.findobj(matplotlib.text.Text)]
    assert sum("95%" in text for text in texts) == 1
    rug = [segment[0, 0] for segment in ax.collections[2].get_segments()]
    assert np.median(rug) == pytest.approx(ANES.age[ANES.age.between(30, 50)].median(), abs=1)


def test_a_process_shows_its_prior_and_names_its_units():
    data = ANES.head(60).assign(unit=[f"u{i % 25}" for i in range(60)])
    figure = stm.fit("age ~ dp(unit)", data, "normal", chains=1, draws=100, **OPTIONS).plot(
        "clusters"
    )
    assert {x.get_text() for x in figure.axes[0].get_yticklabels()} == set(data.unit)
    assert "Prior" in [x.get_text() for x in figure.legends[0].get_texts()]


@pytest.mark.filterwarnings("error")
def test_pyplot_shows_the_latest_figures_and_none_of_a_report(tmp_path):
    plt.close("all")
    own, poll = plt.figure(), stm.proportion(3, 9)
    with plt.rc_context({"figure.max_open_warning": 3}):
        made = [poll.plot() for _ in range(4)]
    stm.fit("vote ~ age", ANES, "logit", **OPTIONS).report(tmp_path / "report.html")
    assert set(map(plt.figure, plt.get_fignums())) == {own, *made[-2:]}
    made[0].savefig(tmp_path / "closed.png")


def test_a_notebook_shows_each_figure_once():
    cells = [
        "import stanmodels as stm; poll = stm.proportion(3, 9); poll.plot()",
        "poll.plot()",
        "import matplotlib.pyplot as plt\nfor _ in range(2): poll.plot(); plt.show()",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, timeout=300).execute(env=os.environ | {"MPLBACKEND": "inline"})
    shown = [sum("image/png" in x.get("data", ()) for x in cell.outputs) for cell in notebook.cells]
    assert shown == [1, 1, 2]
