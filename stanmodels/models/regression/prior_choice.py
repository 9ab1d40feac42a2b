"""From the `priors=` that a user gives to a full, checked PriorSet."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real

import numpy as np

from stanmodels.data import Design
from stanmodels.data.types import Sample
from stanmodels.errors import FormulaError, PriorError, suggestion
from stanmodels.models.regression.default_slopes import PredictorScales
from stanmodels.models.regression.families.family import Family
from stanmodels.models.regression.prior_set import Centre, PriorSet
from stanmodels.models.regression.terms.term import Sampled, Term, sampled_variables
from stanmodels.priors import Flat, LogFlat, MaximumEntropy, MultivariateNormal, Prior, as_known

SHARED = ("coefficients", "thresholds")  # each stands for the rows of its variable
MIN_ROOM = 0.01  # in units of eta


def choose_priors(
    stated: Mapping[str, object],
    terms: Sequence[Term],
    design: Design,
    family: Family,
    sample: Sample,
) -> PriorSet:
    variables, stated = sampled_variables(terms), dict(stated)
    _check_names(stated, terms, variables)
    for term in terms:
        stated = term.resolved(stated, sample)
    joint = stated.get("coefficients")
    if isinstance(joint, MultivariateNormal):
        del stated["coefficients"]
    else:
        joint = None
    entries = _entries(stated, variables)
    named, columns = set(entries), () if design.contrasts else design.columns
    if joint is not None:
        if design.contrasts:
            raise PriorError(
                "A multinomial model takes no MultivariateNormal. Give one prior for all."
            )
        open_slopes = [name for name in columns if name not in entries]
        named |= set(_joint_rows(joint, open_slopes, design, entries))

    locations = [row for variable in variables if variable.location for row in variable.rows]
    unstated = [row for row in locations if row not in named]
    if 0 < len(unstated) < len(locations):
        raise PriorError(
            f"Some thresholds have a prior and {unstated[0]!r} has none. Give one under "
            "'thresholds' for the rest: the default sits at the median of x, and yours at x = 0."
        )
    defaults, centre = [], None
    default = np.array([name not in named for name in columns], dtype=bool)
    if unstated or default.any():
        scales = PredictorScales(
            design, design.parts["eta"], sample, ~_pinned(entries, design, family, sample)
        )
        centre = Centre("median", scales.centre.tolist()) if unstated else None
    if default.any():
        relative = any(parameter.is_residual_sd for parameter in family.parameters)
        # Against a residual SD an effect can be of any size, which a Cauchy allows for.
        defaults.append(
            scales.prior(default, family.link.large, 1.0 if relative else 3.0, relative)
        )
    for term in terms:
        for variable in sampled_variables([term])[:1]:
            default = np.array([row not in named for row in variable.rows])
            if default.any() and (own := term.default_slopes(family, sample, default)):
                defaults.append(own)

    settled = named | {variable.name for variable in variables if variable.square in named}
    for term in terms:
        each = term.default_priors(family, sample)
        entries |= {row: prior for row, prior in each.items() if row not in settled}
    priors = PriorSet(variables, entries, joint, tuple(defaults), centre, frozenset(named))
    _check_supports(priors, any(term.shifts_location for term in terms), bool(design.effects))
    return priors


def checked_priors(stated: object) -> dict[str, object]:
    if stated is not None and not isinstance(stated, Mapping):
        raise PriorError("priors maps names to priors, as in {'coefficients': stm.Normal(0, 1)}.")
    return {name: as_known(prior) for name, prior in (stated or {}).items()}


def with_defaults_of(priors: PriorSet, fitted: PriorSet) -> PriorSet:
    """A saved fit may have other defaults than today's, and keeps them when some are restated."""
    kept = {x: fitted.entries[x] for x in priors.entries.keys() & fitted.entries.keys()}
    entries = priors.entries | {x: prior for x, prior in kept.items() if x not in priors.stated}
    if fitted.centre and priors.centre and fitted.centre.name != priors.centre.name:
        priors = replace(priors, centre=fitted.centre)
    if fitted.joint and priors.termwise and priors.termwise_rows.keys() <= fitted.joint_rows.keys():
        which = [fitted.joint_rows[row] for row in priors.termwise_rows]
        joint = MultivariateNormal(fitted.joint.mean[which], fitted.joint.cov[np.ix_(which, which)])
        priors = replace(priors, joint=joint, defaults=())
    return replace(priors, entries=entries)


def _pinned(
    entries: Mapping[str, Prior | float], design: Design, family: Family, sample: Sample
) -> np.ndarray:
    """The slopes whose priors leave them no room. The defaults are as in a model without them."""
    pinned = np.zeros(len(design.columns), dtype=bool)
    for j, name in enumerate(design.columns):
        if isinstance(prior := entries.get(name), Prior) and prior.proper:
            room = np.ptp(prior.quantile([0.25, 0.75])) * sample.X[:, j].std()
            pinned[j] = room < MIN_ROOM * family.unit(sample)
    return pinned


def _check_names(
    stated: Mapping[str, object], terms: Sequence[Term], variables: Sequence[Sampled]
) -> None:
    rows = [row for term in terms for x in term.variables() if x.is_summarised for row in x.rows]
    shared = ["coefficients", *(x.name for x in variables if x.name in SHARED[1:])]
    for name, count in Counter(rows + shared).items():
        if count > 1:
            raise FormulaError(f"{name!r} also names a parameter of this model. Rename the column.")
    known = [name for term in terms for name in term.prior_names()] + shared
    for name in stated:
        if name not in known:
            whole = re.sub(r"^(cor\(.*?): .*", r"\1)", str(name))
            hint = (
                f"Correlations share the prior {whole!r}."
                if whole in known
                else suggestion(name, known)
            )
            raise PriorError(f"This model has no {name!r} for a prior. {hint}")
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
                f"{prior!r}. {numbers}A MultivariateNormal goes under 'coefficients', "
                "ExpectedClusters under 'dp_precision', and LKJ under 'cor(group)'."
            )
    shared = {name: checked.pop(name) for name in SHARED if name in checked}
    rows = {"coefficients": [row for x in variables for row in x.slopes]}
    rows["thresholds"] = [row for x in variables if x.role == "threshold" for row in x.rows]
    return {row: prior for name, prior in shared.items() for row in rows[name]} | checked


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


def _check_supports(priors: PriorSet, unbounded_location: bool, has_effects: bool) -> None:
    for row, variable in priors.variable_of.items():
        prior = priors.entry(row)
        unbounded = variable.support == "ordered" or (variable.location and unbounded_location)
        unbounded = unbounded or variable.name == "cs_coefficients"
        if unbounded and isinstance(prior, Prior) and prior.support != "real":
            raise PriorError(
                f"{row!r} needs a prior on the whole real line, such as Normal or StudentT, not "
                f"{prior}."
            )
        if isinstance(prior, Prior) and not prior.is_plain:
            _check_unusual(priors, row, prior)
        if isinstance(prior, LogFlat) and (row != "sigma" or has_effects):
            raise PriorError(
                f"Under {prior} on {row!r} the posterior need not be a distribution. It is for "
                "sigma in a model without effects."
            )
        if isinstance(prior, Flat) and variable.needs_proper_prior:
            raise PriorError(
                f"With a flat prior on {row!r} the posterior need not be a distribution, since "
                "the likelihood can level off as it grows. Use a wide proper prior, such as "
                "stm.Cauchy(0, 25)."
            )


def _check_unusual(priors: PriorSet, row: str, prior: Prior) -> None:
    support = priors.variable_of[row].support
    if support in ("ordered", "unit"):
        raise PriorError(f"{row!r} cannot have {prior}. Give it a prior of the usual families.")
    if isinstance(prior, MaximumEntropy) and support == "positive":
        if prior.bounds[0] < 0:
            raise PriorError(f"{row!r} is positive, so its prior needs lower=0 or more.")
        if priors.power(row) == 2:
            raise PriorError(f"State the maximum-entropy prior for {row!r}, not for its square.")
