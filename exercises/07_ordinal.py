# %% [markdown]
# # 7. Ordinal outcomes: quantities and checks
#
# How closely does party identification follow ideology? We use 944 respondents of the 1996
# [American National Election Study](https://electionstudies.org). `PID` runs from 0 (strong
# Democrat) through 3 (independent) to 6 (strong Republican), `selfLR` from 1 (extremely liberal) to
# 7 (extremely conservative), and `educ` from 1 to 7.
#
# The answers are ordered, but their distances are unknown. The **ordered logit** imagines a
# continuous leaning, $x'\beta$ plus logistic noise, which thresholds $\tau$ cut into categories:
#
# $$P(y \le r) = F(\tau_r - x'\beta), \qquad F(z) = 1 / (1 + e^{-z}).$$
#
# A positive coefficient moves people toward higher categories. The thresholds take the place of an
# intercept.

# %%
import numpy as np
from scipy.special import expit

import stanmodels as stm
from stanmodels.course import check, hint

SEED = 1
anes = stm.datasets.load("anes96")
fit = stm.fit("PID ~ selfLR + age + educ", anes, "ordered_logit", engine="embedded", seed=SEED)
print(fit)
fit.plot("latent")

# %% [markdown]
# ### Task 7.1
#
# One step to the right multiplies the odds of being above any threshold by $e^\beta$. Give the
# posterior mean of that `odds_ratio` for `selfLR`. Also give `p_older_democratic`, the probability
# that older people lean more Democratic than younger ones of the same ideology and education.

# %% tags=["solution"]
draws = fit.draws()
odds_ratio = np.exp(draws["selfLR"]).mean()
p_older_democratic = fit.probability("age < 0")
print(f"{odds_ratio:.2f} and {p_older_democratic:.2f}")

# %%
check("7.1", odds_ratio, p_older_democratic)

# %% [markdown]
# ### Task 7.2
#
# Readers think in probabilities. Take a moderate (`selfLR` 4) aged 40, with `educ` 5. From
# `fit.draws()` and the formula above, compute the posterior mean probability `p_weak_democrat` that
# her `PID` is 1. `expit` is $F$, and the column `"0|1"` is the threshold between 0 and 1. Compare
# your result with `fit.predict`.

# %% tags=["solution"]
leaning = 4 * draws["selfLR"] + 40 * draws["age"] + 5 * draws["educ"]
p_weak_democrat = (expit(draws["1|2"] - leaning) - expit(draws["0|1"] - leaning)).mean()
print(f"{p_weak_democrat:.3f}")
fit.predict({"selfLR": 4, "age": 40, "educ": 5}).round(3)

# %%
check("7.2", p_weak_democrat)

# %% [markdown]
# ## Quantities of interest
#
# To show one variable's part, set it to chosen values and leave the rest as they are. Each curve
# below averages the probabilities over all respondents.

# %%
fit.expected(at={"selfLR": range(1, 8)}).plot()

# %% [markdown]
# ### Task 7.3
#
# A **first difference** is the change in a probability between two scenarios. Move `educ` from 1 to
# 7 with `fit.first_difference`. Give the mean change in the probability of being a strong
# Republican, averaged over the observed respondents (`change_observed`), and for one typical
# respondent with average age and ideology (`change_typical`). **Interpret:** why do they differ,
# and is either the effect of education? (A summary's categories are text, such as `"6"`.)

# %% tags=["solution"]
observed = fit.first_difference("educ", 1, 7, over="observed")
typical = fit.first_difference("educ", 1, 7, over="typical")
change_observed, change_typical = (x.summary().loc["6", "mean"] for x in (observed, typical))
print(f"{change_observed:.3f} and {change_typical:.3f}")
observed.plot()

# %%
check("7.3", change_observed, change_typical)

# %% [markdown] tags=["solution"]
# The model is not linear, so the average of the changes is not the change at the average. The
# typical respondent is a moderate, far from the top category; conservatives are near it and move
# more. Neither is causal: education was not assigned, and may itself shape the ideology that we
# hold fixed.

# %% [markdown]
# ## Does the model fit?
#
# A **posterior predictive check** simulates the survey again from the fitted model. If the real
# data would stand out among the simulated sets, the model misses something.

# %%
replicas = fit.check()
replicas.plot("levels")

# %% [markdown]
# ### Task 7.4
#
# Of the respondents, 21% are strong Democrats. From `replicas.levels()`, give the share predicted
# for the average case over draws (`share_average_case`) and for every case (`share_every_case`).
# **Interpret:** does the first one's miss count against the model?

# %% tags=["solution"]
predicted = replicas.levels()["predicted"]
share_average_case = predicted["average case, over draws", "0"]
share_every_case = predicted["every case, over draws", "0"]
print(f"{share_average_case:.3f} and {share_every_case:.3f}")

# %%
check("7.4", share_average_case, share_every_case)

# %% [markdown] tags=["solution"]
# No. An electorate of identical moderates would have fewer strong partisans than the real one. Only
# the third level should match the data. Yet that is an easy test, because the model has a threshold
# to spend on each share. A useful check looks at something that was not fitted directly.

# %% [markdown]
# ### Task 7.5
#
# Check the share of independents (`PID` 3) within each ideological group, using `replicas.p_value`
# with `by=`. The p-value is the share of simulated surveys with at least the observed value. Which
# value of `selfLR` has the one closest to 0 or 1 (`worst_group`)? Does the model predict too many
# independents there (`too_many`, True or False)? **Interpret:** what would you try next?

# %% tags=["solution"]
p_values = replicas.p_value(lambda y: np.mean(y == 3), by=anes["selfLR"])
worst_group = (p_values - 0.5).abs().idxmax()
too_many = p_values[worst_group] > 0.5
print(p_values)

# %%
check("7.5", worst_group, too_many)

# %% [markdown] tags=["solution"]
# Conservatives are independents less often than the model expects. We looked at seven groups, so
# take this as a lead. Try `C(selfLR)`, which frees the steps of ideology from being equal. If the
# misfit stays, independence may be more than the middle of one scale: it may also be detachment
# from politics, which a single latent dimension cannot express.
