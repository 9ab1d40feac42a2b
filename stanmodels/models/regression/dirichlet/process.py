"""The term dp(group), or dp().

Its draws hold G as `dp_weights` and centred `dp_atoms`; its mean `dp_mean`; each unit's atom
`dp_labels`; their number `dp_clusters`; and `dp_scale`, by which the reported parameters and atoms
are multiplied to reach the link's scale. Draws from Stan also keep `dp_stick_z` and `dp_atom_z`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats, Ints
from stanmodels.core.draws import Draws
from stanmodels.core.protocol import Estimator, Method, Record
from stanmodels.core.variables import Variable
from stanmodels.data import Design
from stanmodels.data.types import Rows, Sample, WeightedRows
from stanmodels.errors import ModelError
from stanmodels.inference.corrected_laplace import CorrectedLaplace
from stanmodels.models.regression.coordinates import Coordinates, scales
from stanmodels.models.regression.dirichlet.collapsed import CollapsedGibbs
from stanmodels.models.regression.dirichlet.prior_proposals import prior_proposals
from stanmodels.models.regression.dirichlet.stick_breaking import (
    StickBreakingNuts,
    first_coordinates,
    with_sticks,
)
from stanmodels.models.regression.dirichlet.truncation import Truncation, atoms_needed
from stanmodels.models.regression.dirichlet.unit_labels import with_labels
from stanmodels.models.regression.dirichlet.urn_method import UrnSampler
from stanmodels.models.regression.families.family import Family, Values
from stanmodels.models.regression.terms.effect import Effect, Expected, Nodes
from stanmodels.models.regression.terms.term import Guess, Sampled
from stanmodels.priors import ExpectedClusters, Gamma, Prior

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from stanmodels.models.regression.model import Regression

MIN_REPEATED_UNITS = 30
SCALES = {"dp_precision": "DP precision", "dp_sd": "DP base SD"}
STORED = ("dp_weights", "dp_atoms", "dp_mean", "dp_scale", "dp_stick_z", "dp_atom_z")


@dataclass(frozen=True, eq=False)
class Dirichlet(Effect):
    error_variance: float  # of the link, where results are on the identified scale; else 0

    name, geometry, by_unit = "dp", "mixture", "dp_labels"
    stan_file = "regression/dirichlet/process.stan"
    stan_likelihood, stan_absorbed = "regression/dirichlet/mixture.stan", "mean_of_G"

    @classmethod
    def learn(
        cls, design: Design, family: Family, sample: Sample, stated: Collection[str]
    ) -> Record | None:
        places = [i for i, grouping in enumerate(design.effects) if grouping.kind == cls.name]
        if not places:
            return None
        # Only units with several categorical answers tell the effects' spread from the link's
        # error, and it takes more than a few of them.
        answers: np.ndarray = sample.trials
        copies = sample.weights
        if design.effects[places[0]].columns:
            answers = np.bincount(sample.groups[places[0]], sample.weights * sample.trials)
            copies = np.ones(len(answers))
        repeated = copies @ (answers > 1)
        is_told = repeated >= min(copies.sum() / 2, MIN_REPEATED_UNITS)
        if not is_told and family.link.error_variance and len(design.effects) > 1:
            raise ModelError(
                "With one categorical answer for each unit, dp() cannot be told from the link's "
                "error, and cannot stand beside normal effects. Keep one of them."
            )
        return {"error_variance": 0.0 if is_told else family.link.error_variance}

    @property
    def rescaled(self) -> bool:
        return self.error_variance > 0

    @property
    def shifts_location(self) -> bool:
        return not self.rescaled

    def variables(self) -> tuple[Variable, ...]:
        labels = SCALES | {"dp_clusters": "DP clusters"} | self.design.labels
        scale = partial(
            Sampled, role="auxiliary", support="positive", fixable=True, needs_proper_prior=True
        )
        return (
            *(scale(name, row_labels=(labels[name],), stan_name=name) for name in SCALES),
            Variable(
                "dp_clusters",
                "auxiliary",
                "count",
                row_labels=(labels["dp_clusters"],),
                may_be_constant=True,
            ),
            *(Variable(name, "internal") for name in STORED),
        )

    def unit_variables(self, sample: Sample | None) -> list[Variable]:
        labels = Variable("dp_labels", "internal")
        if not self.per_row:
            return [*super().unit_variables(sample), labels]
        if sample is None:
            return []
        rows = range(len(sample))
        return [Variable("effects", "effect", dims=("row",), coords=(rows,), minor=True), labels]

    def default_priors(self, family: Family, sample: Sample) -> dict[str, Prior]:
        return {"dp_precision": Gamma(2, 2), "dp_sd": Gamma(2, 2 / family.unit(sample))}

    def resolved(self, stated: dict[str, object], sample: Sample) -> dict[str, object]:
        if not isinstance(expected := stated.get("dp_precision"), ExpectedClusters):
            return stated
        units = int(self.sizes[0] or sample.weights.sum())
        return stated | {"dp_precision": expected.for_units(units)}

    def guesses(self, model: Regression) -> dict[str, Guess]:
        return {"dp_precision": Guess(1.0), "dp_sd": Guess(0.5 * model.family.unit(model.sample))}

    # Values.

    def variance(self, draws: Draws) -> Floats:
        return draws["dp_sd"] ** 2

    @property
    def stan_variance(self) -> str:
        return "square(dp_sd)"

    def fitted(self, draws: Draws, grouping: int, units: Ints | slice = slice(None)) -> Floats:
        return self.values(draws, units)[..., None]

    def values(self, draws: Draws, places: Ints | slice) -> Floats:
        labels = draws["dp_labels"][:, places].astype(np.intp)
        return np.take_along_axis(draws["dp_atoms"], labels, axis=1)

    def simulate(self, draws: Draws, grouping: int, count: int, rng: np.random.Generator) -> Floats:
        reached = np.cumsum(draws["dp_weights"], axis=1)
        chance = rng.random((len(draws), count)) * reached[:, -1:]
        labels = np.zeros(chance.shape, dtype=np.intp)
        for edge in reached.T[:-1]:
            labels += chance > edge[:, None]
        return np.take_along_axis(draws["dp_atoms"], labels, axis=1)[..., None]

    def stretch(self, draws: Draws) -> Floats | None:
        return draws.flat("dp_scale") if self.rescaled else None

    def absorbed(self, draws: Draws) -> Floats:
        return draws["dp_mean"]

    def draw_prior(self, draws: Draws, rng: np.random.Generator) -> dict[str, np.ndarray]:
        sticks = Truncation(self, atoms_needed(draws["dp_precision"], last_weight=1e-5))
        return sticks.broken(draws, rng.standard_normal((len(draws), 2 * sticks.atoms - 1)))

    def completed(self, model: Regression, draws: Draws, rng: np.random.Generator) -> Draws:
        return with_labels(model, self, draws, rng)

    # Integration.

    def integrated_unit(self, rows: WeightedRows) -> Ints:
        return np.arange(len(rows)) if self.per_row else rows.groups[self.places[0]]

    def integration_nodes(self, draws: Draws, cases: float = 1) -> Nodes:
        return Nodes(draws.flat("dp_scale") * draws["dp_atoms"], draws["dp_weights"])

    def average(
        self, expected: Expected, draws: Draws, rows: Rows, values: Values, sd: Floats | None
    ) -> Floats:
        nodes, total = self.integration_nodes(draws).used(), np.zeros(())
        for weight, at_atom in zip(nodes.weights.T, nodes.shifting(values), strict=True):
            total = total + weight[:, None, None] * expected(at_atom, sd)
        return total

    # Sampling and evidence.

    def methods(self) -> Mapping[str, Method[Regression]]:
        nuts = StickBreakingNuts(self)
        return {
            "nuts": nuts,
            "urn": UrnSampler(self, nuts),
            "gibbs": CollapsedGibbs(self),
            "laplace": CorrectedLaplace(partial(prior_proposals, self), nuts),
        }

    def given(self) -> Dirichlet:
        return _Given(self.design, self.parameter, self.error_variance)

    def has_bounded_prior(self, model: Regression) -> bool:
        own = (x for x in model.priors.free if x.name in ("dp_precision", "dp_sd"))
        return any(
            scales(model, x) != ["positive"] or model.priors.placement(x.name) != (0, 1)
            for x in own
        )

    def route(self, model: Regression) -> str:
        return "laplace" if self.rescaled else "urn"

    def coordinates(self, model: Regression, draws: Draws) -> Coordinates:
        sticks = Truncation(self, draws["dp_atoms"].shape[1])
        return with_sticks(first_coordinates(model, self), sticks)

    @property
    def target_se(self) -> float:
        return 0.1 if self.rescaled else 0.03

    def estimators(self, model: Regression) -> Mapping[str, Estimator]:
        from stanmodels.analysis.evidence.estimators import stan_estimators
        from stanmodels.models.regression.dirichlet.urn_evidence import partitions_summed_out

        if self.rescaled or model.prior_only:
            return {}
        if len(model.effects) > 1:  # The bridge needs the Stan program's own coordinates.
            bridges = stan_estimators(model, model.effects[0].target_se)
            return {x: replace(bridges[x], sampler="nuts") for x in ("bridge", "bridge_normal")}
        # Bridging over atoms is unreliable. The filter sets its own effort.
        urn = Estimator(
            partial(partitions_summed_out, self), self.target_se, gains_from_draws=False
        )
        return {"bridge": urn, "bridge_normal": urn}

    def stan_flags(self, model: Regression) -> set[str]:
        by_row = "rows_in_logs" if model.far_tails else "chances"
        by_odds = model.family.has_rarity and model.is_linear and not model.restrictions
        return {
            *(["by_odds"] if by_odds and not model.far_tails else []),
            by_row if self.per_row else "groups",
            *(["identified_scale"] if self.rescaled else []),
        }

    def stan_argument(self, name: str) -> str:
        return (
            f"stretch * {name}"
            if self.rescaled and name in ("thresholds", "below", "above")
            else name
        )

    def stan_data(self, rows: Rows) -> dict[str, ArrayLike]:
        return {"error_variance": self.error_variance}

    # Words and figures.

    @property
    def title(self) -> str:
        scale = ", on the scale of the model without them" if self.rescaled else ""
        return f"Dirichlet-process (DP) effects{scale}"

    def conventions(self, model: Regression) -> list[str]:
        location = "intercept" if self.design.has_intercept else "thresholds"
        if not self.rescaled:
            return [
                f"The table has the {location} centred on the mean effect; the prior is on the "
                f"uncentred {location}."
            ]
        return [
            "With one answer for each unit, the effects cannot be told from the link's error"
            + ("" if self.groupings[0].size in (0, model.n) else ", and too few units have more")
            + ". "
            f"The coefficients, the {location} and their priors are therefore on the identified "
            "scale, that of the model without effects, and dp_precision and dp_clusters mostly "
            "follow their prior."
        ]

    def report_figures(self) -> Mapping[str, Callable[..., Figure]]:
        from stanmodels.models.regression.dirichlet.cluster_figures import clusters

        return {"The number of occupied clusters.": partial(clusters, view="number")}


@dataclass(frozen=True, eq=False)
class _Given(Dirichlet):
    """Each unit's effect is a parameter. The location is uncentred, as its prior has it."""

    stan_file, stan_addend = "regression/dirichlet/given.stan", "unit_effect[unit]"
    stan_likelihood = ""

    @property
    def shifts_location(self) -> bool:
        return False

    def stan_data(self, rows: Rows) -> dict[str, ArrayLike]:
        return {"unit": rows.groups[self.places[0]] + 1}
