"""NUTS for Dirichlet-process effects: a pilot run sets the coordinates and the truncation."""

from dataclasses import replace

import numpy as np

from stanmodels import engine
from stanmodels.arrays import Floats
from stanmodels.effects import DirichletEffects, Effects
from stanmodels.effects.dirichlet import LAST_WEIGHT, MOST_ATOMS, Truncation, atoms_needed
from stanmodels.engine.interface import SamplingFailure
from stanmodels.errors import LimitError, StanModelsError
from stanmodels.fitting.clusters import with_clusters
from stanmodels.fitting.nuts import Effort, escalate, settings_for, worth_more_effort
from stanmodels.fitting.start import laplace_start, target_for
from stanmodels.model import Model
from stanmodels.model.conditionals import normal_prior, regression
from stanmodels.model.coordinates import Coordinates, initial_coordinates
from stanmodels.model.layout import Layout
from stanmodels.posterior import Options, Posterior
from stanmodels.posterior.draws import MOST_DIVERGENT_DP
from stanmodels.priors import Prior

PILOT = Effort(warmup=60, adapt_delta=0.8)
PILOT_DRAWS = 40
PILOT_RUN = 9  # its number among the attempts, which sets its seed
FIRST = Effort(warmup=60, adapt_delta=0.9)
CAREFUL = (Effort(warmup=140, adapt_delta=0.98), Effort(warmup=140, adapt_delta=0.998))
MOST_PILOT_STEPS, MOST_STEPS_TO_RETRY = 200, 100  # leapfrog steps in a transition, on average
MOST_LAST_WEIGHT = 3 * LAST_WEIGHT  # on average over the posterior
MOST_ROWS_BY_ATOMS = 5_000_000


class _Struggling(Exception):
    """NUTS would take far longer than the Gibbs sampler, or fail."""


def sample(model: Model, options: Options) -> Posterior:
    """Groups that pin their effects down sharply make the stick-breaking posterior multimodal.
    The collapsed Gibbs sampler then takes over, if it covers the model."""
    try:
        return _by_nuts(model, options, may_give_up=_gibbs_can_take_over(model))
    except _Struggling:
        from stanmodels.fitting import gibbs

        afresh = replace(options, method="gibbs", warmup=None, thin=None)
        posterior = gibbs.sample(model, afresh)
        return replace(posterior, strategy=f"{posterior.strategy}, after NUTS mixed poorly")


def _gibbs_can_take_over(model: Model) -> bool:
    effects, at = model.effects, model.layout
    assert isinstance(effects, DirichletEffects)
    if effects.per_row or effects.rescaled:
        return False
    try:
        regression(model)
        normal_prior(model, range(at.thresholds.start, at.thresholds.stop))
    except StanModelsError:
        return False
    return True


def _by_nuts(model: Model, options: Options, may_give_up: bool) -> Posterior:
    coordinates, points = _pilot(_guess(model), options, may_give_up)
    steps = 0.0  # in a transition of the last run

    def run(effort: Effort, attempt: int) -> Posterior:
        nonlocal coordinates, points, steps
        if may_give_up and (attempt > 1 or steps > MOST_STEPS_TO_RETRY):
            raise _Struggling
        while True:
            chains = _chains(coordinates, options, effort, attempt, points)
            draws = coordinates.decode(chains.points.reshape(-1, coordinates.dimension))
            wider = _widened(coordinates, draws.latent["dp_weights"][:, -1], draws.hyper[:, 0])
            if wider is coordinates:
                break
            coordinates, points = _pilot(wider, options, may_give_up)
        steps = chains.statistics["n_steps"].mean()
        coordinates, points = _whitened(coordinates, chains.points)  # for any further attempt
        atoms = draws.latent["dp_weights"].shape[1]
        problems: tuple[str, ...] = ()
        if draws.latent["dp_weights"][:, -1].mean() > MOST_LAST_WEIGHT:
            problems = (
                f"{atoms} atoms are too few for this dp_precision, so clusters are undercounted: "
                "give it a smaller prior, or use method='gibbs' or normal effects.",
            )
        draws = with_clusters(model, draws, options.rng(2, attempt))
        strategy = f"NUTS on {atoms} atoms ({effort})"
        return Posterior(model, draws, options, chains.statistics, strategy, problems)

    try:
        posterior = run(FIRST.within(options, first=True), 0)
    except SamplingFailure:
        return escalate(run, options, CAREFUL)
    verdict = posterior.verdict
    if not worth_more_effort(verdict):
        return posterior
    only_short = verdict.divergences < MOST_DIVERGENT_DP * verdict.draws
    return escalate(run, options, (replace(FIRST, thin=2), CAREFUL[0]) if only_short else CAREFUL)


def _guess(model: Model) -> Coordinates:
    """Scales from the model without its effects, and the truncation that the prior asks for."""
    effects, at, priors = model.effects, model.layout, model.priors
    assert isinstance(effects, DirichletEffects)
    shared = at.hyper.start
    plain_priors = replace(
        priors,
        layout=Layout(at.n_slopes, at.n_thresholds, 0),
        names=priors.names[:shared],
        entries=priors.entries[:shared],
    )
    rows = replace(model.sample, groups=())
    plain = laplace_start(replace(model, rows=rows, effects=Effects(), priors=plain_priors))
    coordinates = initial_coordinates(model)
    size = len(plain.mean)
    z, root = np.zeros(len(coordinates.free)), 0.7 * np.eye(len(coordinates.free))
    z[:size], root[:size, :size] = plain.mean, np.linalg.cholesky(plain.covariance)

    prior = priors.entries[shared]
    precisions = np.array([prior])
    if isinstance(prior, Prior):
        below_zero = prior.cdf(0.0)
        precisions = prior.quantile(below_zero + (1 - below_zero) * (np.arange(4000) + 0.5) / 4000)
    return _truncated(coordinates.about(z, root), atoms_needed(precisions))


def _truncated(coordinates: Coordinates, atoms: int) -> Coordinates:
    model = coordinates.model
    assert isinstance(model.effects, DirichletEffects)
    if len(model.merged.rows.y) * atoms > MOST_ROWS_BY_ATOMS:
        raise LimitError(
            f"{atoms} atoms times the distinct rows is over {MOST_ROWS_BY_ATOMS:,}, more than NUTS "
            "can sample. Use method='gibbs', normal effects, or a smaller prior for dp_precision."
        )
    return replace(coordinates, latent=Truncation(model.effects, atoms))


def _widened(coordinates: Coordinates, last_weights: Floats, precisions: Floats) -> Coordinates:
    assert isinstance(coordinates.latent, Truncation)
    atoms = coordinates.latent.atoms
    if last_weights.mean() <= MOST_LAST_WEIGHT or atoms >= MOST_ATOMS:
        return coordinates
    wanted = max(atoms_needed(precisions), int(1.2 * atoms) + 1)
    return _truncated(coordinates, min(wanted, MOST_ATOMS))


def _pilot(
    coordinates: Coordinates, options: Options, may_give_up: bool
) -> tuple[Coordinates, Floats]:
    """Coordinates tuned by a short run, and a start for each chain."""
    brief = replace(options, draws=max(PILOT_DRAWS, 4 * PILOT_DRAWS // options.chains))
    while True:
        # Small inits: wide ones stall.
        inits: Floats = options.rng(1).normal(0, 0.5, (options.chains, coordinates.dimension))
        if getattr(coordinates.model.effects, "rescaled", False):
            return coordinates, inits  # on the identified scale, the guess is about right
        chains = _chains(coordinates, brief, PILOT, PILOT_RUN, inits)
        if may_give_up and chains.statistics["n_steps"].mean() > MOST_PILOT_STEPS:
            raise _Struggling
        points = chains.points
        # In so few draws, the last weight's expectation is steadier than the weight itself.
        draws = coordinates.decode(np.vstack(list(points)))
        m, atoms = draws.hyper[:, 0], draws.latent["dp_weights"].shape[1]
        whitened, inits = _whitened(coordinates, points)
        coordinates = _widened(whitened, 2 * (m / (1 + m)) ** (atoms - 1), m)
        if coordinates is whitened:
            return coordinates, inits


def _whitened(coordinates: Coordinates, points: Floats) -> tuple[Coordinates, Floats]:
    """Coordinates in which z had unit covariance in this run, and its chains' last points."""
    z = np.vstack(list(points))[:, : len(coordinates.free)]
    covariance = np.atleast_2d(np.cov(z.T))
    shrinkage = min(1.0, 4 * z.shape[1] / len(z))
    covariance = (1 - shrinkage) * covariance + shrinkage * np.diag(np.diag(covariance) + 1e-8)
    whitened = coordinates.about(z.mean(axis=0), np.linalg.cholesky(covariance))
    return whitened, whitened.encode(coordinates.decode(points[:, -1]))


def _chains(
    coordinates: Coordinates, options: Options, effort: Effort, attempt: int, inits: Floats
) -> engine.Chains:
    title = {0: "Sampling", PILOT_RUN: "Pilot run"}.get(attempt, "Sampling with more care")
    settings = replace(settings_for(options, effort, attempt, title), inits=inits, step_size=0.1)
    target = target_for(coordinates, safe=attempt not in (0, PILOT_RUN))
    if not all(np.isfinite(target.gradient(point)[0]) for point in inits):
        target = target_for(coordinates)
    return engine.sample(options.engine, target, settings)
