"""A fit in an earlier format, as the record and the arrays of the current one."""

import numpy as np

from stanmodels.core.protocol import Arrays, Record
from stanmodels.io.container import under

_RUN = ("options", "strategy", "problems", "versions")
_MODEL = (
    "family",
    "design",
    "prior_only",
    "n",
    "counts",
    "notices",
    "accounting",
    "data",
)


def from_format_1(record: Record, arrays: Arrays) -> tuple[Record, Arrays]:
    """Format 1 has only regressions. One table holds their parameters: the slopes, any intercept,
    any sigma or phi, the thresholds, and then the effects' own."""
    design, slopes = record["design"], len(record["x_mean"])
    names, table = record["parameters"][slopes:], arrays["parameters"]
    groupings = [grouping["kind"] for grouping in design["effects"]]
    draws = under("latent", arrays)
    terms: Record = {}

    def columns(count: int) -> np.ndarray:
        """The next ones."""
        start = table.shape[1] - len(names)
        del names[:count]
        return table[:, start : start + count]

    if design["outcome"]["kind"] == "ordinal":
        draws["thresholds"] = columns(len(design["outcome"]["categories"]) - 1)
    if names[:1] == ["Intercept"]:
        terms["intercept"], draws["Intercept"] = {}, columns(1)[:, 0]
    if slopes:
        terms["slopes"] = {"x_mean": list(record["x_mean"].values())}
        draws["coefficients"] = table[:, :slopes]
    if "offset" in design["formula"]:  # at worst one of zeros
        terms["offset"] = {}
    while names and not names[0].startswith("sd("):
        name = names[0]
        draws[name] = columns(1)[:, 0]
    if "sigma" in draws:
        draws["sigma2"] = draws["sigma"] ** 2
    if "normal" in groupings:
        terms["normal"], draws["sd"] = {}, columns(len(groupings))
        draws["effects"] = draws.pop("group_effects")
    if "dp" in groupings:
        terms["dp"] = {"error_variance": record["error_variance"]}

    priors = dict(record["priors"])
    centre = {"name": "mean", "x": list(record["x_mean"].values())}
    priors |= {"termwise": [], "centre": centre if priors.pop("at_mean") else None}

    model: Record = {key: record[key] for key in _MODEL} | {
        "priors": priors,
        "predictors": {"eta": terms},
        "stated_priors": record["given_priors"],
        "nesting": [],
        "far_tails": False,
        "threads": 1,
    }
    described = {"kind": "regression", "model": model, "verdict": record.get("verdict")}
    kept = {name: x for name, x in arrays.items() if name.startswith(("data/", "statistics/"))}
    return {key: record[key] for key in _RUN} | described, kept | {
        f"draws/{name}": values for name, values in draws.items()
    }
