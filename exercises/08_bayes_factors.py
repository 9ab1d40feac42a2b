# %% [markdown]
# # 8. Bayes factors and Lindley's paradox
#
# Can a "significant" result be evidence *for* the null hypothesis? A model's **marginal
# likelihood** is the probability that it gave to the data before seeing them: the likelihood,
# averaged over the prior. The **Bayes factor** is the ratio of two of them, and
#
# $$\text{posterior odds} = \text{Bayes factor} \times \text{prior odds}.$$
#
# A model that spreads its bets over many outcomes has little left for the one that occurs. All
# logarithms here are natural.

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import stanmodels as stm
from stanmodels.course import check, hint

SEED = 1

# %% [markdown]
# ## Is Florida tied?
#
# The poll of notebook 2 found 279 of 509 voters for Biden. One model says that the race is tied,
# $\theta = 0.5$. The other says that it is open, with a uniform prior on $\theta$.
#
# ### Task 8.1
#
# Give the two-sided `p_value` of a tie, from `stats.binomtest`, and the Bayes factor `for_tie`
# against the open race (not its log). A result of `stm.proportion` has a `marginal_likelihood()`.


# %% tags=["solution"]
def tie_against(prior, successes=279, trials=509):
    open_race = stm.proportion(successes, trials, prior=prior).marginal_likelihood().log
    return np.exp(stats.binom.logpmf(successes, trials, 0.5) - open_race)


p_value = stats.binomtest(279, 509).pvalue
for_tie = tie_against(stm.Beta(1, 1))
print(f"p = {p_value:.3f}; Bayes factor for a tie {for_tie:.2f}")

# %%
check("8.1", p_value, for_tie)

# %% [markdown]
# ### Task 8.2
#
# Nobody thinks 95% for Biden as likely as 52%. Give the open race a Beta(50, 50) prior, and find
# the Bayes factor `for_tie_realistic`. If a tie had prior probability 0.2, what is its posterior
# probability `p_tie`? **Interpret:** why did the evidence change sides?

# %% tags=["solution"]
for_tie_realistic = tie_against(stm.Beta(50, 50))
odds = for_tie_realistic * 0.2 / 0.8
p_tie = odds / (1 + odds)
print(f"{for_tie_realistic:.2f} and {p_tie:.3f}")

# %%
check("8.2", for_tie_realistic, p_tie)

# %% [markdown] tags=["solution"]
# The uniform prior wasted most of its probability on landslides. The realistic one predicted a
# close poll, and is rewarded. A Bayes factor compares predictions, so each prior is part of the
# hypothesis. Neither factor is far from 1: this poll says little about an exact tie.

# %% [markdown]
# ### Task 8.3
#
# Imagine polls of $n$ = 100, 10,000 and 1,000,000 voters, each with $n/2 + \sqrt{n}$ for Biden. All
# lie two standard errors from a tie, so their p-values are near 0.05. With the uniform prior, give
# the Bayes factors for a tie in the smallest and the largest (`for_tie_small`, `for_tie_huge`).
# **Interpret:** this is Lindley's paradox. Which of the two measures is wrong?

# %% tags=["solution"]
sizes = [root**2 for root in (10, 30, 100, 300, 1000)]
factors = [tie_against(stm.Beta(1, 1), n // 2 + round(n**0.5), n) for n in sizes]
for_tie_small, for_tie_huge = factors[0], factors[-1]

fig, ax = plt.subplots(figsize=(5, 3), layout="constrained")
ax.loglog(sizes, factors, "ko-")
ax.set(xlabel="Respondents", ylabel="Bayes factor for a tie", title="Every poll has z = 2")
plt.show()

# %%
check("8.3", for_tie_small, for_tie_huge)

# %% [markdown] tags=["solution"]
# Neither: they answer different questions. A share of 50.1% in a million is somewhat unusual under
# a tie, which is all that the p-value says. It is far more unusual if any share was possible. At a
# fixed p-value, the evidence for the null grows with $\sqrt{n}$.

# %% [markdown]
# ## Does education predict the vote?
#
# Regressions seldom have a marginal likelihood in closed form. `stm.bayes_factor` estimates it from
# the draws, by bridge sampling, and reports its Monte Carlo error. We use the 1996 American
# National Election Study, where `vote` is 1 for Dole and `educ` has seven steps.

# %%
anes = stm.datasets.load("anes96")
anes["schooling"] = anes["educ"] - 4.5  # centred, so that both models' intercepts mean the same


def logit(formula, **slopes):
    priors = {"Intercept": stm.Normal(0, 1.5), **slopes}
    return stm.fit(formula, anes, "logit", priors=priors, engine="embedded", seed=SEED)


null = logit("vote ~ 1")

# %% [markdown]
# ### Task 8.4
#
# Fit `vote ~ schooling` with a Normal(0, 0.2) prior on the slope. Give the log Bayes factor for it
# against the null (`log_factor`), and the posterior probability of a positive slope (`p_positive`).

# %% tags=["solution"]
modest = logit("vote ~ schooling", schooling=stm.Normal(0, 0.2))
evidence = stm.bayes_factor(modest, null)
log_factor, p_positive = evidence.log, modest.probability("schooling > 0")
print(evidence)
modest.plot("prior_posterior", "schooling")

# %%
check("8.4", log_factor, p_positive)

# %% [markdown]
# ### Task 8.5
#
# A colleague wants to "let the data speak" with a prior standard deviation of 10, or better 100.
# Give the log Bayes factors against the null, `log_factor_10` and `log_factor_100`, and the slope's
# posterior mean under the widest prior, `slope_100`. Put the models side by side with
# `stm.compare`. **Interpret:** what would you report?

# %% tags=["solution"]
wide = {sd: logit("vote ~ schooling", schooling=stm.Normal(0, sd)) for sd in (10, 100)}
table = stm.compare({"Null": null, "SD 0.2": modest, "SD 10": wide[10], "SD 100": wide[100]})
log_factor_10, log_factor_100 = table.loc[["SD 10", "SD 100"], "log_bayes_factor"]
slope_100 = wide[100].summary().loc["schooling", "mean"]
table[["log_bayes_factor", "log_bayes_factor_se", "elpd_diff", "elpd_diff_se"]].round(3)

# %%
check("8.5", log_factor_10, log_factor_100, slope_100)

# %% [markdown] tags=["solution"]
# The estimate hardly moves, and neither does `elpd_diff`, which scores predictions of left-out
# respondents. But each tenfold widening divides the Bayes factor by ten, so a vague enough prior
# "proves" any null, and a flat prior has no marginal likelihood at all. Report the estimate, a
# prior scale that you can defend, and the Bayes factor for a range of scales around it.
