# %% [markdown]
# # 6. Regression and an election forecast
#
# Will the government keep its majority? A well-known model of German federal elections predicts
# the governing parties' `vote` from their long-term `partisanship`, the chancellor's `popularity`
# (all in percent), and the number of the `term` that they are serving. It rests on 13 elections,
# too few for large-sample approximations.
#
# Our 13 elections are **simulated**, from the rounded estimates in the lecture "Baby Bayes" by
# Gschwend, Rittmann and Semenova (2022). The results below say nothing about real elections.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import stanmodels as stm
from stanmodels.course import check, hint

SEED = 1
rng = np.random.default_rng(SEED)

world = np.random.default_rng(606)  # keep this seed: the checks expect these data
elections = pd.DataFrame(
    {
        "partisanship": world.normal(52, 4, 13),
        "popularity": world.normal(55, 10, 13),
        "term": [1, 2, 3, 4, 1, 1, 2, 3, 1, 2, 3, 4, 5],
    }
)
elections["vote"] = world.normal(-6.55 + elections @ [0.76, 0.39, -1.5], 1.46)
elections.round(1)

# %% [markdown]
# ## The model
#
# $$\text{vote}_i \sim N(x_i'\beta, \sigma^2)$$
#
# We use the textbook's diffuse priors: flat on $\beta$, and an inverse gamma with tiny parameters
# on $\sigma^2$. The posterior then centres on the least squares estimates. (Without `priors=`,
# `stm.fit` chooses weakly informative ones, which are a better habit.) A Gibbs sampler suits this
# model, as both $\beta$ given $\sigma^2$ and $\sigma^2$ given $\beta$ have known distributions.

# %%
formula = "vote ~ partisanship + popularity + term"
diffuse = {
    "Intercept": stm.Flat(),
    "coefficients": stm.Flat(),
    "sigma2": stm.InverseGamma(0.0005, 0.0005),
}
settings = {"method": "gibbs", "draws": 10_000, "engine": "embedded", "seed": SEED}

# %% [markdown]
# ### Task 6.1
#
# Fit the `"normal"` family with these priors and `**settings`, and read the verdict on convergence.
# Give the posterior mean and standard deviation of partisanship's coefficient (`slope`,
# `slope_sd`). **Interpret:** the latter is 13% above the least squares standard error. Why?

# %% tags=["solution"]
fit = stm.fit(formula, elections, "normal", priors=diffuse, **settings)
slope, slope_sd = fit.summary().loc["partisanship", ["mean", "sd"]]
print(fit)

# %%
check("6.1", slope, slope_sd)

# %% [markdown] tags=["solution"]
# The standard error plugs in one estimate of $\sigma$, while the posterior averages over all that
# are plausible. That gives a t distribution with $13 - 4 = 9$ degrees of freedom, whose standard
# deviation is $\sqrt{9/7}$ times its scale.

# %% [markdown]
# ### Task 6.2
#
# Any statement about the parameters has a probability: the share of draws in which it is true. Find
# `p_between`, that partisanship's coefficient lies between 0.56 and 0.96. Then find `p_offsets`,
# that four more points of popularity more than make up for one more term in office.

# %% tags=["solution"]
p_between = fit.probability("0.56 < partisanship < 0.96")
p_offsets = fit.probability("4 * popularity + term > 0")
print(f"{p_between:.3f} and {p_offsets:.3f}")

# %%
check("6.2", p_between, p_offsets)

# %% [markdown]
# ## The next election
#
# The *expected* vote, $x'\beta$, is the average over many elections like the coming one. A
# *forecast* is about that one election, with its own surprises.

# %%
coming = pd.DataFrame({"partisanship": [52], "popularity": [56], "term": [2]})

# %% [markdown]
# ### Task 6.3
#
# Use `fit.expected(over=coming)` and `fit.forecast(coming)`. Give the widths of their 95% intervals
# with equal tails, `width_expected` and `width_forecast`. **Interpret:** which would shrink toward
# zero with thousands of past elections?

# %% tags=["solution"]
expected, forecast = fit.expected(over=coming), fit.forecast(coming)
votes = {"Expected vote": expected.draws().iloc[:, 0], "Forecast": forecast.draws().iloc[:, 0]}
width_expected, width_forecast = (x.quantile(0.975) - x.quantile(0.025) for x in votes.values())

fig, ax = plt.subplots(figsize=(6, 2.8), layout="constrained")
for (label, draws), colour in zip(votes.items(), ["0.6", "black"], strict=True):
    ax.hist(draws, np.linspace(44, 60, 90), density=True, histtype="step", ec=colour, label=label)
ax.axvline(50, color="black", linestyle="--", linewidth=0.8)
ax.set(xlabel="Government's vote (%, simulated data)", ylabel="Density")
ax.legend(frameon=False)
plt.show()

# %%
check("6.3", width_expected, width_forecast)

# %% [markdown] tags=["solution"]
# Only the expected vote's. More data teach us $\beta$ and $\sigma$, but the next election will
# still miss the regression line by about $\sigma$.

# %% [markdown]
# ### Task 6.4
#
# Find `p_majority`, the probability that the government wins more than 50% in the coming election.

# %% tags=["solution"]
p_majority = forecast.probability("value > 50")
print(p_majority)

# %%
check("6.4", p_majority)

# %% [markdown]
# ### Task 6.5
#
# Months ahead, the chancellor's popularity on election day is unknown too. Let it be normal with
# mean 56 and standard deviation 8. Build the forecast yourself from `fit.draws()`: for each draw,
# simulate a popularity and then a vote. Give the new probability of a majority, `p_early`.
# **Interpret:** what uncertainty is still left out?

# %% tags=["solution"]
draws = fit.draws()
popularity = rng.normal(56, 8, len(draws))
line = draws["Intercept"] + 52 * draws["partisanship"] + 2 * draws["term"]
early = rng.normal(line + popularity * draws["popularity"], draws["sigma"])
p_early = np.mean(early > 50)
print(f"{p_early:.3f}")

# %%
check("6.5", p_early)

# %% [markdown] tags=["solution"]
# That about the model. We assume that these three predictors are the right ones, that their effects
# are linear, and that the next election follows the same rules as the last 13. That holds in our
# simulation. In a changing party system it may well be the largest error of all.
