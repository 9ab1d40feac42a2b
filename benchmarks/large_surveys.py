"""Time and peak memory as simulated surveys grow: an ordered logit with 10 predictors, one core."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import common

import stanmodels as stm

FORMULA = "y ~ " + " + ".join(f"x{i + 1}" for i in range(10))
CASES = {
    "rows": [(rows, 0, "laplace") for rows in (10_000, 100_000, 1_000_000)],
    "nuts": [(10_000, 0, "nuts"), (100_000, 0, "nuts"), (100_000, 0, "laplace")],
    "groups": [(1_000, 200, "auto"), (10_000, 2_000, "auto")],
}


def measure(rows, groups, method):
    data = common.simulated("ordered_logit", rows, 10, groups)
    options = {"method": method, "seed": 1, "engine": "embedded"}
    stm.fit("y ~ x1", data.head(900), "ordered_logit", **options)  # loads the libraries
    formula = f"{FORMULA} + (1 | g)" if groups else FORMULA
    fit, fitting = common.timed(stm.fit, formula, data, "ordered_logit", **options)
    _, difference = common.timed(fit.first_difference, "x1", -1, 1)
    evidence, bridging = common.timed(fit.marginal_likelihood)
    table = fit.summary()
    return table, {
        "rows": rows,
        "groups": groups,
        "method": fit.method,
        "fit": fitting,
        "ess_per_second": table.ess_bulk.min() / fitting,
        "first_difference": difference,
        "evidence": bridging,
        "se": evidence.se,
        "peak_GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
    }


if __name__ == "__main__":
    common.use_one_core()
    tables = {}
    for case in dict.fromkeys(case for part in sys.argv[1:] or CASES for case in CASES[part]):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:  # for its own peak memory
            tables[case], row = process.submit(measure, *case).result()
        common.show([row])
    if (100_000, 0, "nuts") in tables:
        nuts, laplace = tables[100_000, 0, "nuts"], tables[100_000, 0, "laplace"]
        gap = ((laplace["mean"] - nuts["mean"]) / nuts["sd"]).abs().max()
        spread = (laplace["sd"] / nuts["sd"] - 1).abs().max()
        print(f"Laplace against NUTS: means within {gap:.3f} SD, SDs within {spread:.1%}")
