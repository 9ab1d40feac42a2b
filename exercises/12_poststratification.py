# %% [markdown]
# # 12. What does each state think?
#
# A national survey has too few respondents in most states to speak for them, and those it has are
# not typical. **Multilevel regression and poststratification** (MRP) mends both faults. A
# multilevel model lets the states learn from each other, and a census then puts each kind of person
# back in their true proportion.
#
# Our country is **simulated**, so that we can mark the estimates against the truth. It has 30
# states, whose people rate the president from 0 to 100. Graduates rate her higher, and they are
# four times as likely to answer the survey.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import stanmodels as stm
from stanmodels.course import check, hint

SEED = 1

world = np.random.default_rng(1201)  # keep this seed: the checks expect these data
size, graduates = world.lognormal(13, 0.8, 30), world.uniform(0.15, 0.45, 30)
census = pd.DataFrame({"state": np.repeat(np.arange(1, 31), 2), "degree": np.tile([0, 1], 30)})
census["N"] = np.column_stack([size * (1 - graduates), size * graduates]).ravel().round()
usual = 45 + 12 * census["degree"] + np.repeat(world.normal(0, 4, 30), 2)
truth = (usual * census["N"]).groupby(census["state"]).sum() / census.groupby("state")["N"].sum()

chance = census["N"] * (1 + 3 * census["degree"])
reached = world.choice(60, 600, p=chance / chance.sum())
survey = census.loc[reached, ["state", "degree"]].reset_index(drop=True)
survey["rating"] = world.normal(usual[reached], 15)
print(census.head(4), survey["state"].value_counts().describe(), sep="\n")

# %% [markdown]
# ## Each state by itself
#
# ### Task 12.1
#
# Estimate each state's rating by the mean of its own respondents, leaving out the one state that
# has none. Give the mean error, `bias_raw`, and the root mean squared error, `error_raw`, against
# `truth`. **Interpret:** why are the errors mostly on one side?

# %% tags=["solution"]
raw = survey.groupby("state")["rating"].mean()
bias_raw, error_raw = (raw - truth).mean(), np.sqrt(((raw - truth) ** 2).mean())
print(f"{bias_raw:.2f} and {error_raw:.2f}")

# %%
check("12.1", bias_raw, error_raw)

# %% [markdown] tags=["solution"]
# The survey has too many graduates, who rate the president higher. A larger survey of the same kind
# would shrink the noise and keep the bias.

# %% [markdown]
# ## Partial pooling
#
# A multilevel model gives each state an effect, and draws all the effects from one normal
# distribution with the standard deviation $\tau$. If people within a state differ by $\sigma$, a
# state with $n$ respondents keeps the share $n\tau^2 / (n\tau^2 + \sigma^2)$ of its own departure
# from the rest of the country.
#
# ### Task 12.2
#
# With $\tau = 4$ and $\sigma = 15$, give that share for a state with 5 respondents, `kept_small`,
# and for one with 80, `kept_large`.

# %% tags=["solution"]
kept_small, kept_large = (n * 4**2 / (n * 4**2 + 15**2) for n in (5, 80))
print(f"{kept_small:.3f} and {kept_large:.3f}")

# %%
check("12.2", kept_small, kept_large)

# %% [markdown]
# In practice $\tau$ is unknown, and the model learns it from how much the states differ. It is the
# row `sd(state)` below. For simplicity we take $\sigma$ as known.

# %%
priors = {"Intercept": stm.Normal(50, 20), "degree": stm.Normal(0, 20)}
priors |= {"sd(state)": stm.HalfNormal(10), "sigma": 15}
formula = "rating ~ degree + (1 | state)"
fit = stm.fit(formula, survey, "normal", priors=priors, engine="embedded", seed=SEED)
print(fit)

# %% [markdown]
# ## Poststratification
#
# The model predicts the rating of graduates and of others in every state. To poststratify is to
# average those predictions with the census's counts as weights. For the state without
# respondents, `groups="new"` draws an effect from the distribution of the others'.
#
# ### Task 12.3
#
# Estimate the `national` rating, by `fit.expected` with `over=census`, `weights="N"` and
# `groups="new"`. Give also `as_sampled`, the model's average over the respondents as they are.

# %% tags=["solution"]
national = fit.expected(over=census, weights="N", groups="new").summary()["mean"].item()
as_sampled = fit.expected().summary()["mean"].item()
print(f"{national:.1f} and {as_sampled:.1f}")

# %%
check("12.3", national, as_sampled)

# %% [markdown]
# ### Task 12.4
#
# Add `by="state"`, and give the root mean squared error of the posterior means, `error_mrp`.
# **Interpret:** which states gain most, and what bias could MRP not have removed?

# %% tags=["solution"]
states = fit.expected(over=census, weights="N", by="state", groups="new")
mrp = states.summary()["mean"]
error_mrp = np.sqrt(((mrp - truth) ** 2).mean())
print(f"{error_mrp:.2f}")

fig, ax = plt.subplots(figsize=(7, 3), layout="constrained")
asked = survey["state"].value_counts().reindex(truth.index, fill_value=0)
ax.plot(asked, raw - truth, "o", color="0.4", fillstyle="none", label="The state's own mean")
ax.plot(asked, mrp - truth, "k.", label="MRP")
ax.axhline(0, color="0.6", linewidth=0.8)
ax.set(xlabel="Respondents in the state", ylabel="Error (simulated)")
fig.legend(loc="outside upper center", ncols=2, frameon=False)
plt.show()

# %%
check("12.4", error_mrp)

# %% [markdown] tags=["solution"]
# The states with few respondents gain most, since they borrow most from the others. MRP corrects
# only for what is in both the survey and the census. If the president's admirers were keener to
# answer than other people with the same education, that bias would remain.

# %% [markdown]
# ### Task 12.5
#
# A quantity computes draw by draw, so `(states > 50).sum()` counts the states that rate her above
# 50 in each draw. Give its posterior mean, `states_won`. **Interpret:** why not count the states
# whose estimate is above 50?

# %% tags=["solution"]
won = (states > 50).sum()
states_won = won.summary()["mean"].item()
print(won)

# %%
check("12.5", states_won)

# %% [markdown] tags=["solution"]
# The estimates are shrunk toward the middle, so they differ less than the states really do, and
# counting them treats a state at 50.1 as certain. The draws keep both the spread and the doubt.
