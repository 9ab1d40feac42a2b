"""Seconds of one core, at default settings, for large fits and the calls that follow them.

Given the path of an Rscript, it also times lme4's and ordinal's point estimates of the same models.
"""

import subprocess
import sys
import tempfile

import common
import numpy as np
import pandas as pd

import stanmodels as stm

LIMIT = 100
VOTERS = "age + female + collegeed + racef + famincr + bornagain"


def timed(name, function, *arguments, **options):
    result, seconds = common.timed(function, *arguments, **options)
    ran = f"{result.method}, converged {result.converged}" if isinstance(result, stm.Fit) else ""
    print(f"{name}: {seconds:.1f} s {ran}", flush=True)
    return result


def fit(name, formula, data, family="ordered_logit"):
    result = timed(name, stm.fit, formula, data, family, seed=1, engine="embedded")
    if sys.argv[1:] and "|" in formula:
        print(f"  {peer(family, formula, data)}", flush=True)
    return result


def peer(family, formula, data):
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        data.to_csv(file.name, index=False)
        command = [sys.argv[1], common.HERE / "peers" / "mixed.R", family, formula, file.name]
        try:
            return subprocess.check_output(command, text=True, timeout=LIMIT)
        except subprocess.TimeoutExpired:
            return f"over {LIMIT} s"


def crossed():
    """Simulated."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"a": rng.integers(100, size=3000), "b": rng.integers(60, size=3000)})
    data["x"], effects = rng.normal(size=3000), rng.normal(size=(2, 100))
    eta = data.x / 2 + effects[0, data.a] + effects[1, data.b]
    return data.assign(y=eta > rng.logistic(size=3000))


if __name__ == "__main__":
    common.use_one_core()
    voters, panel = common.tv16(), common.socatt()
    stm.fit("answers ~ dp(respondent)", panel, "ordered_logit", draws=10, chains=1)  # compiles
    fit("dp(respondent), socatt", f"{common.SOCATT} + dp(respondent)", panel)
    fit(
        "dp(state), 3,000 rows", f"ideo ~ {VOTERS} + dp(state)", voters.sample(3000, random_state=1)
    )
    fit("dp(), 500 rows", f"ideo ~ {VOTERS} + dp()", voters.sample(500, random_state=1))
    large = fit("(1 | state), all rows", f"ideo ~ {VOTERS} + (1 | state)", voters)
    timed("its first difference", large.first_difference, "age", 30, 60)
    timed("its marginal effect of 8 levels", large.marginal_effect, "racef")
    timed("its evidence", large.marginal_likelihood)
    fit("logit, the same rows", f"votetrump ~ {VOTERS} + (1 | state)", voters, "logit")
    some = voters.sample(5500, random_state=1)
    some = some[(some.state != "District of Columbia") | (some.votetrump == 0)]
    fit("state dummies, one separated", "votetrump ~ age + racef + state", some, "logit")
    data = common.simulated("ordered_logit", 9000, 1, 3000)
    timed("its LOO", fit("panel of 9,000 rows", "y ~ x1 + (1 | g)", data).loo)
    timed("its LOO", fit("20,000 rows", "y ~ .", common.simulated("ordered_logit", 20_000, 3)).loo)
    data = common.simulated("normal", 50_000, 2, 10_000)
    fit("normal, 10,000 groups", "y ~ x1 + x2 + (1 | g)", data, "normal")
    both = fit("crossed effects", "y ~ x + (1 | a) + (1 | b)", crossed(), "logit")
    timed("their evidence", both.marginal_likelihood)
