"""Latent classes. The Stan twin, for one number of them, is measurement/blocs.stan."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp, softmax

from stanmodels.arrays import Floats, Ints
from stanmodels.core.capabilities import Cases
from stanmodels.core.description import Description
from stanmodels.core.draws import CHUNK_CELLS, Draws
from stanmodels.core.protocol import Estimator, Method
from stanmodels.core.variables import Place, Variable
from stanmodels.errors import EvidenceError
from stanmodels.inference.escalation import Effort
from stanmodels.inference.nuts import Nuts
from stanmodels.inference.threaded_chains import Chain
from stanmodels.models.measurement.mixture import Mixture, mixture_start

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_NUMBER = 30
MAX_MATCHED_ROWS, MAX_TABULATED = 500, 600
LONGER = (Effort(300, 0.85, thin=2), Effort(300, 0.97, thin=2))


@dataclass(frozen=True, eq=False)
class Blocs(Mixture):
    numbers: list[int]  # with a uniform prior; `number` is the most probable of them

    kind, component, settling = "blocs", "Bloc", 150

    @property
    def is_fixed(self) -> bool:
        return len(self.numbers) == 1

    @property
    def widths(self) -> Ints:
        return self.grid.widths

    @cached_property
    def answers(self) -> Ints:
        """As places in a profile."""
        return np.where(self.grid.values < 0, -1, self.grid.values + self.starts)

    @cached_property
    def indicators(self) -> Floats:
        """(rows, places in a profile)."""
        marks = np.zeros((self.grid.size, self.widths.sum() + 1))
        np.put_along_axis(marks, self.answers, 1, axis=1)
        return marks[:, :-1]

    @cached_property
    def listed(self) -> dict[int, tuple[str, str]]:
        """The places in a profile that are shown, with their item and answer. Of two answers, the
        first is left out."""
        pairs = zip(self.grid.columns, self.grid.scales, self.starts.tolist(), strict=True)
        return {
            start + k: (item, answer)
            for item, scale, start in pairs
            for k, answer in enumerate(scale)
            if k or len(scale) > 2
        }

    def own_variables(self) -> list[Variable]:
        keys = tuple(f"{item}: {answer}" for item, answer in self.listed.values())
        is_shown = self.is_fixed
        share = Variable(
            "share",
            "parameter" if is_shown else "internal",
            "unit",
            ("bloc",),
            (self.names,),
            row_labels=tuple(f"Share of {name}" for name in self.names),
            may_be_constant=self.number == 1,
            places=tuple(Place("share", "Share", name) for name in self.names),
        )
        chance = Variable(
            "chance",
            share.role,
            "unit",
            ("bloc", "answer"),
            (self.names, keys),
            minor=len(keys) > MAX_TABULATED,
            places=tuple(Place(key, key, name) for name in self.names for key in keys),
        )
        width = range(self.widths.sum())
        profile = Variable("profile", "internal", "unit", ("bloc", "place"), (self.names, width))
        counts = {"number": "Number of blocs", "occupied": "Blocs with a member"}
        whole = [
            Variable(x, "parameter", "count", row_labels=(y,), may_be_constant=True)
            for x, y in counts.items()
        ]
        whole.append(Variable("log_density", "derived", minor=True, may_be_constant=True))
        return [*([] if is_shown else whole), share, chance, profile]

    def values(self, name: str, draws: Draws, elements: slice = slice(None)) -> np.ndarray:
        if name == "chance":
            return draws["profile"][..., list(self.listed)].reshape(len(draws), -1)[:, elements]
        return super().values(name, draws, elements)

    def without_data(self, draws: Draws, small_groups: bool) -> tuple[Self, Draws]:
        """No draw is of a single row."""
        return super().without_data(draws, False)

    def describe(self) -> Description:
        share, profile = self.share_concentration, self.profile_concentration
        answers = "Beta({0:g}, {0:g})" if self.widths.max() == 2 else "Dirichlet({0:g})"
        priors = {
            "share": (f"Dirichlet({share:g})", share == 1),
            "chance": (answers.format(profile), profile == 1),
        }
        title = f"Latent classes: {self.number} bloc{'s' if self.number > 1 else ''}"
        words, facts = "The blocs are in order of size.", {}
        if not self.is_fixed:
            span = f"{self.numbers[0]} to {self.numbers[-1]}"
            priors = {"number": (f"uniform on {len(self.numbers)} values, {span}", False)} | priors
            title, facts = "Latent classes: the number of blocs", {"Likeliest": f"{self.number}"}
            words = "Several blocs may be slices of one continuum, and a bloc may have no member."
        is_capped = not self.is_fixed and self.number == self.numbers[-1]
        capped = ("The most probable number is the largest that was allowed. Allow more.",)
        return self.described(title, priors, facts, (words,), capped if is_capped else ())

    # The likelihood.

    def _log_joint(self, draws: Draws, rows: slice | Ints) -> Floats:
        """Of each bloc and these rows' answers: (draws, blocs, rows)."""
        return np.log(draws["profile"]) @ self.indicators[rows].T + np.log(
            draws["share"][..., None]
        )

    def membership(self, draws: Draws, rows: slice = slice(None)) -> Floats:
        return softmax(self._log_joint(draws, rows), axis=1)

    def features(self, draws: Draws) -> Floats:
        return self.membership(draws, slice(None, None, -(-self.grid.size // MAX_MATCHED_ROWS)))

    def draw_members(self, rng: np.random.Generator, draws: Draws) -> Ints:
        log_joint = self._log_joint(draws, slice(None))
        return (log_joint + rng.gumbel(size=log_joint.shape)).argmax(axis=1)

    def simulate(self, rng: np.random.Generator, draws: Draws) -> Ints:
        """Each row stays in a bloc that is drawn for it, given its real answers."""
        members = np.arange(len(draws))[:, None], self.draw_members(rng, draws)
        chance = rng.random((len(draws), *self.grid.values.shape))
        answers = np.zeros(chance.shape, np.int8)
        for k in range(self.widths.max() - 1):
            chance -= draws["profile"][..., self.starts + np.minimum(k, self.widths - 1)][members]
            answers += (chance > 0) & (k < self.widths - 1)
        return answers

    def cases(self) -> Cases:
        if not self.is_fixed:
            raise EvidenceError(f"This fit {self.why_no_evidence()}")

        def blocks(draws: Draws, wanted: Ints) -> Iterator[tuple[Ints, Floats]]:
            for some in np.array_split(wanted, 1 + len(wanted) * len(draws) // CHUNK_CELLS):
                yield some, logsumexp(self._log_joint(draws, some), axis=1)

        size = len(self.indicators)
        return Cases(np.ones(size), np.arange(size), self.grid.rows, "one row's answers", blocks)

    # Sampling and evidence.

    def stan_rows(self) -> dict[str, ArrayLike]:
        distinct, weight = np.unique(self.indicators, axis=0, return_counts=True)
        return {"N": len(distinct), "y": distinct, "weight": weight}

    def chain(self, rng: np.random.Generator) -> Chain:
        from stanmodels.models.measurement.bloc_chains import profile_chain

        return profile_chain(self, rng)

    def methods(self) -> Mapping[str, Method[Any]]:
        from stanmodels.models.measurement.bloc_chains import CollapsedGibbs

        if not self.is_fixed:
            # Stan has no discrete parameters, so this runs under any engine.
            return dict.fromkeys(["auto", "nuts", "gibbs"], CollapsedGibbs())
        nuts = Nuts(mixture_start, LONGER)
        return {"auto": nuts, "nuts": nuts, "gibbs": CollapsedGibbs()}

    def why_no_evidence(self) -> str:
        if self.is_fixed:
            return ""
        return "averages over numbers of blocs. fit.number() compares them, or give one number."

    def estimators(self) -> Mapping[str, Estimator]:
        from stanmodels.models.measurement.bloc_evidence import TARGET_SE, bridge

        return {"bridge": Estimator(bridge, TARGET_SE)}

    def figures(self) -> Mapping[str, Callable[..., Figure]]:
        from stanmodels.models.measurement import pictures

        return {"profiles": pictures.profiles, "number": pictures.number}

    def report_figures(self) -> Mapping[str, Callable[..., Figure]]:
        if self.is_fixed:
            return {"Each bloc's chance of each answer.": self.figures()["profiles"]}
        return {"The posterior of the number of blocs.": self.figures()["number"]}
