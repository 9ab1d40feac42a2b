# %% [markdown]
# # 2. A poll and its prior
#
# Suppose that an early Florida poll finds 279 of 509 two-party voters for Biden. A model built on
# past elections predicts 49.1% for him, with a standard error of 2.2 points. Who is ahead? We need
# not choose between the two sources: Bayes' rule says how much each should count.
#
# The figures come from the lecture "Baby Bayes" by Gschwend, Rittmann and Semenova (2022).

# %%
import matplotlib.pyplot as plt
import numpy as np

import stanmodels as stm
from stanmodels.course import check, hint

SEED = 1
biden, n = 279, 509

# %% [markdown]
# ### Task 2.1
#
# Start with the poll alone. With Biden's share $\theta$, its likelihood is proportional to
# $\theta^{279} (1 - \theta)^{230}$. Find the maximum likelihood `estimate` and its
# `standard_error`.

# %% tags=["solution"]
estimate = biden / n
standard_error = np.sqrt(estimate * (1 - estimate) / n)
print(f"{estimate:.3f} ({standard_error:.3f})")

# %%
check("2.1", estimate, standard_error)

# %% [markdown]
# ## The prediction as an earlier poll
#
# A Beta($\alpha$, $\beta$) density is proportional to $\theta^{\alpha-1} (1 - \theta)^{\beta-1}$.
# It has the likelihood's form, so multiplying the two only adds exponents. The posterior is again a
# Beta, with the successes added to $\alpha$ and the failures to $\beta$. Such a prior is called
# **conjugate**, and acts like an earlier poll of $\alpha + \beta$ people. Its mean and variance are
#
# $$m = \frac{\alpha}{\alpha + \beta}, \qquad s^2 = \frac{m (1 - m)}{\alpha + \beta + 1}.$$
#
# ### Task 2.2
#
# Solve for the `alpha` and `beta` that match the model's prediction. Compare yours with
# `stm.Beta.from_moments`. **Interpret:** how many respondents is the model worth?

# %% tags=["solution"]
worth = 0.491 * (1 - 0.491) / 0.022**2 - 1
alpha, beta = 0.491 * worth, (1 - 0.491) * worth
prior = stm.Beta.from_moments(mean=0.491, sd=0.022)
print(f"{alpha:.1f} + {beta:.1f} = {worth:.1f}; {prior}")

# %%
check("2.2", alpha, beta)

# %% [markdown] tags=["solution"]
# About 515, almost exactly the size of the poll. That is no surprise: their standard errors agree.

# %% [markdown]
# ### Task 2.3
#
# Combine prior and data with `stm.proportion`. Call the result `poll`, and plot it. Find the
# `posterior_mean` and the 95% HPD interval (`lower`, `upper`). The mean is a weighted average of
# the poll's share and the prior's mean: what is the `poll_weight`?

# %% tags=["solution"]
poll = stm.proportion(biden, n, prior=prior)
posterior_mean = poll.mean
lower, upper = poll.hpd(0.95)
poll_weight = n / (n + worth)
print(poll)
poll.plot()

# %%
check("2.3", posterior_mean, lower, upper, poll_weight)

# %% [markdown]
# ### Task 2.4
#
# Find the probability that Biden leads under a uniform prior (`p_uniform`) and under the model's
# (`p_informed`). Then get the latter as you will have to for harder models: draw from the posterior
# with Stan, by `poll.sample(engine="embedded", seed=SEED)`, and count (`p_simulated`).
# **Interpret:** the informed posterior is narrower. Why is it less sure of the leader?

# %% tags=["solution"]
p_uniform = stm.proportion(biden, n).probability("theta > 0.5")
p_informed = poll.probability("theta > 0.5")
p_simulated = (poll.sample(engine="embedded", seed=SEED)["theta"] > 0.5).mean()
print(f"{p_uniform:.3f}, {p_informed:.3f}, {p_simulated:.3f}")
print(poll.stan_code)

# %%
check("2.4", p_uniform, p_informed, p_simulated)

# %% [markdown] tags=["solution"]
# The prior pulls the centre toward one half by more than it shrinks the spread. More information
# can make a question more open. Both numbers take the poll for a simple random sample of those who
# will vote; non-response and late swings would add to the uncertainty.

# %% [markdown]
# ### Task 2.5
#
# When do data overrule a prior? Keep the model's prior, and imagine polls of 6, 30, 90 and 450
# people, each with two thirds for Biden. Plot the four posteriors. Give the posterior means for the
# smallest and the largest poll (`mean_6`, `mean_450`). What `size_needed` would give a poll 90% of
# the weight?

# %% tags=["solution"]
imagined = {size: stm.proportion(2 * size // 3, size, prior=prior) for size in (6, 30, 90, 450)}
mean_6, mean_450 = imagined[6].mean, imagined[450].mean
size_needed = 9 * worth  # solves size / (size + worth) = 0.9

fig, axes = plt.subplots(2, 2, figsize=(8, 5), layout="constrained")
for ax, (size, result) in zip(axes.flat, imagined.items(), strict=True):
    result.plot(ax=ax)
    ax.set(title=f"n = {size}", xlim=(0.3, 0.9), ylim=(0, 42))
plt.show()

# %%
check("2.5", mean_6, mean_450, size_needed)

# %% [markdown]
# ### Task 2.6
#
# Back to the poll of 509 and its informed prior. A newspaper will ask 1,000 more voters tomorrow.
# Find the probability `p_headline` that more than 500 of them choose Biden.
# **Interpret:** why is it lower than the probability that he leads?

# %% tags=["solution"]
p_headline = poll.predictive(1000).loc[501:].sum()
print(f"{p_headline:.3f}")

# %%
check("2.6", p_headline)

# %% [markdown] tags=["solution"]
# The **posterior predictive** distribution adds the new poll's sampling error to our uncertainty
# about $\theta$. Even if Biden leads, a poll can show him behind.
