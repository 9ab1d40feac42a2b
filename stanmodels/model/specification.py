"""The frozen specification of a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.data import Design
from stanmodels.data.types import Accounting, Sample
from stanmodels.effects import Effects, effects_for
from stanmodels.errors import ModelError, PriorError
from stanmodels.families import Family
from stanmodels.model.identification import check_identification
from stanmodels.model.layout import Layout
from stanmodels.model.merging import Merged, merge
from stanmodels.model.prior_choice import choose_priors, predictor_centre
from stanmodels.model.prior_set import PriorSet
from stanmodels.parameters import Parameters


@dataclass(frozen=True, eq=False)
class Model:
    design: Design
    rows: Sample | None  # None in a fit that was saved without its data: use `sample`
    accounting: Accounting
    family: Family
    effects: Effects
    priors: PriorSet
    x_mean: Floats  # zeros where there is neither an intercept nor thresholds
    n: int  # rows used; with frequency weights, the cases that they stand for
    counts: tuple[float, ...]  # of each category of an ordinal or binary outcome
    given_priors: Mapping[str, Any] = field(default_factory=dict)
    prior_only: bool = False
    notices: tuple[str, ...] = ()

    @property
    def sample(self) -> Sample:
        if self.rows is None:
            raise ModelError(
                "This needs the model's data, and the fit was saved without them. Pass new data "
                "where the call takes it, or use a copy saved with data=True."
            )
        return self.rows

    @property
    def layout(self) -> Layout:
        return self.priors.layout

    @cached_property
    def threshold_names(self) -> tuple[str, ...]:
        return self.priors.names[self.layout.thresholds]

    @cached_property
    def merged(self) -> Merged:
        """The rows that Stan gets."""
        return merge(self.sample, self.effects, summarise=self.family.kind == "continuous")

    def theta(self, draws: Parameters) -> Floats:
        """The reported parameters in the order of `layout`; sigma2 where the prior is on that."""
        dispersion = draws.dispersion ** (2 if self.priors.on_variance else 1)
        return np.column_stack(
            [draws.coefficients, draws.intercept, dispersion, draws.thresholds, draws.hyper]
        )

    def from_theta(self, theta: Floats, latent: dict[str, np.ndarray] | None = None) -> Parameters:
        at = self.layout
        return Parameters(
            theta[:, at.slopes],
            theta[:, at.intercept],
            theta[:, at.dispersion] ** (0.5 if self.priors.on_variance else 1),
            theta[:, at.thresholds],
            theta[:, at.hyper],
            latent or {},
        )

    def prior_quantities(self, draws: Parameters) -> Floats:
        """What the priors are on, as (draws, layout.size)."""
        shift = np.zeros(len(draws)) - draws.latent.get("dp_mean", 0.0)
        if self.priors.at_mean:
            shift += draws.coefficients @ self.x_mean
        return self.layout.moved(self.theta(draws), shift, self.design.has_intercept)

    def log_prior(self, draws: Parameters) -> Floats:
        return self.priors.log_density(self.prior_quantities(draws))

    def with_priors(self, priors: Mapping[str, Any]) -> "Model":
        """The same data under these priors, as if they had been given to `fit`."""
        return specify(
            self.design, self.sample, self.accounting, self.family, priors, self.prior_only
        )

    def without_likelihood(self) -> "Model":
        _require_proper(self.priors)
        return replace(self, prior_only=True)


def specify(
    design: Design,
    sample: Sample,
    accounting: Accounting,
    family: Family,
    priors: Mapping[str, Any] | None = None,
    prior_only: bool = False,
) -> Model:
    if design.weight_kind == "survey" and design.effects:
        raise ModelError(
            "Survey weights cannot be combined with group effects: that needs weights for the "
            "groups as well as the rows. Enter the groups as a factor, or leave out the weights."
        )
    effects = effects_for(design.effects, family, sample)
    chosen = choose_priors(priors, design, sample, family, effects)
    counts: np.ndarray = np.zeros(0)
    if design.outcome.categories:
        counts = np.bincount(sample.y.astype(int), sample.weights, len(design.outcome.categories))
    if prior_only:
        _require_proper(chosen)
    return Model(
        design,
        sample,
        accounting,
        family,
        effects,
        chosen,
        x_mean=predictor_centre(design, sample),
        n=round(sample.weights.sum()),
        counts=tuple(counts.tolist()),
        given_priors=dict(priors or {}),
        prior_only=prior_only,
        notices=() if prior_only else check_identification(design, sample, chosen),
    )


def _require_proper(priors: PriorSet) -> None:
    if priors.improper:
        raise PriorError(
            f"The prior on {priors.improper[0]!r} is flat, so nothing can be drawn from it alone. "
            "Give it a proper prior."
        )
