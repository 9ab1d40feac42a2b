"""Collapsed Gibbs sampling of partitions, with the shares, profiles and number summed out.

The prior of a partition is that of a mixture of finite mixtures (Miller and Harrison, 2018).
"""

from __future__ import annotations

from math import lgamma
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import gammaln, logsumexp

from stanmodels.arrays import Floats, Ints
from stanmodels.numerics.compiling import compiled

if TYPE_CHECKING:
    from stanmodels.models.measurement.blocs import Blocs

TINY = 1e-200


class Problem(NamedTuple):
    answers: Ints  # (rows, items): the place in a profile, or -1
    log_partitions: Floats  # by the number of occupied blocs
    share_concentration: float
    profile_concentration: float
    starts: Ints  # of each item, in a profile
    widths: Ints


class State(NamedTuple):
    """Two spare blocs at the end serve a split or merge. An empty bloc may be anywhere."""

    labels: Ints
    sizes: Floats
    counts: Floats  # (answers, blocs), with the prior's
    inverse: Floats  # (items, blocs): one over the item's total of those


def log_joint(model: Blocs, numbers: list[int]) -> Floats:
    """The prior of a number and a partition, by the occupied blocs, but for their sizes' part."""
    K, occupied, size = np.array(numbers), np.arange(max(numbers) + 2)[:, None], model.grid.size
    total = K * model.share_concentration
    ways = gammaln(K + 1) - gammaln(np.maximum(K - occupied, -1) + 1)
    return ways + gammaln(total) - gammaln(total + size) - np.log(len(K))


def set_up(model: Blocs, numbers: list[int], rng: np.random.Generator) -> tuple[Problem, State]:
    """With the rows scattered over any of the numbers of blocs."""
    room, prior = max(numbers) + 2, model.profile_concentration
    log_partitions = logsumexp(log_joint(model, numbers), axis=1)
    problem = Problem(
        model.answers, log_partitions, model.share_concentration, prior, model.starts, model.widths
    )
    labels = rng.integers(rng.choice(numbers), size=model.grid.size)
    members = np.eye(room)[labels]
    counts = model.indicators.T @ members + prior
    inverse = 1 / np.add.reduceat(counts, model.starts)
    return problem, State(labels, members.sum(axis=0), np.ascontiguousarray(counts), inverse)


@compiled
def _count(state: State, answers: Ints, bloc: int, change: float) -> None:
    state.sizes[bloc] += change
    for item, answer in enumerate(answers):
        if answer >= 0:
            state.counts[answer, bloc] += change
            state.inverse[item, bloc] /= 1 + change * state.inverse[item, bloc]


@compiled
def _weigh(state: State, answers: Ints, weights: Floats, first: int, stop: int) -> None:
    """Multiplies by the chance of these answers in each of some blocs, up to a common factor."""
    for item, answer in enumerate(answers):
        if answer >= 0:
            for bloc in range(first, stop):
                weights[bloc] *= state.counts[answer, bloc] * state.inverse[item, bloc]
        if item % 16 == 15:
            top = TINY
            for bloc in range(first, stop):
                top = max(top, weights[bloc])
            for bloc in range(first, stop):
                weights[bloc] /= top


@compiled
def _sweep(problem: Problem, state: State, rng: np.random.Generator) -> None:
    room = len(state.sizes) - 2
    weights, opening = np.empty(room), np.exp(np.diff(problem.log_partitions))
    for row in range(len(state.labels)):
        _count(state, problem.answers[row], state.labels[row], -1.0)
        occupied, empty, stop = 0, -1, 0
        for bloc in range(room):
            weights[bloc] = 0
            if state.sizes[bloc] > 0:
                weights[bloc] = state.sizes[bloc] + problem.share_concentration
                occupied, stop = occupied + 1, bloc + 1
            elif empty < 0:
                empty, stop = bloc, bloc + 1
        if empty >= 0:
            weights[empty] = problem.share_concentration * opening[occupied]
        _weigh(state, problem.answers[row], weights, 0, stop)
        left, bloc = rng.random() * weights.sum() - weights[0], 0
        while left > 0 and bloc < stop - 1:
            bloc += 1
            left -= weights[bloc]
        state.labels[row] = bloc
        _count(state, problem.answers[row], bloc, 1.0)


@compiled
def _log_bloc(problem: Problem, size: float, counts: Floats) -> float:
    """Its part of the joint density."""
    prior = problem.profile_concentration
    total = lgamma(size + problem.share_concentration) - lgamma(problem.share_concentration)
    for item in range(len(problem.starts)):
        answered, width = 0.0, problem.widths[item]
        for place in range(problem.starts[item], problem.starts[item] + width):
            total += lgamma(counts[place]) - lgamma(prior)
            answered += counts[place]
        total += lgamma(width * prior) - lgamma(answered)
    return total


@compiled
def _split_or_merge(problem: Problem, state: State, rng: np.random.Generator) -> None:
    """Dahl's sequential allocation, between the two spare blocs."""
    labels, sizes, spare = state.labels, state.sizes, len(state.sizes) - 2
    first, second = int(rng.random() * len(labels)), int(rng.random() * len(labels))
    own, other, occupied = labels[first], labels[second], np.count_nonzero(sizes)
    is_split = own == other
    if first == second or (is_split and occupied == spare):
        return
    rows = np.flatnonzero((labels == own) | (labels == other))
    for place in range(1, len(rows)):
        swap = int(rng.random() * (place + 1))
        rows[place], rows[swap] = rows[swap], rows[place]
    sides, weights, log_proposal = np.zeros(len(labels), np.int64), np.empty(spare + 2), 0.0
    sides[second] = 1
    _count(state, problem.answers[first], spare, 1.0)
    _count(state, problem.answers[second], spare + 1, 1.0)
    for row in rows:
        if row != first and row != second:
            for bloc in range(spare, spare + 2):
                weights[bloc] = sizes[bloc] + problem.share_concentration
            _weigh(state, problem.answers[row], weights, spare, spare + 2)
            total = weights[spare] + weights[spare + 1]
            sides[row] = rng.random() * total > weights[spare] if is_split else labels[row] == other
            log_proposal += np.log(weights[spare + sides[row]] / total)
            _count(state, problem.answers[row], spare + sides[row], 1.0)
    one, two = state.counts[:, spare].copy(), state.counts[:, spare + 1].copy()
    gain = _log_bloc(problem, sizes[spare], one) + _log_bloc(problem, sizes[spare + 1], two)
    gain -= _log_bloc(problem, float(len(rows)), one + two - problem.profile_concentration)
    fewer = occupied if is_split else occupied - 1
    gain += problem.log_partitions[fewer + 1] - problem.log_partitions[fewer] - log_proposal
    accepted = np.log(rng.random()) < (gain if is_split else -gain)
    target = int(np.argmin(sizes)) if is_split else own
    for row in rows:
        _count(state, problem.answers[row], spare + sides[row], -1.0)
        if accepted and sides[row]:
            _count(state, problem.answers[row], labels[row], -1.0)
            _count(state, problem.answers[row], target, 1.0)
            labels[row] = target


@compiled
def move(problem: Problem, state: State, sweeps: int, rng: np.random.Generator) -> float:
    """Returns the log joint density of the partition and the answers."""
    _split_or_merge(problem, state, rng)
    for _ in range(sweeps):
        _sweep(problem, state, rng)
    total = problem.log_partitions[np.count_nonzero(state.sizes)]
    for bloc in np.flatnonzero(state.sizes):
        total += _log_bloc(problem, state.sizes[bloc], state.counts[:, bloc].copy())
    return total
