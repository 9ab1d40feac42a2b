"""Simulation-based calibration: a true value drawn from the prior has a uniform rank among the
posterior's draws given data simulated from it."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import chdtrc, eval_sh_legendre

from stanmodels.core.capabilities import Generative
from stanmodels.core.observations import Observations
from stanmodels.core.options import Options, Stream
from stanmodels.core.posterior import Posterior
from stanmodels.core.protocol import Model
from stanmodels.errors import ModelError
from stanmodels.inference.batches import for_workers, run_all
from stanmodels.inference.sampling import sample_posterior

MAX_COUNT = 10**9  # larger ones leave a likelihood too few digits
MAX_TRIES = 1000
RANKED_DRAWS = 99
SHAPES = 4  # Legendre polynomials in Neyman's smooth test: shift, spread, skew and tails
LEVEL = 0.01


@dataclass(frozen=True, repr=False, eq=False)
class Calibration:
    ranks: pd.DataFrame  # a row for each replication; ranks are scaled to lie between 0 and 1
    unconverged: int  # replications that said so; their ranks are kept, or the test would be biased
    failures: dict[int, str]

    def summary(self) -> pd.DataFrame:
        """For each parameter: how often intervals covered it, and the test of uniform ranks."""
        ranks, degrees = self.ranks.to_numpy(), np.arange(1, SHAPES + 1)[:, None, None]
        components = (np.sqrt(2 * degrees + 1) * eval_sh_legendre(degrees, ranks)).mean(axis=1)
        columns = {
            "mean_rank": ranks.mean(axis=0),
            "in_50%": (np.abs(ranks - 0.5) < 0.25).mean(axis=0),
            "in_90%": (np.abs(ranks - 0.5) < 0.45).mean(axis=0),
            "p_value": chdtrc(SHAPES, len(ranks) * (components**2).sum(axis=0)),
        }
        return pd.DataFrame(columns, index=self.ranks.columns)

    @property
    def p_value(self) -> float:
        """The smallest, times the number of parameters (Bonferroni)."""
        return float(min(1, self.summary()["p_value"].min() * self.ranks.shape[1]))

    @property
    def calibrated(self) -> bool:
        return self.p_value >= LEVEL and not self.failures

    def __repr__(self) -> str:
        verdict = "No sign of miscalibration" if self.calibrated else "NOT CALIBRATED"
        return (
            f"{verdict} in {len(self.ranks)} simulated data sets (p = {self.p_value:.2g}); "
            f"{self.unconverged} did not converge and {len(self.failures)} failed.\n"
            + self.summary().to_string(float_format="{:.3f}".format)
        )


def calibrate(
    truth: Model, fitted: Model, options: Options, replications: int, executor: Executor | None
) -> Calibration:
    """`truth` simulates the data and `fitted` is fitted to them; they differ at most in priors."""
    if not isinstance(replications, int) or replications < 2:
        raise ModelError(f"replications must be a whole number from 2 up, not {replications!r}.")
    options = for_workers(options, executor)
    if not isinstance(truth, Generative):
        raise ModelError("This model cannot be simulated from its prior.")
    prior = truth.without_likelihood()
    jobs = {
        i: partial(_replicate, prior, fitted, options.branch(Stream.CALIBRATION, i))
        for i in range(replications)
    }
    results, failures = run_all(jobs, executor)
    if not results:
        raise failures[0]
    return Calibration(
        pd.DataFrame([ranks for ranks, _ in results.values()], index=list(results)),
        sum(not converged for _, converged in results.values()),
        {i: str(error) for i, error in failures.items()},
    )


def _keeps_its_digits(observed: Observations) -> bool:
    y = observed.y
    if observed.kind == "continuous" and y.min() > 0 and y.max() < 1:
        return bool(y.min() > 1e-290 and y.max() < 1 - 1e-12)
    return observed.kind != "count" or y.max() <= MAX_COUNT


def _replicate(prior: Model, model: Model, options: Options) -> tuple[dict[str, float], bool]:
    assert isinstance(prior, Generative) and isinstance(model, Generative)
    rng = options.rng(Stream.CALIBRATION_TRUTH)
    # Choosing data sets by their outcomes alone leaves the ranks uniform.
    for _ in range(MAX_TRIES):
        truth = Posterior(prior, prior.draw_prior(rng, 1), options)
        simulated = model.with_simulated_outcome(truth.draws, rng)
        observed = simulated.observations()
        if not observed or _keeps_its_digits(observed):
            break
    else:
        raise ModelError(
            f"The priors keep giving counts over {MAX_COUNT:,}, or shares that round to 0 or 1. "
            "Use narrower ones."
        )
    posterior = sample_posterior(simulated, options)
    spaced = np.linspace(0, len(posterior.draws) - 1, RANKED_DRAWS).astype(int)
    ranks = {}
    for name, (value,) in truth.rows.items():
        if name in posterior.main_rows:
            draws = posterior.rows[name][spaced]
            rank = (draws < value).sum() + rng.random() * (1 + (draws == value).sum())
            ranks[name] = rank / (RANKED_DRAWS + 1)
    return ranks, posterior.verdict.converged
