"""What a Dirichlet process says about clusters, in terms that no relabelling changes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import ndtri

from stanmodels.arrays import Floats, Ints
from stanmodels.core.options import checked_seed
from stanmodels.core.posterior import Posterior
from stanmodels.errors import LimitError, ModelError
from stanmodels.inference.prior_sampling import prior_of
from stanmodels.models.regression.dirichlet import partitions
from stanmodels.models.regression.quantities.group_effects import units
from stanmodels.models.regression.terms.effect import Effect
from stanmodels.numerics.intervals import check_probability

if TYPE_CHECKING:
    from stanmodels.models.regression.model import Regression

MAX_PAIRED_UNITS, PRIOR_DRAWS = 3_000, 2_000
QUANTILES = (0.025, 0.25, 0.5, 0.75, 0.975)


@dataclass(frozen=True, eq=False, repr=False)
class Clusters:
    posterior: Posterior[Regression]

    @property
    def process(self) -> Effect:
        for effect in self.posterior.model.effects:
            if effect.name == "dp":
                return effect
        raise ModelError("Only a model with dp() or dp(group) in its formula has clusters.")

    @property
    def is_on_identified_scale(self) -> bool:
        return self.process.stretch(self.posterior.draws) is not None

    def __post_init__(self) -> None:
        _ = self.process

    def number(self) -> pd.Series:
        """The posterior probability of each number of occupied clusters."""
        counts = self.posterior.draws["dp_clusters"].astype(int)
        index = pd.RangeIndex(counts.min(), counts.max() + 1, name="clusters")
        return pd.Series(np.bincount(counts)[index] / len(counts), index, name="probability")

    def co_clustering(self) -> pd.DataFrame:
        """For each pair of units, the probability that they share a cluster."""
        labels, index = self._labels()
        return pd.DataFrame(partitions.co_clustering(labels), index, index)

    def partition(self) -> pd.Series:
        """The partition of least expected variation of information. Cluster 1 is the largest."""
        labels, index = self._labels()
        return pd.Series(partitions.representative_partition(labels) + 1, index, name="cluster")

    def atoms(self) -> tuple[Floats, Floats]:
        """The values that a new unit's effect can take, in order, and their probabilities."""
        draws = self.posterior.draws
        values, weights = draws["dp_atoms"].ravel(), draws["dp_weights"].ravel()
        order = np.argsort(values)
        return values[order], weights[order] / weights.sum()

    def new_effect(self, quantiles: Sequence[float] = QUANTILES) -> pd.DataFrame:
        """The predictive distribution of a new unit's effect, and a normal of the same variance."""
        values, chances = self.atoms()
        mean = chances @ values
        sd = np.sqrt(chances @ (values - mean) ** 2)
        table = {"mean": [mean, mean], "sd": [sd, sd]}
        reached = np.cumsum(chances)[:-1]
        for level in np.atleast_1d(quantiles).tolist():
            check_probability(level, "A quantile")
            own = values[np.searchsorted(reached, level)]
            table[f"{100 * level:g}%"] = [own, mean + sd * ndtri(level)]
        return pd.DataFrame(table, index=["Dirichlet process", "Normal"])

    def new_effect_draws(self, seed: int | None = None) -> Floats:
        """One new unit's effect for each posterior draw.

        Args:
            seed: Fixes the random numbers. By default it is the fit's own seed.
        """
        posterior = self.posterior
        rng = np.random.default_rng(posterior.options.seed if seed is None else checked_seed(seed))
        return self.process.simulate(posterior.draws, 0, 1, rng)[:, 0, 0]

    def _labels(self) -> tuple[Ints, pd.Index]:
        index = units(self.posterior, place=self.process.places[0])[1]
        if len(index) > MAX_PAIRED_UNITS:
            raise LimitError(
                f"Comparing every pair of {len(index):,} units is past the limit of "
                f"{MAX_PAIRED_UNITS:,} units. fit.effects() gives each unit's effect."
            )
        return self.posterior.draws["dp_labels"], index


def prior_clusters(posterior: Posterior[Regression]) -> Clusters | None:
    """The same before the data, unless that is what `posterior` is or it cannot be drawn."""
    model = posterior.model
    if model.prior_only or not model.has_data or model.priors.improper:
        return None
    options = replace(posterior.options, chains=1, draws=PRIOR_DRAWS)
    return Clusters(prior_of(replace(posterior.each[0], options=options)))
