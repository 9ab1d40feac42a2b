"""From a new process to a printed ordered-logit table, with default settings and an empty cache."""

import argparse
import os
import subprocess
import sys
import tempfile

import common
import numpy as np

import stanmodels as stm

FORMULA = f"PID ~ {common.ANES}"
R = f"""library(rstanarm); d <- read.csv(commandArgs(TRUE)[1]); d$PID <- ordered(d$PID)
print(stan_polr({FORMULA}, d, prior = R2(0.5, "mean"), refresh = 0))"""
BAMBI = f"""import sys, arviz, bambi, pandas
d = pandas.read_csv(sys.argv[1]); d["PID"] = pandas.Categorical(d.PID, ordered=True)
model = bambi.Model({FORMULA!r}, d, "cumulative")
print(arviz.summary(model.fit(inference_method="nutpie", chains=4, progressbar=False)))"""


def seconds(command):
    with tempfile.TemporaryDirectory() as cache:
        fresh = {"STANMODELS_CACHE": cache, "NUMBA_CACHE_DIR": cache}
        environment = os.environ | fresh | {"PYTENSOR_FLAGS": f"base_compiledir={cache}"}
        return common.timed(
            subprocess.run, command, env=environment, check=True, capture_output=True
        )[1]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript")
    rscript = parser.parse_args().rscript
    common.use_one_core()
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "anes96.csv")
        stm.datasets.load("anes96").to_csv(path, index=False)
        ours = [
            sys.executable,
            "-m",
            "stanmodels",
            "fit",
            path,
            FORMULA,
            "--family",
            "ordered_logit",
        ]
        times = {
            "stanmodels": np.median([seconds([*ours, "--engine", "embedded"]) for _ in range(3)]),
            "rstanarm": seconds([rscript, "-e", R, path]),
            "Bambi": seconds([sys.executable, "-c", BAMBI, path]),
        }
    common.show(
        [{"package": x, "seconds": t, "ratio": t / times["stanmodels"]} for x, t in times.items()]
    )
