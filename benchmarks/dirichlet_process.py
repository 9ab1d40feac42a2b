"""The cost of dp() against plain fits, and the steadiness of its marginal likelihood on socatt."""

import sys

import common
import numpy as np

import stanmodels as stm


def per_row():
    """Ordered probit, 512 simulated rows, 11 predictors; 4 x 200 draws are worth about 1,000."""
    data, rows = common.simulated("ordered_probit", 512, 11), []
    for seed in (1, 2, 3):
        options = {"seed": seed, "engine": "embedded"}
        plain = [
            common.timed(stm.fit, "y ~ .", data, "ordered_probit", **options)[1] for _ in range(3)
        ]
        fit, seconds = common.timed(
            stm.fit, "y ~ . + dp()", data, "ordered_probit", draws=190, **options
        )
        ess = fit.summary().filter(regex="^x", axis=0).ess_bulk.min()
        plain_fits = seconds / np.median(plain)
        rows.append(
            {
                "seconds": seconds,
                "ess": ess,
                "plain fits": plain_fits,
                "for ESS 1,000": plain_fits * 1000 / ess,
            }
        )
    common.show(rows, digits=1)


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
