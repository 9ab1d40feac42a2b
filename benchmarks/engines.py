"""Seconds of NUTS on each engine, for fits of over two seconds: the best of two, on one core."""

import common

import stanmodels as stm

VOTERS = "collegeed + age + female + famincr + bornagain"


def cases():
    voters = common.tv16()
    some, shares = voters.sample(5000, random_state=1), common.simulated("beta_binomial", 1000, 5)
    return {
        "logit, all of TV16": (f"votetrump ~ {VOTERS}", voters, "logit"),
        "ordered logit, 10,000 rows": (f"ideo ~ {VOTERS}", voters.head(10_000), "ordered_logit"),
        "ordered probit, 5,000 rows": (f"ideo ~ {VOTERS}", some, "ordered_probit"),
        "Beta-binomial": ("y ~ x1 + x2 + x3 + x4 + x5", shares, "beta_binomial"),
        "(1 | respondent)": (
            f"{common.SOCATT} + (1 | respondent)",
            common.socatt(),
            "ordered_logit",
        ),
        "random slopes": (f"votetrump ~ {VOTERS} + (1 + collegeed | state)", some, "logit"),
    }


def seconds(formula, data, family, engine):
    options = {"engine": engine, "method": "nuts", "trials": "n" if "n" in data else None}
    stm.fit(formula, data, family, chains=1, draws=10, **options)  # compiles
    runs = (common.timed(stm.fit, formula, data, family, seed=seed, **options) for seed in (1, 2))
    return min(taken for _, taken in runs)


if __name__ == "__main__":
    common.use_one_core()
    for name, case in cases().items():
        embedded, cmdstan = (seconds(*case, engine) for engine in ("embedded", "cmdstan"))
        print(f"{name}: {embedded:.1f} s, {cmdstan:.1f} s, {cmdstan / embedded:.2f}", flush=True)
