"""Normal intercepts and slopes for one or more groupings."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats, Ints
from stanmodels.core.draws import Draws
from stanmodels.core.protocol import Method, Record
from stanmodels.core.variables import Variable
from stanmodels.data import Design
from stanmodels.data.types import Rows, Sample, WeightedRows
from stanmodels.errors import PriorError
from stanmodels.models.regression.families.family import Family, Values
from stanmodels.models.regression.families.links import normal_nodes
from stanmodels.models.regression.multilevel import group_program
from stanmodels.models.regression.multilevel.cross_level import missing_slopes
from stanmodels.models.regression.multilevel.group_start import group_methods, group_start
from stanmodels.models.regression.multilevel.grouped import Grouped
from stanmodels.models.regression.multilevel.slope_frames import learn_frame
from stanmodels.models.regression.terms.effect import Effect, Expected, Nodes
from stanmodels.models.regression.terms.term import Guess, Sampled
from stanmodels.priors import LKJ, Beta, Exponential, Prior

if TYPE_CHECKING:
    from stanmodels.models.regression.coordinates import Coordinates
    from stanmodels.models.regression.model import Regression

MAX_CASES_INTEGRATED = 10
DEFAULT_LKJ = LKJ(2)


@dataclass(frozen=True, eq=False)
class Varying(Effect):
    frames: Sequence[Record] = field(default=())  # for each grouping, if any has slopes

    name, geometry, target_se, by_unit = "normal", "hierarchical", 0.05, "effects"

    @classmethod
    def learn(
        cls, design: Design, family: Family, sample: Sample, stated: Collection[str]
    ) -> Record | None:
        places = [i for i, grouping in enumerate(design.effects) if grouping.kind == cls.name]
        if not any(part.columns for i in places for part, _ in design.varying(i)):
            return {} if places else None

        def is_stated(name: str) -> bool:
            return any(
                x in (f"sd({name})", f"cor({name})") or x.startswith(f"sd({name}: ") for x in stated
            )

        return {
            "frames": [
                learn_frame(design, sample, i, is_stated(design.effects[i].name)) for i in places
            ]
        }

    @cached_property
    def grouped(self) -> tuple[Grouped, ...]:
        frames = [np.array(x["frame"]) for x in self.frames] or [np.eye(1)] * len(self.places)
        is_centred = any((frame != np.eye(len(frame))).any() for frame in frames)
        found: list[Grouped] = []
        for place, frame in zip(self.places, frames, strict=True):
            terms, columns, blocks = list[str](), list[int](), list[int]()
            for part, correlated in self.design.varying(place):
                own = np.arange(part.size) * (0 if correlated else 1)
                blocks += (len(terms) + own).tolist()
                terms += ["Intercept", *part.columns][-part.size :]
                columns += [-1, *range(part.span.start, part.span.stop)][-part.size :]
            starts = (
                [x.stop for x in (found[-1].effects, found[-1].sds, found[-1].partials)]
                if found
                else [0, 0, 0]
            )
            found.append(
                Grouped(
                    self.design.effects[place],
                    place,
                    tuple(terms),
                    np.array(columns),
                    np.array(blocks),
                    frame,
                    self.design.contrasts,
                    self.design.outcome.reference,
                    "centred_sd" if is_centred else "sd",
                    *starts,
                )
            )
        return tuple(found)

    @property
    def frame(self) -> object:
        return [one.frame.tolist() for one in self.grouped]

    # Variables and priors.

    def variables(self) -> tuple[Variable, ...]:
        sds = {
            x: y
            for one in self.grouped
            for x, y in zip(one.sd_rows, self._sd_labels(one), strict=True)
        }
        cors = {
            x: y
            for one in self.grouped
            for x, y in zip(one.cor_rows, self._cor_labels(one), strict=True)
        }
        sd = Sampled(
            self.grouped[0].sd_name,
            "auxiliary",
            "positive",
            dims=("grouping",),
            coords=([row[3:-1] for row in sds],),
            row_names=tuple(sds),
            row_labels=tuple(map(self.design.labels.get, sds, sds.values())),
            stan_name="group_sd",
            stan_size="n_sds",
            needs_proper_prior=True,
            soft=True,
        )
        found: list[Variable] = [sd]
        if sd.name != "sd":
            shown = Variable("sd", sd.role, sd.support, sd.dims, sd.coords, sd.rows, sd.labels)
            found = [replace(sd, role="internal"), shown]
        if cors:
            pairs = ([row[4:-1] for row in cors],)
            labels = tuple(map(self.design.labels.get, cors, cors.values()))
            partial = Sampled(
                "partial_cor",
                "internal",
                "unit",
                ("pair",),
                pairs,
                stan_name="partial_cor",
                stan_size="n_partials",
            )
            found += [
                partial,
                Variable("cor", "auxiliary", "correlation", ("pair",), pairs, tuple(cors), labels),
            ]
        return tuple(found)

    def _sd_labels(self, one: Grouped) -> list[str]:
        name, label = self.design.label(one.name), self.design.label
        return [
            f"SD of {name}" + (f": {label(x)}" if j >= 0 else "")
            for x, j in zip(one.terms, one.columns, strict=True)
        ]

    def _cor_labels(self, one: Grouped) -> list[str]:
        name, terms = self.design.label(one.name), list(map(self.design.label, one.terms))
        return [f"Correlation in {name}: {terms[a]}, {terms[b]}" for a, b in one.pairs]

    def unit_variables(self, sample: Sample | None) -> list[Variable]:
        names = [
            f"{one.name}[{level}]" + (f": {term}" if not one.is_scalar else "")
            for one in self.grouped
            for level in one.grouping.levels
            for term in one.effect_names
        ]
        return [Variable("effects", "effect", dims=("group",), coords=(names,))]

    def prior_names(self) -> list[str]:
        return [
            x
            for one in self.grouped
            for x in (*one.sd_rows, *[f"cor({one.name})"][: len(one.pairs)])
        ]

    def default_priors(self, family: Family, sample: Sample) -> dict[str, Prior]:
        rows = [row for one in self.grouped for row in one.sd_rows]
        scales = [x for frame in self.frames for x in frame["scales"]] or [1.0] * len(rows)
        defaults: dict[str, Prior] = {
            row: Exponential(1 / (scale * family.unit(sample)))
            for row, scale in zip(rows, scales, strict=True)
        }
        return defaults | {
            x: y for one in self.grouped for x, y in _partials(one, DEFAULT_LKJ).items()
        }

    def resolved(self, stated: dict[str, object], sample: Sample) -> dict[str, object]:
        stated = dict(stated)
        for one in self.grouped:
            if (prior := stated.pop(f"cor({one.name})", None)) is not None:
                if not isinstance(prior, LKJ):
                    raise PriorError(
                        f"The prior for 'cor({one.name})' must be such as stm.LKJ(2), not {prior}."
                    )
                stated |= _partials(one, prior)
        return stated

    def shown_priors(self, model: Regression) -> dict[str, tuple[str, str, str]]:
        shown: dict[str, tuple[str, str, str]] = {}
        for one in self.grouped:
            on = "at the median of x" if (one.frame != np.eye(len(one.frame))).any() else ""
            prior = model.stated_priors.get(f"cor({one.name})", DEFAULT_LKJ)
            shown |= dict.fromkeys(
                _partials(one, DEFAULT_LKJ), (f"cor({one.name})", str(prior), on)
            )
            shown |= {x: (x, str(model.priors.marginal(x)), on) for x in one.sd_rows if on}
        return shown

    def guesses(self, model: Regression) -> dict[str, Guess]:
        sds = [
            0.5
            * model.family.unit(model.sample)
            / np.sqrt(np.mean((one.Z(model.sample) @ one.frame) ** 2, axis=0))
            for one in self.grouped
        ]
        return {self.grouped[0].sd_name: Guess(np.concatenate(sds)), "partial_cor": Guess(0.5)}

    def derived(self, draws: Draws) -> dict[str, np.ndarray]:
        if not self.frames:
            return {}
        sds, cors = [], []
        for one in self.grouped:
            root = one.frame @ one.term_root(draws)
            sds.append(np.linalg.norm(root, axis=2))
            unit = root / np.maximum(sds[-1], 1e-300)[..., None]
            cors += [(unit[:, a] * unit[:, b]).sum(axis=1) for a, b in one.pairs]
        found = {} if self.grouped[0].sd_name == "sd" else {"sd": np.hstack(sds)}
        return found | ({"cor": np.column_stack(cors)} if cors else {})

    @property
    def _intercept_sds(self) -> list[int]:
        return np.flatnonzero(np.concatenate([one.columns for one in self.grouped]) < 0).tolist()

    def variance(self, draws: Draws) -> Floats:
        return (draws[self.grouped[0].sd_name][:, self._intercept_sds] ** 2).sum(axis=1)

    @property
    def stan_variance(self) -> str:
        if not self.frames:
            return "dot_self(group_sd)"
        return " + ".join(f"square(group_sd[{i + 1}])" for i in self._intercept_sds)

    # Values.

    def fitted(self, draws: Draws, grouping: int, units: Ints | slice = slice(None)) -> Floats:
        return self.grouped[grouping].of(draws["effects"])[:, units]

    def simulate(self, draws: Draws, grouping: int, count: int, rng: np.random.Generator) -> Floats:
        return self.grouped[grouping].drawn(draws, count, rng)

    def added(self, effects: Floats, grouping: int, group: Ints, rows: Rows) -> Floats:
        return self.grouped[grouping].added(effects, group, rows)

    def names_within(self, grouping: int) -> list[str]:
        one = self.grouped[grouping]
        return [] if one.is_scalar else one.effect_names

    def draw_prior(self, draws: Draws, rng: np.random.Generator) -> dict[str, np.ndarray]:
        parts = [one.drawn(draws, one.size, rng).reshape(len(draws), -1) for one in self.grouped]
        return {"effects": np.hstack(parts)}

    # Integration.

    def spread(self, draws: Draws, rows: Rows) -> Floats:
        """The SD of each row's effects together: (draws, rows or 1)."""
        variance = np.zeros((len(draws), 1))
        for one in self.grouped:
            Z = one.Z(rows) @ one.frame if one.has_slopes else np.ones((1, 1))
            variance = variance + ((Z @ one.term_root(draws)) ** 2).sum(axis=2)
        return np.sqrt(variance)

    def average(
        self, expected: Expected, draws: Draws, rows: Rows, values: Values, sd: Floats | None
    ) -> Floats:
        own = self.spread(draws, rows)
        return expected(values, own if sd is None else np.hypot(own, sd))

    @property
    def _finest(self) -> Grouped:
        return self.grouped[self.sizes.argmax()]

    def integrated_unit(self, rows: WeightedRows) -> Ints | None:
        """A few categorical answers have a likelihood smooth enough for a fixed grid."""
        unit, is_scalar = rows.groups[self._finest.place], self._finest.is_scalar
        few = np.bincount(unit, rows.weights).max() <= MAX_CASES_INTEGRATED
        return (
            unit
            if few
            and is_scalar
            and self.design.outcome.kind in ("ordinal", "binary")
            and not rows.rivals
            else None
        )

    def integration_nodes(self, draws: Draws, cases: float) -> Nodes:
        sd = draws["sd"][:, self._finest.first_sd]
        nodes, weights = normal_nodes(float(np.quantile(sd, 0.99) * np.sqrt(cases)))
        return Nodes(np.outer(sd, nodes), np.tile(weights, (len(sd), 1)))

    def not_integrated(self, draws: Draws, rows: Rows) -> Floats:
        others = (one for one in self.grouped if one is not self._finest)
        parts = (x.added(x.of(draws["effects"]), rows.groups[x.place], rows) for x in others)
        return sum(parts, np.zeros(()))

    # Sampling.

    def methods(self) -> Mapping[str, Method[Regression]]:
        return group_methods(self)

    def coordinates(self, model: Regression, draws: Draws) -> Coordinates:
        return group_start(model, self).parameterisation.coordinates

    @property
    def stan_addend(self) -> str:  # type: ignore[override]
        return group_program.addend(self.grouped)

    def stan_code(self, model: Regression, flags: set[str]) -> list[str]:
        return group_program.fragments(model, self.grouped, flags)

    def stan_data(self, rows: Rows) -> dict[str, ArrayLike]:
        return group_program.data(self.grouped, rows)

    # Words.

    @property
    def title(self) -> str:
        return "normal group effects" + (", with random slopes" if self.frames else "")

    def cautions(self, sample: Sample) -> list[str]:
        return [x for one in self.grouped for x in missing_slopes(self.design, sample, one)]

    def conventions(self, model: Regression) -> list[str]:
        confounded = model.family.kind in ("ordinal", "binary", "continuous", "nominal")
        return [
            f"Each {one.name} has one row, so sd({one.name}) cannot be told from the error. "
            "It follows its prior, and so does the size of whatever is measured against it."
            for one in self.groupings
            if confounded and one.size == model.n and not self.design.choice_sets
        ]


def _partials(one: Grouped, prior: LKJ) -> dict[str, Beta]:
    """By the rows of the variable partial_cor."""
    found = {}
    for row, (earlier, _) in zip(one.cor_rows, one.pairs, strict=True):
        mates = one.blocks == one.blocks[earlier]
        found[f"partial_cor[{row[4:-1]}]"] = prior.partial(mates.sum(), mates[:earlier].sum())
    return found
