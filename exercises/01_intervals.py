# %% [markdown]
# # 1. Confidence and credible intervals
#
# A new party needs 5% of the vote to enter parliament. In an invented poll of 120 voters, 3 support
# it. Can the party be written off? And what does "95%" promise when we put an interval around its
# support, $\theta$?
#
# **How the course works.** Run the cells from the top. In each task, replace `...` with your
# answer, adding whatever code you need, and run the `check` beneath it. Give shares and
# probabilities between 0 and 1, unrounded. If you are stuck, run `hint("1.1")`. The checks allow
# for simulation error, so any `SEED` will do. Questions marked **Interpret** are answered in words.

# %%
import matplotlib.pyplot as plt
import numpy as np

import stanmodels as stm
from stanmodels.course import check, hint

SEED = 1
rng = np.random.default_rng(SEED)
supporters, n = 3, 120

# %% [markdown]
# ## A promise about a procedure
#
# To a frequentist, $\theta$ is fixed and the poll is random. A 95% confidence interval is a recipe
# that should catch $\theta$ in 95% of all the polls we might have drawn. The usual recipe, Wald's,
# starts from the sample share $\hat\theta$:
#
# $$\hat\theta \pm 1.96 \sqrt{\hat\theta (1 - \hat\theta) / n}$$
#
# ### Task 1.1
#
# Compute the Wald interval's `lower` and `upper` ends, just as the formula gives them.
# **Interpret:** what is odd about it?


# %% tags=["solution"]
def wald(count):
    share = count / n
    margin = 1.96 * np.sqrt(share * (1 - share) / n)
    return share - margin, share + margin


lower, upper = wald(supporters)
print(f"{lower:.4f} to {upper:.4f}")

# %%
check("1.1", lower, upper)

# %% [markdown] tags=["solution"]
# The interval includes negative support, although we have met three supporters. The recipe rests on
# a normal approximation, which is poor for so few successes.

# %% [markdown]
# ### Task 1.2
#
# Suppose that a recipe does keep its 95% promise, and gives 1% to 7% for our poll. Set `claim` to
# the letter, in quotes, of the statement that follows from this alone.
#
# - **a.** Given this poll, $\theta$ lies between 1% and 7% with probability 0.95.
# - **b.** In 95% of future polls, the sample share will lie between 1% and 7%.
# - **c.** Of the intervals from many such polls, 95% will contain $\theta$.

# %% tags=["solution"]
claim = "c"  # The probability belongs to the recipe. This one interval contains theta or does not.

# %%
check("1.2", claim)

# %% [markdown]
# ### Task 1.3
#
# Does Wald's recipe keep its promise here? Let the true support be 3%. Simulate 50,000 polls of 120
# voters, and find the `coverage`: the share of their intervals that contain 0.03.

# %% tags=["solution"]
lows, highs = wald(rng.binomial(n, 0.03, size=50_000))
caught = (lows <= 0.03) & (highs >= 0.03)
coverage = caught.mean()
print(f"Coverage: {coverage:.3f}")

fig, ax = plt.subplots(figsize=(7, 2.5), layout="constrained")
ax.vlines(range(60), lows[:60], highs[:60], colors=np.where(caught[:60], "0.6", "black"))
ax.plot(range(60), (lows[:60] + highs[:60]) / 2, "k.", markersize=3)
ax.axhline(0.03, color="black", linestyle="--", linewidth=0.8)
ax.set(xlabel="Simulated poll", ylabel="Support", title="The black intervals miss the truth")
plt.show()

# %%
check("1.3", coverage)

# %% [markdown]
# ## A statement about the party
#
# A Bayesian holds the poll fixed, and describes what is unknown about $\theta$ by a distribution.
# The **posterior** is proportional to the **prior** times the likelihood. Any range that holds 95%
# of it is a credible interval. Two are in common use: one cuts 2.5% from each tail, and the highest
# posterior density (HPD) interval is the shortest. Here the prior is uniform.

# %%
poll = stm.proportion(supporters, n, prior=stm.Beta(1, 1))
poll.plot()

# %% [markdown]
# ### Task 1.4
#
# Find the upper end of the 95% interval with equal tails (`tails_upper`), that of the HPD interval
# (`hpd_upper`), and the probability that support exceeds 5% (`p_enters`). `help(poll)` lists what a
# poll can do. **Interpret:** why do the intervals differ, and what would you tell a journalist?

# %% tags=["solution"]
tails_upper = poll.interval(0.95)[1]
hpd_upper = poll.hpd(0.95)[1]
p_enters = poll.probability("theta > 0.05")
print(f"Upper ends {tails_upper:.4f} and {hpd_upper:.4f}; probability {p_enters:.3f}")

# %%
check("1.4", tails_upper, hpd_upper, p_enters)

# %% [markdown] tags=["solution"]
# The posterior has a long right tail, so the shortest interval sits further left. Going by this
# poll and a uniform prior, the party has about one chance in seven of being above the threshold:
# unlikely, but too early to write it off. A confidence interval cannot give that number.

# %% [markdown]
# ### Task 1.5
#
# The credible interval makes a promise too. Simulate 2,000,000 parties, each with its own support
# and one poll of 120. Keep those whose poll found exactly 3 supporters. What share of them have a
# true support inside `poll.interval(0.95)`?
#
# Do it with support drawn from our prior, Beta(1, 1), for `inside_if_right`. Then draw it from
# Beta(10, 90), a world in which new parties get about 10%, for `inside_if_wrong`. Use the same
# interval both times. **Interpret:** on what does each kind of interval condition?


# %% tags=["solution"]
def share_inside(alpha, beta):
    support = rng.beta(alpha, beta, size=2_000_000)
    like_ours = support[rng.binomial(n, support) == supporters]
    low, high = poll.interval(0.95)
    return np.mean((low < like_ours) & (like_ours < high))


inside_if_right, inside_if_wrong = share_inside(1, 1), share_inside(10, 90)
print(f"{inside_if_right:.3f} and {inside_if_wrong:.3f}")

# %%
check("1.5", inside_if_right, inside_if_wrong)

# %% [markdown] tags=["solution"]
# Confidence fixes the parameter and averages over data. Credibility fixes the data and averages
# over parameters, weighted by the prior. Its promise is exact even for three supporters, but it is
# only as good as the prior. The next two notebooks are about choosing one.
