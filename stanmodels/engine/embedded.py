"""Stan programs run in this process by stanli: sampling, and log densities for either engine."""

import threading
import warnings
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import orjson
import stanli

from stanmodels.arrays import Floats
from stanmodels.engine.interface import (
    MAX_TREE_DEPTH,
    STATISTICS,
    Chains,
    SamplingFailure,
    Settings,
    progress_bar,
)
from stanmodels.errors import EngineError

_compiler = threading.Lock()  # stanc is not re-entrant


@lru_cache(maxsize=64)
def _compiled(code: str) -> str:
    with _compiler:
        return stanli.stan_to_mir(code)


def _contiguous(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.size and value.dtype.kind in "if":
        return np.ascontiguousarray(value, dtype=np.int64 if value.dtype.kind == "i" else float)
    return np.asarray(value).tolist()


class Target:
    """A program with its data. `blocks` names its parameters, all vectors, with their lengths."""

    def __init__(
        self,
        code: str,
        data: Mapping[str, Any] | str,
        blocks: Mapping[str, int] | None = None,
        threads: int = 1,
    ) -> None:
        self.code = code
        self.threads = threads  # for each chain
        self.blocks = dict(blocks or {})
        if not isinstance(data, str):
            arrays = {name: _contiguous(value) for name, value in data.items()}
            data = orjson.dumps(arrays, option=orjson.OPT_SERIALIZE_NUMPY).decode()
        self.json = data

    @cached_property
    def _model(self) -> stanli.Model:
        return self._built(
            lambda mir: stanli.Model(mir=mir, data=self.json, threads_per_chain=self.threads)
        )

    @cached_property
    def bridgestan(self) -> Any:
        """A `bridgestan.StanModel`. It answers only with propto=True and jacobian=True, which
        drops nothing from a program that uses `target +=` throughout."""
        return self._built(lambda mir: stanli.bridgestan_model(mir=mir, data=self.json))

    def _built(self, build: Callable[[str], Any]) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The version of the compiled model")
                return build(_compiled(self.code))
        except RuntimeError as error:
            raise EngineError(f"The Stan program or its data were refused: {error}") from error

    def log_density(self, point: Floats) -> float:
        """Through BridgeStan; minus infinity where the program rejects the point."""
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
        return _finite(self._model.log_prob_grad, point)

    def sample(self, settings: Settings) -> Chains:
        model = self._model
        try:
            with progress_bar(settings):
                run = model.sample(
                    chains=settings.chains,
                    seed=settings.seed,
                    warmup=settings.warmup,
                    samples=settings.draws * settings.thin,
                    thin=settings.thin,
                    delta=settings.adapt_delta,
                    max_depth=MAX_TREE_DEPTH,
                    inits=settings.inits,
                    parallel_chains=settings.cores,
                    threads_per_chain=self.threads,
                    refresh=settings.refresh,
                    metric=settings.metric,
                    inv_metric=settings.inverse_metric,
                    step_size=settings.step_size,
                )
        except RuntimeError as error:
            raise SamplingFailure(str(error)) from error
        columns = {name: run[name].reshape(settings.chains, -1) for name in STATISTICS}
        return Chains.from_stan(run.draws()[:, :, : model.n_unconstrained], columns)


def _finite(evaluate: Callable[[Floats], Any], point: Floats) -> tuple[float, Floats]:
    try:
        value, gradient = evaluate(np.ascontiguousarray(point))
    except RuntimeError:
        return -np.inf, np.zeros(len(point))
    if np.isfinite(value) and np.isfinite(gradient).all():
        return value, gradient
    return -np.inf, np.zeros(len(point))
