"""The cost of dp() against plain fits, and the steadiness of its marginal likelihood on socatt."""

import sys

import common
import numpy as np

import stanmodels as stm


def per_row():
    """Ordered probit, 512 simulated rows, 11 predictors, at default settings."""
    data = common.simulated("ordered_probit", 512, 11)
    options = {"family": "ordered_probit", "seed": 2, "engine": "embedded"}
    plain = np.median([common.timed(stm.fit, "y ~ .", data, **options)[1] for _ in range(5)])
    fit, seconds = common.timed(stm.fit, "y ~ . + dp()", data, **options)
    ess = fit.summary().filter(regex="^x", axis=0).ess_bulk.min()
    cost = seconds * 1000 / ess / plain
    common.show([{"plain": plain, "dp": seconds, "ess": ess, "plain fits per ESS 1,000": cost}])


def socatt():
    rows = []
    for seed in range(5):
        formula, options = f"{common.SOCATT} + dp(respondent)", {"method": "gibbs", "seed": seed}
        fit, fitting = common.timed(stm.fit, formula, common.socatt(), "ordered_probit", **options)
        evidence, estimating = common.timed(fit.marginal_likelihood)
        rows.append(
            {"log": evidence.log, "se": evidence.se, "fit": fitting, "evidence": estimating}
        )
    print(f"Range over seeds: {np.ptp(common.show(rows).log):.3f}")


if __name__ == "__main__":
    common.use_one_core()
    for part in sys.argv[1:] or ["per_row", "socatt"]:
        {"per_row": per_row, "socatt": socatt}[part]()
