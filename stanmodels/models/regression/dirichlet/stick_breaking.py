"""method="nuts": a pilot run sets the coordinates and the truncation."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from stanmodels import engine
from stanmodels.arrays import Floats
from stanmodels.core.draws import Draws
from stanmodels.core.options import Options, Stream
from stanmodels.core.posterior import Posterior
from stanmodels.core.verdict import MAX_DIVERGENT_MIXTURE
from stanmodels.engine.interface import SamplingFailure
from stanmodels.errors import LimitError, Option
from stanmodels.inference.escalation import Effort, escalate, worth_more_effort
from stanmodels.models.regression.coordinates import Coordinates, initial_coordinates
from stanmodels.models.regression.dirichlet.collapsed import CollapsedGibbs
from stanmodels.models.regression.dirichlet.truncation import (
    LAST_WEIGHT,
    MAX_ATOMS,
    Truncation,
    atoms_needed,
)
from stanmodels.models.regression.stan_target import StanTarget, laplace_start

if TYPE_CHECKING:
    from stanmodels.models.regression.dirichlet.process import Dirichlet
    from stanmodels.models.regression.model import Regression

PILOT = Effort(warmup=60, adapt_delta=0.8)
PILOT_DRAWS = 40
PILOT_RUN = 9  # its number among the attempts, which sets its seed
FIRST = Effort(warmup=60, adapt_delta=0.9)
CAREFUL = (Effort(warmup=140, adapt_delta=0.98), Effort(warmup=140, adapt_delta=0.998))
MAX_PILOT_STEPS, MAX_STEPS_TO_RETRY = 200, 100  # leapfrog steps in a transition, on average
MAX_LAST_WEIGHT = 3 * LAST_WEIGHT  # on average over the posterior
MAX_ROWS_BY_ATOMS = 5_000_000


class _Struggling(Exception):
    """NUTS would take far longer than the Gibbs sampler, or fail."""


@dataclass(frozen=True)
class StickBreakingNuts:
    process: Dirichlet

    def refusal(self, model: Regression) -> None:
        """Its limit depends on the atoms, which only sampling tells."""

    def sample(self, model: Regression, options: Options) -> Posterior[Regression]:
        """Groups that pin their effects down sharply make the stick-breaking posterior multimodal.
        The collapsed Gibbs sampler then takes over, if it covers the model."""
        gibbs = CollapsedGibbs(self.process)
        may_give_up = not self.process.per_row and gibbs.refusal(model) is None
        try:
            return _Runs(self.process, model, options, may_give_up).until_converged()
        except _Struggling:
            posterior = gibbs.sample(
                model, replace(options, method="gibbs", warmup=None, thin=None)
            )
            return replace(posterior, strategy=f"{posterior.strategy}, after NUTS mixed poorly")


class _Runs:
    """Each run starts from the coordinates and the points that the last one left."""

    def __init__(
        self, process: Dirichlet, model: Regression, options: Options, may_give_up: bool
    ) -> None:
        self.process, self.options, self.may_give_up = process, options, may_give_up
        self.coordinates = first_coordinates(model, process)
        self.visited: Draws | None = None
        self.steps = 0.0  # in a transition of the last run
        self._truncate(first_atoms(model))
        self._pilot()

    def until_converged(self) -> Posterior[Regression]:
        try:
            posterior = self._run(FIRST.within(self.options, first=True), 0)
        except SamplingFailure:
            return escalate(self._run, self.options, CAREFUL)
        verdict = posterior.verdict
        if not worth_more_effort(verdict):
            return posterior
        only_short = verdict.divergences < MAX_DIVERGENT_MIXTURE * verdict.draws
        efforts = (replace(FIRST, thin=2), CAREFUL[0]) if only_short else CAREFUL
        return escalate(self._run, self.options, efforts)

    def _run(self, effort: Effort, attempt: int) -> Posterior[Regression]:
        if self.may_give_up and (attempt > 1 or self.steps > MAX_STEPS_TO_RETRY):
            raise _Struggling
        if attempt:
            self.coordinates = StanTarget(self.coordinates).guarded(self.visited).coordinates
        while True:
            statistics, draws = self._sample(self.options, effort, attempt)
            if not self._widen(draws["dp_weights"][:, -1], draws["dp_precision"]):
                break
            self._pilot()
        self.steps, self.visited = statistics["n_steps"].mean(), draws
        problems = []
        if draws["dp_weights"][:, -1].mean() > MAX_LAST_WEIGHT:
            problems.append(
                f"{self.atoms} atoms are too few for this dp_precision, so clusters are "
                "undercounted: give it a smaller prior, or use the Gibbs sampler or normal effects."
            )
        model = self.coordinates.model
        draws = self.process.completed(model, draws, self.options.rng(Stream.CHAINS, attempt))
        strategy = f"NUTS on {self.atoms} atoms ({effort})"
        return Posterior(model, draws, self.options, statistics, strategy, tuple(problems))

    def _pilot(self) -> None:
        """Tunes the coordinates by a short run, which also gives each chain its start."""
        chains = self.options.chains
        brief = replace(self.options, draws=max(PILOT_DRAWS, 4 * PILOT_DRAWS // chains))
        while True:
            # Small inits: wide ones stall.
            shape = (chains, self.coordinates.dimension)
            self.inits: Floats = self.options.rng(Stream.INITS).normal(0, 0.5, shape)
            if self.process.rescaled:
                return  # on the identified scale, the guess is about right
            statistics, draws = self._sample(brief, PILOT, PILOT_RUN)
            if self.may_give_up and statistics["n_steps"].mean() > MAX_PILOT_STEPS:
                raise _Struggling
            # In so few draws, the last weight's expectation is steadier than the weight itself.
            m = draws["dp_precision"]
            if not self._widen(2 * (m / (1 + m)) ** (self.atoms - 1), m):
                return

    def _sample(
        self, options: Options, effort: Effort, attempt: int
    ) -> tuple[dict[str, np.ndarray], Draws]:
        """Afterwards z has had unit covariance in this run, and the inits are its last points."""
        stan = StanTarget(self.coordinates)
        if not all(np.isfinite(stan.target.gradient(point)[0]) for point in self.inits):
            stan = stan.guarded(None)
        settings = effort.settings(options, attempt, "Pilot run" if attempt == PILOT_RUN else "")
        settings = replace(settings, inits=self.inits, step_size=0.1)
        chains = engine.sample(options.engine, stan.target, settings)
        z = np.vstack(list(chains.variables["z"]))
        covariance = np.atleast_2d(np.cov(z.T))
        shrinkage = min(1.0, 4 * z.shape[1] / len(z))
        covariance = (1 - shrinkage) * covariance + shrinkage * np.diag(np.diag(covariance) + 1e-8)
        self.coordinates = stan.coordinates.about(z.mean(axis=0), np.linalg.cholesky(covariance))
        self.inits = self.coordinates.encode(stan.decode(stan.points(chains)[:, -1]))
        return chains.statistics, stan.read(chains)

    def _widen(self, last_weights: Floats, precisions: Floats) -> bool:
        if last_weights.mean() <= MAX_LAST_WEIGHT or self.atoms >= MAX_ATOMS:
            return False
        self._truncate(min(max(atoms_needed(precisions), int(1.2 * self.atoms) + 1), MAX_ATOMS))
        return True

    def _truncate(self, atoms: int) -> None:
        if len(self.coordinates.model.merged.rows) * atoms > MAX_ROWS_BY_ATOMS:
            raise LimitError(
                f"{atoms} atoms times the distinct rows is over {MAX_ROWS_BY_ATOMS:,}, more than "
                "NUTS can sample. Use ",
                Option("method", "gibbs"),
                ", normal effects, or a smaller prior for dp_precision.",
            )
        self.atoms = atoms
        self.coordinates = with_sticks(self.coordinates, Truncation(self.process, atoms))


def first_atoms(model: Regression) -> int:
    """The truncation that the prior asks for."""
    return atoms_needed(model.priors.quantile("dp_precision", (np.arange(4000) + 0.5) / 4000))


def first_coordinates(model: Regression, process: Dirichlet) -> Coordinates:
    """From the model without the process, whose parameters come first."""
    own = {variable.name for variable in process.variables()}
    priors = replace(
        model.priors, variables=tuple(x for x in model.priors.variables if x.name not in own)
    )
    terms = {name: x for name, x in model.predictors["eta"].items() if name != process.name}
    rest = replace(model, predictors={**model.predictors, "eta": terms}, priors=priors)
    coordinates = initial_coordinates(model)
    if rest.effects:
        found = rest.effects[0].coordinates(rest, Draws({}))
    else:
        plain = laplace_start(rest)
        found = plain.parameterisation.coordinates.about(
            plain.mean, np.linalg.cholesky(plain.covariance)
        )
    size, total = len(found.origin), len(coordinates.origin)
    origin, basis = coordinates.origin.copy(), 0.7 * np.eye(total)
    origin[:size], basis[:size, :size] = found.origin, found.basis
    latent = tuple(part.in_terms_of(np.zeros(size), np.eye(size, total)) for part in found.latent)
    return replace(coordinates, origin=origin, basis=basis, knees=found.knees, latent=latent)


def with_sticks(coordinates: Coordinates, sticks: Truncation) -> Coordinates:
    others = (part for part in coordinates.latent if not isinstance(part, Truncation))
    return replace(coordinates, latent=(*others, sticks))
