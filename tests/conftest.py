import os

# The tests run side by side, so a BLAS that takes every core would only get in their way.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["MPLBACKEND"] = "Agg"

import pytest
from platformdirs import user_cache_path

import stanmodels as stm

# A CmdStan in the user's own cache would become their default engine.
os.environ.setdefault("STANMODELS_CACHE", str(user_cache_path("stanmodels-tests")))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "cmdstan" in item.fixturenames:
            item.add_marker("slow")


@pytest.fixture(scope="session")
def cmdstan():
    """Installed from conda-forge if there is none yet."""
    return stm.install_cmdstan(progress=False)


@pytest.fixture(params=["embedded", pytest.param("cmdstan", marks=pytest.mark.slow)])
def engine(request):
    if request.param == "cmdstan":
        request.getfixturevalue("cmdstan")
    return request.param


@pytest.fixture(scope="session")
def anes():
    return stm.datasets.load("anes96")
