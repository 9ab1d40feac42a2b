"""The classical samplers on a log density or arrays of your own, one chain at a time."""

from stanmodels.classical.gibbs_normal import gibbs_normal
from stanmodels.classical.gibbs_ordered_probit import gibbs_ordered_probit
from stanmodels.classical.gibbs_probit import gibbs_probit
from stanmodels.classical.hit_and_run import hit_and_run
from stanmodels.classical.hmc import hamiltonian_monte_carlo, leapfrog
from stanmodels.classical.metropolis import random_walk_metropolis

__all__ = [
    "gibbs_normal",
    "gibbs_ordered_probit",
    "gibbs_probit",
    "hamiltonian_monte_carlo",
    "hit_and_run",
    "leapfrog",
    "random_walk_metropolis",
]
