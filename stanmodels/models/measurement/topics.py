"""Latent Dirichlet allocation. Its Stan twin is measurement/topics.stan."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats, Ints
from stanmodels.core.description import Description
from stanmodels.core.draws import Draws
from stanmodels.core.options import Options
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Method
from stanmodels.core.variables import Variable
from stanmodels.inference.nuts import Nuts
from stanmodels.inference.threaded_chains import Chain
from stanmodels.models.measurement.mixture import Mixture, mixture_start, telling

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHARES, WORDS = 0.5, 0.1  # the default concentrations
MAX_NUMBER = 100
MIN_STABILITY = 0.9
TOP = 6


@dataclass(frozen=True, eq=False)
class Topics(Mixture):
    top_words: list[str] = field(default_factory=list)  # of each topic, once it is fitted
    stability: list[float] = field(default_factory=list)

    kind, component, settling = "topics", "Topic", 50
    row_words = ("Documents", "Words")

    @property
    def widths(self) -> Ints:
        return np.array([len(self.grid.columns)])

    def own_variables(self) -> list[Variable]:
        names, words = self.names, tuple(self.grid.columns)
        labels = tuple(f"{x}: {y}" for x, y in zip(names, self.top_words, strict=False))
        return [
            Variable("prevalence", "parameter", "unit", ("topic",), (names,), row_labels=labels),
            Variable("share", "effect", "unit", ("row", "topic"), (self.row_names, names)),
            Variable("profile", "effect", "unit", ("topic", "word"), (names, words)),
        ]

    def describe(self) -> Description:
        share, profile = self.share_concentration, self.profile_concentration
        priors = {
            "shares": (f"Dirichlet({share:g})", share == SHARES),
            "words": (f"Dirichlet({profile:g})", profile == WORDS),
        }
        facts = {"Tokens": f"{self.grid.values.sum():,}"} if self.has_data else {}
        each = zip(self.names, self.top_words, self.stability, strict=False)
        facts |= {name: f"{words} (stability {x:.2f})" for name, words, x in each}
        words = (
            "Prevalence is a topic's mean share of a document. The intervals hold within the "
            "mode that the chains found, and there may be others."
        )
        return self.described(f"Topic model with {self.number} topics", priors, facts, (words,))

    def features(self, draws: Draws) -> Floats:
        return np.sqrt(draws["profile"])

    def completed(self, draws: Draws) -> Draws:
        draws = super().completed(draws)
        return draws | {"prevalence": draws["share"].mean(axis=1, dtype=float)}

    def judged(self, posterior: Posterior[Topics]) -> Posterior[Topics]:
        """A topic's stability is the least overlap of its words' distribution in two chains."""
        means = posterior.by_chain(posterior.draws["profile"]).mean(axis=1, dtype=float)
        overlaps = [np.minimum(a, b).sum(axis=1) for a, b in combinations(means, 2)]
        stability, problems = np.min(overlaps, axis=0), []
        if unstable := [x for x, y in zip(self.names, stability, strict=True) if y < MIN_STABILITY]:
            problems.append(
                f"The chains found different versions of {', '.join(unstable)} (stability "
                f"{stability.min():.2f}, under {MIN_STABILITY}): see fit.stability(), and try "
                "fewer topics."
            )
        words = [", ".join(self.grid.columns[x]) for x in telling(means.mean(axis=0))[:, :TOP]]
        model = replace(self, top_words=words, stability=stability.tolist())
        return replace(posterior, model=model, problems=tuple(problems))

    def simulate(self, rng: np.random.Generator, draws: Draws) -> Ints:
        chances = self.normalised(draws["share"].astype(float) @ draws["profile"])
        return rng.multinomial(self.grid.values.sum(axis=1), chances)

    def stan_rows(self) -> dict[str, ArrayLike]:
        return {"N": self.grid.size, "y": self.grid.values}

    def chain(self, rng: np.random.Generator) -> Chain:
        from stanmodels.models.measurement.topic_sampler import topic_chain

        return topic_chain(self, rng)

    def methods(self) -> Mapping[str, Method[Any]]:
        from stanmodels.models.measurement.topic_sampler import TopicGibbs

        return {"auto": TopicGibbs(), "gibbs": TopicGibbs(), "nuts": _JudgedNuts(mixture_start)}

    def why_no_likelihood(self) -> str:
        return (
            "is a topic model, whose posterior has too many modes for a trustworthy marginal "
            "likelihood or LOO. Choose the number of topics by their stability and meaning."
        )

    def figures(self) -> Mapping[str, Callable[..., Figure]]:
        from stanmodels.models.measurement import pictures

        return {"words": pictures.topic_words}

    def report_figures(self) -> Mapping[str, Callable[..., Figure]]:
        return {"Each topic's most telling words.": self.figures()["words"]}


class _JudgedNuts(Nuts[Any]):
    def sample(self, model: Topics, options: Options) -> Posterior[Topics]:
        return model.judged(super().sample(model, options))
