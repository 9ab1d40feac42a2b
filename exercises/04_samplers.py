# %% [markdown]
# # 4. Monte Carlo, Gibbs, Metropolis and HMC
#
# Most posteriors have no formula for their mean or quantiles. How can a computer describe a
# distribution that nobody can integrate? It draws from it. Here you build the main samplers on
# targets whose answers are known, so that you can see them work.

# %%
import matplotlib.pyplot as plt
import numpy as np

import stanmodels as stm
from stanmodels.course import check, hint

SEED = 1
rng = np.random.default_rng(SEED)

# %% [markdown]
# ## Monte Carlo
#
# The average of any function over $G$ independent draws estimates its posterior mean. The error of
# that estimate, the **Monte Carlo standard error**, is the function's standard deviation over
# $\sqrt{G}$. It measures the simulation's noise, not our uncertainty about the world.
#
# ### Task 4.1
#
# Of 12 coalition governments in an invented study, 8 fell early. Under a uniform prior, the risk
# $\theta$ has a Beta(9, 5) posterior. From 40,000 draws, estimate the posterior mean of the odds
# $\theta / (1 - \theta)$ (`mean_odds`) and its Monte Carlo standard error (`mcse`).

# %% tags=["solution"]
risk = rng.beta(9, 5, size=40_000)
odds = risk / (1 - risk)  # transform each draw, and only then average
mean_odds, mcse = odds.mean(), odds.std() / np.sqrt(odds.size)
print(f"{mean_odds:.3f}, with Monte Carlo error {mcse:.4f}")

# %%
check("4.1", mean_odds, mcse)

# %% [markdown]
# ## Metropolis
#
# When independent draws are out of reach, a **Markov chain** will do: each draw depends on the last
# one, and in the long run they follow the posterior. Metropolis needs the density only up to a
# constant. Propose a random step. Take it with probability
# $\min(1, \text{density there} / \text{density here})$. Otherwise stay, and *record the old value
# again*.


# %%
def log_posterior(theta):
    return 8 * np.log(theta) + 4 * np.log(1 - theta) if 0 < theta < 1 else -np.inf


# %% [markdown]
# ### Task 4.2
#
# Write the sampler for the coalitions' posterior. Start at 0.5, and make 50,000 normal proposals
# with standard deviation 0.3. Give the share accepted (`acceptance`), and the draws' mean and
# standard deviation (`chain_mean`, `chain_sd`).

# %% tags=["solution"]
chain, current, accepted = np.empty(50_000), 0.5, 0
for i in range(chain.size):
    proposal = rng.normal(current, 0.3)
    if np.log(rng.random()) < log_posterior(proposal) - log_posterior(current):
        current, accepted = proposal, accepted + 1
    chain[i] = current
acceptance, chain_mean, chain_sd = accepted / chain.size, chain.mean(), chain.std()

fig, ax = plt.subplots(figsize=(5, 2.8), layout="constrained")
grid = np.linspace(0, 1, 200)
ax.hist(chain, bins=50, density=True, color="0.75", label="Metropolis")
ax.plot(grid, stm.Beta(9, 5).pdf(grid), color="black", label="Exact")
ax.set(xlabel="Risk of an early fall", ylabel="Density")
ax.legend(frameon=False)
plt.show()

# %%
check("4.2", acceptance, chain_mean, chain_sd)

# %% [markdown]
# ## Gibbs
#
# The Gibbs sampler draws each parameter in turn, given the latest values of the others. It needs no
# tuning and rejects nothing, but those conditional distributions must be known.
#
# Our next target is two standard normals with correlation $\rho = 0.95$, a ridge like the one that
# collinear predictors give their coefficients. Given one of them, $b$, the other is normal with
# mean $\rho b$ and variance $1 - \rho^2$.
#
# ### Task 4.3
#
# Run 100,000 Gibbs sweeps from (0, 0). Give the `correlation` of the two parameters, and the
# `autocorrelation` between successive draws of the first. **Interpret:** a chain with
# autocorrelation $r^k$ at lag $k$ is worth $G (1 - r) / (1 + r)$ independent draws. Is this a good
# sampler?

# %% tags=["solution"]
gibbs, a, b = np.empty((100_000, 2)), 0.0, 0.0
spread = np.sqrt(1 - 0.95**2)
for i in range(len(gibbs)):
    a = rng.normal(0.95 * b, spread)
    b = rng.normal(0.95 * a, spread)
    gibbs[i] = a, b
correlation = np.corrcoef(gibbs.T)[0, 1]
autocorrelation = np.corrcoef(gibbs[1:, 0], gibbs[:-1, 0])[0, 1]
print(f"{correlation:.3f} and {autocorrelation:.3f}")

# %%
check("4.3", correlation, autocorrelation)

# %% [markdown] tags=["solution"]
# It is correct but slow: its **effective sample size** is about one in twenty draws. It moves only
# along the axes, while the ridge runs diagonally.

# %% [markdown]
# ## Hamiltonian Monte Carlo
#
# HMC, on which Stan builds, gives the current point a random momentum $p$ and lets it slide over
# the landscape $-\log(\text{density})$. The gradient bends its path along the ridge. On an exact
# path the **energy**, $-\log(\text{density}) + p'p/2$, stays constant. The *leapfrog* method
# follows the path in small steps, and a Metropolis decision on the energy's change corrects its
# error.

# %%
precision = np.linalg.inv([[1, 0.95], [0.95, 1]])


def log_density(point):
    return -point @ precision @ point / 2


def gradient(point):
    return -precision @ point


start, push = np.array([-1.5, -1.2]), np.array([1.0, 0.5])
positions, momenta = stm.samplers.leapfrog(gradient, start, push, step_size=0.1, steps=30)

fig, ax = plt.subplots(figsize=(4, 3.6), layout="constrained")
axis = np.linspace(-3, 3, 80)
heights = [[-log_density(np.array([x, y])) for x in axis] for y in axis]
ax.contour(axis, axis, heights, levels=[0.5, 2, 4], colors="0.75")
ax.plot(*positions.T, "k.-", linewidth=0.8)
ax.set(xlabel="First parameter", ylabel="Second parameter", title="One leapfrog path")
plt.show()

# %% [markdown]
# ### Task 4.4
#
# Find that path's `energy_change`, end minus start. Then try step sizes of 0.1, 0.2, ..., 0.8, with
# 30 steps each. Which is the `first_unstable` one, at which the energy grows by more than 1,000?
# Stan calls such a path a **divergence**.


# %% tags=["solution"]
def energy_error(step_size):
    path, speeds = stm.samplers.leapfrog(gradient, start, push, step_size, steps=30)
    first, last = (-log_density(path[i]) + speeds[i] @ speeds[i] / 2 for i in (0, -1))
    return last - first


errors = {tenths / 10: energy_error(tenths / 10) for tenths in range(1, 9)}
energy_change = errors[0.1]
first_unstable = min(size for size, error in errors.items() if error > 1000)
for size, error in errors.items():
    print(f"Step {size}: {error:.3g}")

# %%
check("4.4", energy_change, first_unstable)

# %% [markdown]
# ### Task 4.5
#
# Race two of the library's samplers on the ridge, for 4,000 draws each:
# `stm.samplers.random_walk_metropolis` with `warmup=500`, and
# `stm.samplers.hamiltonian_monte_carlo` with `step_size=0.35`. Give HMC's `hmc_acceptance`. Set
# `winner` to `"a"` for Metropolis or `"b"` for HMC, by `stm.diagnose(run.draws[None]).ess_bulk`
# (`[None]` marks the draws as one chain). **Interpret:** is the race fair?

# %% tags=["solution"]
walk = stm.samplers.random_walk_metropolis(log_density, start, rng, draws=4000, warmup=500)
glide = stm.samplers.hamiltonian_monte_carlo(
    lambda point: (log_density(point), gradient(point)), start, rng, draws=4000, step_size=0.35
)
ess_walk, ess_glide = (stm.diagnose(run.draws[None]).ess_bulk for run in (walk, glide))
hmc_acceptance = glide.acceptance
winner = "a" if ess_walk > ess_glide else "b"
print(f"Effective draws: Metropolis {ess_walk:.0f}, HMC {ess_glide:.0f}")

# %%
check("4.5", hmc_acceptance, winner)

# %% [markdown] tags=["solution"]
# Not quite: an HMC draw here takes eight gradients on average, and a Metropolis draw one density.
# Effective draws per second is the fair measure. HMC's advantage grows with the number of
# parameters, because a blind step in many dimensions must be short to be accepted.
