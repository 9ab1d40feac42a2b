"""Positions from word counts. Its Stan twin is measurement/wordfish.stan."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from stanmodels.arrays import Floats, Ints
from stanmodels.core.description import Description
from stanmodels.core.draws import Draws
from stanmodels.core.variables import Variable
from stanmodels.models.measurement.scaling import Scaling

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FAMILIES = {"negative_binomial": "negative binomial", "poisson": "Poisson"}
EFFECT_SD = 5.0


@dataclass(frozen=True, eq=False)
class Wordfish(Scaling):
    family: str

    kind, slopes, row_effects = "wordfish", "slope", 1
    row_words = ("Documents", "Words")
    shape_prior = (1.0, 2.0)  # of log(phi)

    @property
    def is_dispersed(self) -> bool:
        return self.family == "negative_binomial"

    @property
    def column_sds(self) -> tuple[None, float]:
        return None, EFFECT_SD

    def own_variables(self) -> list[Variable]:
        words = tuple(self.grid.columns)
        phi = Variable("phi", "auxiliary", "positive", row_labels=("Dispersion (phi)",))
        return [
            *self.position_variables(),
            Variable("slope_sd", "auxiliary", "positive", row_labels=("SD of the words' slopes",)),
            *([phi] if self.is_dispersed else []),
            self.by_dimension("slope", "word", words, role="effect"),
            Variable("word_effect", "effect", dims=("word",), coords=(words,)),
            Variable("document_effect", "effect", dims=("row",), coords=(self.row_names,)),
        ]

    def describe(self) -> Description:
        priors = {"slope": "Normal(0, slope_sd)", "slope_sd": "HalfNormal(1)"}
        priors |= dict.fromkeys(["word_effect", "document_effect"], f"Normal(0, {EFFECT_SD:g})")
        priors |= {"log(phi)": "Normal(1, 2)"} if self.is_dispersed else {}
        narrow = "Poisson intervals are too narrow where words come in bursts, as they mostly do."
        return self.described(
            f"Positions by {FAMILIES[self.family]} Wordfish",
            {name: (prior, True) for name, prior in priors.items()},
            {"Tokens": f"{self.grid.values.sum():,}"} if self.has_data else {},
            (self.scale_words(),),
            () if self.is_dispersed else (narrow,),
        )

    def _log_chance(self, eta: Floats, y: Ints, phi: Floats) -> Floats:
        """Without the terms that depend on y alone."""
        if not self.is_dispersed:
            return y * eta - np.exp(eta)
        constant = gammaln(y + phi) - gammaln(phi) + phi * np.log(phi)
        return constant + y * eta - (y + phi) * np.log(np.exp(eta) + phi)

    def table_log_likelihood(self, eta: Floats, shapes: Floats) -> Floats:
        return self._log_chance(eta, self.grid.values, np.exp(shapes))

    def cell_log_likelihood(self, draws: Draws, rows: Ints, columns: Ints) -> Floats:
        eta = draws["position"][:, rows, 0] * draws["slope"][:, columns, 0]
        eta += draws["document_effect"][:, rows] + draws["word_effect"][:, columns]
        y, phi = self.grid.values[rows, columns], draws.arrays.get("phi", np.ones(1))
        return self._log_chance(eta, y, phi[:, None]) - gammaln(y + 1)

    def simulate(self, rng: np.random.Generator, draws: Draws) -> Ints:
        eta = draws["position"] @ draws["slope"].mT + draws["word_effect"][:, None]
        mean = np.exp(eta + draws["document_effect"][..., None])
        if self.is_dispersed:
            phi = draws["phi"][:, None, None]
            mean *= rng.gamma(phi, 1 / phi, mean.shape)
        return rng.poisson(mean)

    def first_guess(self) -> tuple[Floats, Floats, Floats, Floats]:
        y = self.grid.values
        effects = np.log(y.sum(axis=1, keepdims=True) + 0.5)
        effects -= effects.mean()
        rates = (y.sum(axis=0) + 0.5) / np.exp(effects).sum()
        residuals = np.log((y + 1) / (np.exp(effects) * rates + 1))
        residuals -= residuals.mean(axis=0)
        residuals -= residuals.mean(axis=1, keepdims=True)
        return residuals, effects, np.log(rates), np.ones((1, int(self.is_dispersed)))

    def named(self, effects: Floats, intercepts: Floats, shapes: Floats) -> dict[str, Floats]:
        own = {"document_effect": effects[..., 0], "word_effect": intercepts}
        return own | ({"phi": np.exp(shapes[:, 0, 0])} if self.is_dispersed else {})

    @property
    def stan_flags(self) -> set[str]:
        return {"dispersed"} if self.is_dispersed else set()

    def stan_data(self) -> dict[str, ArrayLike]:
        counts, times = np.unique(self.grid.values, return_counts=True)
        return {"y": self.grid.values, "L": len(counts), "counts": counts, "times": times}

    def figures(self) -> Mapping[str, Callable[..., Figure]]:
        from stanmodels.models.measurement import pictures

        return {**super().figures(), "words": pictures.word_slopes}

    def report_figures(self) -> Mapping[str, Callable[..., Figure]]:
        return {"The words that set the ends apart.": self.figures()["words"]}
