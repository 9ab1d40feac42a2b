"""A regression as generic code knows it. It only delegates, and imports what a plain fit does not
need when that is first asked for."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np

from stanmodels.arrays import Floats, Ints
from stanmodels.core.capabilities import Cases, MarginalPriors, Replication
from stanmodels.core.description import Description
from stanmodels.core.draws import Draws
from stanmodels.core.observations import Observations, Source
from stanmodels.core.protocol import Arrays, Estimator, Geometry, Method, Model, Record
from stanmodels.errors import PriorError
from stanmodels.inference.automatic import Automatic
from stanmodels.inference.prior_sampling import IndependentDraws
from stanmodels.inference.stan_methods import stan_methods
from stanmodels.models.regression import record, specification
from stanmodels.models.regression.components import ByComponent, mixtures_of
from stanmodels.models.regression.coordinates import initial_coordinates
from stanmodels.models.regression.describing import describe
from stanmodels.models.regression.gibbs import Gibbs
from stanmodels.models.regression.prior_draws import draw_from_prior
from stanmodels.models.regression.program import program
from stanmodels.models.regression.stan_target import StanTarget, laplace_start
from stanmodels.models.regression.structure import Structure
from stanmodels.models.regression.survey.design_based import DesignBased

if TYPE_CHECKING:
    from matplotlib.figure import Figure


QUICK_FOR_NUTS = 6000  # rows of a plain logit, which take it about two seconds
LONGER_PATHS = 3


class Regression(Structure, Model):
    kind = "regression"

    @classmethod
    def specified(cls, wanted: specification.Specification, data: object) -> Self:
        return specification.specify(cls, wanted, data)

    @classmethod
    def from_record(cls, described: Record, arrays: Arrays) -> Self:
        return record.decode(cls, described, arrays)

    def to_record(self) -> tuple[Record, Arrays]:
        return record.encode(self)

    # What it is.

    @property
    def geometry(self) -> Geometry:
        return self.effects[-1].geometry if self.effects else "regular"

    @property
    def stan_code(self) -> str:
        return program(self)[0]

    @property
    def has_data(self) -> bool:
        return self.stored_sample is not None

    def observations(self) -> Observations:
        design, sample, outcome = self.design, self.sample, self.design.outcome
        counters = tuple(name for name in (design.weights, design.trials) if name)
        explanatory = [
            *(x for x in design.predictors if x not in design.per_alternative),
            *(x for one in design.effects for x in one.columns),
        ]
        return Observations(
            outcome.name,
            outcome.kind,
            sample.y,
            sample.trials,
            sample.weights,
            design.weight_kind,
            design.label(outcome.name),
            design.label(design.trials) if design.trials else "",
            outcome.categories,
            design.codes,
            Source(
                sample.frame,
                sample.positions,
                self.accounting.n_given,
                counters,
                design.value_labels,
                {name: name in design.column_levels for name in explanatory},
            ),
            is_conditional=bool(design.choice_sets),
        )

    def values(self, name: str, draws: Draws, elements: slice = slice(None)) -> np.ndarray:
        if name == "effects":
            return self.effect_values(draws, elements)
        return self.reported(name, draws, draws.flat(name)[:, elements])

    def effect_values(self, draws: Draws, elements: slice | Ints) -> Floats:
        """Of all groupings side by side."""
        parts, start = [], 0
        wanted = np.arange(sum(draws[x.by_unit].shape[1] for x in self.effects))[elements]
        for effect in self.effects:
            size = draws[effect.by_unit].shape[1]
            parts.append(
                effect.values(draws, wanted[(wanted >= start) & (wanted < start + size)] - start)
            )
            start += size
        return self.reported("effects", draws, np.hstack(parts))

    def design_df(self) -> float:
        return self.design.survey.df if self.design.survey and not self.prior_only else np.inf

    def describe(self) -> Description:
        return describe(self)

    def relabelled(self, labels: Mapping[str, str]) -> Self:
        return replace(self, design=replace(self.design, labels={**self.design.labels, **labels}))

    def label_keys(self) -> list[str]:
        design = self.design
        rows = [row for x in self.variables if x.is_summarised for row in x.rows]
        groupings = [grouping.name for grouping in design.effects if grouping.columns]
        rows += design.columns if design.contrasts else ()
        return [*rows, *design.predictors, design.outcome.name, *groupings]

    def without_data(self, draws: Draws, small_groups: bool) -> tuple[Self, Draws]:
        from stanmodels.models.regression import disclosure

        return disclosure.without_data(self, draws, small_groups)

    def anonymised(self) -> Self:
        from stanmodels.models.regression import disclosure

        return disclosure.anonymised(self)

    def private_columns(self) -> list[str]:
        from stanmodels.models.regression import disclosure

        return disclosure.private_columns(self)

    def disclosure(self) -> str:
        if self.has_data:
            rows, columns = self.sample.frame.shape
            return f"the {rows:,} rows and {columns:,} columns of data that the model used"
        groupings = ", ".join(one.name for one in self.design.effects if one.levels)
        return groupings and f"no rows of data, but the label and effect of groups in {groupings}"

    # Sampling.

    def methods(self) -> Mapping[str, Method[Regression]]:
        methods = stan_methods(laplace_start) | {"gibbs": Gibbs()}
        for effect in self.effects:
            methods |= effect.methods()
        if self.geometry == "mixture":
            del methods["short_hmc"]
        methods = {"auto": Automatic(methods, self._route), **methods}
        if self.prior_only and self.priors.defaults and not self.restrictions:
            return dict.fromkeys(methods, IndependentDraws())
        if mixtures_of(self):
            by_component = {name: ByComponent(name) for name in methods}
            return dict.fromkeys(methods, IndependentDraws()) if self.prior_only else by_component
        if self.design.is_survey and not self.prior_only:
            return {name: DesignBased(method) for name, method in methods.items()}
        return methods

    @property
    def _route(self) -> str:
        if self.prior_only:
            return "nuts"
        if self.effects and (route := self.effects[-1].route(self)):
            return route
        work = len(self.merged.rows) * self.family.cost * (len(self.design.contrasts) or 1)
        work *= (1 + len(self.design.columns) / 50) * (LONGER_PATHS if self.effects else 1)
        return "laplace" if work > QUICK_FOR_NUTS else "nuts"

    def stan_target(self, draws: Draws) -> StanTarget:
        if self.effects:
            return StanTarget(self.effects[-1].coordinates(self, draws)).guarded(draws)
        return StanTarget(initial_coordinates(self)).guarded(draws)

    def in_form(self, far_tails: bool | None = None, threads: int | None = None) -> Self:
        """With another form of the Stan program. The merged rows are dear, and are kept."""
        changed = replace(
            self, far_tails=far_tails or self.far_tails, threads=threads or self.threads
        )
        vars(changed).update(merged=self.merged)
        return changed

    def with_no_rows(self) -> Self:
        """The same Stan program, with nothing but its priors."""
        rows, kept = self.merged.rows, np.array([0])
        if rows.rivals:  # one whole choice set
            sets = rows.rivals.sets[rows.rivals.own]
            kept = np.flatnonzero(sets == sets[0])
        changed, rows = replace(self), replace(rows.take(kept), weights=np.zeros(len(kept)))
        vars(changed).update(merged=replace(self.merged, rows=rows))
        return changed

    # Evidence.

    def estimators(self) -> Mapping[str, Estimator]:
        from stanmodels.models.regression.marginal_likelihoods import estimators_for

        return estimators_for(self)

    def why_no_likelihood(self) -> str:
        if not self.design.is_survey:
            return ""
        return (
            "has survey weights, clusters or strata, and a pseudo-posterior has no marginal "
            "likelihood, Bayes factor or LOO. Fit without them, with the design variables as "
            "predictors or group effects."
        )

    def why_no_evidence(self) -> str:
        for restriction in self.restrictions:
            return (
                f"has a prior that {restriction}, and whose constant is unknown, so it has no "
                "marginal likelihood. Compare it by LOO, with stm.compare(fits, evidence=False)."
            )
        if not self.priors.improper:
            return ""
        return (
            f"has an improper (flat) prior on {', '.join(map(repr, self.priors.improper))}, so its "
            "marginal likelihood is not defined. Give proper priors and fit again."
        )

    def cases(self) -> Cases:
        from stanmodels.models.regression.pointwise import cases_of

        return cases_of(self)

    # Simulation.

    def replicate(self, draws: Draws, seed: int, groups: str) -> Replication:
        from stanmodels.models.regression.quantities.replication import ReplicatedCases

        return ReplicatedCases(self, draws, seed, groups)

    def without_likelihood(self) -> Self:
        if self.priors.improper:
            raise PriorError(
                f"The prior on {self.priors.improper[0]!r} is flat, so nothing can be drawn from "
                "it alone. Give it a proper prior."
            )
        return replace(self, prior_only=True)

    def draw_prior(self, rng: np.random.Generator, size: int) -> Draws:
        prior = self.without_likelihood()
        draws = draw_from_prior(prior, rng, size)
        for effect in prior.effects:
            draws = effect.completed(prior, draws, rng)
        return draws

    def marginal_priors(self) -> MarginalPriors:
        from stanmodels.models.regression.marginal_prior import ReportedPriors

        return ReportedPriors(self)

    def with_simulated_outcome(self, truth: Draws, rng: np.random.Generator) -> Self:
        """Without the checks on data, which simulated ones need not pass."""
        sample = self.sample
        y = self.family.simulate(rng, sample.trials, self.evaluate(truth, sample))[0]
        counts = tuple(np.bincount(y, minlength=len(self.counts))) if self.counts else ()
        return replace(self, stored_sample=replace(sample, y=y.astype(float)), counts=counts)

    # Other priors and rows.

    def with_prior_scaled(self, factor: float) -> Self:
        return replace(self, priors=self.priors.with_slopes_scaled(factor))

    def with_priors(self, stated: Mapping[str, object]) -> Self:
        return specification.with_priors(self, stated)

    def shares_draws_with(self, other: Self) -> bool:
        return [term.frame for term in self.terms] == [term.frame for term in other.terms]

    def with_priors_of(self, other: Self) -> Self:
        return replace(self, priors=other.priors, predictors=other.predictors)

    def on_rows(self, kept: np.ndarray) -> Self:
        return specification.on_rows(self, kept)

    # Figures.

    def figures(self) -> Mapping[str, Callable[..., Figure]]:
        from stanmodels.models.regression.figures import FIGURES

        return FIGURES

    def report_figures(self) -> Mapping[str, Callable[..., Figure]]:
        return {k: x for effect in self.effects for k, x in effect.report_figures().items()}
