"""From the `priors=` that a user gives to a full, checked PriorSet."""

from collections import Counter
from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np

from stanmodels.data import Design
from stanmodels.data.types import Sample
from stanmodels.errors import FormulaError, PriorError, suggestion
from stanmodels.models.regression.families.family import Family
from stanmodels.models.regression.prior_set import PriorSet
from stanmodels.models.regression.terms.slopes import predictor_centre, second_moments
from stanmodels.models.regression.terms.term import Sampled, Term, sampled_variables
from stanmodels.priors import Flat, MultivariateNormal, Prior

SHARED = ("coefficients", "thresholds")  # each stands for the rows of its variable


def choose_priors(
    stated: Mapping[str, object] | None,
    terms: Sequence[Term],
    design: Design,
    family: Family,
    sample: Sample,
) -> PriorSet:
    if stated is not None and not isinstance(stated, Mapping):
        raise PriorError("priors maps names to priors, as in {'coefficients': stm.Normal(0, 1)}.")
    variables, stated = sampled_variables(terms), dict(stated or {})
    _check_names(stated, terms, variables)
    for term in terms:
        stated = term.resolved(stated, sample)
    joint = stated.get("coefficients")
    if isinstance(joint, MultivariateNormal):
        del stated["coefficients"]
    else:
        joint = None
    entries = _entries(stated, variables)
    open_slopes = [name for name in design.columns if name not in entries]
    named = set(entries)
    if joint is not None:
        named |= set(_joint_rows(joint, open_slopes, design, entries))
    elif open_slopes:
        joint = _default_slopes(open_slopes, design, sample, family)

    locations = [row for variable in variables if variable.location for row in variable.rows]
    unstated = [row for row in locations if row not in named]
    if 0 < len(unstated) < len(locations):
        raise PriorError(
            f"Some thresholds have a prior and {unstated[0]!r} has none. Give one under "
            "'thresholds' for the rest: the default sits at the mean of x, and yours at x = 0."
        )
    settled = named | {variable.name for variable in variables if variable.square in named}
    for term in terms:
        defaults = term.default_priors(family, sample)
        entries |= {row: prior for row, prior in defaults.items() if row not in settled}
    priors = PriorSet(variables, entries, joint, bool(unstated), frozenset(named))
    _check_supports(priors, unbounded_location=any(term.shifts_location for term in terms))
    return priors


def _check_names(
    stated: Mapping[str, object], terms: Sequence[Term], variables: Sequence[Sampled]
) -> None:
    rows = [row for term in terms for x in term.variables() if x.is_summarised for row in x.rows]
    shared = ["coefficients", *(x.name for x in variables if x.name in SHARED[1:])]
    for name, count in Counter(rows + shared).items():
        if count > 1:
            raise FormulaError(f"{name!r} also names a parameter of this model. Rename the column.")
    known = [name for x in variables for name in (*x.rows, x.square) if name] + shared
    for name in stated:
        if name not in known:
            raise PriorError(f"This model has no {name!r} for a prior. {suggestion(name, known)}")
    for variable in variables:
        if variable.name in stated and variable.square in stated:
            raise PriorError(
                f"Give a prior for {variable.name!r} or for {variable.square!r}, not for both."
            )


def _entries(
    stated: Mapping[str, object], variables: Sequence[Sampled]
) -> dict[str, Prior | float]:
    """What is stated for single rows, and for the other rows of a variable that shares a prior."""
    fixable = [name for x in variables if x.fixable for name in (x.name, x.square) if name]
    checked: dict[str, Prior | float] = {}
    for name, prior in stated.items():
        if isinstance(prior, Real) and not isinstance(prior, bool) and name in fixable:
            if not 0 < float(prior) < np.inf:
                raise PriorError(f"{name!r} can be fixed only at a positive number, not {prior}.")
            checked[name] = float(prior)
        elif isinstance(prior, Prior):
            checked[name] = prior
        else:
            numbers = f"A number fixes only {', '.join(fixable)}. " if fixable else ""
            raise PriorError(
                f"The prior for {name!r} must be a distribution such as stm.Normal(0, 1), not "
                f"{prior!r}. {numbers}A MultivariateNormal goes under 'coefficients', and "
                "ExpectedClusters under 'dp_precision'."
            )
    shared = {name: checked.pop(name) for name in SHARED if name in checked}
    return {row: shared[x.name] for x in variables if x.name in shared for row in x.rows} | checked


def _default_slopes(
    rows: list[str], design: Design, sample: Sample, family: Family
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
    if len(rows) < len(precision):
        which = [design.columns.index(row) for row in rows]
        return MultivariateNormal(np.zeros(len(which)), cov=prior.cov[np.ix_(which, which)])
    return prior


def _joint_rows(
    joint: MultivariateNormal, slopes: list[str], design: Design, entries: Mapping[str, object]
) -> list[str]:
    intercept_is_open = design.has_intercept and "Intercept" not in entries
    if len(joint.mean) not in (len(slopes), len(slopes) + intercept_is_open):
        raise PriorError(
            f"The MultivariateNormal has {len(joint.mean)} entries for {len(slopes)} slopes "
            f"({', '.join(slopes) or 'none'}). Give one for each"
            + (", with one more in front for the intercept." if intercept_is_open else ".")
        )
    return ["Intercept", *slopes] if len(joint.mean) > len(slopes) else slopes


def _check_supports(priors: PriorSet, unbounded_location: bool) -> None:
    for row, variable in priors.variable_of.items():
        prior = priors.entry(row)
        unbounded = variable.support == "ordered" or (variable.location and unbounded_location)
        if unbounded and isinstance(prior, Prior) and prior.support != "real":
            raise PriorError(
                f"{row!r} needs a prior on the whole real line, such as Normal or StudentT, not "
                f"{prior}."
            )
        if isinstance(prior, Flat) and variable.needs_proper_prior:
            raise PriorError(
                f"With a flat prior on {row!r} the posterior need not be a distribution, since "
                "the likelihood can level off as it grows. Use a wide proper prior, such as "
                "stm.Cauchy(0, 25)."
            )
