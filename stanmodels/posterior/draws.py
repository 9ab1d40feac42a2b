"""A model together with its draws."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.effects import DirichletEffects
from stanmodels.model import Model
from stanmodels.numerics import mixing
from stanmodels.parameters import Parameters
from stanmodels.posterior.options import Options
from stanmodels.posterior.verdict import MOST_DIVERGENT, Verdict, combined, judge

MOST_DIVERGENT_DP = 0.005
# Among thousands of single effects, some pass 1.01 by chance.
MOST_EFFECT_R_HAT = 1.05
MOST_EFFECTS_CHECKED = 200


@dataclass(frozen=True, eq=False)
class Posterior:
    model: Model
    parameters: Parameters
    options: Options  # with the engine that ran
    statistics: dict[str, np.ndarray] = field(default_factory=dict)  # each (chains, draws)
    strategy: str = ""  # how the draws were made, for the reader
    problems: tuple[str, ...] = ()  # faults that the draws alone do not show
    versions: dict[str, str] = field(default_factory=dict)
    imputations: tuple[
        "Posterior", ...
    ] = ()  # if any, this holds their chains and the first's model

    @classmethod
    def pooled(cls, parts: Sequence["Posterior"], options: Options) -> "Posterior":
        first = parts[0]
        shared = [name for name in first.statistics if all(name in p.statistics for p in parts)]
        return cls(
            first.model,
            Parameters.concatenate([part.parameters for part in parts]),
            options,
            {name: np.concatenate([part.statistics[name] for part in parts]) for name in shared},
            f"{len(parts)} imputations, fitted one by one and pooled",
            versions=first.versions,
            imputations=tuple(parts),
        )

    @property
    def each(self) -> tuple["Posterior", ...]:
        """One posterior for each data set, in the order of the pooled draws."""
        return self.imputations or (self,)

    @property
    def chains(self) -> int:
        return self.options.chains * len(self.each)

    def by_chain(self, values: np.ndarray) -> np.ndarray:
        """(all draws, ...) as (chains, draws, ...)."""
        return values.reshape(self.chains, len(values) // self.chains, *values.shape[1:])

    @cached_property
    def rows(self) -> dict[str, Floats]:
        """The draws of each summary row. A fixed parameter has none."""
        model, draws, at = self.model, self.parameters, self.model.layout
        rows = {"Intercept": draws.intercept} if model.design.has_intercept else {}
        rows |= zip(model.design.columns, draws.coefficients.T, strict=True)
        rows |= zip(model.threshold_names, draws.thresholds.T, strict=True)
        if model.family.dispersion and not model.priors.is_fixed(at.dispersion):
            rows[model.family.dispersion] = draws.dispersion
            if model.family.dispersion == "sigma":
                rows["sigma2"] = draws.dispersion**2
        for i, name in enumerate(model.effects.names):
            if not model.priors.is_fixed(at.hyper.start + i):
                rows[name] = draws.hyper[:, i]
        if "dp_clusters" in draws.latent:
            rows["dp_clusters"] = draws.latent["dp_clusters"].astype(float)
        return rows

    @property
    def table(self) -> Floats:
        """`rows` as (chains, draws, rows)."""
        return self.by_chain(np.column_stack(list(self.rows.values())))

    def unit_effects(self, units: slice = slice(None)) -> Floats:
        """Each group's effect, or with dp() each row's, as (draws, units)."""
        latent = self.parameters.latent
        if isinstance(self.model.effects, DirichletEffects):
            labels = latent["dp_labels"][:, units].astype(np.intp)
            return np.take_along_axis(latent["dp_atoms"], labels, axis=1)
        return latent["group_effects"][:, units]

    @cached_property
    def verdict(self) -> Verdict:
        """Judged on quantities that no relabelling of clusters changes."""
        if self.imputations:
            verdicts = [part.verdict for part in self.imputations]
            return combined(verdicts).with_problems(*self.problems)
        most = MOST_DIVERGENT_DP if self.model.effects.kind == "dp" else MOST_DIVERGENT
        verdict = judge(self.table, list(self.rows), self.statistics, most, ["dp_clusters"])
        return verdict.with_problems(*self._unmixed_effects(), *self.problems)

    def _unmixed_effects(self) -> list[str]:
        latent = self.parameters.latent
        units = latent.get("dp_labels", latent.get("group_effects", np.empty((0, 0)))).shape[1]
        if not units:
            return []
        spaced = slice(None, None, -(-units // MOST_EFFECTS_CHECKED))
        r_hat = np.nan_to_num(mixing.r_hat(self.by_chain(self.unit_effects(spaced))), nan=1).max()
        if r_hat <= MOST_EFFECT_R_HAT:
            return []
        return [f"The chains disagree about single effects (R-hat {r_hat:.2f}): take more draws."]
