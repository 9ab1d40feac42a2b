"""The steadiness of a Dirichlet process's marginal likelihood on socatt."""

import common
import numpy as np

import stanmodels as stm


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
    socatt()
