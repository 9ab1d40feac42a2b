"""Ideal points and blocs: speed on one core, growth with the votes, and calibration.

python benchmarks/measurement.py speed ENV/bin/Rscript | growth | calibration
"""

import resource
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import common
import numpy as np
import pandas as pd

import stanmodels as stm
from stanmodels.analysis.calibration import Calibration


def speed():
    common.use_one_core()
    stm.blocs(stm.datasets.load("house84").head(9), draws=10)  # compiles
    for name, call in {
        "senate109": lambda: stm.ideal_points("senate109", positive="R", seed=1),
        "house84, 1 to 10 blocs": lambda: stm.blocs("house84", seed=1),
        "house84, 4 blocs": lambda: stm.blocs("house84", 4, seed=1, engine="embedded"),
        "sotu, Wordfish": lambda: stm.wordfish("sotu", seed=1),
    }.items():
        fit, seconds = common.timed(call)
        rate = fit.diagnose().ess_bulk / seconds
        common.show([{"data": name, "s": seconds, "ESS/s": rate, "converged": fit.converged}])
    if sys.argv[2:]:
        subprocess.run([sys.argv[2], common.HERE / "peers" / "ideal.R"], check=True)


def simulated_votes(rng, members, items, sd):
    x = rng.normal(size=members)
    x = (x - x.mean()) / x.std(ddof=1)
    slopes, difficulty = rng.normal(0, sd, (2, items))
    return x, pd.DataFrame(np.outer(x, slopes) - difficulty > rng.normal(size=(members, items)))


def short_run(members, items):
    votes = simulated_votes(np.random.default_rng(0), members, items, 1.5)[1]
    fit, seconds = common.timed(stm.ideal_points, votes, chains=1, draws=50, seed=1)
    steps = float(fit.idata["sample_stats"]["n_steps"].mean())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return {"members": members, "items": items, "s": seconds, "steps": steps, "GB": peak}


def growth():
    """One chain of 50 warm-up iterations and 50 draws, in a new process."""
    common.use_one_core()
    for size in ((109, 375), (218, 750), (435, 1500)):
        with ProcessPoolExecutor(1, get_context("spawn")) as executor:
            common.show([executor.submit(short_run, *size).result()])


def rank(rng, draws, truth):
    draws = draws[np.linspace(0, len(draws) - 1, 99).astype(int)]
    return ((draws < truth).sum() + rng.random() * (1 + (draws == truth).sum())) / 100


def ideal_ranks(seed):
    """Of products of positions, which no mirror image changes. The fit drops unanimous items,
    whose chance hardly depends on standardised positions."""
    rng, priors = np.random.default_rng(seed), ("discrimination", "difficulty")
    x, votes = simulated_votes(rng, 20, 25, 1)
    fit = stm.ideal_points(
        votes, priors=dict.fromkeys(priors, stm.Normal(0, 1)), seed=seed, chains=2, cores=1
    )
    draws = fit.position_draws().to_numpy()
    pairs = [(0, 0), (1, 1), (0, 1), (2, 3)]
    ranks = {f"x{i} x{j}": rank(rng, draws[:, i] * draws[:, j], x[i] * x[j]) for i, j in pairs}
    return ranks, fit.converged


def simulated_blocs(rng):
    number = rng.integers(1, 5)
    share, chance = rng.dirichlet(np.ones(number)), rng.random((number, 6))
    return (
        share,
        chance,
        pd.DataFrame(rng.random((30, 6)) < chance[rng.choice(number, 30, p=share)]),
    )


def number_ranks(seed):
    """From short runs, which are not judged."""
    share, _, votes = simulated_blocs(rng := np.random.default_rng(seed))
    fit = stm.blocs(votes, range(1, 5), seed=seed, chains=1, draws=198, cores=1)
    return {"number": rank(rng, fit.draws()["number"].to_numpy(), len(share))}, True


def bloc_ranks(seed):
    """Given the number, of two quantities that no labelling changes."""
    share, chance, votes = simulated_blocs(rng := np.random.default_rng(seed))
    fit = stm.blocs(votes, len(share), seed=seed, chains=2, cores=1, engine="embedded")
    shares, first = (fit.draws().filter(regex=x).to_numpy() for x in ("^share", ",0: yea"))
    ranks = {
        "largest share": rank(rng, shares.max(axis=1).round(12), share.max().round(12)),
        "yeas": rank(rng, (shares * first).sum(axis=1), share @ chance[:, 0]),
    }
    return ranks, fit.converged


def calibration():
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as executor:
        for ranks_of, count in ((ideal_ranks, 100), (number_ranks, 600), (bloc_ranks, 100)):
            ranks, converged = zip(*executor.map(ranks_of, range(count)), strict=True)
            print(Calibration(pd.DataFrame(ranks), converged.count(False), {}), flush=True)


if __name__ == "__main__":
    {"speed": speed, "growth": growth, "calibration": calibration}[sys.argv[1]]()
