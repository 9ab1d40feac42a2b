"""Whether chains have converged, in plain words."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.engine.interface import MAX_TREE_DEPTH
from stanmodels.numerics import mixing

MAX_R_HAT = 1.01
MIN_ESS = 400
MIN_E_BFMI = 0.2
MAX_DIVERGENT = 0.001
MAX_DIVERGENT_MIXTURE = 0.005


@dataclass(frozen=True, repr=False)
class Verdict:
    draws: int
    r_hat: float  # the largest
    ess_bulk: float  # the smallest
    ess_tail: float
    divergences: int = 0
    saturated: int = 0  # transitions that reached the maximum tree depth
    e_bfmi: float = float("nan")  # the smallest over chains
    problems: tuple[str, ...] = ()  # each says what is wrong and what to do

    @property
    def converged(self) -> bool:
        return not self.problems

    def with_problems(self, *problems: str) -> "Verdict":
        return replace(self, problems=self.problems + problems)

    def __repr__(self) -> str:
        if self.problems:
            return "NOT CONVERGED: do not report these numbers. " + " ".join(self.problems)
        text = f"Converged: R-hat at most {self.r_hat:.3f}, bulk ESS at least {self.ess_bulk:,.0f}"
        text += f", tail ESS at least {self.ess_tail:,.0f}"
        if not np.isnan(self.e_bfmi):
            text += f", {self.divergences or 'no'} divergence{'' if self.divergences == 1 else 's'}"
        if self.saturated:
            text += f"; {self.saturated} transitions reached the tree depth, which only costs time"
        return text + "."


def judge(
    draws: Floats,
    names: Sequence[str],
    statistics: Mapping[str, np.ndarray] | None = None,
    max_divergent: float = MAX_DIVERGENT,
    may_be_constant: Container[str] = (),
) -> Verdict:
    """`draws` is (chains, draws, parameters); `statistics` are Stan's, under ArviZ's names."""
    total = draws.shape[0] * draws.shape[1]
    bulk, r_hat = mixing.bulk_ess_and_r_hat(draws)
    tail = mixing.ess_tail(draws)
    problems = []
    stuck = [
        n for n, r in zip(names, r_hat, strict=True) if np.isnan(r) and n not in may_be_constant
    ]
    if stuck:
        problems.append(f"The draws of {stuck[0]} never moved, or are not finite.")
    r_hat = np.nan_to_num(r_hat, nan=1, posinf=np.inf)
    bulk, tail = np.nan_to_num(bulk, nan=total), np.nan_to_num(tail, nan=total)
    if r_hat.max() > MAX_R_HAT:
        problems.append(
            f"The chains disagree about {names[int(r_hat.argmax())]} (R-hat {r_hat.max():.3f}, "
            f"above {MAX_R_HAT}): take more draws and look at the trace plots."
        )
    least = np.minimum(bulk, tail)
    if least.min() < MIN_ESS:
        problems.append(
            f"The draws of {names[int(least.argmin())]} are worth only {least.min():.0f} "
            f"independent ones, under {MIN_ESS}: take more draws."
        )
    verdict = Verdict(
        total, float(r_hat.max()), float(bulk.min()), float(tail.min()), problems=tuple(problems)
    )
    return _with_hamiltonian(verdict, statistics or {}, max_divergent)


def _with_hamiltonian(
    verdict: Verdict, statistics: Mapping[str, np.ndarray], limit: float
) -> Verdict:
    divergences = int(np.sum(statistics.get("diverging", 0)))
    saturated = int(np.sum(statistics.get("tree_depth", 0) >= MAX_TREE_DEPTH))
    verdict = replace(verdict, divergences=divergences, saturated=saturated)
    if divergences >= max(limit * verdict.draws, 1):
        verdict = verdict.with_problems(
            f"{divergences} of {verdict.draws} transitions diverged, so part of the posterior may "
            "be missing: use more informative priors or a simpler model."
        )
    if "energy" in statistics:
        energy = statistics["energy"]
        jumps = np.mean(np.diff(energy, axis=1) ** 2, axis=1)
        verdict = replace(verdict, e_bfmi=float(np.min(jumps / (energy.var(axis=1) + 1e-300))))
    if verdict.e_bfmi < MIN_E_BFMI:
        verdict = verdict.with_problems(
            f"E-BFMI is {verdict.e_bfmi:.2f}, under {MIN_E_BFMI}, so the tails are poorly "
            "explored: use priors with lighter tails."
        )
    return verdict


def combined(verdicts: Sequence[Verdict]) -> Verdict:
    """For imputations, each judged on its own: the worst figures and all problems."""
    return Verdict(
        sum(v.draws for v in verdicts),
        max(v.r_hat for v in verdicts),
        min(v.ess_bulk for v in verdicts),
        min(v.ess_tail for v in verdicts),
        sum(v.divergences for v in verdicts),
        sum(v.saturated for v in verdicts),
        min(v.e_bfmi for v in verdicts),
        tuple(f"Imputation {i}: {p}" for i, v in enumerate(verdicts, 1) for p in v.problems),
    )
