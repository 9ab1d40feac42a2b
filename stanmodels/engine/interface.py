"""What both engines take and give."""

import io
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.errors import EngineError

# Stan's columns, under ArviZ's names.
STATISTICS = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
}
MAX_TREE_DEPTH = 10
# Below this many warm-up iterations, both engines keep the metric that they are given.
METRIC_WARMUP = 150


@dataclass(frozen=True, eq=False)
class Settings:
    chains: int
    draws: int
    warmup: int
    seed: int
    cores: int = 1
    inits: Floats | None = None  # (chains, dimension)
    inverse_metric: Floats | None = None  # a diagonal or a matrix
    adapt_delta: float = 0.8
    step_size: float = 1.0
    thin: int = 1
    max_tree_depth: int = MAX_TREE_DEPTH
    progress: str = ""  # the title of the bar, or "" for none

    @property
    def metric(self) -> str:
        dense = self.inverse_metric is not None and self.inverse_metric.ndim == 2
        return "dense_e" if dense else "diag_e"

    @property
    def iterations(self) -> int:
        return self.warmup + self.draws * self.thin

    @property
    def refresh(self) -> int:
        return max(1, self.iterations // 100) if self.progress else 0


@dataclass(frozen=True, eq=False)
class Chains:
    variables: dict[str, Floats]  # as the program names them, each (chains, draws, *dims)
    statistics: dict[str, np.ndarray]  # each (chains, draws)

    @classmethod
    def from_stan(cls, names: Sequence[str], table: Floats, columns: dict[str, Floats]) -> "Chains":
        """`table` is (chains, draws, names), and `columns` has the sampler's own."""
        types = {"tree_depth": np.int64, "n_steps": np.int64, "diverging": np.bool_}
        named = {name: columns[column] for column, name in STATISTICS.items()}
        statistics: dict[str, np.ndarray] = {
            name: x.astype(types.get(name, np.float64)) for name, x in named.items()
        }
        return cls(by_variable(names, table), statistics)


def by_variable(names: Sequence[str], table: Floats) -> dict[str, Floats]:
    """Columns such as "theta[2,1]", along the last axis, as arrays in their declared shapes."""
    elements: dict[str, dict[tuple[int, ...], int]] = {}
    for column, name in enumerate(names):
        found = re.fullmatch(r"(\w+)\[([\d,]+)\]", name)
        variable, index = (found[1], found[2].split(",")) if found else (name, [])
        elements.setdefault(variable, {})[tuple(map(int, index))] = column
    return {
        variable: table[..., [own[at] for at in sorted(own)]].reshape(table.shape[:-1] + max(own))
        for variable, own in elements.items()
    }


class CompilationFailure(EngineError):
    """CmdStan could not compile a program."""


class SamplingFailure(EngineError):
    """Stan stopped. Another start or metric may still succeed."""

    def __init__(self, detail: str) -> None:
        self.detail = detail
        super().__init__(
            "Stan could not sample this model. The usual causes are a prior that rules out what "
            "the data say, an offset on the wrong scale, or an outcome that the predictors fit "
            f"exactly. Stan said: {detail.strip()[-400:]}"
        )

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self.detail,)


@contextmanager
def progress_bar(settings: Settings) -> Iterator[None]:
    """Turn the iteration counts that an engine prints into one bar, and drop the rest."""
    if not settings.progress:
        yield
        return
    from tqdm import tqdm

    reached: dict[str, int] = {}
    total = settings.chains * settings.iterations

    class Listener(io.StringIO):
        def write(self, text: str) -> int:
            for chain, iteration in re.findall(r"Chain \[(\d+)\] Iteration: +(\d+)", text):
                reached[chain] = int(iteration)
                bar.update(sum(reached.values()) - bar.n)
            return len(text)

    with (
        tqdm(total=total, desc=settings.progress, leave=False, file=sys.stderr) as bar,
        redirect_stdout(Listener()),
    ):
        yield
