"""Fits one workload with one Python contestant: once for each seed read from standard input.

Arguments: contestant, family, folder. The folder holds data.csv and gets draws.csv.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from common import HERE, timed

import stanmodels as stm

FAMILIES = (
    *("ordered_logit", "ordered_probit", "logit", "probit"),
    *("beta_binomial", "negative_binomial", "normal"),
)


def formula(data):
    effect = "(1 + x1 | g)" if "slope" in data else "(1 | g)"
    return "y ~ " + " + ".join([*data.filter(regex="^x"), *([effect] if "g" in data else [])])


def ours(data, family, engine):
    priors = {"coefficients": stm.Normal(0, 2.5)}
    priors["thresholds" if "ordered" in family else "Intercept"] = stm.Normal(0, 10)
    if family in FAMILIES[4:]:
        priors["sigma" if family == "normal" else "phi"] = stm.Exponential(0.1)
    options = {
        "priors": priors,
        "engine": engine,
        "trials": "n" if "n" in data else None,
    }
    # A first, tiny fit compiles the program and loads the libraries, as library() does in R.
    _, compilation = timed(stm.fit, formula(data), data, family, chains=1, draws=10, **options)
    return (
        lambda seed: stm.fit(formula(data), data, family, seed=seed, **options),
        stm.Fit.draws,
        compilation,
    )


def plain(data, family, engine):
    from stanmodels import engine as engines

    X, ordinal = data.filter(regex="^x"), "ordered" in family
    ones, C = np.ones(len(data), dtype=int), int(data.y.max()) * ordinal
    given = {"family": FAMILIES.index(family) + 1, "N": len(X), "P": X.shape[1], "C": C}
    given |= {"X": X.to_numpy(), "y": data.y, "k": data.y.astype(int) + ordinal}
    given |= {"n": data.get("n", ones), "g": data.get("g", ones - 1) + 1}
    given["J"] = int(data.g.max() + 1) if "g" in data else 0
    code = (HERE / "peers" / "plain.stan").read_text()

    def run(seed, iterations=1000):
        target = engines.Target(code, given)
        return engines.sample(engine, target, engines.Settings(4, iterations, iterations, seed))

    def table(chains):
        reported = [x for name, x in chains.variables.items() if name != "group_z"]
        draws = pd.DataFrame(np.vstack(list(np.concatenate(reported, axis=2))))
        return draws.rename(columns=dict(enumerate(X.columns)))

    return run, table, timed(run, 1, iterations=1)[1]


def bambi(data, family, _):
    import bambi as bmb
    import nutpie
    from pymc.distributions.transforms import ordered

    ordinal = "ordered" in family
    priors = {"common": bmb.Prior("Normal", mu=0, sigma=2.5)}
    text = formula(data).replace("y ~", "p(y, n) ~" if "n" in data else "y ~")
    if ordinal:
        start = np.linspace(-2, 2, data.y.max())
        priors["threshold"] = bmb.Prior("Normal", mu=start * 1e-3, sigma=10, transform=ordered)
        data = data.assign(y=pd.Categorical(data.y, ordered=True))
    else:
        priors["Intercept"] = bmb.Prior("Normal", mu=0, sigma=10)
    dispersions = {"beta_binomial": "kappa", "negative_binomial": "alpha", "normal": "sigma"}
    if family in dispersions:
        priors[dispersions[family]] = bmb.Prior("Exponential", lam=0.1)
    if "g" in data:  # Its slopes and intercepts cannot be correlated, which spares it a parameter.
        priors["group_specific"] = bmb.Prior("Normal", mu=0, sigma=bmb.Prior("Exponential", lam=1))
    names = {"logit": "bernoulli", "probit": "bernoulli", "normal": "gaussian"}
    names |= {"cloglog": "bernoulli", "student_t": "t"}
    name = "cumulative" if ordinal else names.get(family, family.replace("ve_b", "veb"))
    link = {"link": family.removeprefix("ordered_")} if family in (*FAMILIES[:4], "cloglog") else {}
    wanted = [
        *data.filter(regex="^x"),
        "threshold",
        "Intercept",
        "1|g_sigma",
        "x1|g_sigma",
        *dispersions.values(),
        "nu",
        "psi",
    ]

    def compile_model():
        model = bmb.Model(text, data, name, priors, auto_scale=False, **link)
        model.build()
        inits = {"initial_points": {"threshold": start}} if ordinal else {}
        kept = [rv.name for rv in model.backend.model.free_RVs]
        return nutpie.compile_pymc_model(model.backend.model, var_names=kept, **inits)

    def table(trace):
        draws = {x: trace.posterior[x].values for x in wanted if x in trace.posterior}
        frames = [pd.DataFrame(v.reshape(4000, -1)).add_prefix(x) for x, v in draws.items()]
        return pd.concat(frames, axis=1).rename(columns=lambda x: x[:-1] if x[0] == "x" else x)

    compiled, compilation = timed(compile_model)
    options = {"chains": 4, "cores": 1, "progress_bar": False, "save_warmup": False}
    return lambda seed: nutpie.sample(compiled, seed=seed, **options), table, compilation


CONTESTANTS = {
    "stanmodels embedded": (ours, "embedded"),
    "stanmodels CmdStan": (ours, "cmdstan"),
    "plain Stan": (plain, "cmdstan"),
    "Bambi": (bambi, None),
}

if __name__ == "__main__":
    contestant, family, folder = sys.argv[1:]
    prepare, engine = CONTESTANTS[contestant]
    run, table, compilation = prepare(pd.read_csv(Path(folder, "data.csv")), family, engine)
    for line in sys.stdin:
        result, seconds = timed(run, int(line))
        table(result).to_csv(Path(folder, "draws.csv"), index=False)
        print("RESULT", seconds, compilation, flush=True)
