"""Simulation-based calibration of the default path, on 24 simulated rows.

Arguments select the cases whose name holds one of them.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import common

import stanmodels as stm
from stanmodels.models.regression.families import FAMILIES

REPLICATIONS = 200
WRONG = {"fitted_priors": {"coefficients": stm.Normal(0, 0.5)}}


def cases():
    """Name: family, effect, further arguments. The priors are the defaults."""
    listed = {family: (family, "", {}) for family in FAMILIES}
    for term in ("(1 | g)", "dp(g)"):
        for family in ("normal", "ordered_probit" if "dp" in term else "ordered_logit"):
            listed[f"{family} + {term}"] = (family, f" + {term}", {})
    for family in ("normal", "ordered_logit"):
        listed[f"{family} + (1 + x1 | g)"] = (family, " + (1 + x1 | g)", {})
    listed["multinomial_logit + (1 | g)"] = ("multinomial_logit", " + (1 | g)", {})
    listed["ordered_logit, scale"] = ("ordered_logit", "", {"submodels": {"scale": "~ x1"}})
    listed["ordered_logit + cs(x2)"] = ("ordered_logit", " + cs(x2)", {})
    return listed | {"logit, wrong prior": ("logit", "", WRONG)}


def run(name, family, term, options, executor):
    data = common.simulated(family, rows=24, predictors=2, groups=6)
    if "ordered" in family:
        options = options | {"order": range(5)}
    if family == "conditional_logit":
        options = options | {"choice_set": "set"}
    result = stm.calibrate(
        f"y ~ x1 + x2{term}", data, family, trials="n" if "n" in data else None, seed=1,
        replications=REPLICATIONS, engine="embedded", executor=executor, **options,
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
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as executor:
        for name, case in cases().items():
            if any(part in name for part in sys.argv[1:] or [""]):
                common.show([run(name, *case, executor)])
