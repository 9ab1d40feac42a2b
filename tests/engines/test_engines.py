import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from fitting_tools import assert_same_posterior, fit, model_of, simulate

import stanmodels as stm
from stanmodels import engine as engines
from stanmodels.engine import compilation, installation
from stanmodels.engine.interface import CompilationFailure
from stanmodels.models.regression.coordinates import initial_coordinates
from stanmodels.models.regression.stan_target import StanTarget

DATA = simulate("ordered_logit")


def test_a_seed_fixes_the_draws_whatever_the_cores(engine):
    draws = [
        fit("y ~ x", DATA, "ordered_logit", engine=engine, **options).draws()
        for options in ({"cores": 1}, {"cores": 2, "progress": True}, {"seed": 2})
    ]
    assert draws[0].equals(draws[1]) and not draws[0].equals(draws[2])
    assert not np.allclose(draws[0].loc[0], draws[0].loc[1])


def test_both_engines_give_the_same_tree(cmdstan):
    ours, theirs = (
        fit("y ~ x", DATA, "ordered_logit", engine=e).idata for e in ("embedded", "auto")
    )
    for group in ("posterior", "sample_stats"):
        assert dict(ours[group].sizes) == dict(theirs[group].sizes)
        assert dict(ours[group].to_dataset().dtypes) == dict(theirs[group].to_dataset().dtypes)


def test_only_a_bar_is_shown_and_only_on_request(engine, capfd):
    fit("y ~ x", DATA, "ordered_logit", engine=engine)
    assert capfd.readouterr() == ("", "")
    fit("y ~ x", DATA, "ordered_logit", engine=engine, progress=True)
    out, err = capfd.readouterr()
    assert out == "" and "Sampling" in err and "Chain" not in err


def test_a_real_failure_is_explained(engine):
    target = StanTarget(initial_coordinates(model_of("y ~ x", DATA, "ordered_logit"))).target
    settings = engines.Settings(1, 10, 10, seed=1, inits=np.full((1, 4), 1e6))
    with pytest.raises(stm.EngineError, match="could not sample this model"):
        engines.sample(engine, target, settings)


@pytest.mark.parametrize("family", ["ordered_probit", "negative_binomial", "binomial"])
def test_threads_share_the_same_likelihood(family):
    model = model_of("y ~ x + d + offset(o)", simulate(family, rows=12_000), family)
    forms = (model.in_form(threads=count) for count in (1, 2))
    one, shared = (StanTarget(initial_coordinates(form)).target for form in forms)
    point = np.full(one.dimension, 0.2)
    assert shared._model.reduce_sum_count == 1
    assert shared.gradient(point)[0] == pytest.approx(one.gradient(point)[0], rel=1e-12)
    np.testing.assert_allclose(shared.gradient(point)[1], one.gradient(point)[1], rtol=1e-9)


def test_a_fit_on_spare_cores(engine):
    data = simulate("poisson", rows=20_000)
    shared = fit("y ~ x", data, "poisson", engine=engine, chains=1, cores=2, draws=2000)
    assert_same_posterior(
        shared.summary(), fit("y ~ x", data, "poisson", method="laplace").summary()
    )


def test_without_cmdstan(monkeypatch, tmp_path):
    monkeypatch.setenv("STANMODELS_CACHE", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("CMDSTAN", raising=False)
    assert fit("y ~ x", DATA, "ordered_logit", engine="auto").engine == "embedded"
    with pytest.raises(stm.EngineError, match="stanmodels install-cmdstan"):
        fit("y ~ x", DATA, "ordered_logit", engine="cmdstan")


def test_the_cache_compiles_each_content_once(monkeypatch, tmp_path):
    built = []

    def slow_compiler(source, cmdstan, flags):
        built.append(source.read_text())
        time.sleep(0.2)
        source.with_suffix(".exe" if sys.platform == "win32" else "").write_text(built[-1])

    monkeypatch.setenv("STANMODELS_CACHE", str(tmp_path))
    monkeypatch.setattr(compilation, "_compile", slow_compiler)
    cmdstan = installation.Installation(tmp_path, "2.39.0", {})
    with ThreadPoolExecutor(3) as pool:
        paths = list(pool.map(lambda code: compilation.executable(code, cmdstan, False), "aab"))
    assert sorted(built) == ["a", "b"]
    assert [path.read_text() for path in paths] == ["a", "a", "b"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_leaves_nothing_behind(engine, tmp_path):
    fit("y ~ x", DATA, "ordered_logit", engine=engine)  # compiled beforehand
    script = (
        # A shell's background job inherits an ignored SIGINT.
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "import stanmodels as stm; stm.fit('PID ~ age', 'anes96', 'ordered_logit', thin=100_000, "
        f"cores=2, progress=True, engine={engine!r})"
    )
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [sys.executable, "-c", script], env=environment, stderr=subprocess.PIPE
    ) as process:
        assert process.stderr.read(10)
        time.sleep(1.5)
        assert bool(psutil.Process(process.pid).children()) == (engine == "cmdstan")
        process.send_signal(signal.SIGINT)  # to Python alone, as a notebook may
        assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
    commands = [" ".join(p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"])]
    assert not [command for command in commands if str(tmp_path) in command]
    assert not list(tmp_path.iterdir())


def test_auto_goes_on_where_cmdstan_cannot_compile(anes, cmdstan, monkeypatch):
    def broken(*_, **__):
        raise CompilationFailure("no compiler")

    monkeypatch.setattr("stanmodels.engine.cmdstan.compiled", broken)
    fit = stm.fit("vote ~ age", anes, "logit", seed=1)
    assert fit.engine == "embedded" and "could not compile" in " ".join(str(fit).split())
    with pytest.raises(stm.EngineError, match="no compiler"):
        stm.fit("vote ~ age", anes, "logit", engine="cmdstan")


def test_a_program_that_the_optimiser_changes_runs_without_it(cmdstan):
    """stanc 2.39 would take A * log(B) elementwise, which leaves x with a mean of 0."""
    code = """
    data { matrix[2, 2] A; }
    parameters { vector[1] x; }
    model { target += std_normal_lpdf(x) + sum(A * log(exp([[0, x[1]], [0, 0]]))); }
    """
    target = engines.Target(code, {"A": np.eye(2)}, {"x": 1}, optimised=True)
    chains = engines.sample("cmdstan", target, engines.Settings(2, 1000, 200, seed=1))
    assert chains.variables["x"].mean() == pytest.approx(1, abs=0.15)
