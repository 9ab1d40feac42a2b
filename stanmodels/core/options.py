"""How a model is sampled: all that is needed to get the same draws again."""

import os
import secrets
from dataclasses import dataclass, replace
from enum import IntEnum
from numbers import Integral, Real

import numpy as np

from stanmodels.errors import ModelError

SEEDS = 2**32


class Stream(IntEnum):
    """What random numbers are for. Each purpose has its own, so that none shifts another's."""

    STAN = 0
    INITS = 1
    CHAINS = 2
    IMPUTATION = 3
    PRIOR = 4
    EVIDENCE_DRAWS = 5
    EVIDENCE = 6
    RESCALED_EVIDENCE = 7
    LOO_SUBSAMPLE = 8
    SENSITIVITY = 9
    CALIBRATION = 10
    CALIBRATION_TRUTH = 11
    GENERATED_QUANTITIES = 12
    MODE_SEARCH = 13
    COMPONENT = 14
    # These keep clear of the groups' numbers, which key the streams of new effects.
    SIMULATION = 2**62
    REPLICATION = 2**62 + 1


def generator(seed: int, *purpose: int) -> np.random.Generator:
    return np.random.default_rng([seed, *map(int, purpose)])


def checked_seed(seed: int | None) -> int:
    """The seed, or a new one."""
    if seed is None:
        return secrets.randbelow(2**31)
    if not isinstance(seed, Integral) or not 0 <= seed < SEEDS:
        raise ModelError(f"seed must be a whole number from 0 to {SEEDS - 1}, not {seed!r}.")
    return int(seed)


def available_cores() -> int:
    usable = getattr(os, "sched_getaffinity", None)
    return len(usable(0)) if usable else os.cpu_count() or 1


@dataclass(frozen=True)
class Options:
    """None leaves a setting to the method."""

    seed: int
    chains: int = 4
    draws: int = 1000
    engine: str = "auto"
    method: str = "nuts"
    warmup: int | None = None
    thin: int | None = None
    adapt_delta: float | None = None
    cores: int | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        for name, minimum in {"chains": 1, "draws": 10, "warmup": 0, "thin": 1, "cores": 1}.items():
            value = getattr(self, name)
            if value is None and name not in ("chains", "draws"):
                continue
            if not isinstance(value, Integral) or int(value) < minimum:
                raise ModelError(f"{name} must be a whole number from {minimum} up, not {value!r}.")
            object.__setattr__(self, name, int(value))
        delta = self.adapt_delta
        if delta is not None and not (isinstance(delta, Real) and 0 < delta < 1):
            raise ModelError(f"adapt_delta must lie between 0 and 1, not {delta!r}.")

    def rng(self, *purpose: int) -> np.random.Generator:
        """A generator that depends only on the seed and the purpose."""
        return generator(self.seed, *purpose)

    def branch(self, *purpose: int) -> "Options":
        """The same options with a seed of their own, derived from this one."""
        return replace(self, seed=int(self.rng(*purpose).integers(2**31)))
