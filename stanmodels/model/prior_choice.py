"""From the `priors=` that a user gives to a full, checked PriorSet."""

from collections.abc import Mapping
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.data import Design
from stanmodels.data.types import Sample
from stanmodels.effects import Effects
from stanmodels.errors import FormulaError, PriorError, suggestion
from stanmodels.families import Family
from stanmodels.model.layout import Layout
from stanmodels.model.prior_set import PriorSet
from stanmodels.priors import ExpectedClusters, Flat, MultivariateNormal, Normal, Prior

FIXABLE = ("sigma", "sigma2", "dp_precision", "dp_sd")


def threshold_names(design: Design) -> tuple[str, ...]:
    if design.outcome.kind != "ordinal":
        return ()
    return tuple(f"{low}|{high}" for low, high in pairwise(design.outcome.categories))


def second_moments(sample: Sample, centre: Floats) -> Floats:
    """Of the predictors about `centre`, a block of rows at a time."""
    total = np.zeros((len(centre), len(centre)))
    for start in range(0, len(sample.y), 100_000):
        block = sample.X[start : start + 100_000] - centre
        total += block.T @ (block * sample.weights[start : start + 100_000, None])
    return total / sample.weights.sum()


def predictor_centre(design: Design, sample: Sample) -> Floats:
    """The mean of x, or zeros where no intercept or threshold could absorb it."""
    if design.has_intercept or design.outcome.kind == "ordinal":
        return sample.weights @ sample.X / sample.weights.sum()
    return np.zeros(len(design.columns))


def choose_priors(
    given: Mapping[str, Any] | None,
    design: Design,
    sample: Sample,
    family: Family,
    effects: Effects,
) -> PriorSet:
    thresholds = threshold_names(design)
    layout = Layout(len(design.columns), len(thresholds), len(effects.names))
    intercept = "Intercept" if design.has_intercept else ""
    names = [*design.columns, intercept, family.dispersion or "", *thresholds, *effects.names]
    known = [name for name in names if name] + ["sigma2"] * (family.dispersion == "sigma")
    known += ["coefficients"] + ["thresholds"] * bool(thresholds)
    if len(set(known)) < len(known):
        name = next(name for name in known if known.count(name) > 1)
        raise FormulaError(f"{name!r} also names a parameter of this model. Rename the column.")
    given = _checked(given, known, effects, sample)
    if "sigma2" in given:
        names[layout.dispersion] = "sigma2"

    entries: list[Any] = [given.get(name) for name in names]
    shared = given.get("coefficients")
    joint = shared if isinstance(shared, MultivariateNormal) else None
    open_slopes = [i for i in range(layout.n_slopes) if entries[i] is None]
    joint_intercept = joint is not None and _takes_intercept(joint, open_slopes, names, given)
    if joint is None:
        for i in open_slopes:
            entries[i] = shared
    for i in range(layout.thresholds.start, layout.thresholds.stop):
        entries[i] = entries[i] or given.get("thresholds")
    stated = {name for name, entry in zip(names, entries, strict=True) if entry is not None}
    if joint is not None:
        stated |= {names[i] for i in open_slopes} | ({intercept} if joint_intercept else set())
    elif open_slopes and shared is None:
        joint = _default_slopes(open_slopes, design, sample, family)

    unstated = [name for name in thresholds if name not in stated]
    if 0 < len(unstated) < len(thresholds):
        raise PriorError(
            f"Some thresholds have a prior and {unstated[0]!r} has none. Give one under "
            "'thresholds' for the rest: the default sits at the mean of x, and yours at x = 0."
        )
    at_mean = bool(unstated) or (design.has_intercept and intercept not in stated)
    location, spread = family.intercept_prior(sample)
    if unstated:
        entries[layout.thresholds] = [Normal(-location + 0.0, spread)] * len(thresholds)
    if not design.has_intercept:
        entries[layout.intercept] = 0.0
    elif at_mean:
        entries[layout.intercept] = Normal(location + 0.0, spread)
    if entries[layout.dispersion] is None:
        entries[layout.dispersion] = family.dispersion_prior(sample) if family.dispersion else 1.0
    defaults = effects.default_priors(family.unit(sample))
    entries[layout.hyper] = [a or b for a, b in zip(entries[layout.hyper], defaults, strict=True)]

    priors = PriorSet(layout, tuple(names), tuple(entries), joint, at_mean, frozenset(stated))
    _check_supports(priors, effects)
    return priors


def _default_slopes(
    which: list[int], design: Design, sample: Sample, family: Family
) -> MultivariateNormal:
    """Independent priors on uncorrelated, standardised predictors, carried back to the slopes.

    No change of units, origin or reference level alters it, so that a raw year beside its square
    is shrunk no more than a centred one.
    """
    size = family.link.large * family.unit(sample)
    if not design.has_intercept and design.outcome.kind != "ordinal":
        size = float(np.hypot(size, family.typical_eta(sample)))
    precision = second_moments(sample, predictor_centre(design, sample)) / size**2
    precision = (precision + precision.T) / 2
    prior = MultivariateNormal(np.zeros(len(precision)), precision=precision)
    if not prior.proper:
        raise PriorError(
            "The predictors are too nearly collinear for a default prior. Centre the variables "
            "before taking powers or products of them, or use poly()."
        )
    if len(which) < len(precision):
        return MultivariateNormal(np.zeros(len(which)), cov=prior.cov[np.ix_(which, which)])
    return prior


def _takes_intercept(
    joint: MultivariateNormal, slopes: list[int], names: list[str], given: Mapping[str, Any]
) -> bool:
    intercept_is_open = "Intercept" in names and "Intercept" not in given
    if len(joint.mean) not in (len(slopes), len(slopes) + intercept_is_open):
        listed = ", ".join(names[i] for i in slopes) or "none"
        raise PriorError(
            f"The MultivariateNormal has {len(joint.mean)} entries for {len(slopes)} slopes "
            f"({listed}). Give one for each"
            + (", with one more in front for the intercept." if intercept_is_open else ".")
        )
    return len(joint.mean) > len(slopes)


def _checked(given: Any, known: list[str], effects: Effects, sample: Sample) -> dict[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise PriorError("priors maps names to priors, as in {'coefficients': stm.Normal(0, 1)}.")
    checked = dict(given or {})
    if "sigma" in checked and "sigma2" in checked:
        raise PriorError("Give a prior for 'sigma' or for 'sigma2', not for both.")
    for name, prior in checked.items():
        if name not in known:
            raise PriorError(f"This model has no {name!r} for a prior. {suggestion(name, known)}")
        if isinstance(prior, Real) and not isinstance(prior, bool) and name in FIXABLE:
            if not 0 < float(prior) < np.inf:
                raise PriorError(f"{name!r} can be fixed only at a positive number, not {prior}.")
            checked[name] = float(prior)
        elif isinstance(prior, ExpectedClusters) and name == "dp_precision":
            units = len(effects.terms[0].levels) or int(sample.weights.sum())
            checked[name] = prior.for_units(units)
        elif isinstance(prior, MultivariateNormal) and name == "coefficients":
            continue
        elif not isinstance(prior, Prior):
            raise PriorError(
                f"The prior for {name!r} must be a distribution such as stm.Normal(0, 1), not "
                f"{prior!r}. A number fixes only {', '.join(FIXABLE)}; a MultivariateNormal goes "
                "under 'coefficients', and ExpectedClusters under 'dp_precision'."
            )
    return checked


def _check_supports(priors: PriorSet, effects: Effects) -> None:
    layout = priors.layout
    unbounded = list(range(layout.thresholds.start, layout.thresholds.stop))
    unbounded += [layout.intercept] * (effects.kind == "dp")
    for i in unbounded:
        prior = priors.entries[i]
        if isinstance(prior, Prior) and prior.support != "real":
            raise PriorError(
                f"{priors.names[i]!r} needs a prior on the whole real line, such as Normal or "
                f"StudentT, not {prior}."
            )
    for name, prior in zip(priors.names, priors.entries, strict=True):
        unsafe = name in effects.names or (name == "phi" == priors.names[layout.dispersion])
        if isinstance(prior, Flat) and unsafe:
            raise PriorError(
                f"With a flat prior on {name!r} the posterior need not be a distribution, since "
                "the likelihood can level off as it grows. Use a wide proper prior, such as "
                "stm.Cauchy(0, 25)."
            )
