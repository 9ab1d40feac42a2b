"""Simulation-based calibration of the default path, with two chains, on 24 simulated rows.

Arguments select the cases whose name matches one of them.
"""

import re
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import common

import stanmodels as stm
from stanmodels.core.options import available_cores
from stanmodels.models.regression.families import FAMILIES

REPLICATIONS = 200
WRONG = {"fitted_priors": {"coefficients": stm.Normal(0, 0.5)}}


def cases():
    """Name: family, effect, further arguments. The priors are the defaults."""
    listed = {family: (family, "", {}) for family in FAMILIES}
    for term in ("(1 | g)", "dp(g)"):
        for family in ("normal", "ordered_probit" if "dp" in term else "ordered_logit"):
            listed[f"{family} + {term}"] = (
                family,
                f" + {term}",
                {"replications": 60} if "dp" in term else {},
            )
    for family in ("normal", "ordered_logit"):
        listed[f"{family} + (1 + x1 | g)"] = (family, " + (1 + x1 | g)", {"replications": 100})
    listed["multinomial_logit + (1 | g)"] = ("multinomial_logit", " + (1 | g)", {})
    listed["ordered_logit, scale"] = ("ordered_logit", "", {"submodels": {"scale": "~ x1"}})
    listed["ordered_logit + cs(x2)"] = ("ordered_logit", " + cs(x2)", {})
    listed["ordered_logit + dp()"] = ("ordered_logit", " + dp()", {"replications": 100})
    listed["logit, 8,000 rows"] = ("logit", "", {"rows": 8000})
    listed["logit + (1 | g), 2,400 rows"] = ("logit", " + (1 | g)", {"rows": 2400, "groups": 30})
    small = {"rows": 2100, "groups": 700, "replications": 100}
    listed["logit + (1 | g), 700 small groups"] = ("logit", " + (1 | g)", small)
    listed["multinomial_probit"] = ("multinomial_probit", "", {"rows": 90, "replications": 60})
    return listed | {"logit, wrong prior": ("logit", "", WRONG)}


def run(name, family, term, options, executor):
    options = {"replications": REPLICATIONS} | options
    data = common.simulated(family, options.pop("rows", 24), 2, options.pop("groups", 6))
    if "ordered" in family:
        options = options | {"order": range(5)}
    if family == "conditional_logit":
        options = options | {"choice_set": "set"}
    result = stm.calibrate(
        f"y ~ x1 + x2{term}", data, family, trials="n" if "n" in data else None, seed=1,
        chains=2, engine="embedded", executor=executor, **options,
    )  # fmt: skip
    covered = result.summary()["in_90%"]
    return {
        "model": name,
        "p": result.p_value,
        "least covered": covered.min(),
        "most covered": covered.max(),
        "unconverged": result.unconverged,
        "failed": len(result.failures),
    }


if __name__ == "__main__":
    with ProcessPoolExecutor(available_cores(), get_context("spawn")) as executor:
        for name, case in cases().items():
            if any(re.search(part, name) for part in sys.argv[1:] or [""]):
                common.show([run(name, *case, executor)])
