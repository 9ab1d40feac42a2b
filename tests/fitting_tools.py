"""Simulated data for any family, and models of it."""

import numpy as np
import pandas as pd
from scipy import special

import stanmodels as stm
from stanmodels.data import DataOptions, preparation
from stanmodels.models.regression.families import FAMILIES
from stanmodels.models.regression.model import Regression
from stanmodels.models.regression.specification import Specification

EFFECTS = {
    "none": "",
    "normal": " + (1 | g) + (1 | h)",
    "dp": " + dp(g)",
    "dp_rows": " + dp()",
    "slopes": " + (1 + x + d | g) + (1 + o || h)",
    "both": " + (1 + x | h) + dp(g)",
}
# Those whose rows have one eta each, and no rivals.
PLAIN_FAMILIES = [
    name for name, one in FAMILIES.items() if one.kind != "nominal" and not one.has_choice_sets
]
WITH_EFFECTS = [
    (family, effect)
    for family in FAMILIES
    for effect in EFFECTS
    if family in PLAIN_FAMILIES
    or effect == "none"
    or (family, effect)
    in {
        ("multinomial_logit", "normal"),
        ("multinomial_logit", "slopes"),
        ("conditional_logit", "slopes"),
    }
]


def simulate(family, rows=60, seed=0, groups=6, group_sd=0.5):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "x": rng.normal(50, 10, rows),
            "d": np.arange(rows) % 2,
            "o": rng.normal(0, 0.2, rows),
            "g": np.arange(rows) * groups // rows,
            "h": np.arange(rows) % 3,
            "n": rng.integers(2, 12, rows),
            "w": rng.integers(1, 4, rows),
        }
    )
    eta = (data.x - 50) / 20 + 0.4 * data.d + data.o + rng.normal(0, group_sd, groups)[data.g]
    kind = FAMILIES[family].kind
    if family == "beta":
        data["y"] = rng.beta(8 * special.expit(eta), 8 * special.expit(-eta))
    elif family == "conditional_logit":
        data["set"] = np.arange(rows) // 2
        utility = (eta + rng.gumbel(size=rows)).groupby(data["set"])
        data["y"] = (utility.rank() == 2).astype(int)
    elif kind == "nominal":
        utility = np.outer(eta, [0, 1, -0.5, 0.5]) + rng.gumbel(size=(rows, 4))
        data["y"] = utility.argmax(axis=1)
    elif kind == "continuous":
        data["y"] = eta + rng.normal(size=rows)
    elif kind == "count":
        data["y"] = rng.poisson(np.exp(eta + 1))
    elif kind == "successes":
        data["y"] = rng.binomial(data.n, special.expit(eta))
    else:
        cuts = [-1, 0.2, 1.3] if kind == "ordinal" else [0]
        data["y"] = np.digitize(eta + rng.logistic(size=rows), cuts)
    return data


def suited(data, family, outcome):
    """Any data set, with a numeric `outcome` turned into one that these families take."""
    if family == "beta":
        return data.assign(**{outcome: special.expit(data[outcome])})
    if family == "conditional_logit":
        return data.assign(**{outcome: np.arange(len(data)) % 2, "set": np.arange(len(data)) // 2})
    return data


def options_for(family):
    if family == "conditional_logit":
        return {"choice_set": "set"}
    return {"trials": "n"} if FAMILIES[family].kind == "successes" else {}


def prepare(formula, data, kind, **options):
    return preparation.prepare(formula, data, kind, DataOptions(**options))


def model_of(formula, data, family, priors=None, prior_only=False, **options):
    reading = DataOptions(**options_for(family) | options)
    wanted = Specification(formula, FAMILIES[family], reading, priors, prior_only)
    return Regression.specified(wanted, data)


def fit(formula, data, family, **options):
    settings = {"seed": 1, "engine": "embedded", "cores": 1} | options_for(family) | options
    return stm.fit(formula, data, family, **settings)


def was_escalated(result):
    return "from a Laplace start" not in result._posterior.strategy


def assert_same_posterior(summary, expected, rows=None):
    """Means within 0.1 posterior SD and SDs within 10%."""
    rows = list(expected.index) if rows is None else rows
    ours, theirs = summary.loc[rows], expected.loc[rows]
    assert ((ours["mean"] - theirs["mean"]).abs() < 0.1 * theirs["sd"]).all(), (ours, theirs)
    assert ((ours["sd"] / theirs["sd"] - 1).abs() < 0.1).all(), (ours, theirs)
