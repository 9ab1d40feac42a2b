"""The marginal likelihood of a model with Dirichlet-process effects, for any family.

Importance sampling over the label-free parameters, with the likelihood of each proposal
estimated without bias by a particle filter on the Polya urn.
"""

from collections.abc import Callable, Sequence

import numpy as np

from stanmodels.arrays import Floats
from stanmodels.errors import EvidenceError
from stanmodels.models.regression.dirichlet.particle_filter import run_filter
from stanmodels.models.regression.dirichlet.proposal import Proposal
from stanmodels.models.regression.dirichlet.quadrature import UnitLogLikelihood, quadrature
from stanmodels.numerics.evidence import Evidence
from stanmodels.waiting import watched

Conditional = Callable[[Floats], tuple[float, float, UnitLogLikelihood]]

_PARTICLES = (16, 32, 64, 128, 256, 512, 1024)
_FILTER_VARIANCE = 0.5  # of the log estimate: beyond it, particles pay better than proposals
_MAX_FILTER_VARIANCE = 3.0
_MAX_PROPOSALS = 16_000
_MAX_SE = 0.1
_MAX_TAIL_SHAPE = 0.7
_ADVICE = "Check that the fit has converged, take more draws, or use less diffuse priors."


def urn_evidence(
    draws: Floats,
    log_prior: Callable[[Floats], float],
    conditional: Conditional,
    rng: np.random.Generator,
    *,
    target_se: float = 0.03,
    location: Sequence[int] = (),
) -> Evidence:
    """Estimate the log marginal likelihood, or raise EvidenceError if it cannot be trusted.

    `draws` is (chains, n, d): posterior draws of the unconstrained label-free parameters.
    `log_prior(point)` is normalised and includes the Jacobian. `conditional(point)` gives m, tau
    and a function from Q values of the effect to each unit's log likelihood, (units, Q).
    `location` lists the coordinates that shift together against the effects: the intercept, or
    the first threshold if the others are log gaps. It improves the proposal and nothing else.
    """
    points = draws.reshape(draws.shape[0] * draws.shape[1], draws.shape[2])
    proposal = Proposal(points, location, lambda point: conditional(point)[1])
    particles, units = _choose_particles(points, conditional, rng)

    def weigh(count: int) -> Floats:
        """Rows of log weights, and of whether each one's grid was inadequate."""
        with np.errstate(all="ignore"):
            proposed, log_density = proposal.draw(count, rng)
            each = watched(proposed, "Marginal likelihood")
            joint = [_log_joint(at, log_prior, conditional, particles, rng) for at in each]
        return np.array(joint).T - np.array([log_density, np.zeros(count)])

    # Few units make proposals cheap, so they get more than the target asks for.
    first = int(np.clip(100_000 // units, 600, 3000))
    runs = [weigh(first), weigh(first)]
    while True:
        log_weights, unresolved = np.concatenate(runs, axis=1)
        estimate, se = _log_mean(log_weights)
        weights = np.exp(log_weights - estimate)
        if unresolved.mean() > 0.05 or np.mean(weights * unresolved) > 0.002:
            raise EvidenceError(
                "The effects cannot be integrated out accurately: dp_sd is far from the spread of "
                "the groups, or the groups lie too far apart. Check dp_sd and its prior."
            )
        doubt = _doubt(log_weights)
        room = _MAX_PROPOSALS - len(weights)
        if not doubt and se <= (target_se if room > 0 else max(target_se, _MAX_SE)):
            return Evidence(estimate, se, "urn")
        if room <= 0:
            raise EvidenceError(
                f"The marginal likelihood is not trustworthy after {len(weights):,} proposals: "
                f"{doubt or f'its log has a standard error of {se:.2f}'}. {_ADVICE}"
            )
        # Overshoot the target, so as not to stop just when large weights happen to be absent.
        growth = np.clip(1.2 * (se / target_se) ** 2 - 1, 0.5, 2)
        runs.append(weigh(max(100, min(room, int(growth * len(weights))))))


def _log_joint(
    point: Floats,
    log_prior: Callable[[Floats], float],
    conditional: Conditional,
    particles: int,
    rng: np.random.Generator,
) -> tuple[float, bool]:
    """The log prior plus an estimated log likelihood, and whether the grid was inadequate."""
    prior = log_prior(point)
    if prior == -np.inf:
        return -np.inf, False
    precision, base_sd, unit_log_likelihood = conditional(point)
    if np.isnan(prior) or not (1e-100 < precision < 1e100 and 1e-100 < base_sd < 1e100):
        return -np.inf, True
    grid = quadrature(base_sd, unit_log_likelihood)
    if grid is None:
        return -np.inf, True
    # Any number of particles is unbiased, and a stray proposal should not exhaust the memory.
    cells = min(len(grid.log_likelihood), 16 + 20 * precision) * len(grid.log_base)
    affordable = int(np.clip(2e7 // cells, 1, particles))
    return prior + run_filter(precision, grid, rng, affordable), not grid.resolved


def _choose_particles(
    points: Floats, conditional: Conditional, rng: np.random.Generator
) -> tuple[int, int]:
    """The fewest particles that keep the filter steady at posterior draws; the number of units."""
    pilots = []
    for point in points[rng.integers(len(points), size=8)]:
        precision, base_sd, unit_log_likelihood = conditional(point)
        grid = quadrature(base_sd, unit_log_likelihood)
        if grid is None:
            raise EvidenceError(f"The likelihood is zero at a posterior draw. {_ADVICE}")
        pilots.append((precision, grid))
    for particles in _PARTICLES:
        repeats = [[run_filter(*pilot, rng, particles) for _ in range(6)] for pilot in pilots]
        variance = np.var(repeats, axis=1, ddof=1).mean()
        if variance <= _FILTER_VARIANCE:
            break
    if not variance <= _MAX_FILTER_VARIANCE:
        raise EvidenceError(
            f"The sum over partitions is too noisy to trust, even with {particles:,} particles. "
            "Compare these models by LOO instead."
        )
    return particles, len(pilots[0][1].log_likelihood)


def _log_mean(log_weights: Floats) -> tuple[float, float]:
    """The log of the mean weight, and its standard error."""
    largest = log_weights.max()
    if not np.isfinite(largest):
        raise EvidenceError(f"The importance weights are not finite. {_ADVICE}")
    weights = np.exp(log_weights - largest)
    se = weights.std(ddof=1) / weights.mean() / np.sqrt(len(weights))
    return float(largest + np.log(weights.mean())), float(se)


def _doubt(log_weights: Floats) -> str:
    """Why the standard error should not be believed, or nothing."""
    from scipy.stats import genpareto

    (first, first_se), (second, second_se) = map(_log_mean, np.array_split(log_weights, 2))
    if abs(first - second) > 3 * np.hypot(first_se, second_se) + 1e-3:
        return f"two independent halves differ by {abs(first - second):.2f}"
    weights = np.sort(np.exp(log_weights - log_weights.max()))
    if weights[-1] < 3 * weights.mean():  # too even to have a tail
        return ""
    tail = weights[-int(3 * np.sqrt(len(weights))) :]
    excess = tail[1:] - tail[0]
    shape = genpareto.fit(excess / excess.mean(), 0.3, floc=0)[0]
    if shape > _MAX_TAIL_SHAPE:
        return f"a few proposals carry the estimate (Pareto shape {shape:.2f})"
    return ""
