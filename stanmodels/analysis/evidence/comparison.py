"""Bayes factors, and the table that compares several models."""

import math
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logsumexp, softmax

from stanmodels.analysis.evidence.comparability import alignment, check_comparable
from stanmodels.analysis.evidence.marginal import require_likelihood
from stanmodels.analysis.loo import cases_of, loo, total_se
from stanmodels.analysis.sensitivity import log_prior_ratios
from stanmodels.core.capabilities import VariablePrior
from stanmodels.core.options import Stream
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.errors import EvidenceError, ModelError
from stanmodels.inference.sampling import sample_posterior
from stanmodels.numerics.evidence import Evidence
from stanmodels.numerics.importance import Weights
from stanmodels.waiting import shows_progress

SCALES = {"halved": 0.5, "doubled": 2.0}
MIN_EFFICIENCY = 0.25

Estimate = Callable[[Posterior[Model]], Evidence]


@dataclass(frozen=True, repr=False)
class BayesFactor:
    """`log` is natural, and above 0 where the data favour the first model."""

    log: float
    se: float
    names: tuple[str, str] = ("the first model", "the second")
    sensitivity: dict[str, float] = field(default_factory=dict)  # `log` with the priors rescaled

    @property
    def value(self) -> float:
        return math.exp(self.log) if self.log < 709 else math.inf

    def probability(self, prior_odds: float = 1.0) -> float:
        """Of the first model, if one of the two is true."""
        return float(softmax([self.log + _log_odds([prior_odds], ["prior_odds"])[0], 0])[0])

    def __repr__(self) -> str:
        size = f"{self.value:.3g}" if abs(self.log) < 700 else f"10^{self.log / math.log(10):.0f}"
        text = (
            f"Bayes factor {size} for {self.names[0]} against {self.names[1]} "
            f"(log {self.log:.2f}, SE {self.se:.2g})"
        )
        moved = ", ".join(f"{name} {value:.2f}" for name, value in self.sensitivity.items())
        return f"{text}\nIts log with the slopes' prior scales {moved}" if moved else text


class Comparison(pd.DataFrame):
    """A DataFrame that prints its notes beneath it."""

    def __repr__(self) -> str:
        notes = [textwrap.fill(note, 100) for note in self.attrs.get("notes", ())]
        return "\n".join([self.T.to_string(float_format=_short), "", *notes])

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.attrs.get("notes", ()))
        return self.to_html(float_format=_short) + notes


def _short(value: float) -> str:
    return f"{value:.3f}" if value == 0 or 1e-3 <= abs(value) < 1e7 else f"{value:.2e}"


def bayes_factor(
    first: Posterior[Model], second: Posterior[Model], estimate: Estimate, sensitivity: bool
) -> BayesFactor:
    check_comparable({"the first model": first, "the second model": second})
    a, b = estimate(first), estimate(second)
    moved = {
        name: _rescaled_evidence(first, estimate, by) - _rescaled_evidence(second, estimate, by)
        for name, by in _scales([first, second], sensitivity).items()
    }
    return BayesFactor(a.log - b.log, math.hypot(a.se, b.se), sensitivity=moved)


def compare(
    posteriors: Mapping[str, Posterior[Model]],
    prior_odds: Mapping[str, float] | Sequence[float] | None,
    estimate: Estimate,
    with_loo: bool,
    sensitivity: bool,
) -> pd.DataFrame:
    names, fits = list(posteriors), list(posteriors.values())
    log_odds = _log_odds([1] * len(names) if prior_odds is None else prior_odds, names)
    check_comparable(posteriors)
    evidence = [estimate(posterior) for posterior in fits]
    log, se = np.array([(one.log, one.se) for one in evidence]).T
    with np.errstate(over="ignore"):
        columns: dict[str, ArrayLike] = {
            "log_marginal_likelihood": log,
            "se": se,
            "log_bayes_factor": log - log[0],
            "log_bayes_factor_se": np.append(0, np.hypot(se[1:], se[0])),
            "bayes_factor": np.exp(log - log[0]),
            "probability": softmax(log + log_odds),
        }
    notes = [f"Bayes factors and differences are against {names[0]!r}; logs are natural."]
    for name, factor in _scales(fits, sensitivity).items():
        moved = np.array([_rescaled_evidence(posterior, estimate, factor) for posterior in fits])
        columns[f"log_bf_{name}"] = moved - moved[0]
        if moved.argmax() != log.argmax():
            best = names[moved.argmax()]
            notes.append(f"With the slopes' prior scales {name}, {best!r} is favoured instead.")
    if with_loo:
        columns |= _loo_columns(posteriors, notes)
    table = Comparison(columns, index=pd.Index(names, name="model"))
    table.attrs["notes"] = tuple(notes)
    return table


def compare_by_loo(posteriors: Mapping[str, Posterior[Model]]) -> pd.DataFrame:
    check_comparable(posteriors, require_likelihood)
    notes = [f"Differences are against {next(iter(posteriors))!r}."]
    if not (columns := _loo_columns(posteriors, notes)):
        raise EvidenceError(" ".join(notes[1:]))
    table = Comparison(columns, index=pd.Index(list(posteriors), name="model"))
    table.attrs["notes"] = tuple(notes)
    return table


def _loo_columns(
    posteriors: Mapping[str, Posterior[Model]], notes: list[str]
) -> dict[str, ArrayLike]:
    cases = {}
    for name, posterior in posteriors.items():
        try:
            cases[name] = cases_of(posterior.model)
        except EvidenceError as error:
            notes.append(f"LOO is left out because of {name!r}. {error}")
            return {}
    first = next(iter(cases.values()))
    if any(len(own.index) != len(first.index) for own in cases.values()):
        notes.append("LOO is left out, since the models divide the data into different cases.")
        return {}
    results = {name: loo(posterior) for name, posterior in posteriors.items()}
    # A program numbers its cases, and those numbers are no labels of a table's rows.
    by_label = all((x := p.model.observations()) and x.source for p in posteriors.values())
    pointwise = [
        results[name]
        .pointwise["elpd"]
        .to_numpy()[alignment(first.index, own.index) if by_label else slice(None)]
        for name, own in cases.items()
    ]
    notes.append(f"LOO leaves out {first.left_out}.")
    notes += [f"{name!r}: {one.warning}" for name, one in results.items() if one.warning]
    elpd = np.array([one.elpd for one in results.values()])
    return {
        "elpd_loo": elpd,
        "elpd_loo_se": [one.se for one in results.values()],
        "elpd_diff": elpd - elpd[0],
        "elpd_diff_se": [total_se(own - pointwise[0], first.row_weights) for own in pointwise],
        "p_loo": [one.p_loo for one in results.values()],
        "pareto_k_max": [one.pointwise["pareto_k"].max() for one in results.values()],
    }


def _scales(posteriors: Iterable[Posterior[Model]], wanted: bool) -> dict[str, float]:
    """None unless every model has priors that can be rescaled."""
    possible = all(isinstance(posterior.model, VariablePrior) for posterior in posteriors)
    return SCALES if wanted and possible else {}


def _rescaled_evidence(posterior: Posterior[Model], estimate: Estimate, factor: float) -> float:
    """By reweighting the draws where the weights allow, and otherwise by refitting."""
    assert isinstance(posterior.model, VariablePrior)
    other = posterior.model.with_prior_scaled(factor)
    log_ratios = log_prior_ratios(posterior, other)
    if Weights.of(log_ratios).usable(MIN_EFFICIENCY):
        change = logsumexp(log_ratios) - np.log(len(log_ratios))
        return estimate(posterior).log + float(change)
    options = posterior.options.branch(Stream.RESCALED_EVIDENCE)
    return estimate(
        sample_posterior(other, replace(options, engine="embedded", progress=shows_progress()))
    ).log


def _log_odds(odds: Any, names: list[str]) -> np.ndarray:
    try:
        listed = [odds[name] for name in names] if isinstance(odds, Mapping) else list(odds)
        values = np.array(listed, dtype=float)
        if (
            len(odds) == len(names)
            and values.ndim == 1
            and ((values > 0) & (values < np.inf)).all()
        ):
            return np.log(values)
    except (KeyError, TypeError, ValueError):
        pass
    raise ModelError(f"prior_odds needs one positive number for each of {names}, not {odds!r}.")
