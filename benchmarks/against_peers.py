"""stanmodels beside rstanarm, brms, MCMCpack, Bambi and a plain Stan program, on one core.

    python benchmarks/against_peers.py --rscript ENV/bin/Rscript

docs/speed.md gives the method and what to install. This rewrites results/peers.csv and the chart.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import common
import numpy as np
import pandas as pd
from peers.chart import draw

import stanmodels as stm
from stanmodels.engine import find_cmdstan
from stanmodels.numerics.mixing import ess_bulk

OURS = ("stanmodels embedded", "stanmodels CmdStan")
R_PACKAGES = ("MCMCpack", "rstanarm", "brms")
SEEDS = (1, 2, 3)
WIDER = {
    "zero_inflated_poisson": "zero-inflated Poisson",
    "zero_inflated_negative_binomial": "zero-inflated negative binomial",
    "student_t": "Student-t",
    "beta": "beta",
    "cloglog": "cloglog",
}
RESULTS = common.HERE / "results" / "peers.csv"


def standardised(data, outcome, predictors, group=None):
    """Standardised predictors suit the peers best, and make every intercept's prior the same."""
    X = pd.get_dummies(data[predictors], drop_first=True).astype(float)
    X = ((X - X.mean()) / X.std()).set_axis([f"x{i + 1}" for i in range(X.shape[1])], axis=1)
    extra = {"g": pd.factorize(data[group])[0]} if group else {}
    return X.assign(y=data[outcome], **extra, **{"n": data["n"]} if "n" in data else {})


def workloads():
    """Name: family, data, and the packaged peers that have the model."""
    anes, predictors = stm.datasets.load("anes96"), common.ANES.split(" + ")
    party, vote = (standardised(anes, outcome, predictors) for outcome in ("PID", "vote"))
    panel = standardised(
        common.socatt(), "answers", ["year", "party", "gender", "age"], "respondent"
    )

    def made(family, rows, width):
        data = common.simulated(family, rows, width)
        return family, standardised(data, "y", list(data.filter(regex="^x")))

    voters = common.tv16().sample(5000, random_state=1)
    traits = ["collegeed", "age", "female", "famincr", "bornagain"]
    trump, ideology = (standardised(voters, y, traits, "state") for y in ("votetrump", "ideo"))
    trump, ideology = trump.assign(slope=1), ideology.assign(slope=1, y=ideology.y - 1)

    everyone, general = ("Bambi", "rstanarm", "brms", "MCMCpack"), ("Bambi", "brms")
    return {
        "ordered logit, anes96": ("ordered_logit", party, (*general, "rstanarm")),
        "ordered probit, anes96": ("ordered_probit", party, everyone),
        "logit, anes96": ("logit", vote, everyone),
        "probit, anes96": ("probit", vote, everyone),
        "Beta-binomial, 1,000 simulated rows": (*made("beta_binomial", 1000, 5), general),
        "negative binomial, 1,000 simulated rows": (*made("negative_binomial", 1000, 5), everyone),
        **{
            f"{title}, 1,000 simulated rows": (*made(family, 1000, 5), general)
            for family, title in WIDER.items()
        },
        "ordered logit with (1 | respondent), socatt": ("ordered_logit", panel, general),
        "logit with (1 + x | state), 5,000 rows of TV16": ("logit", trump, ("Bambi",)),
        "ordered logit with (1 + x | state), the same": ("ordered_logit", ideology, ("Bambi",)),
        "normal, 100,000 simulated rows": (*made("normal", 100_000, 10), everyone),
        "normal, anes96": ("normal", party, everyone),
    }


class Contestant:
    """A process that has compiled its model and fits it for each seed that it is sent."""

    def __init__(self, name, family, folder, options):
        self.folder, self.limit = folder, options.limit
        command, environment = [sys.executable, "-m", "peers.serve"], dict(os.environ)
        if name in R_PACKAGES:
            command, environment = [options.rscript, "peers/serve.R"], find_cmdstan().environment()
        self.log = Path(folder, f"{name}.log")
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, name, family, folder], cwd=common.HERE, env=environment, text=True,
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, start_new_session=True,
            )  # fmt: skip

    def run(self, seed):
        """Seconds, seconds of compilation and the draws; None if it failed or ran out of time."""
        timer = threading.Timer(self.limit, self.stop)
        timer.start()
        print(seed, file=self.process.stdin, flush=True)
        line = next((line for line in self.process.stdout if line.startswith("RESULT")), None)
        timer.cancel()
        if line is None:
            print(self.log.read_text()[-600:], file=sys.stderr)
            return None
        return *map(float, line.split()[1:]), pd.read_csv(Path(self.folder, "draws.csv"))

    def stop(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)


def race(workload, family, data, peers, options):
    rows, reference, best = [], None, 0.0
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(Path(folder, "data.csv"), index=False)
        plain = [] if "slope" in data or family in WIDER else ["plain Stan"]
        for name in (x for x in (*OURS, *peers, *plain) if re.search(options.contestants, x)):
            contestant, runs = Contestant(name, family, folder, options), []
            for seed in SEEDS:
                if (result := contestant.run(seed)) is None:
                    break
                seconds, compilation, draws = result
                slopes = draws.filter(regex=r"^x\d+$")
                reference = slopes if reference is None else reference
                gap = ((slopes.mean() - reference.mean()) / reference.std()).abs().max()
                ess = ess_bulk(draws.to_numpy().reshape(4, -1, draws.shape[1])).min()
                runs.append((ess / seconds, seconds, compilation, gap))
                # A slow contestant that is far behind the best peer gets one seed only.
                if name not in OURS and seconds > 5 and ess / seconds < best / 1.5:
                    break
            contestant.stop()
            medians = np.median(runs, axis=0) if runs else [np.nan] * 4
            best = max(best, np.nan_to_num(medians[0])) if name in peers else best
            measures = zip(
                ("ess_per_second", "seconds", "compilation", "gap"), medians, strict=True
            )
            rows.append(
                {"workload": workload, "contestant": name, "seeds": len(runs), **dict(measures)}
            )
    return common.show(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--only", default="", help="run the workloads whose name matches this")
    parser.add_argument("--contestants", default="", help="and the contestants that match this")
    parser.add_argument(
        "--limit", type=float, default=100, help="seconds for a run and its compile"
    )
    options = parser.parse_args()
    common.use_one_core()
    for name, workload in workloads().items():
        if re.search(options.only, name):
            table = race(name, *workload, options)
            if RESULTS.exists():
                table = pd.concat([pd.read_csv(RESULTS), table])
                table = table.drop_duplicates(["workload", "contestant"], keep="last")
            table.round(3).to_csv(RESULTS, index=False)
    draw(pd.read_csv(RESULTS), list(workloads()), common.HERE.parent / "docs" / "speed.png")


if __name__ == "__main__":
    main()
