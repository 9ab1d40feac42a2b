import contextlib
import os
import pickle
import re
import shlex
import subprocess
import sys
from importlib.metadata import version

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stanmodels as stm
from stanmodels.cli import main
from stanmodels.cli import parser as arguments
from stanmodels.cli.prior_syntax import parse_prior
from stanmodels.cli.spelling import for_the_shell
from stanmodels.errors import Option
from stanmodels.models.regression.families import FAMILIES
from stanmodels.priors.serial import DISTRIBUTIONS

QUICK = ["--engine", "embedded", "--seed", "1"]
VOTE = ["fit", "anes96", "vote ~ selfLR", "--family", "logit", *QUICK]
PROGRAM = [sys.executable, "-m", "stanmodels"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    return lambda *words: (main(words), *capsys.readouterr())


@pytest.fixture
def anes():
    return stm.datasets.load("anes96").iloc[:300].copy()


def test_it_prints_what_python_does(run):
    priors = {"selfLR": stm.Normal(0, 0.1)}
    fit = stm.fit("vote ~ selfLR", "anes96", "logit", priors=priors, engine="embedded", seed=1)
    status, out, err = run(*VOTE, "--prior", "selfLR=Normal(0, sd=0.1)", "--evidence")
    assert (status, err) == (0, "")
    assert out == f"{fit}\n{fit.marginal_likelihood()}\n"


def test_files_are_written_and_shown(run, tmp_path):
    tables = [word for x in ("tex", "docx", "html", "md", "txt") for word in ("--table", f"t.{x}")]
    status, out, err = run(*VOTE, "--save", "fit.nc", "--report", "fit.html", *tables)
    assert status == 0 and "944 rows" in err and "--no-data" in err
    assert len(os.listdir()) == 7 and r"\toprule" in (tmp_path / "t.tex").read_text()
    assert run("show", "fit.nc", "--save", "bare.nc", "--no-data") == (0, out, "")
    with pytest.raises(stm.ModelError):
        stm.load("bare.nc").check()


def test_advice_can_be_pasted_into_the_shell(run, anes):
    anes.loc[:9, "PID"] = -9
    anes.to_csv("survey.csv", index=False)
    command = ["fit", "survey.csv", "PID ~ selfLR", "--family", "ordered_logit", *QUICK]
    status, out, err = run(*command)
    assert (status, out, err.count("\n")) == (1, "", 1)
    drop, keep = re.findall(r'--missing "[^"]*"', err)
    assert "10 of 300 rows dropped" in run(*command, *shlex.split(drop))[1]
    assert "-9|0" in run(*command, *shlex.split(keep))[1]
    assert "10 of 300 rows dropped" in run(*command, "--missing", "-9,-8")[1]
    assert "-9|0" in run(*command, "--order", "-9,0,1,2,3,4,5,6")[1]


def test_order_takes_words(run, anes):
    anes["trust"] = (anes.PID // 3).map({0: "None", 1: "Yes, some", 2: "Much"})
    anes.to_csv("survey.csv", index=False)
    command = ["fit", "survey.csv", "trust ~ selfLR", "--family", "ordered_probit", *QUICK]
    assert '--order "lowest' in run(*command)[2]
    assert "None|Yes, some" in run(*command, "--order", 'None, "Yes, some", Much')[1]


def test_weights_trials_and_imputations(run, anes):
    anes.assign(days=7).to_csv("a.csv", index=False)
    anes.assign(days=7, age=anes.age + 1).to_csv("b.csv", index=False)
    command = ["fit", "a.csv", "TVnews ~ age", "--family", "binomial", *QUICK]
    assert "needs --trials," in run(*command)[2]
    command += ["--trials", "days"]
    assert f"{anes.educ.sum():,} cases" in run(*command, "--frequency-weights", "educ")[1]
    assert "pseudo-posterior" in run(*command, "--survey-weights", "educ")[1]
    assert "2 imputations" in run(*command, "--imputation", "b.csv")[1]
    assert "prior only" in run(*command, "--prior-only")[1]


def test_an_unconverged_fit_prints_and_fails(run):
    status, out, _ = run(*VOTE, "--draws", "20")
    assert status == 3 and out.startswith("NOT CONVERGED") and "selfLR" in out


@pytest.mark.parametrize(
    "output",
    [
        ["--save", "./data.txt"],
        ["--table", "data.txt"],
        ["--report", "other.csv"],
        ["--report", "nowhere/fit.html"],
        ["--save", "."],
        ["--table", "table.pdf"],
        ["--report", "same.html", "--table", "same.html"],
    ],
)
def test_outputs_are_checked_before_sampling(output, run, tmp_path, monkeypatch):
    monkeypatch.setattr("stanmodels.api.fitting.fit", lambda *_, **__: pytest.fail("sampled"))
    for name in ("data.txt", "other.csv"):
        (tmp_path / name).write_text("y,x\n1,2\n")
    status, _, err = run("fit", "data.txt", "y ~ x", "--family", "normal", *output)
    assert status == 1 and output[-1] in err
    assert {file.read_text() for file in tmp_path.iterdir()} == {"y,x\n1,2\n"}


def test_an_interruption_is_quiet(run, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("stanmodels.api.fitting.fit", interrupted)
    assert run(*VOTE) == (130, "", "")


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX pipes")
def test_a_closed_pipe_is_quiet_and_loses_no_file():
    reader, writer = os.pipe()
    os.close(reader)
    command = [*PROGRAM, *VOTE, "--save", "fit.nc", "--no-data"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
    assert stm.load("fit.nc").n == 944


def test_a_narrow_code_page_and_a_light_start():
    code = "import sys; from stanmodels.cli import main; main(); print(*sys.modules)"
    command = [sys.executable, "-c", code, *VOTE, "--label", "selfLR=\u0416 \u20ac"]
    out = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert b"\\u0416 \x80" in out
    heavy = {b"xarray", b"h5py", b"matplotlib", b"docx", b"jinja2", b"numba", b"cmdstanpy"}
    assert not heavy & set(out.split())


def test_version_and_help(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"stanmodels {version('stanmodels')}\n"
    assert sorted(FAMILIES) == arguments.FAMILIES


def test_install_cmdstan_says_where(run, monkeypatch):
    monkeypatch.setattr("stanmodels.engine.install_cmdstan", lambda progress: "somewhere")
    assert run("install-cmdstan") == (0, "CmdStan is in somewhere\n", "")


@pytest.mark.parametrize(
    ("text", "name", "prior"),
    [
        ("coefficients=Normal(0, 2.5)", "coefficients", stm.Normal(0, 2.5)),
        (" None|Little = stm.StudentT(3, -1, scale=2) ", "None|Little", stm.StudentT(3, -1, 2)),
        ("I(x == 1)=Flat()", "I(x == 1)", stm.Flat()),
        ("bs(x, df=4)[1]=Cauchy(loc=0, scale=1)", "bs(x, df=4)[1]", stm.Cauchy(0, 1)),
        ("g[T.a=f(1)]=Normal(0,1e-3)", "g[T.a=f(1)]", stm.Normal(0, 0.001)),
        ("<=5|>=6=Normal(0, 1)", "<=5|>=6", stm.Normal(0, 1)),
        ("-1|0=Normal.from_interval(-1, 1)", "-1|0", stm.Normal.from_interval(-1, 1)),
        ("sigma=2", "sigma", 2.0),
    ],
)
def test_priors_are_read(text, name, prior):
    assert parse_prior(text) == (name, prior)


@pytest.mark.parametrize(
    "text",
    [
        "Normal(0, 1)",
        "x=normal(0, 1)",
        "x=Normal(0)",
        "x=Normal(0, 2,5)",
        "x=Normal(0, -1)",
        "x=Normal(0, sd=1, sd=2)",
        "x=Normal(0, 9**9**9)",
        "x=Normal.sample(1)",
        "x=Normal(0, open('ran', 'w'))",
        "x=Normal(" + "[" * 5000,
        "x=Normal(" + "-" * 5000 + "1, 1)",
    ],
    ids=lambda text: text[:30],
)
def test_bad_priors_are_refused(text):
    with pytest.raises(stm.PriorError):
        parse_prior(text)
    assert not os.listdir()


NUMBERS = st.sampled_from(["0", "1", "-2", ".5", ".9", "1e299", "1e-320", "1e999", "True", "1j"])
VALUES = st.recursive(
    NUMBERS,
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda x: f"[{','.join(x)}]")
        | st.builds("{{{}:{},{}:{}}}".format, inner, inner, inner, inner)
    ),
    max_leaves=6,
)
CALLS = st.builds(
    "x={}{}({})".format,
    st.sampled_from(sorted(DISTRIBUTIONS)),
    st.sampled_from(["", "", ".from_moments", ".from_interval", ".from_quantiles"]),
    st.lists(
        st.builds(str.__add__, st.sampled_from(["", "", "", "sd=", "df=", "**"]), VALUES),
        max_size=3,
    ).map(",".join),
)


@settings(derandomize=True, max_examples=600, deadline=None)
@given(CALLS | st.text() | st.text("x=()[],.-1e\0\\'", max_size=12).map("x=Normal(".__add__))
def test_nothing_else_comes_out_of_the_prior_parser(text):
    with contextlib.suppress(stm.PriorError):
        name, _ = parse_prior(text)
        assert name in text


def test_an_error_carries_its_options_and_leaves_users_text_alone(run, anes):
    with pytest.raises(stm.ModelError, match="Use method='nuts'") as caught:
        stm.fit("vote ~ age", anes, "logit", method="gibbs")
    assert caught.value.options == pickle.loads(pickle.dumps(caught.value)).options == ("method",)
    assert "Use --method nuts." in run(*VOTE, "--method", "gibbs")[2]
    text = "y ~ I(order==1) + g[T.order=]; no column 'missing=', nor seed= or stm.Normal"
    assert for_the_shell([text]) == text
    pieces = ("Use ", Option("engine", "embedded"), " or ", Option("adapt_delta"), ".")
    assert for_the_shell(pieces) == "Use --engine embedded or --adapt-delta."
