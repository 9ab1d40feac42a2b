"""The exact posterior of a proportion: a Beta prior and binomial polls."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

from stanmodels.arrays import Floats
from stanmodels.errors import DataError, FormulaError, LimitError, PriorError
from stanmodels.formula.expressions import evaluate
from stanmodels.numerics.evidence import Evidence
from stanmodels.numerics.intervals import check_probability, hpd_from_quantile
from stanmodels.priors import Beta, Mixture, Prior

MAX_PREDICTED_TRIALS = 10_000_000
_NUMBER = re.compile(r"\d*\.?\d+(?:[eE][-+]?\d+)?")


@dataclass(frozen=True, repr=False)
class Proportion:
    """A proportion, theta: its first `prior`, and every poll since as (successes, trials)."""

    prior: Beta | Mixture
    polls: tuple[tuple[int, int], ...]

    def __post_init__(self) -> None:
        if not all(isinstance(part, Beta) for part in _mixed(self.prior)[0]):
            raise PriorError(
                f"A proportion needs a Beta prior or a Mixture of them, not {self.prior}. "
                "Beta.from_moments(mean, sd) builds one from a mean and an SD."
            )
        polls = tuple((_count(y, "successes"), _count(n, "trials")) for y, n in self.polls)
        for successes, trials in polls:
            if successes > trials:
                raise DataError(
                    f"There cannot be {successes} successes in {trials} trials. "
                    "Give the successes first."
                )
        object.__setattr__(self, "polls", polls)

    def __repr__(self) -> str:
        polls = f" in {len(self.polls)} polls" if len(self.polls) > 1 else ""
        digits = int(np.clip(1 - np.floor(np.log10(self.sd)), 3, 12))
        lower, upper = self.hpd()
        return (
            f"Proportion theta: {self.successes:,} of {self.trials:,}{polls}\n"
            f"  Prior      {_describe(self.prior, digits)}\n"
            f"  Posterior  {_describe(self.posterior, digits)}\n"
            f"  95% HPD    {lower:.{digits}f} to {upper:.{digits}f}"
        )

    @property
    def successes(self) -> int:
        """Successes in all polls together."""
        return sum(successes for successes, _ in self.polls)

    @property
    def trials(self) -> int:
        """Trials in all polls together."""
        return sum(trials for _, trials in self.polls)

    @property
    def posterior(self) -> Beta | Mixture:
        parts, logs = self._updated
        return (
            Mixture(parts, special.softmax(logs)) if isinstance(self.prior, Mixture) else parts[0]
        )

    @property
    def _updated(self) -> tuple[list[Beta], Floats]:
        """Each component's posterior, and the log of its weight times its chance of these polls."""
        (before, weights), failures = _mixed(self.prior), self.trials - self.successes
        after = [Beta(x.alpha + self.successes, x.beta + failures) for x in before]
        logs = [
            special.betaln(*np.transpose([x.parameters for x in own])) for own in (after, before)
        ]
        with np.errstate(divide="ignore"):
            return after, np.log(weights) + logs[0] - logs[1]

    @property
    def mean(self) -> float:
        return self.posterior.mean

    @property
    def sd(self) -> float:
        return self.posterior.sd

    def update(self, successes: int, trials: int) -> Self:
        """A new result that includes one more poll of the same proportion.

        Args:
            successes: The new poll's successes.
            trials: Its number of cases.
        """
        return replace(self, polls=(*self.polls, (successes, trials)))

    def hpd(self, probability: float = 0.95) -> tuple[float, float]:
        """The shortest interval. It reaches 0 or 1 where the density is highest there.

        Args:
            probability: The probability of the intervals.
        """
        return hpd_from_quantile(self.posterior.quantile, probability)

    def interval(self, probability: float = 0.95) -> tuple[float, float]:
        """The interval with equal tails.

        Args:
            probability: The probability of the intervals.
        """
        check_probability(probability)
        lower, upper = self.posterior.quantile([(1 - probability) / 2, (1 + probability) / 2])
        return float(lower), float(upper)

    def summary(
        self, quantiles: Sequence[float] = (0.025, 0.5, 0.975), probability: float = 0.95
    ) -> pd.DataFrame:
        """One row, `theta`: its mean, SD, quantiles and HPD interval.

        Args:
            quantiles: The levels of the quantiles to show, such as [0.05, 0.5, 0.95].
            probability: The probability of the intervals.
        """
        row = {"mean": self.mean, "sd": self.sd}
        for level in np.atleast_1d(quantiles).tolist():
            check_probability(level, "A quantile")
            row[f"{100 * level:g}%"] = float(self.posterior.quantile(level))
        row["hpd_lower"], row["hpd_upper"] = self.hpd(probability)
        return pd.DataFrame(row, index=["theta"])

    def probability(self, expression: str) -> float:
        """The posterior probability of a statement about theta, such as "theta > 0.5".

        Args:
            expression: A comparison of theta with numbers.
        """
        if not isinstance(expression, str):
            raise FormulaError(f"Give a statement such as 'theta > 0.5', not {expression!r}.")
        posterior = self.posterior
        grid = _search_grid(posterior, expression)
        holds = _holds(expression, grid)
        changes = np.flatnonzero(holds[1:] != holds[:-1])
        left, right = grid[changes], grid[changes + 1]
        for _ in range(60 if changes.size else 0):
            middle = (left + right) / 2
            like_left = _holds(expression, middle) == holds[changes]
            left, right = np.where(like_left, middle, left), np.where(like_left, right, middle)
        edges = np.r_[0, np.where(holds[changes], left, right), 1]
        below, above = posterior.cdf(edges), np.exp(posterior.log_survival(edges))
        masses = np.where(below[:-1] < 0.5, np.diff(below), -np.diff(above))  # the smaller tail
        return float(np.clip(masses[holds[np.r_[0, changes + 1]]].sum(), 0, 1))

    def predictive(self, n: int) -> pd.Series:
        """The Beta-binomial probabilities of 0 to `n` successes in `n` new trials.

        Args:
            n: The number of new trials.
        """
        n = _count(n, "n")
        if n > MAX_PREDICTED_TRIALS:
            raise LimitError(
                f"predictive takes at most {MAX_PREDICTED_TRIALS:,} trials, not {n:,}. "
                "For more, the share of successes is practically theta: use the posterior."
            )
        successes = pd.RangeIndex(n + 1, name="successes")
        k, mass = successes.to_numpy(), np.zeros(n + 1)
        for part, weight in zip(*_mixed(self.posterior), strict=True):
            a, b = part.parameters
            log_mass = _log_choose(n, k) + special.betaln(a + k, b + (n - k)) - special.betaln(a, b)
            mass += weight * np.exp(log_mass)
        return pd.Series(mass, index=successes, name="probability")

    def marginal_likelihood(self) -> Evidence:
        """The joint probability of every poll's count under the first prior."""
        log = special.logsumexp(self._updated[1])
        log += sum(_log_choose(trials, successes) for successes, trials in self.polls)
        return Evidence(log=float(log), se=0.0, method="exact")


def _mixed(prior: object) -> tuple[Sequence[Any], Sequence[float]]:
    return (prior.components, prior.weights) if isinstance(prior, Mixture) else ([prior], [1.0])


def _count(value: object, name: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Real) or value < 0 or value % 1 != 0:
        raise DataError(f"{name} must be a count (one whole number, 0 or more), not {value!r}.")
    return int(float(value))


def _describe(beta: Prior, digits: int) -> str:
    return f"{beta}, mean {beta.mean:.{digits}f}, SD {beta.sd:.{digits}f}"


def _log_choose(n: int, k: ArrayLike) -> Floats:
    return -np.log1p(n) - special.betaln(np.add(k, 1), np.subtract(n + 1, k))


def _holds(expression: str, theta: Floats) -> NDArray[np.bool_]:
    with np.errstate(all="ignore"):
        result = np.asarray(evaluate(expression, {"theta": theta}))
    if result.dtype != bool:
        raise FormulaError(
            f"{expression!r} is not true or false. Write a comparison, such as 'theta > 0.5'."
        )
    return np.broadcast_to(result, theta.shape)


def _search_grid(posterior: Prior, expression: str) -> Floats:
    """Where to look for a change of truth: across the posterior, and at the numbers stated."""
    even = np.linspace(0, 1, 20_001)
    tails = special.expit(np.linspace(-36, 36, 721))
    stated = [float(number) for number in _NUMBER.findall(expression)]
    points = np.r_[posterior.quantile(np.r_[even, tails]), even, tails, stated]
    points = np.unique(points[(points > 1e-100) & (points < 1)])
    return np.union1d(points, (points[:-1] + points[1:]) / 2)
