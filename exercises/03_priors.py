# %% [markdown]
# # 3. Where priors come from, and whether they matter
#
# A referee asks: "Why this prior, and would another change your result?" There are three good
# replies: we asked people who know, we learned it from similar cases, and we tried others.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import optimize

import stanmodels as stm
from stanmodels.course import check, hint

SEED = 1

# %% [markdown]
# ## Ask people who know
#
# How much does a doorstep visit raise a voter's rating of a candidate, on a scale from 0 to 100?
# Few experts think in standard deviations, but most can give a range. **Eliciting** a prior means
# finding the distribution that matches such a statement, and then reading its consequences back to
# the expert. Our two experts are invented.
#
# ### Task 3.1
#
# A campaign manager is 90% sure that the effect lies between 2 and 10 points. Find the normal prior
# with those equal tails. Give its `manager_sd`, and the probability `p_backfire` that it puts on a
# negative effect.

# %% tags=["solution"]
manager = stm.Normal.from_interval(2, 10, probability=0.9)
manager_sd, p_backfire = manager.sd, manager.cdf(0)
print(f"{manager}: a visit backfires with probability {p_backfire:.4f}")

# %%
check("3.1", manager_sd, p_backfire)

# %% [markdown]
# ### Task 3.2
#
# A researcher's prior is Normal(0, 1.5). Pool the two with equal weights, by `stm.pool`. The linear
# pool averages the densities; the logarithmic pool takes their geometric mean. Give `linear_sd` and
# `logarithmic_sd`. **Interpret:** which one shows that the experts disagree?

# %% tags=["solution"]
experts = [manager, stm.Normal(0, 1.5)]
linear, logarithmic = stm.pool(experts), stm.pool(experts, method="logarithmic")
linear_sd, logarithmic_sd = linear.sd, logarithmic.sd
print(linear, logarithmic)

# %%
check("3.2", linear_sd, logarithmic_sd)

# %% [markdown] tags=["solution"]
# The linear pool is wider than either expert's prior, as it counts the distance between them as
# uncertainty. The logarithmic pool keeps only what both find plausible, and sounds confident.

# %% [markdown]
# ## Learn from similar cases
#
# Here are small **simulated** polls of a party's support in 40 districts. A district with ten
# respondents says little about itself, but together the districts show what support is usual.
# **Empirical Bayes** picks the prior under which all the observed counts are most probable. Each
# count's probability, averaged over the prior, is its *marginal likelihood*.

# %%
world = np.random.default_rng(303)  # keep this seed: the checks expect these data
districts = pd.DataFrame({"truth": world.beta(9, 15, 40), "asked": world.integers(8, 60, 40)})
districts["yes"] = world.binomial(districts["asked"], districts["truth"])


def polls_under(prior):
    counts = zip(districts["yes"], districts["asked"], strict=True)
    return [stm.proportion(yes, asked, prior=prior) for yes, asked in counts]


def log_evidence(prior):
    return sum(poll.marginal_likelihood().log for poll in polls_under(prior))


print(log_evidence(stm.Beta(1, 1)), log_evidence(stm.Beta(4, 6)))

# %% [markdown]
# ### Task 3.3
#
# Find the Beta prior that maximises `log_evidence`, for instance with `optimize.minimize`. Give its
# `prior_mean` and its `prior_worth`, $\alpha + \beta$.

# %% tags=["solution"]
best = optimize.minimize(lambda logs: -log_evidence(stm.Beta(*np.exp(logs))), x0=[1, 1])
learned = stm.Beta(*np.exp(best.x))
prior_mean, prior_worth = learned.mean, learned.alpha + learned.beta
print(learned)

# %%
check("3.3", prior_mean, prior_worth)

# %% [markdown]
# ### Task 3.4
#
# As the data are simulated, we know the `truth`. Find the root mean squared error of the raw shares
# (`error_raw`) and of the posterior means under your prior (`error_shrunk`). **Interpret:** which
# districts move most, and what uncertainty does empirical Bayes leave out?

# %% tags=["solution"]
raw = districts["yes"] / districts["asked"]
shrunk = np.array([poll.mean for poll in polls_under(learned)])
error_raw = np.sqrt(np.mean((raw - districts["truth"]) ** 2))
error_shrunk = np.sqrt(np.mean((shrunk - districts["truth"]) ** 2))
print(f"{error_raw:.3f} and {error_shrunk:.3f}")

fig, ax = plt.subplots(figsize=(7, 3), layout="constrained")
ax.vlines(districts["asked"], raw, shrunk, color="0.7")
ax.plot(districts["asked"], raw, "o", color="0.4", fillstyle="none", label="Raw share")
ax.plot(districts["asked"], shrunk, "k.", label="Posterior mean")
ax.axhline(prior_mean, color="black", linestyle="--", linewidth=0.8, label="Prior mean")
ax.set(xlabel="Respondents", ylabel="Support (simulated)")
fig.legend(loc="outside upper center", ncols=3, frameon=False)
plt.show()

# %%
check("3.4", error_raw, error_shrunk)

# %% [markdown] tags=["solution"]
# Small polls with extreme shares move most, and the estimates improve on the whole, though not in
# every district. But we have treated an estimated prior as known, so the intervals tend to be too
# narrow. A hierarchical model, as in notebook 9, carries that uncertainty along.

# %% [markdown]
# ## Try others
#
# Now the doorstep experiment is run, on 120 **simulated** voters. For simplicity we take the
# ratings' standard deviation, 15, as known. The first fit has a wide prior on the effect.

# %%
world = np.random.default_rng(304)
voters = pd.DataFrame({"visit": np.tile([0, 1], 60)})
voters["rating"] = world.normal(50 + 4 * voters["visit"], 15)

priors = {"Intercept": stm.Normal(50, 20), "visit": stm.Normal(0, 20), "sigma": 15}
fit = stm.fit("rating ~ visit", voters, "normal", priors=priors, engine="embedded", seed=SEED)
print(fit)

# %% [markdown]
# ### Task 3.5
#
# Use `fit.sensitivity` to refit under each expert's prior for `visit`. Give the effect's posterior
# means, `effect_manager` and `effect_researcher`. **Interpret:** write your reply to the referee.

# %% tags=["solution"]
alternatives = {"manager": {"visit": manager}, "researcher": {"visit": stm.Normal(0, 1.5)}}
effects = fit.sensitivity(alternatives).summary().loc["visit"]
effect_manager, effect_researcher = effects.loc[["manager", "researcher"], "mean"]
effects.round(2)

# %%
check("3.5", effect_manager, effect_researcher)

# %% [markdown] tags=["solution"]
# "The experiment is too small to settle the dispute. Under the manager's prior the 95% interval
# excludes zero, and under the researcher's it does not. We report both." Choose the alternatives
# before you see the results, and include one that a critic would hold.

# %% [markdown]
# ## When you would rather not say
#
# A flat prior looks neutral, but what is flat for a probability is not flat for its log odds.
# **Jeffreys' prior** follows a rule that gives the same answer on every scale. For a proportion it
# is `stm.Beta.jeffreys()`. The **reference prior** lets the data matter as much as they can. For a
# normal regression it is `stm.reference_prior()`, and its intervals are those of least squares.
#
# ### Task 3.6
#
# None of 12 respondents supports a party. Give the posterior mean of its support under the uniform
# prior, `mean_uniform`, and under Jeffreys', `mean_jeffreys`. Then fit the doorstep experiment with
# the reference prior, and give the effect's posterior mean, `effect_reference`.

# %% tags=["solution"]
mean_uniform = stm.proportion(0, 12).mean
mean_jeffreys = stm.proportion(0, 12, stm.Beta.jeffreys()).mean
effect_reference = fit.update(priors=stm.reference_prior()).summary().loc["visit", "mean"]
print(f"{mean_uniform:.4f}, {mean_jeffreys:.4f} and {effect_reference:.2f}")

# %%
check("3.6", mean_uniform, mean_jeffreys, effect_reference)

# %% [markdown]
# Often you know a little, such as a range or an average. The **maximum-entropy prior** is the most
# spread-out distribution that agrees with it, and so adds no claim of its own.
#
# ### Task 3.7
#
# A party official will say only that a visit gains between 0 and 15 points, and 4 on average. Use
# `stm.maximum_entropy` to give the probability `p_over_ten` that she gains more than 10.

# %% tags=["solution"]
official = stm.maximum_entropy(lower=0, upper=15, mean=4)
p_over_ten = 1 - official.cdf(10)
print(f"{official}: {p_over_ten:.4f}")

# %%
check("3.7", p_over_ten)

# %% [markdown]
# ## Let the data choose an expert, and then act
#
# A pool blends the experts into one opinion that neither holds. A **mixture** says that one of them
# is right, and lets the data say which. Its posterior can keep two peaks.

# %%
split = stm.Mixture([stm.Normal(6, 2.43), stm.Normal(0, 1.5)])
mixed = fit.update(priors=priors | {"visit": split})
mixed.plot("prior_posterior", "visit")

# %% [markdown]
# A posterior is no decision yet. For that you need a **loss** for each action and each value of the
# effect. The best action has the least loss on average over the posterior.
#
# ### Task 3.8
#
# A canvassing campaign costs as much as 4 points of rating are worth. So canvassing loses 4 less
# the effect, and staying at home loses nothing. Use `stm.decide` on the draws of `visit` in `mixed`
# to give the expected loss of canvassing, `loss_canvass`, and the probability `p_pays` that it is
# the better action. **Interpret:** should the party canvass?


# %% tags=["solution"]
def loss(action, effect):
    return 4 - effect if action == "canvass" else 0


decision = stm.decide(mixed.draws()["visit"], ["canvass", "stay at home"], loss)
loss_canvass, p_pays = decision.table.loc["canvass", ["expected_loss", "p_best"]]
print(decision)

# %%
check("3.8", loss_canvass, p_pays)

# %% [markdown] tags=["solution"]
# Yes, since its expected loss is below zero, although it fails to pay about one time in three. A
# decision needs no significant effect. It needs a loss, and with a higher cost the same posterior
# would keep the canvassers at home.
