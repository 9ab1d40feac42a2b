"""`fit_stan` against the same program at Stan's default settings: same engine, one core."""

import common
import numpy as np

import stanmodels as stm
from stanmodels import engine as engines
from stanmodels.numerics.mixing import ess_bulk

LOGIT = """
data { int N; int P; matrix[N, P] X; array[N] int y; }
parameters { real alpha; vector[P] beta; }
model {
  target += normal_lpdf(alpha | 0, 10) + normal_lpdf(beta | 0, 2.5);
  target += bernoulli_logit_glm_lpmf(y | X, alpha, beta);
}
"""
SCHOOLS = """
data { int J; vector[J] y; vector[J] se; }
parameters { real mu; real<lower=0> tau; vector[J] z; }
model {
  target += normal_lpdf(mu | 0, 5) + normal_lpdf(tau | 0, 10) + log2() + std_normal_lpdf(z);
  target += normal_lpdf(y | mu + tau * z, se);
}
"""
SEEDS = (1, 2, 3)


def workloads():
    anes = stm.datasets.load("anes96")
    X = anes[common.ANES.split(" + ")].to_numpy()
    schools = {"y": [28, 8, -3, 7, -1, 1, 18, 12], "se": [15, 10, 16, 11, 9, 11, 10, 18]}
    return {
        "logit, anes96": (LOGIT, {"N": len(X), "P": X.shape[1], "X": X, "y": anes.vote.to_numpy()}),
        "eight schools": (SCHOOLS, {"J": 8} | schools),
    }


def rates(program, data, engine, seed):
    fit, ours = common.timed(stm.fit_stan, program, data, engine=engine, seed=seed)
    settings = engines.Settings(4, 1000, 1000, seed)
    chains, plain = common.timed(engines.sample, engine, engines.Target(program, data), settings)
    draws = np.concatenate([np.atleast_3d(x) for x in chains.variables.values()], axis=2)
    return fit.summary().ess_bulk.min() / ours, ess_bulk(draws).min() / plain


if __name__ == "__main__":
    common.use_one_core()
    rows = []
    for name, (program, data) in workloads().items():
        for engine in ("embedded", "cmdstan"):
            stm.fit_stan(program, data, engine=engine, draws=10)  # compiles
            ours, plain = np.median([rates(program, data, engine, seed) for seed in SEEDS], axis=0)
            rows.append({"program": name, "engine": engine, "fit_stan": ours, "plain": plain})
    common.show(rows, digits=0)
