"""The prior of each parameter as it is reported.

That is not the stated prior where it sits at the mean of x, is ordered, is cut off at zero, is on
the variance, or precedes the centring of a Dirichlet process.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.effects import DirichletEffects
from stanmodels.model import Model
from stanmodels.priors import Prior

_DRAWS = 100_000
_STICKS = 30


class MarginalPriors:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._rng = np.random.default_rng(0)

    def exact(self, name: str) -> Callable[[Floats], Floats] | None:
        """The density, or None where it must be simulated with `sample`."""
        priors, at = self._model.priors, self._model.layout
        stated = priors.names[at.dispersion]
        power = 1.0
        if {name, stated} == {"sigma", "sigma2"}:
            name, power = stated, 2.0 if priors.on_variance else 0.5
        i = priors.names.index(name)
        shifted = (priors.at_mean and at.n_slopes) or self._is_centred
        if self._is_location(i) and (shifted or at.n_thresholds > 1):
            return None
        prior = self._prior(i)
        kept = np.exp(prior.log_survival(0.0)) if prior.proper and priors.is_cut_at_zero(i) else 1
        return lambda x: prior.pdf(x**power) * power * x ** (power - 1) / kept

    def is_proper(self, name: str) -> bool:
        model = self._model
        priors, at = model.priors, model.layout
        if name not in priors.names:
            name = priors.names[at.dispersion]
        needed = {name}
        if self._is_location(priors.names.index(name)):
            needed |= set(model.threshold_names)
            needed |= set(model.design.columns if priors.at_mean else ())
        return not needed & set(priors.improper)

    def sample(self, name: str) -> Floats:
        """Independent draws of the intercept or a threshold, whose prior must be proper."""
        model = self._model
        if name == "Intercept":
            own = self._prior(model.layout.intercept).sample(self._rng, _DRAWS)
            return own - self._shift
        return self._thresholds[model.threshold_names.index(name)] + self._shift

    @property
    def _is_centred(self) -> bool:
        effects = self._model.effects
        return isinstance(effects, DirichletEffects) and not effects.rescaled

    def _is_location(self, i: int) -> bool:
        at = self._model.layout
        return i == at.intercept or at.thresholds.start <= i < at.thresholds.stop

    def _prior(self, i: int) -> Prior:
        prior = self._model.priors.marginal(i)
        assert isinstance(prior, Prior)
        return prior

    def _draws(self, i: int) -> Floats:
        priors = self._model.priors
        if priors.is_fixed(i):
            return np.full(_DRAWS, priors.entries[i])
        if not priors.is_cut_at_zero(i):
            return self._prior(i).sample(self._rng, _DRAWS)
        return self._prior(i).quantile(self._rng.uniform(self._prior(i).cdf(0.0), 1, _DRAWS))

    @cached_property
    def _thresholds(self) -> list[Floats]:
        at = self._model.layout.thresholds
        return _increasing([self._prior(i) for i in range(at.start, at.stop)], self._rng)

    @cached_property
    def _shift(self) -> Floats:
        """As in `Model.prior_quantities`."""
        model, priors = self._model, self._model.priors
        shift = np.zeros(_DRAWS)
        if priors.at_mean:
            for i in set(range(model.layout.n_slopes)) - set(priors.joint_index):
                shift += model.x_mean[i] * self._draws(i)
            if priors.joint is not None:
                x = model.x_mean[priors.joint_index]
                sd = np.sqrt(x @ priors.joint.cov @ x)
                shift += self._rng.normal(x @ priors.joint.mean, sd, _DRAWS)
        if self._is_centred:
            shift -= self._mean_effect()
        return shift

    def _mean_effect(self) -> Floats:
        """Normal, given the weights; the last sticks enter by their expected sum of squares."""
        start = self._model.layout.hyper.start
        precision, sd = np.maximum(self._draws(start), 1e-300), self._draws(start + 1)
        left, squares = np.ones(_DRAWS), np.zeros(_DRAWS)
        for _ in range(_STICKS):
            kept = np.exp(-self._rng.standard_exponential(_DRAWS) / precision)
            squares += (left * (1 - kept)) ** 2
            left *= kept
        return self._rng.normal(0, sd * np.sqrt(squares + left**2 / (1 + precision)))


def _increasing(priors: Sequence[Prior], rng: np.random.Generator) -> list[Floats]:
    """Independent priors restricted to increasing order: filter upward, then draw downward."""
    if len(set(priors)) == 1:
        return list(np.sort(priors[0].sample(rng, (len(priors), _DRAWS)), axis=0))
    levels = 1 / (1 + np.exp(-np.linspace(-30, 30, 4001)))
    grid = np.unique([prior.quantile(levels) for prior in priors])
    below = [np.ones(len(grid))]
    for prior in priors:
        mass = np.diff(prior.cdf(grid)) * (below[-1][1:] + below[-1][:-1])
        below.append(np.r_[0, np.cumsum(mass)] / mass.sum())
    drawn = [np.full(_DRAWS, grid[-1])]
    for reached in below[:0:-1]:
        chance = rng.random(_DRAWS) * np.interp(drawn[-1], grid, reached)
        drawn.append(np.interp(chance, reached, grid))
    return drawn[:0:-1]
