"""Stan programs run in this process by stanli: sampling, and log densities for either engine."""

import re
import threading
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import orjson
import stanli
from numpy.typing import ArrayLike

from stanmodels.arrays import Floats
from stanmodels.engine import source
from stanmodels.engine.assembly import shipped_text
from stanmodels.engine.interface import (
    STATISTICS,
    Chains,
    SamplingFailure,
    Settings,
    by_variable,
    progress_bar,
)
from stanmodels.errors import EngineError, Option
from stanmodels.waiting import stop_signal

MAX_COPIED = 30_000_000  # characters of data; BridgeStan's copy takes ten bytes for each
_compiler = threading.Lock()  # stanc is not re-entrant
_LOADER = threading.current_thread()  # of stanli's library


class _Watch(stanli._InterruptWatch):  # type: ignore[misc]
    """stanli's hears Ctrl-C only in the main thread. This one also stops a worker's sampling."""

    def __init__(self) -> None:
        super().__init__()
        stop = stop_signal()
        self.poll = stanli._SamplePollCallback(lambda _: int(self.tripped or stop.is_set()))


stanli._InterruptWatch = _Watch


class Refusal(EngineError):
    """The embedded engine cannot compile a program, or build it with some data."""

    def __init__(self, detail: str) -> None:
        self.detail = detail
        self.is_unsupported = bool(re.search(r"stanli.*\bunsupported\b", detail))
        if not self.is_unsupported:
            super().__init__(f"The Stan program or its data were refused: {detail}")
            return
        lacking = re.findall(r"unsupported [^|)\n]*", detail)[0].strip()
        super().__init__(
            f"The embedded engine cannot run this program ({lacking}). It can be sampled with ",
            Option("engine", "cmdstan"),
            ", after `stanmodels install-cmdstan`, but it has no marginal likelihood here.",
        )

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self.detail,)


def check_syntax(code: str) -> None:
    _compiled(code)


@lru_cache(maxsize=64)
def _compiled(code: str) -> str:
    try:
        with _compiler:
            return stanli.stan_to_mir(code)
    except RuntimeError as error:
        raise Refusal(str(error)) from error


def _with_generators(code: str) -> str:
    """With our own functions for the random number generators that stanli lacks, on the line on
    which the program begins or declares its functions."""
    if "_rng" not in code:
        return code
    ours = source.bare(shipped_text("shared/generators.stan"))
    functions = " ".join(ours[source.blocks(ours)["functions"]].split())
    own = source.bare(code)[source.blocks(code).get("functions", slice(0))]
    names = [
        x
        for x in re.findall(r"embedded_(\w+)", functions)
        if not re.search(rf"\b{x}\s*\([^;]*\{{", own)
    ]
    renamed = re.sub(rf"\b({'|'.join(names)})\b", r"embedded_\1", code) if names else code
    if renamed == code:
        return code
    if inside := source.blocks(renamed).get("functions"):
        return f"{renamed[: inside.start]} {functions} {renamed[inside.start :]}"
    return f"functions {{ {functions} }} {renamed}"


def _for_json(value: ArrayLike) -> object:
    array = np.asarray(value)
    if array.dtype.kind == "f" and not np.isfinite(array).all():  # JSON has no such numbers
        words = np.select([np.isnan(array), array > 0], ["NaN", "Inf"], "-Inf").astype(object)
        return np.where(np.isfinite(array), array.astype(object), words).tolist()
    if array.ndim and array.size and array.dtype.kind in "if":
        return np.ascontiguousarray(array, dtype=np.int64 if array.dtype.kind == "i" else float)
    return array.tolist()


class Target:
    """A program with its data. Where its parameters are all plain vectors, `blocks` names them with
    their lengths. `optimised` needs them, and lets CmdStan use stanc's --O1."""

    def __init__(
        self,
        code: str,
        data: Mapping[str, ArrayLike],
        blocks: Mapping[str, int] | None = None,
        threads: int = 1,
        optimised: bool = False,
    ) -> None:
        self.code = code
        self.threads = threads  # for each chain
        self.blocks = dict(blocks or {})
        self.optimised = optimised
        arrays = {name: _for_json(value) for name, value in data.items()}
        self.json = orjson.dumps(arrays, option=orjson.OPT_SERIALIZE_NUMPY).decode()

    def __copy__(self) -> "Target":
        twin = Target(self.code, {}, self.blocks, self.threads, self.optimised)
        twin.json = self.json
        return twin

    @cached_property
    def _model(self) -> stanli.Model:
        return self._built(
            lambda mir: stanli.Model(mir=mir, data=self.json, threads_per_chain=self.threads)
        )

    @cached_property
    def bridgestan(self) -> Any:
        """A `bridgestan.StanModel`. It answers only with propto=True and jacobian=True, which
        drops nothing from a program that uses `target +=` throughout."""
        import bridgestan.compile

        # Or on Windows it downloads BridgeStan's source, for libraries that stanli does not need.
        bridgestan.compile.WINDOWS_PATH_SET = True
        return self._built(lambda mir: stanli.bridgestan_model(mir=mir, data=self.json))

    def _built(self, build: Callable[[str], Any]) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The version of the compiled model")
                warnings.filterwarnings("ignore", "stanli: parts of this model have no compiled")
                # It would go on without any generated quantities.
                warnings.filterwarnings(
                    "error", "(?s)stanli: .*interpreter also failed.*unsupported"
                )
                return build(_compiled(_with_generators(self.code)))
        except (RuntimeError, RuntimeWarning) as error:
            raise Refusal(str(error)) from error

    @property
    def is_large(self) -> bool:
        """Whether its data are too many to be copied without need."""
        return len(self.json) > MAX_COPIED

    @property
    def dimension(self) -> int:
        return self._model.n_unconstrained

    def parameters_at(self, point: Floats) -> dict[str, Floats]:
        """An unconstrained point as the program's parameters."""
        if self.blocks:
            ends = np.cumsum(list(self.blocks.values()))[:-1]
            return dict(zip(self.blocks, np.split(point, ends), strict=True))
        values = self.bridgestan.param_constrain(np.ascontiguousarray(point))
        return by_variable(self._names(), values)

    def constrain(self, points: Floats, seed: int) -> dict[str, Floats]:
        """Every variable that Stan would write out, as (points, *dims). It is nan at a point that
        the program rejects."""
        everything = {"include_tp": True, "include_gq": True}
        names, rng = self._names(**everything), self.bridgestan.new_rng(seed)
        table = np.full((len(points), len(names)), np.nan)
        for row, point in zip(table, np.ascontiguousarray(points), strict=True):
            with suppress(RuntimeError):
                row[:] = self.bridgestan.param_constrain(point, rng=rng, **everything)
        return by_variable(names, table)

    def unconstrain(self, variables: Mapping[str, Floats]) -> Floats:
        """The points of these draws, which are each (draws, *dims)."""
        names = self._names()
        places = by_variable(names, np.arange(len(names), dtype=float))
        table = np.empty((len(variables[next(iter(places))]), len(names)))
        for name, columns in places.items():
            table[:, columns.astype(int).ravel()] = variables[name].reshape(len(table), -1)
        return np.array([self.bridgestan.param_unconstrain(row) for row in table])

    def _names(self, **which: bool) -> list[str]:
        """As CmdStan spells them."""
        parts = (name.split(".") for name in self.bridgestan.param_names(**which))
        return [f"{name}[{','.join(index)}]" if index else name for name, *index in parts]

    def complaint(self) -> str:
        """Why the density cannot be evaluated at the origin, if so."""
        try:
            self.bridgestan.log_density(np.zeros(self.bridgestan.param_unc_num()))
        except RuntimeError as error:
            return str(error).strip()
        return ""

    def log_density(self, point: Floats) -> float:
        """Minus infinity where the program rejects the point."""
        if self.is_large:
            return self.gradient(point)[0]
        try:
            value = self.bridgestan.log_density(np.ascontiguousarray(point))
        except RuntimeError:
            return -np.inf
        return value if value < np.inf else -np.inf

    def log_density_gradient(self, point: Floats) -> tuple[float, Floats]:
        """Through BridgeStan, for the teaching samplers."""
        return _finite(self.bridgestan.log_density_gradient, point)

    def gradient(self, point: Floats) -> tuple[float, Floats]:
        """The same from the sampler's own copy of the data, for finding a start."""
        # In any other thread, that call crashes the process on such functions as lbeta.
        if threading.current_thread() is not _LOADER:
            return self.log_density_gradient(point)
        return _finite(self._model.log_prob_grad, point)

    def sample(self, settings: Settings) -> Chains:
        # A lone chain runs in the calling thread, and would crash as `gradient` could. Two or more
        # get threads of their own, and the same draws.
        least = 1 if threading.current_thread() is _LOADER else 2
        model, chains, inits = self._model, max(settings.chains, least), settings.inits
        inits = None if inits is None else np.resize(inits, (chains, inits.shape[1]))
        try:
            with progress_bar(settings):
                run = model.sample(
                    chains=chains,
                    seed=settings.seed,
                    warmup=settings.warmup,
                    samples=settings.draws * settings.thin,
                    thin=settings.thin,
                    delta=settings.adapt_delta,
                    max_depth=settings.max_tree_depth,
                    inits=inits,
                    parallel_chains=max(settings.cores, least),
                    threads_per_chain=self.threads,
                    refresh=settings.refresh,
                    metric=settings.metric,
                    inv_metric=settings.inverse_metric,
                    step_size=settings.step_size,
                )
        except RuntimeError as error:
            raise SamplingFailure(str(error)) from error
        kept = slice(settings.chains)
        columns = {name: run[name].reshape(chains, -1)[kept] for name in STATISTICS}
        return Chains.from_stan(run.names, run.draws()[kept], columns)


def _finite(evaluate: Callable[[Floats], Any], point: Floats) -> tuple[float, Floats]:
    try:
        value, gradient = evaluate(np.ascontiguousarray(point))
    except RuntimeError:
        return -np.inf, np.zeros(len(point))
    if np.isfinite(value) and np.isfinite(gradient).all():
        return value, gradient
    return -np.inf, np.zeros(len(point))
