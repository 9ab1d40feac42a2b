"""The teaching samplers, on the Stan program's log density through BridgeStan."""

from dataclasses import replace

import numpy as np

from stanmodels.errors import ModelError
from stanmodels.fitting.group_start import group_start
from stanmodels.fitting.start import laplace_start
from stanmodels.model import Model
from stanmodels.numerics.samplers.hit_and_run import hit_and_run
from stanmodels.numerics.samplers.hmc import hamiltonian_monte_carlo
from stanmodels.numerics.samplers.metropolis import random_walk_metropolis
from stanmodels.posterior import Options, Posterior

WALKS = {
    "metropolis": ("Random-walk Metropolis", random_walk_metropolis),
    "hit_and_run": ("Hit-and-run", hit_and_run),
}
MOST_THINNING = 60


def sample(model: Model, options: Options) -> Posterior:
    if model.effects.kind == "dp":
        raise ModelError(
            f"method={options.method!r} cannot sample Dirichlet-process effects. Use 'nuts' or "
            "'gibbs'."
        )
    start = (group_start if model.effects.terms else laplace_start)(model)
    dimension = len(start.mean)
    covariance = start.covariance if start.covariance.ndim == 2 else np.diag(start.covariance)
    inits = enumerate(start.inits(options.rng(1), options.chains))
    statistics = {}
    if options.method == "hmc":
        title, thin = "Leapfrog HMC", options.thin or 1
        warmup = 200 if options.warmup is None else options.warmup
        paths = [
            hamiltonian_monte_carlo(
                start.target.log_density_gradient,
                init,
                options.rng(2, chain),
                draws=options.draws * thin,
                warmup=warmup,
                inverse_mass=covariance,
            )
            for chain, init in inits
        ]
        points, accepted = [path.draws[::thin] for path in paths], [p.acceptance for p in paths]
        statistics["diverging"] = np.array([p.divergent.reshape(-1, thin).any(1) for p in paths])
    else:
        title, walk = WALKS[options.method]
        # A random walk needs a few steps for each dimension to forget where it was.
        thin = options.thin or min(2 * dimension, MOST_THINNING)
        warmup = 500 + 100 * dimension if options.warmup is None else options.warmup
        walks = [
            walk(
                start.target.log_density,
                init,
                options.rng(2, chain),
                draws=options.draws,
                warmup=warmup,
                proposal_cov=covariance * 2.38**2 / dimension,
                thin=thin,
            )
            for chain, init in inits
        ]
        points, accepted = [one.draws for one in walks], [one.acceptance for one in walks]
    thinned = f", thinned by {thin}" * (thin > 1)
    strategy = f"{title} ({warmup} warm-up iterations{thinned}, {np.mean(accepted):.0%} accepted)"
    draws = start.coordinates.decode(np.vstack(points))
    return Posterior(model, draws, replace(options, engine="embedded"), statistics, strategy)
