"""A handwritten Stan program with its data, as a model."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from stanmodels import engine
from stanmodels.analysis.evidence.estimators import stan_estimators
from stanmodels.arrays import Floats, Ints
from stanmodels.core.capabilities import Cases
from stanmodels.core.description import Description
from stanmodels.core.draws import CHUNK_CELLS, Draws
from stanmodels.core.observations import Observations
from stanmodels.core.options import Options
from stanmodels.core.protocol import Arrays, Estimator, Geometry, Method, Model, Record
from stanmodels.core.variables import Role, Variable
from stanmodels.engine import source
from stanmodels.engine.embedded import Refusal
from stanmodels.engine.interface import SamplingFailure
from stanmodels.errors import EvidenceError, ModelError, Option, suggestion
from stanmodels.inference.automatic import Automatic
from stanmodels.inference.stan_methods import stan_methods
from stanmodels.models.custom import densities, faults
from stanmodels.models.custom.program_data import declared_data
from stanmodels.models.custom.program_target import MAX_SEARCHED, ProgramTarget, find_start
from stanmodels.models.custom.program_text import UNNAMED, ProgramText

LOG_LIKELIHOOD = "log_lik"
MAX_SHOWN = 30  # elements of a variable in a print, a table or a figure
MAX_LISTED = 12  # data and priors
TARGET_SE, TARGET_SE_FEW, FEW = 0.05, 0.015, 10  # the latter for so few parameters


@dataclass(frozen=True, eq=False)
class StanProgram(Model):
    text: ProgramText
    stored_data: dict[str, np.ndarray] | None  # None in a fit that was saved without them
    data_shapes: dict[str, tuple[int, ...]]
    shapes: dict[str, tuple[int, ...]]  # of what Stan writes out, in its order
    labels: dict[str, str] = field(default_factory=dict)

    kind = "program"

    @classmethod
    def tried(cls, program: object, data: object, options: Options) -> Self:
        """One step of the sampler shows that it runs, and what variables it has."""
        text = ProgramText.read(program)
        faults.check_program(text)
        arrays = declared_data(text, data)
        faults.check_data(text, arrays)
        engine.choose(options.engine)
        trial = engine.Settings(1, 1, 1, options.seed, max_tree_depth=1)
        trial = replace(trial, progress="Checking" if options.progress else "")
        try:
            chains, _ = engine.with_fallback(
                lambda name: engine.sample(name, engine.Target(text.code, arrays), trial),
                options.engine if options.method in ("auto", "nuts") else "embedded",
            )
        except (Refusal, SamplingFailure) as error:
            raise faults.located(text, arrays, error) from None
        shapes = {name: values.shape[2:] for name, values in chains.variables.items()}
        return cls(text, arrays, {name: values.shape for name, values in arrays.items()}, shapes)

    @classmethod
    def from_record(cls, record: Record, arrays: Arrays) -> Self:
        origins = tuple((str(name), int(line)) for name, line in record["origins"])
        text = ProgramText(record["name"], record["code"], origins)
        if "#" in text.bare:
            raise ValueError("its program includes another file")
        data_shapes, shapes = (
            {name: tuple(map(int, shape)) for name, shape in record[key].items()}
            for key in ("data_shapes", "shapes")
        )
        data = {name: arrays[name].reshape(data_shapes[name]) for name in arrays}
        return cls(
            text, data if record["has_data"] else None, data_shapes, shapes, record["labels"]
        )

    def to_record(self) -> tuple[Record, Arrays]:
        record = {"name": self.text.name, "code": self.text.code, "origins": self.text.origins}
        own = {
            name: getattr(self, name) for name in ("data_shapes", "shapes", "labels", "has_data")
        }
        return record | own, {name: x.ravel() for name, x in (self.stored_data or {}).items()}

    # What it is.

    @property
    def data(self) -> dict[str, np.ndarray]:
        if self.stored_data is None:
            raise ModelError(
                "This needs the program's data, and the fit was saved without them. Use a copy "
                "that was not saved with ",
                Option("data", False),
                ".",
            )
        return self.stored_data

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        declared = {one.name: one for one in self.text.declarations("parameters")}
        variables = []
        for name, shape in self.shapes.items():
            own = declared.get(re.split(r"\W", name)[0])
            role: Role = "parameter" if own else "internal" if name == LOG_LIKELIHOOD else "derived"
            variable = Variable(
                name,
                role,
                "positive" if own and own.bounds.get("lower") == "0" else "real",
                dims=tuple(f"{name}_dim_{axis}" for axis in range(len(shape))),
                coords=tuple(range(1, size + 1) for size in shape),
                minor=math.prod(shape) > MAX_SHOWN,
                # A correlation matrix always has ones, and a Cholesky factor zeros.
                may_be_constant=not own
                or own.type not in ("real", "vector", "row_vector", "matrix"),
            )
            if self.labels and variable.is_summarised:
                labels = tuple(self.labels.get(row, row) for row in variable.rows)
                variable = replace(variable, row_labels=labels)
            variables.append(variable)
        if all(variable.minor for variable in variables if variable.role == "parameter"):
            variables[0] = replace(variables[0], minor=False)
        return tuple(variables)

    @property
    def _size(self) -> int:
        return sum(variable.size for variable in self.variables if variable.role == "parameter")

    @property
    def geometry(self) -> Geometry:
        return "regular" if self._size <= MAX_SEARCHED else "hierarchical"

    @property
    def stan_code(self) -> str:
        return self.text.code

    @property
    def prior_only(self) -> bool:
        return False

    @property
    def has_data(self) -> bool:
        return self.stored_data is not None

    @cached_property
    def _outcomes(self) -> dict[str, bool]:
        """The data that have a density, and whether it is a probability mass."""
        stated = densities.densities(self.text)
        return {one.variable: one.is_mass for one in stated if one.variable in self.data_shapes}

    def observations(self) -> Observations | None:
        if not self._outcomes:
            return None
        y = np.concatenate([self.data[name].ravel() for name in self._outcomes]).astype(float)
        ones, name = np.ones(len(y)), ", ".join(self._outcomes)
        if not all(self._outcomes.values()):
            return Observations(name, "continuous", y, ones, ones)
        stated = (
            x.distribution for x in densities.densities(self.text) if x.variable in self._outcomes
        )
        is_category = any(re.match("bernoulli|categorical|ordered_", x) for x in stated)
        return Observations(name, "ordinal" if is_category else "count", y, ones, ones)

    def describe(self) -> Description:
        sizes = [
            f"{name} ({' x '.join(f'{n:,}' for n in shape)})" if shape else name
            for name, shape in self.data_shapes.items()
        ]
        priors = self._priors()
        statements = [f"{name} {prior}" for name, prior in priors["prior"].items()]
        cases = sum(math.prod(self.data_shapes[name]) for name in self._outcomes)
        name = self.text.name
        return Description(
            "Stan program" if name == UNNAMED else f"Stan program: {name}",
            {"Data": ", ".join(_shortened(sizes)) or "none"},
            priors,
            cautions=self._cautions(),
            is_labelled=bool(self.labels),
            sizes={"N": f"{cases:,}"} if cases else {},
            topics={"Model": "a Stan program." if name == UNNAMED else f"the Stan program {name}."},
            prior_statements=tuple(_shortened(statements)),
        )

    def _priors(self) -> pd.DataFrame:
        unknown = {x.name for x in self.text.declarations("parameters", "transformed parameters")}
        stated: dict[str, list[str]] = {}
        for one in densities.densities(self.text):
            if one.variable in unknown:
                prior = f"{one.distribution}({' '.join(one.arguments.split())})"
                stated.setdefault(" ".join(one.variate.split()), []).append(prior)
        priors = {name: " and ".join(each) for name, each in stated.items()}
        priors |= dict.fromkeys(densities.without_priors(self.text), "flat")
        return pd.DataFrame({"prior": pd.Series(priors, dtype=str), "on": "", "default": False})

    def _cautions(self) -> tuple[str, ...]:
        confined = [] if self.why_no_evidence() else densities.unnormalised(self.text)
        if not confined:
            return ()
        return (
            f"The prior on {', '.join(confined)} is cut off by a constraint and not scaled up "
            "again, so the marginal likelihood lacks that constant.",
        )

    def relabelled(self, labels: Mapping[str, str], strict: bool = False) -> Self:
        if not isinstance(labels, Mapping):
            raise ModelError(Option("labels"), " maps rows to labels, as in {'beta[1]': 'Age'}.")
        known = self.label_keys() if strict and labels else labels
        for row in labels:
            if row not in known:
                raise ModelError(f"There is no row {row!r} for a label. {suggestion(row, known)}")
        return replace(self, labels=self.labels | {row: str(x) for row, x in labels.items()})

    def without_data(self, draws: Draws, small_groups: bool) -> tuple[Self, Draws]:
        """What is derived for each case could give the data away, as a residual does."""
        lengths = {size for shape in self.data_shapes.values() for size in shape[:1]}
        if self._outcomes:
            lengths = {size for name in self._outcomes for size in self.data_shapes[name]}
        shapes = {
            x.name: x.shape
            for x in self.variables
            if x.role == "parameter" or (x.role == "derived" and not lengths & set(x.shape))
        }
        return replace(self, stored_data=None, shapes=shapes), draws

    def disclosure(self) -> str:
        if self.has_data:
            return f"the program's data ({', '.join(self.data)})" if self.data else ""
        return "no data and no derived quantity for each case, but the draws of every parameter"

    # Sampling and evidence.

    def methods(self) -> Mapping[str, Method[StanProgram]]:
        methods = stan_methods(find_start)
        return {"auto": Automatic(methods, "nuts"), **methods}

    def stan_target(self, draws: Draws) -> ProgramTarget:
        return ProgramTarget(self, engine.Target(self.stan_code, self.data))

    def estimators(self) -> Mapping[str, Estimator]:
        return stan_estimators(self, TARGET_SE_FEW if self._size <= FEW else TARGET_SE)

    def for_evidence(self) -> Self:
        blocks = source.blocks(self.text.code)
        end = max(at.stop for name, at in blocks.items() if name != "generated quantities")
        text = replace(self.text, code=self.text.code[: end + 1])
        shapes = {x.name: x.shape for x in self.variables if x.role == "parameter"}
        return replace(self, text=text, shapes=shapes)

    def why_no_evidence(self) -> str:
        return densities.why_no_evidence(self.text)

    def cases(self) -> Cases:
        if LOG_LIKELIHOOD not in self.shapes:
            _ = self.data
            raise EvidenceError(
                f"The program has no {LOG_LIKELIHOOD}. Declare it among the generated quantities, "
                "with the log likelihood of each case."
            )
        size = math.prod(self.shapes[LOG_LIKELIHOOD])
        if size < 2:
            raise EvidenceError(
                f"{LOG_LIKELIHOOD} is one number. Give it an element for each case."
            )
        left_out = f"one element of {LOG_LIKELIHOOD}"
        return Cases(np.ones(size), np.arange(size), pd.RangeIndex(1, size + 1), left_out, _blocks)


def _blocks(draws: Draws, wanted: Ints) -> Iterator[tuple[Ints, Floats]]:
    step = max(1, 4 * CHUNK_CELLS // len(draws))
    for first in range(0, len(wanted), step):
        places = wanted[first : first + step]
        values = draws.flat(LOG_LIKELIHOOD)[:, places]
        if not np.isfinite(values).all():
            element = places[np.isfinite(values).all(axis=0).argmin()] + 1
            raise EvidenceError(f"Element {element} of {LOG_LIKELIHOOD} is unset or not finite.")
        yield places, values


def _shortened(items: list[str]) -> list[str]:
    hidden = len(items) - MAX_LISTED
    return [*items[:MAX_LISTED], f"and {hidden} more"] if hidden > 0 else items
