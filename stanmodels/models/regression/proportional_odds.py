"""Whether each predictor of an ordinal model has one slope for all thresholds."""

from __future__ import annotations

import ast
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from stanmodels.core.posterior import Posterior
from stanmodels.errors import ModelError
from stanmodels.inference.sampling import sample_posterior
from stanmodels.models.regression import specification

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

LEVEL = 0.05


def proportional_odds(posterior: Posterior[Regression]) -> pd.DataFrame:
    model = posterior.model
    design = model.design
    if design.outcome.kind != "ordinal" or len(design.outcome.categories) < 3:
        raise ModelError(
            "Proportional odds concerns an ordinal outcome of three or more categories."
        )
    if not design.terms:
        raise ModelError("This model has no predictor outside cs() to ask about.")
    rows = {":".join(term): _tested(posterior, term, i) for i, term in enumerate(design.terms)}
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("term")
    # Holm's correction, for there being several.
    order = np.argsort(table.p_value.to_numpy())
    adjusted = np.maximum.accumulate(table.p_value.to_numpy()[order] * np.arange(len(order), 0, -1))
    table.insert(3, "proportional", (adjusted >= LEVEL)[np.argsort(order)])
    return table


def _tested(
    posterior: Posterior[Regression], term: tuple[str, ...], number: int
) -> dict[str, object]:
    """By the model with this term in cs(), and a normal approximation to its posterior."""
    design, options = posterior.model.design, replace(posterior.options, thin=None, warmup=None)
    trees = (design.variables[name].tree for name in term)
    text = ":".join(
        f"`{x.id}`" if isinstance(x, ast.Name) else name
        for name, x in zip(term, trees, strict=True)
    )
    method = options.method if options.method in ("laplace", "urn") else "nuts"
    parts = [
        sample_posterior(
            specification.with_formula(part.model, f"{design.formula} + cs({text})"),
            replace(options, method=method).branch(number, i),
        )
        for i, part in enumerate(posterior.each)
    ]
    before = design.parts["cs"].columns if "cs" in design.parts else ()
    own = [name not in before for name in parts[0].model.design.parts["cs"].columns]
    slopes = np.vstack([x.model.values("cs_coefficients", x.draws) for x in parts])
    slopes = slopes.reshape(len(slopes), len(own), -1)[:, own]
    differences = np.diff(slopes, axis=2).reshape(len(slopes), -1)
    mean = differences.mean(axis=0)
    statistic = mean @ np.linalg.solve(np.atleast_2d(np.cov(differences.T)), mean)
    means = slopes.mean(axis=0)
    widest = means[np.ptp(means, axis=1).argmax()]
    return {
        "lowest_slope": widest.min(),
        "highest_slope": widest.max(),
        "p_value": chdtrc(len(mean), statistic),
        "converged": all(part.verdict.converged for part in parts),
    }
