"""A model as the arrays that the Gibbs samplers and Chib's method take."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stanmodels.arrays import Floats, Ints
from stanmodels.errors import LimitError, ModelError, PriorError
from stanmodels.model.specification import Model
from stanmodels.numerics.samplers.gibbs_normal import VariancePrior
from stanmodels.parameters import Parameters
from stanmodels.priors import Flat, InverseGamma, Normal, Prior

FAMILIES = ("normal", "probit", "ordered_probit")
MOST_CASES = 5_000_000


@dataclass(frozen=True, eq=False)
class Regression:
    """X is measured from where the intercept's prior sits, and ends in the intercept's column."""

    model: Model
    centre: Floats
    X: Floats
    y: Floats
    offset: Floats
    weights: Floats
    unit: Ints | None  # of each row, for a Dirichlet process
    prior_mean: Floats
    prior_precision: Floats

    def reported(
        self, coefficients: Floats, sigma: Floats, thresholds: Floats, hyper: Floats, shift: Floats
    ) -> Parameters:
        """`shift` is the mean effect, which goes into the intercept or thresholds."""
        slopes = coefficients[:, : len(self.centre)]
        shift = shift - slopes @ self.centre
        intercept = coefficients[:, -1] + shift if self.model.design.has_intercept else 0 * shift
        return Parameters(slopes, intercept, sigma, thresholds - shift[:, None], hyper)

    def coefficients(self, draws: Parameters) -> Floats:
        """The inverse of `reported`, without effects."""
        intercept = [draws.intercept + draws.coefficients @ self.centre]
        return np.column_stack([draws.coefficients, *intercept * self.model.design.has_intercept])


def regression(model: Model) -> Regression:
    if model.family.name not in FAMILIES or model.effects.kind == "normal" or model.prior_only:
        raise ModelError(
            f"Gibbs sampling covers the posteriors of the {', '.join(FAMILIES)} families, without "
            "effects or with dp(). Use method='nuts'."
        )
    summarised = model.family.name == "normal" and not model.effects.terms
    rows = model.merged.rows if summarised else model.sample
    if summarised:
        cases, weights = np.arange(len(rows.y)), rows.weights
    elif model.design.weight_kind == "survey":
        raise ModelError("Data augmentation cannot take survey weights. Use method='nuts'.")
    elif model.n > MOST_CASES:
        raise LimitError(f"Gibbs sampling takes at most {MOST_CASES:,} cases. Use method='nuts'.")
    else:
        cases, weights = (
            np.repeat(np.arange(len(rows.y)), rows.weights.astype(int)),
            np.ones(model.n),
        )
    centre = model.x_mean * model.priors.at_mean
    X = rows.X[cases] - centre
    if model.design.has_intercept:
        X = np.column_stack([X, np.ones(len(X))])
    unit = None
    if model.effects.terms:
        unit = rows.groups[0][cases] if model.effects.terms[0].columns else np.arange(len(cases))
    mean, precision = normal_prior(model, range(X.shape[1]))
    y, offset = rows.y[cases], rows.offset[cases]
    return Regression(model, centre, X, y, offset, weights, unit, mean, precision)


def normal_prior(model: Model, entries: range) -> tuple[Floats, Floats]:
    """The mean and precision matrix of these entries of theta."""
    priors = model.priors
    mean, precision = np.zeros(priors.layout.size), np.zeros((priors.layout.size,) * 2)
    if priors.joint is not None:
        mean[priors.joint_index] = priors.joint.mean
        precision[np.ix_(priors.joint_index, priors.joint_index)] = priors.joint.precision
    for i in entries:
        prior = priors.entries[i]
        if isinstance(prior, Normal):
            mean[i], precision[i, i] = prior.mean, prior.sd**-2
        elif prior is not None and not isinstance(prior, Flat):
            raise PriorError(
                f"Gibbs sampling needs a normal or flat prior on {priors.names[i]!r}, not {prior}. "
                "Change it, or use method='nuts'."
            )
    return mean[entries], precision[np.ix_(entries, entries)]


def log_scale_prior(model: Model, i: int) -> float | Callable[[Floats], Floats]:
    """A fixed value, or the normalised log density of the log of this positive parameter."""
    priors, prior = model.priors, model.priors.entries[i]
    power = 2 if priors.names[i] == "sigma2" else 1
    if not isinstance(prior, Prior):
        assert prior is not None
        return float(prior ** (1 / power))
    mass = float(prior.log_survival(0.0)) if prior.proper else 0.0
    return lambda x: prior.logpdf(np.exp(power * x)) + power * x + np.log(power) - mass


def variance_prior(model: Model) -> VariancePrior:
    prior = model.priors.entries[model.layout.dispersion]
    if model.priors.on_variance and isinstance(prior, InverseGamma):
        return prior.shape, prior.scale
    of_log_sigma = log_scale_prior(model, model.layout.dispersion)
    if isinstance(of_log_sigma, float):
        return of_log_sigma**2
    return lambda variance: of_log_sigma(np.log(variance) / 2) - np.log(2 * variance)
