"""Chains of our own samplers: side by side, with one bar, and for longer if the verdict asks."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any

import numpy as np
from tqdm import tqdm

from stanmodels.core.draws import Draws
from stanmodels.core.options import Options, available_cores
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import M
from stanmodels.core.verdict import MIN_ESS, Verdict
from stanmodels.waiting import stop_signal

Chain = Iterator[Mapping[str, Any]]  # one draw after another, without end
MAX_HOPEFUL_R_HAT = 1.2  # above this, the chains are in different modes


def advance(chains: Sequence[Chain], options: Options, skip: int, count: int, thin: int) -> Draws:
    """The draws do not depend on how many chains run at once."""
    stop, unwanted, steps = Event(), stop_signal(), skip + count * thin
    arrays: dict[str, np.ndarray] = {}

    def run(number: int) -> None:
        for step in range(1 - skip, count * thin + 1):
            if stop.is_set() or unwanted.is_set():
                raise KeyboardInterrupt
            draw = next(chains[number])
            for name, value in draw.items() if step > 0 and not step % thin else ():
                if name not in arrays:
                    like = np.asarray(value)
                    room = np.empty((len(chains) * count, *like.shape), like.dtype)
                    arrays.setdefault(name, room)
                arrays[name][number * count + step // thin - 1] = value
            bar.update()

    cores = min(options.cores or available_cores(), len(chains))
    title, quiet = "Sampling" if skip else "Sampling for longer", not options.progress
    with (
        tqdm(None, title, len(chains) * steps, False, sys.stderr, disable=quiet) as bar,
        ThreadPoolExecutor(cores) as pool,
    ):
        try:
            list((pool.map if cores > 1 else map)(run, range(len(chains))))
        finally:
            stop.set()
    return Draws(dict(sorted(arrays.items())))


def is_final(verdict: Verdict) -> bool:
    """Whoever asks for too few draws to converge wants a quick look, and not a longer run."""
    return verdict.converged or verdict.draws < 2 * MIN_ESS


def until_converged(
    chains: Sequence[Chain],
    options: Options,
    warmup: int,
    finish: Callable[[Draws, int], Posterior[M]],
    doublings: int = 2,
) -> Posterior[M]:
    """`finish` also takes the thinning. Each doubling keeps every second draw and adds as many."""
    thin, half = options.thin or 1, options.draws // 2
    draws = advance(chains, options, warmup, options.draws, thin)
    for _ in range(doublings):
        posterior = finish(draws, thin)
        verdict = posterior.verdict
        if is_final(verdict):
            return posterior
        if verdict.r_hat > MAX_HOPEFUL_R_HAT or verdict.divergences > verdict.draws / 100:
            return posterior
        thin *= 2
        more = advance(chains, options, 0, options.draws - half, thin)
        old = posterior.by_chain(np.arange(len(draws)))[:, ::-2][:, :half][:, ::-1]
        new = posterior.by_chain(len(draws) + np.arange(len(more)))
        draws = Draws.concatenate([draws, more]).take(np.hstack([old, new]).ravel())
    return finish(draws, thin)
