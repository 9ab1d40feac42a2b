"""A regression as the arrays that the Gibbs samplers and Chib's method take."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.classical.linear import Correction
from stanmodels.core.draws import Draws
from stanmodels.data.types import WeightedRows
from stanmodels.errors import LimitError, ModelError, Option, PriorError, StanModelsError
from stanmodels.models.regression.stan_target import laplace_start
from stanmodels.priors import Flat, InverseGamma, MaximumEntropy, Normal

if TYPE_CHECKING:
    from stanmodels.classical.gibbs_normal import VariancePrior
    from stanmodels.models.regression.model import Regression

FAMILIES = ("normal", "probit", "ordered_probit")
MAX_CASES = 5_000_000
USE_NUTS = ("Use ", Option("method", "nuts"), ".")


@dataclass(frozen=True, eq=False)
class LinearModel:
    """X is measured from where the intercept's prior sits, and any intercept comes first.

    The mean and precision are of the priors that are normal, and leave out the slopes' default.
    """

    model: Regression
    rows: WeightedRows
    centre: Floats
    X: Floats
    prior_mean: Floats
    prior_precision: Floats

    @classmethod
    def of(cls, model: Regression) -> LinearModel:
        rows = model.merged.rows
        if not _is_summarised(model):
            rows = model.sample.take(np.repeat(np.arange(len(model.sample)), _copies(model)))
            rows = replace(rows, weights=np.ones(len(rows)))
        centre = np.array(model.prior_centre)
        X = rows.X - centre
        if model.design.has_intercept:
            X = np.column_stack([np.ones(len(X)), X])
        return cls(model, rows, centre, X, *normal_prior(model, _coefficient_rows(model)))

    def normal_given(self, weights: Floats) -> tuple[Floats, Floats]:
        """The prior's mean and precision, where each default term is normal with its weight."""
        termwise, first = self.model.priors.termwise, int(self.model.design.has_intercept)
        assert termwise is not None
        mean, precision = self.prior_mean.copy(), self.prior_precision.copy()
        precision[first:, first:] += termwise.precision(weights)
        own = termwise.root[:, termwise.places]
        mean[first + termwise.places] = -np.linalg.solve(own, termwise.root @ mean[first:])
        return mean, precision

    def working_prior(self) -> tuple[tuple[Floats, Floats], Correction | None]:
        """A normal prior's mean and precision, and the log of the true prior's ratio to it.

        The two have one gradient at the posterior's mode, so that the ratio is nearly constant.
        """
        termwise, first = self.model.priors.termwise, int(self.model.design.has_intercept)
        if termwise is None:
            return (self.prior_mean, self.prior_precision), None
        start = laplace_start(self.model)
        mode = start.parameterisation.decode(start.mean[None])
        squares = termwise.squares(mode["coefficients"][0])
        weights = (termwise.df + termwise.sizes) / (
            termwise.df * (self.model.prior_unit(mode) if termwise.relative else 1) ** 2 + squares
        )
        constant = termwise.log_volume + termwise.sizes @ np.log(weights / (2 * np.pi)) / 2

        def correction(coefficients: Floats, variance: Floats | float = 1.0) -> Floats:
            squares = termwise.squares(coefficients[..., first:])
            normal = constant - squares @ weights / 2
            return termwise.log_density_at(squares, np.sqrt(variance)) - normal

        return self.normal_given(weights), correction

    def reported(self, coefficients: Floats, others: dict[str, Floats], shift: Floats) -> Draws:
        """`shift` is the mean effect, which goes into the intercept or thresholds."""
        model = self.model
        slopes = coefficients[:, int(model.design.has_intercept) :]
        arrays = others | {"coefficients": slopes}
        if model.design.has_intercept:
            arrays["Intercept"] = coefficients[:, 0]
        draws = Draws({x.name: arrays[x.name] for x in model.priors.variables})
        return model.with_derived(model.moved(draws, shift - slopes @ self.centre))

    def coefficients(self, draws: Draws) -> Floats:
        """The inverse of `reported`, without effects."""
        stated = self.model.prior_quantities(draws)
        return np.hstack([stated.flat(x) for x in ("Intercept", "coefficients") if x in stated])


def refusal(model: Regression, normal_thresholds: bool = False) -> StanModelsError | None:
    """Why the full conditionals are not the standard ones, if so."""
    if model.family.name not in FAMILIES or "normal" in model.predictors["eta"] or model.prior_only:
        return ModelError(
            f"Gibbs sampling covers the posteriors of the {', '.join(FAMILIES)} families, without "
            "effects or with dp(). ",
            *USE_NUTS,
        )
    if not model.is_linear:
        return ModelError("Gibbs sampling covers neither submodels nor cs(). ", *USE_NUTS)
    if not _is_summarised(model) and model.design.weight_kind == "survey":
        return ModelError("Data augmentation cannot take survey weights. ", *USE_NUTS)
    if not _is_summarised(model) and model.n > MAX_CASES:
        return LimitError(f"Gibbs sampling takes at most {MAX_CASES:,} cases. ", *USE_NUTS)
    if any(isinstance(prior, MaximumEntropy) for prior in model.priors.entries.values()):
        return PriorError("Gibbs sampling takes no maximum-entropy prior. ", *USE_NUTS)
    for row in [*_coefficient_rows(model), *(threshold_rows(model) if normal_thresholds else ())]:
        prior = model.priors.entry(row)
        if not isinstance(prior, Normal | Flat | None):
            return PriorError(
                f"Gibbs sampling needs a normal or flat prior on {row!r}, not {prior}. ", *USE_NUTS
            )
    return None


def threshold_rows(model: Regression) -> list[str]:
    return [row for row, x in model.priors.variable_of.items() if x.role == "threshold"]


def normal_prior(model: Regression, rows: Sequence[str]) -> tuple[Floats, Floats]:
    """The mean and precision matrix of rows whose priors are normal or flat."""
    priors = model.priors
    mean, precision = np.zeros(len(rows)), np.zeros((len(rows), len(rows)))
    joint = [i for i, row in enumerate(rows) if row in priors.joint_rows]
    if priors.joint is not None and joint:
        mean[joint], precision[np.ix_(joint, joint)] = priors.joint.mean, priors.joint.precision
    for i, row in enumerate(rows):
        if isinstance(prior := priors.entry(row), Normal):
            mean[i], precision[i, i] = prior.mean, prior.sd**-2
    return mean, precision


def log_scale_prior(model: Regression, row: str) -> float | Callable[[Floats], Floats]:
    """A fixed value, or the normalised log density of the log of this positive parameter."""
    if row in model.priors.fixed:
        return model.priors.fixed[row]
    return lambda x: model.priors.log_pdf(row, np.exp(x)) + x


def variance_prior(model: Regression) -> VariancePrior:
    if isinstance(prior := model.priors.entries.get("sigma2"), InverseGamma):
        return prior.shape, prior.scale
    of_log_sigma = log_scale_prior(model, "sigma")
    if isinstance(of_log_sigma, float):
        return of_log_sigma**2
    return lambda variance: of_log_sigma(np.log(variance) / 2) - np.log(2 * variance)


def _coefficient_rows(model: Regression) -> list[str]:
    return [row for row, x in model.priors.variable_of.items() if x.role == "coefficient"]


def _is_summarised(model: Regression) -> bool:
    """Whether sufficient statistics stand for the cases."""
    return model.family.name == "normal" and not model.effects


def _copies(model: Regression) -> np.ndarray:
    return model.sample.weights.astype(int)
