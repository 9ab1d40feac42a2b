import time
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pytest
from distributed import Client, LocalCluster
from fitting_tools import fit, simulate

import stanmodels as stm

DATA = simulate("logit")
MODELS = {
    "base": "y ~ x",
    "broken": "y ~ nothing",
    "narrow": {"formula": "y ~ x", "priors": {"x": stm.Normal(0, 0.01)}},
}
SMALL = {"draws": 250, "seed": 3, "engine": "embedded"}


def everything(executor):
    with pytest.warns(UserWarning, match="'broken' was not fitted"):
        fits = stm.fit_many(MODELS, DATA, "logit", executor=executor, **SMALL)
    assert list(fits) == ["base", "narrow"]
    assert isinstance(fits.failures["broken"], stm.StanModelsError)
    pooled = fit("y ~ x", [DATA, DATA.assign(x=DATA.x + DATA.o)], "logit", executor=executor)
    grid = fits["base"].sensitivity({"wide": {"x": stm.Normal(0, 9)}}, executor=executor)
    ranks = stm.calibrate("y ~ x", DATA, "logit", replications=3, executor=executor, **SMALL).ranks
    return [fits["base"].draws(), fits["narrow"].draws(), pooled.draws(), grid.summary(), ranks]


def assert_as_without_an_executor(executor):
    for ours, serial in zip(everything(executor), everything(None), strict=True):
        assert ours.equals(serial)


def test_threads():
    with ThreadPoolExecutor(3) as executor:
        assert_as_without_an_executor(executor)


def test_processes():
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        assert_as_without_an_executor(executor)


def test_a_dask_cluster():
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **local) as cluster, Client(cluster) as client:
        assert_as_without_an_executor(client.get_executor())


def test_calibration_passes_the_right_prior_and_catches_a_wrong_one():
    priors = {"Intercept": stm.Normal(0, 1), "d": stm.Normal(0, 1)}
    options = {"priors": priors, "replications": 150, "chains": 1, "seed": 1, "engine": "embedded"}
    right = stm.calibrate("y ~ d", DATA.head(20), "logit", **options)
    assert right.calibrated and len(right.plot().axes) == 2
    wrong = priors | {"d": stm.Normal(0, 0.4)}
    caught = stm.calibrate("y ~ d", DATA.head(20), "logit", fitted_priors=wrong, **options)
    assert str(caught).startswith("NOT CALIBRATED")
    assert caught.summary().p_value.idxmin() == "d"


@pytest.mark.parametrize("chains", [1, 4])
def test_a_special_function_in_a_worker_thread(anes, chains):
    """Its gradient needs Stan's own tape, which a new thread lacks."""
    settings = {"family": "negative_binomial", "engine": "embedded", "seed": 1, "cores": 1}
    settings["chains"] = chains
    with ThreadPoolExecutor(1) as executor:
        threaded = executor.submit(stm.fit, "TVnews ~ age", anes, **settings).result()
    assert threaded.draws().equals(stm.fit("TVnews ~ age", anes, **settings).draws())


@pytest.mark.parametrize("family", ["ordered_logit", "poisson"])
def test_an_interrupt_stops_the_workers_threads(family, anes, monkeypatch):
    """Each fit would take hours."""
    futures = []

    def interrupted(future):
        futures.append(future)
        while not future.running():
            time.sleep(0.01)
        raise KeyboardInterrupt

    monkeypatch.setattr(Future, "result", interrupted)
    formula = "TVnews ~ age" + (" + dp(educ)" if family == "poisson" else "")
    with ThreadPoolExecutor(1) as executor, pytest.raises(KeyboardInterrupt):
        settings = {"engine": "embedded", "thin": 100_000, "executor": executor}
        stm.fit_many({"long": formula}, anes, family, **settings)
    assert isinstance(futures[0].exception(), KeyboardInterrupt)
