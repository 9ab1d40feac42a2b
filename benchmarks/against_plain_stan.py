"""The default path against a plain Stan program at default settings: same engine, one core."""

import common
import numpy as np
from peers.serve import plain

import stanmodels as stm
from stanmodels.numerics.mixing import ess_bulk

SEEDS = (1, 2, 3)
PRIORS = {"coefficients": stm.Normal(0, 2.5), "thresholds": stm.Normal(0, 10)}


def rate(run, table):
    runs = [common.timed(run, seed) for seed in SEEDS]
    draws = [table(result).to_numpy().reshape(4, 1000, -1) for result, _ in runs]
    return np.median(
        [ess_bulk(x).min() / seconds for x, (_, seconds) in zip(draws, runs, strict=True)]
    )


def compare(engine):
    anes = stm.datasets.load("anes96")

    def tuned(seed, method="nuts"):
        formula = f"PID ~ {common.ANES}"
        return stm.fit(
            formula, anes, "ordered_logit", priors=PRIORS, seed=seed, engine=engine, method=method
        )

    tuned(0)  # compiles
    X = anes[common.ANES.split(" + ")]
    centred = (X - X.mean()).add_prefix("x_").assign(y=anes.PID)
    ours, theirs = rate(tuned, stm.Fit.draws), rate(*plain(centred, "ordered_logit", engine)[:2])
    tuned(0, "laplace")  # loads ArviZ
    laplace = rate(lambda seed: tuned(seed, "laplace"), stm.Fit.draws)
    return {
        "engine": engine,
        "ours": ours,
        "plain": theirs,
        "ratio": ours / theirs,
        "laplace": laplace,
    }


if __name__ == "__main__":
    common.use_one_core()
    common.show([compare("embedded"), compare("cmdstan")], digits=1)
