"""A regression's parts, and the one function that evaluates them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial, reduce
from typing import Self

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.variables import Variable
from stanmodels.data import Design
from stanmodels.data.types import Accounting, Rows, Sample
from stanmodels.errors import ModelError, Option
from stanmodels.models.regression.families.family import Family, Values
from stanmodels.models.regression.joint_average import jointly_averaged
from stanmodels.models.regression.merging import Merged, merge
from stanmodels.models.regression.prior_set import PriorSet
from stanmodels.models.regression.quantities.nesting import Nesting, nesting_of
from stanmodels.models.regression.term_lists import Predictors, terms_of
from stanmodels.models.regression.terms.effect import Effect, Expected, shifted
from stanmodels.models.regression.terms.term import Term
from stanmodels.models.regression.termwise_prior import UNIT


@dataclass(frozen=True, eq=False)
class Structure:
    design: Design
    stored_sample: Sample | None  # None in a fit that was saved without its data
    accounting: Accounting
    family: Family
    predictors: Predictors
    priors: PriorSet
    n: int  # rows used; with frequency weights, the cases that they stand for
    counts: tuple[float, ...]  # of each category of an ordinal or binary outcome
    stated_priors: Mapping[str, object] = field(default_factory=dict)
    prior_only: bool = False
    notices: tuple[str, ...] = ()
    saved_nesting: Nesting = field(default_factory=list)  # in a fit without its data
    # The form of its Stan program.
    far_tails: bool = False
    threads: int = 1

    def __getstate__(self) -> dict[str, object]:
        """Without what is cached, which a worker process computes again."""
        return {one.name: getattr(self, one.name) for one in fields(self)}

    @property
    def sample(self) -> Sample:
        if self.stored_sample is None:
            raise ModelError(
                "This needs the model's data, and the fit was saved without them. Pass new data "
                "where the call takes it, or use a copy that was not saved with ",
                Option("data", False),
                ".",
            )
        return self.stored_sample

    def with_weights(self, weights: Floats) -> Self:
        return replace(self, stored_sample=replace(self.sample, weights=weights))

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return terms_of(self.design, self.family, self.predictors)

    @cached_property
    def effects(self) -> tuple[Effect, ...]:
        return tuple(term for term in self.terms if isinstance(term, Effect))

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        """A fixed parameter has no row. A square is shown only where the prior is on it."""
        priors, shown = self.priors, list[Variable]()
        roots = {variable.square: variable.name for variable in priors.variables}
        for term in self.terms:
            for variable in term.variables():
                if roots.get(variable.name, variable.name) in priors.fixed:
                    variable = replace(variable, role="internal")
                elif variable.name in roots:
                    variable = replace(variable, minor=variable.name not in priors.entries)
                shown.append(variable)
        units = [x for effect in self.effects for x in effect.unit_variables(self.stored_sample)]
        effects = [x for x in units if x.name == "effects"]
        if len(effects) > 1:
            names = [
                f"{x.dims[0]}[{at}]" if x.minor else str(at) for x in effects for at in x.coords[0]
            ]
            units = [x for x in units if x.name != "effects"]
            units.append(replace(effects[0], coords=(names,), minor=effects[-1].minor))
        shown += units
        for effect in self.effects:
            if self.averages_fitted_groups and not self.has_units(effect):
                shown.append(Variable(effect.log_mean, "internal"))
        return tuple(shown)

    @cached_property
    def nesting(self) -> Nesting:
        if self.stored_sample is None:
            return self.saved_nesting
        return nesting_of(self.design, self.sample.frame)

    @cached_property
    def merged(self) -> Merged:
        """The rows that Stan gets."""
        per_row = any(effect.per_row for effect in self.effects)
        rows = self.sample if per_row or not self.is_linear else self.family.compress(self.sample)
        summed_out = [bool(effect.stan_likelihood) for effect in self.effects]
        return merge(rows, across_groups=all(summed_out))

    @property
    def is_linear(self) -> bool:
        """Whether the rows differ only in one eta of their own."""
        return len(self.predictors) == 1 and not (self.design.contrasts or self.design.choice_sets)

    @cached_property
    def bending(self) -> list[Term]:
        return [term for term in self.terms if term.stan_bend(self)]

    @property
    def restrictions(self) -> list[str]:
        return [term.restriction for term in self.terms if term.restriction]

    def evaluate(
        self,
        draws: Draws,
        rows: Rows,
        seed: int | None = 0,
        leaving_out: Collection[Effect] = (),
        added: Callable[[Rows], Floats] | None = None,
    ) -> Values:
        """Each of the family's parameters. `seed` is as in `Effect.of_rows`, and `added` gives a
        further part of eta."""
        values: Values = {}
        for parameter in self.family.parameters:
            own = [x for x in self.terms if x.parameter is parameter and not isinstance(x, Effect)]
            parts = [term.contribution(draws, rows) for term in own]
            if parameter.name == "eta":
                values["eta"] = _summed(parts, (len(draws), len(rows), *self.design.eta_shape))
            elif parameter.name in self.design.submodels:
                values[parameter.name] = parameter.link.inverse(parts[0])
            elif parts[1:]:  # A new row may lie beyond those in which the thresholds keep order.
                values[parameter.name] = np.sort(parts[0] + parts[1][:, None], axis=2)
            elif parts:
                values[parameter.name] = parts[0]
        for effect in self.effects:
            if (stretch := effect.stretch(draws)) is not None:
                latent = [x.name for x in self.family.parameters if x.is_on_latent_scale]
                values |= {name: (values[name].T * stretch[:, 0]).T for name in latent}
            if effect.name not in [one.name for one in leaving_out]:
                values = shifted(values, effect.of_rows(draws, rows, seed))
        if added:
            values = shifted(values, added(rows))
        if rows.rivals:
            others, places = rows.rivals.others()
            eta = self.evaluate(draws, others, seed, leaving_out, added)["eta"]
            each = (np.where(column >= 0, eta[:, column], -np.inf) for column in places.T)
            values["rivals"] = reduce(np.logaddexp, each)
            values["sets"] = rows.rivals.sets[rows.rivals.own][None].astype(float)
        return values

    def reported(self, name: str, draws: Draws, values: np.ndarray) -> np.ndarray:
        """Some of a variable's elements, as (draws, elements), as they are shown."""
        for term in self.terms if name in self._on_latent_scale else ():
            values = values * term.reporting_scale(draws)[:, None] if term.rescales else values
        return values

    @cached_property
    def _on_latent_scale(self) -> set[str]:
        own = (
            x for term in self.terms if term.parameter.is_on_latent_scale for x in term.variables()
        )
        return {"effects", *(x.name for x in own if x.support in ("real", "positive", "ordered"))}

    def is_rescaled(self, name: str) -> bool:
        """Whether a variable is reported on another scale than that of its draws and its prior."""
        return name in self._on_latent_scale and any(term.rescales for term in self.terms)

    @property
    def averages_fitted_groups(self) -> bool:
        """Under a log link, an average over all possible groups is a multiple of exp(sd^2 / 2),
        which has no posterior mean."""
        return self.family.link.name == "log"

    def for_averaging(self, draws: Draws) -> Draws:
        """With each effect's `log_mean`, where averages are over the fitted groups."""
        for effect in self.effects if self.averages_fitted_groups else ():
            if effect.log_mean not in draws and (self.has_units(effect)):
                weights = self.sample.weights if effect.per_row else None
                draws |= {effect.log_mean: effect.log_mean_exp(draws, weights)}
        return draws

    def has_units(self, effect: Effect) -> bool:
        """A fit without its data has no effects of single rows, or of small groups."""
        withheld = effect.per_row or any(grouping.withheld for grouping in effect.groupings)
        return self.stored_sample is not None or not withheld

    def expected_on_average(self, draws: Draws, rows: Rows) -> Floats:
        """`Family.expected`, averaged over the effects."""
        if self.effects and (self.design.contrasts or self.design.choice_sets):
            return jointly_averaged(self, draws, rows)
        draws, values = self.for_averaging(draws), self.evaluate(draws, rows, 0, self.effects)
        expected: Expected = self.family.expected
        for effect in self.effects:
            if effect.log_mean in draws:
                each = (effect.log_means(draws, g, rows) for g in range(len(effect.places)))
                values = shifted(values, sum(each, np.zeros(())))
            else:
                expected = partial(effect.average, expected, draws, rows)
        return expected(values | {"eta": np.asfortranarray(values["eta"])}, None)

    def with_derived(self, draws: Draws) -> Draws:
        return draws | {name: x for term in self.terms for name, x in term.derived(draws).items()}

    # The intercept or the thresholds are the location. They are reported at x = 0, with any
    # effects centred. The sampler and the prior may have them elsewhere.

    @cached_property
    def is_centred(self) -> bool:
        """Whether the sampler has the location at the mean of x, as it does unless bounded."""
        rows = [row for x in self.priors.variables if x.location for row in x.rows]
        return bool(rows) and all(self.priors.support(row) == "real" for row in rows)

    @property
    def prior_centre(self) -> list[float]:
        """The row of X at which the location has its prior."""
        return self.priors.centre.x if self.priors.centre else [0.0] * len(self.design.columns)

    @property
    def prior_is_shifted(self) -> bool:
        is_moved = bool(self.priors.centre) and (any(self.prior_centre) or bool(self.restrictions))
        return is_moved or any(term.shifts_location for term in self.terms)

    def at_mean(self, draws: Draws) -> Floats:
        return np.zeros(len(draws)) + sum(term.at_mean(draws) for term in self.terms)

    def prior_shift(self, draws: Draws) -> Floats:
        """What carries the reported location to the one that the prior is on."""
        centre, shift = self.priors.centre, np.zeros(len(draws))
        if centre:
            shift = draws["coefficients"] @ centre.x if centre.x else shift
            shift = shift + sum(term.at_prior_centre(draws) for term in self.terms)
        return shift - sum(effect.absorbed(draws) for effect in self.effects)

    def moved(self, draws: Draws, shift: Floats) -> Draws:
        """The same draws with `shift` taken out of eta and into the location. It is (draws,), or
        (thresholds, draws)."""
        locations = (variable for variable in self.priors.variables if variable.location)
        return draws | {x.name: (draws[x.name].T + x.location * shift).T for x in locations}

    def prior_quantities(self, draws: Draws) -> Draws:
        return self.moved(draws, self.prior_shift(draws)) | {UNIT: self.prior_unit(draws)}

    def prior_unit(self, draws: Draws) -> Floats:
        """What the slopes' default prior is a multiple of, where it is `relative`."""
        return np.sqrt(np.zeros(len(draws)) + sum(term.variance(draws) for term in self.terms))

    def log_prior(self, draws: Draws) -> Floats:
        return self.priors.log_density(self.prior_quantities(draws))


def _summed(parts: list[Floats], shape: tuple[int, ...]) -> Floats:
    """In place where a part is a new array of the full shape, as a product with X is."""
    new = [i for i, part in enumerate(parts) if part.shape == shape and part.base is None]
    total = parts.pop(new[0]) if new else np.zeros(shape)
    for part in parts:
        total += part
    return total
