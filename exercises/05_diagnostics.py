# %% [markdown]
# # 5. Chains that are broken
#
# A sampler returns numbers whether or not it has worked. How would you know? The chains below
# really do fail, each for its own reason. Your tools:
#
# - A **trace plot** shows the draws in order. Healthy chains overlap in one level band.
# - **R-hat** compares the spread between chains with that within them, and should be at most 1.01.
# - The **effective sample size** (ESS) is the chains' worth in independent draws. Ask for 400.
# - **Geweke's z** compares the mean of a chain's first 10% with that of its last 50%.

# %%
import matplotlib.pyplot as plt
import numpy as np

import stanmodels as stm
from stanmodels.course import check, hint

SEED = 1
rng = np.random.default_rng(SEED)


def run_chains(log_density, starts, step, draws=2000):
    """Untuned Metropolis chains for one parameter, as an array (chains, draws)."""
    settings = {"draws": draws, "proposal_cov": np.array([[step**2]])}
    walk = stm.samplers.random_walk_metropolis
    return np.array([walk(log_density, [x], rng, **settings).draws[:, 0] for x in starts])


def trace(panels):
    """A trace plot for each entry of {title: chains}."""
    size = (8, 0.4 + 1.6 * len(panels))
    _, axes = plt.subplots(len(panels), figsize=size, layout="constrained", squeeze=False)
    for ax, (title, chains) in zip(axes.flat, panels.items(), strict=True):
        ax.plot(chains.T, linewidth=0.6)
        ax.set(title=title, ylabel="Value")
    ax.set_xlabel("Iteration")
    plt.show()


# %% [markdown]
# ## Three patients
#
# All three runs aim at the same posterior for an incumbent's advantage, in points: Normal(3, 1).


# %%
def advantage(x):
    return -((x[0] - 3) ** 2) / 2


runs = {
    "a": run_chains(advantage, [2, 3, 3, 4], 200),
    "b": run_chains(advantage, [200, 250, 300, 350], 2.4),
    "c": run_chains(advantage, [1, 2, 4, 5], 0.02),
}
trace(runs)

# %% [markdown]
# ### Task 5.1
#
# From the plots, give the letter of the run with `steps_too_short`, the one with `steps_too_long`,
# and the one with `no_warmup`. Print `stm.diagnose` for each. **Interpret:** which run accepts most
# of its proposals, and is that good?

# %% tags=["solution"]
steps_too_short, steps_too_long, no_warmup = "c", "a", "b"
for letter, chains in runs.items():
    print(f"{letter} moves in {np.mean(np.diff(chains) != 0):.0%} of steps. {stm.diagnose(chains)}")

# %%
check("5.1", steps_too_short, steps_too_long, no_warmup)

# %% [markdown] tags=["solution"]
# Run c accepts nearly everything, and goes nowhere. Run a leaps so far that it is nearly always
# refused. A random walk does best between the two, accepting a quarter to a half of its proposals.

# %% [markdown]
# ### Task 5.2
#
# One run can be saved without sampling again. Drop the first half of each of its chains, and give
# the `repaired_mean` and `repaired_sd`. Compare `stm.geweke` and `stm.gelman_rubin` before and
# after. **Interpret:** an old rule accepts a Gelman-Rubin factor under 1.1. Is that safe?

# %% tags=["solution"]
kept = runs["b"][:, 1000:]
repaired_mean, repaired_sd = kept.mean(), kept.std()
for chains in (runs["b"], kept):
    print(f"Mean {chains.mean():.2f}", stm.geweke(chains), stm.gelman_rubin(chains), sep="\n")
trace({"b, without its warm-up": kept})

# %%
check("5.2", repaired_mean, repaired_sd)

# %% [markdown] tags=["solution"]
# No. With the warm-up left in, the mean is several times too large, yet the factor is close to that
# limit: the long descent inflates the variance within each chain, by which it divides. Geweke's
# test does notice, though it also rejects one healthy chain in twenty. Use several diagnostics, and
# look at the draws.

# %% [markdown]
# ## A failure that passes
#
# A legislator who votes against the government may stand to its left or to its right. Suppose that
# the posterior of her position has two peaks, at -4 and 4.


# %%
def position(x):
    left = np.log(0.3) - ((x[0] + 4) / 0.4) ** 2 / 2
    right = np.log(0.7) - ((x[0] - 4) / 0.4) ** 2 / 2
    return np.logaddexp(left, right)


# %% [markdown]
# ### Task 5.3
#
# Run four chains of 5,000 draws with step 1, all from 4. Does `stm.diagnose(...).converged` hold
# (`passes_together`)? And from -4, -4, 4 and 4 (`passes_apart`)? Then choose a step that can cross
# the valley, take 30,000 draws a chain, and find the probability `p_left` that her position is
# negative. **Interpret:** why not just pool the chains that started apart?

# %% tags=["solution"]
together = run_chains(position, [4, 4, 4, 4], step=1, draws=5000)
apart = run_chains(position, [-4, -4, 4, 4], step=1, draws=5000)
crossing = run_chains(position, [-4, -4, 4, 4], step=8, draws=30_000)
passes_together, passes_apart = stm.diagnose(together).converged, stm.diagnose(apart).converged
p_left = np.mean(crossing < 0)
trace({"Together": together, "Apart": apart, "Long steps (first 500)": crossing[:, :500]})

# %%
check("5.3", passes_together, passes_apart, p_left)

# %% [markdown] tags=["solution"]
# Chains that never cross weight the peaks by where we started them, not by their probability. And
# chains that start together pass every test while missing a peak altogether. Diagnostics can reveal
# a failure, but never prove success: spread out the starting values.

# %% [markdown]
# ## A funnel
#
# In a hierarchical model, the spread $\tau$ of the groups' effects is itself unknown. Take
# $\log\tau \sim N(0, 1.5^2)$ and one effect $u \sim N(0, \tau^2)$. Where $\tau$ is small, $u$ is
# squeezed into a neck too narrow for HMC's steps, and paths diverge.


# %%
def funnel(point):
    log_tau, u = point
    squeeze = np.exp(-2 * log_tau)
    height = -(log_tau**2) / 4.5 - log_tau - u**2 * squeeze / 2
    return height, np.array([-log_tau / 2.25 - 1 + u**2 * squeeze, -u * squeeze])


hmc = stm.samplers.hamiltonian_monte_carlo
broken = hmc(funnel, [0, 0], rng, draws=5000, step_size=0.7)
print(f"{broken.divergent.sum()} divergences; lowest log tau {broken.draws[:, 0].min():.2f}")

# %% [markdown]
# ### Task 5.4
#
# Write $u = \tau z$, where $z$ is standard normal and independent of $\tau$. This **non-centred**
# form is the same model without a neck. Write its log density and gradient in $(\log\tau, z)$, and
# sample with the same settings. Give the number of `divergences`, and the probability `p_neck` that
# $\log\tau < -2.5$. Plot $\log\tau$ against $u$ for both runs.


# %% tags=["solution"]
def non_centred(point):
    variances = np.array([2.25, 1])
    return -np.sum(point**2 / variances) / 2, -point / variances


mended = hmc(non_centred, [0, 0], rng, draws=5000, step_size=0.7)
log_tau, z = mended.draws.T
divergences, p_neck = mended.divergent.sum(), np.mean(log_tau < -2.5)
print(f"In the neck: centred {np.mean(broken.draws[:, 0] < -2.5):.3f}, non-centred {p_neck:.3f}")

fig, axes = plt.subplots(1, 2, figsize=(7, 3), sharex=True, sharey=True, layout="constrained")
axes[0].plot(broken.draws[:, 1], broken.draws[:, 0], "k.", markersize=1)
axes[1].plot(np.exp(log_tau) * z, log_tau, "k.", markersize=1)
axes[0].set(title="Centred", xlabel="u", ylabel="log tau", xlim=(-10, 10))
axes[1].set(title="Non-centred", xlabel="u")
plt.show()

# %%
check("5.4", divergences, p_neck)

# %% [markdown]
# ## A real model
#
# A co-author sends you this model of party identification in the 1996 American National Election
# Study, fitted in a hurry.

# %%
anes = stm.datasets.load("anes96")
model = {"formula": "PID ~ selfLR + age + educ", "data": anes, "family": "ordered_logit"}
hurried = stm.fit(**model, method="metropolis", thin=1, warmup=0, engine="embedded", seed=SEED)
print(hurried.diagnose())
hurried.plot("trace", ["selfLR", "educ"])

# %% [markdown]
# ### Task 5.5
#
# Refit it with the default sampler. Give the posterior mean of the `selfLR` coefficient (`slope`),
# and whether the new fit has `converged`. **Interpret:** what does convergence say about the model?

# %% tags=["solution"]
fit = stm.fit(**model, engine="embedded", seed=SEED)
slope, converged = fit.summary().loc["selfLR", "mean"], fit.converged
print(fit.diagnose())
fit.plot("trace", ["selfLR", "educ"])

# %%
check("5.5", slope, converged)

# %% [markdown] tags=["solution"]
# Nothing. It says that the draws appear to describe this model's posterior. Whether the model
# describes the voters is another question, which notebook 7 takes up.
