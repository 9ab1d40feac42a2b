# %% [markdown]
# # 9. Normal or Dirichlet-process effects?
#
# Judges differ in severity. Do they vary around one typical judge, or fall into camps? The usual
# hierarchical model answers by assumption: it draws every judge's effect from one normal
# distribution. A **Dirichlet process** (DP) lets the data shape that distribution.
#
# Our court is **simulated**: 40 judges pass 6 sentences each, in months, for offences of varying
# gravity. There are two camps, six months apart, which we hide from the models.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import stanmodels as stm
from stanmodels.course import check, hint

SEED = 1

world = np.random.default_rng(909)  # keep this seed: the checks expect these data
severe = world.permutation(40) < 18
cases = pd.DataFrame({"judge": np.repeat(range(40), 6), "gravity": world.normal(size=240)})
cases["months"] = world.normal(21 + 3 * cases["gravity"] + 6 * severe[cases["judge"]], 2)

priors = {"Intercept": stm.Normal(24, 10), "gravity": stm.Normal(0, 5), "sigma": stm.HalfNormal(5)}
settings = {"data": cases, "family": "normal", "engine": "embedded", "seed": SEED}

# %% [markdown]
# ## Normal effects
#
# `(1 | judge)` adds an effect $u_j \sim N(0, \tau^2)$ for each judge, and estimates $\tau$, here
# called `sd(judge)`. It is notebook 3's shrinkage, with the prior learned inside the model.

# %%
normal_priors = priors | {"sd(judge)": stm.HalfNormal(5)}
normal = stm.fit("months ~ gravity + (1 | judge)", priors=normal_priors, draws=2000, **settings)
print(normal)
normal.plot("effects")

# %% [markdown]
# ### Task 9.1
#
# Call a judge *middling* whose effect is within one month of zero. For each draw of `sd(judge)`,
# simulate a newly appointed judge, and give the probability `middling_normal` that she is middling.
# **Interpret:** compare it with the plot above.

# %% tags=["solution"]
new_normal = np.random.default_rng(SEED).normal(0, normal.draws()["sd(judge)"])
middling_normal = np.mean(np.abs(new_normal) < 1)
print(f"{middling_normal:.3f}")

# %%
check("9.1", middling_normal)

# %% [markdown] tags=["solution"]
# The model expects a quarter of new judges in a range where there is hardly a sitting one. Its
# chains have converged: it is the assumption of one bell curve that fails.

# %% [markdown]
# ## The Dirichlet process
#
# Picture the judges arriving one by one. With precision $m$, judge $i$ draws a fresh effect from a
# normal distribution with probability $m / (m + i - 1)$. Otherwise she copies an earlier judge,
# picked at random. Judges who share an effect form a **cluster**, and large clusters attract more.
# This scheme is the Polya urn; `stm.polya_urn` simulates it.
#
# ### Task 9.2
#
# How many clusters does the prior expect among 40 judges if $m = 1$ (`clusters_1`), and if $m = 10$
# (`clusters_10`)? Work it out from the urn, and compare with `stm.expected_clusters`.

# %% tags=["solution"]
clusters_1, clusters_10 = (sum(m / (m + i - 1) for i in range(1, 41)) for m in (1, 10))
print(f"{clusters_1:.2f} and {clusters_10:.2f}; the library: {stm.expected_clusters(40, 1):.2f}")

# %%
check("9.2", clusters_1, clusters_10)

# %% [markdown]
# We let the data inform $m$, from a prior with mean 1. The first such fit takes some seconds to
# prepare its sampler. The effects are reported around their mean, as the normal ones are.

# %%
dp_priors = priors | {"dp_precision": stm.Gamma(2, 2), "dp_sd": stm.HalfNormal(5)}
dp = stm.fit("months ~ gravity + dp(judge)", priors=dp_priors, method="gibbs", **settings)
print(dp)
clusters = dp.clusters()
clusters.plot()

# %% [markdown]
# ### Task 9.3
#
# From `clusters.new_effect_draws()`, give the probability `middling_dp` that a new judge is
# middling. Give the posterior mean of gravity's coefficient in each model too (`slope_normal`,
# `slope_dp`). **Interpret:** for which questions does the choice of model matter?

# %% tags=["solution"]
new_dp = clusters.new_effect_draws()
middling_dp = np.mean(np.abs(new_dp) < 1)
slope_normal, slope_dp = (fit.summary().loc["gravity", "mean"] for fit in (normal, dp))
print(f"Middling: {middling_dp:.3f}. Slopes: {slope_normal:.2f} and {slope_dp:.2f}")

fig, ax = plt.subplots(figsize=(6, 2.8), layout="constrained")
bins = np.linspace(-10, 10, 61)
ax.hist(new_normal, bins, density=True, color="0.75", label="Normal")
ax.hist(new_dp, bins, density=True, histtype="step", color="black", label="Dirichlet process")
ax.set(xlabel="A new judge's effect (months, simulated data)", ylabel="Density")
fig.legend(loc="outside upper center", ncols=2, frameon=False)
plt.show()

# %%
check("9.3", middling_dp, slope_normal, slope_dp)

# %% [markdown] tags=["solution"]
# The slope is much the same, as it is learned mostly by comparing each judge's own cases. What a
# defendant should expect of a new judge is quite different. The shape of the effects matters most
# when the question is about the effects.

# %% [markdown]
# ### Task 9.4
#
# Clusters have no fixed names from draw to draw, so we ask whether two judges share one. Average
# `clusters.co_clustering()` over pairs of different judges from the same true camp, using `severe`
# (`together_within`), and over pairs from opposite camps (`together_across`). Give the posterior
# probability `p_two` of exactly two clusters. **Interpret:** should a paper count camps this way?

# %% tags=["solution"]
shared = clusters.co_clustering().to_numpy()
same_camp = severe[:, None] == severe
together_within = shared[same_camp & ~np.eye(40, dtype=bool)].mean()
together_across = shared[~same_camp].mean()
p_two = clusters.number()[2]
print(f"Within {together_within:.2f}, across {together_across:.3f}; two clusters {p_two:.2f}")

# %%
check("9.4", together_within, together_across, p_two)

# %% [markdown] tags=["solution"]
# No. The camps are told apart almost perfectly, yet the model is far from sure that there are two.
# The urn readily adds small clusters, and splits a camp into two with nearly equal effects. The
# count depends on the prior for $m$. Report who goes together, and the effects' distribution.

# %% [markdown]
# ### Task 9.5
#
# Give the `log_factor` for the DP against normal effects. Pass `sensitivity=False`, which saves
# refitting under other priors. **Interpret:** what does it show, and what does it not?

# %% tags=["solution"]
evidence = stm.bayes_factor(dp, normal, sensitivity=False)
log_factor = evidence.log
print(evidence)

# %%
check("9.5", log_factor)

# %% [markdown] tags=["solution"]
# The DP predicted these data far better, as it should: we simulated exact camps. That does not show
# that real judges come in camps whenever a DP wins, since skewed or heavy-tailed effects can favour
# it too. To see the other side, simulate normal effects in a copy of this notebook and fit again.
