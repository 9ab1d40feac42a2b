"""Coverage of 95% intervals in simulated surveys of 30 groups, for a logit with (1 | group).

People with y = 1 are three times as likely to be asked. In one design, each group's people also
come from six clusters that differ; in another, the groups are themselves the clusters.
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

import stanmodels as stm

GROUPS, CLUSTERS, PEOPLE, SD = 30, 6, 25, 0.6
DESIGNS = {
    "weights": (0.0, {}),
    "weights, clusters within groups": (0.7, {"clusters": "psu", "strata": "group"}),
    "weights, groups as clusters": (0.0, {"clusters": "group"}),
}


def simulated(rng, cluster_sd):
    """The clusters differ in a latent error that is logistic over all, so the model holds."""
    psu = np.repeat(np.arange(GROUPS * CLUSTERS), PEOPLE)
    data = pd.DataFrame({"psu": psu, "group": psu // CLUSTERS, "x": rng.normal(size=len(psu))})
    data["z"] = rng.normal(size=GROUPS * CLUSTERS)[psu]
    effects = rng.normal(0, SD, GROUPS)
    error = cluster_sd * rng.normal(size=GROUPS * CLUSTERS)[psu] + rng.normal(size=len(psu))
    chance = expit(-0.5 + 0.8 * data.x + 0.4 * data.z + effects[data.group])
    data["y"] = ndtr(error / np.hypot(1, cluster_sd)) < chance
    data["w"] = np.where(data.y, 1, 3)
    return data[rng.random(len(data)) < 1 / data.w], effects


def covered(rng, cluster_sd, design, seed):
    data, effects = simulated(rng, cluster_sd)
    settings = {"engine": "embedded", "method": "laplace", "chains": 1, "seed": seed}
    fit = stm.fit(
        "y ~ x + z + (1 | group)", data, "logit", survey_weights="w", **design, **settings
    )
    truth = pd.Series({"Intercept": -0.5, "x": 0.8, "z": 0.4, "sd(group)": SD})
    table, own = fit.summary(), fit.effects()
    found = (table["2.5%"] < truth) & (truth < table["97.5%"])
    return {**found, "effects": np.mean((own["2.5%"] < effects) & (effects < own["97.5%"]))}


if __name__ == "__main__":
    rng, count = np.random.default_rng(1), int(sys.argv[1]) if sys.argv[1:] else 400
    table = {
        name: pd.DataFrame([covered(rng, *design, seed) for seed in range(count)]).mean()
        for name, design in DESIGNS.items()
    }
    print(pd.DataFrame(table).T.round(3).to_string())
