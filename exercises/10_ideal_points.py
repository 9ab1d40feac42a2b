# %% [markdown]
# # 10. Who is the median senator?
#
# Nobody observes a senator's ideology. We observe her votes. An **item-response model** supposes
# that senator $i$ has a position $x_i$, and votes yea on roll call $j$ with the probability
# $\Phi(b_j x_i - a_j)$. The **discrimination** $b_j$ says how sharply the roll call divides left
# from right. The **cutting point** $a_j / b_j$ is the position at which a senator is undecided.
#
# Positions and roll calls are all unknown, and each is estimated from the other. A posterior
# carries that uncertainty into every question that we ask of them.
#
# The data are the first 80 roll calls of the 109th US Senate, compiled by Jeff Lewis and Keith
# Poole (Voteview). Codes 1 to 3 are a yea, 4 to 6 a nay, and all others no vote.

# %%
import stanmodels as stm
from stanmodels.course import check, hint

SEED = 1

senate = stm.datasets.load("senate109")
votes = senate.iloc[:, :83].drop(["BUSH (R USA)", "MENENDEZ (D NJ)"])  # who hardly voted on these
votes.iloc[:5, :10]

# %% [markdown]
# ### Task 10.1
#
# Count the roll calls on which all who voted agreed, as `unanimous`. **Interpret:** why does the
# model drop them?

# %% tags=["solution"]
cast = votes.drop(columns=["party", "state", "icpsr"])
unanimous = int((~cast.isin([1, 2, 3]).any() | ~cast.isin([4, 5, 6]).any()).sum())
print(unanimous)

# %%
check("10.1", unanimous)

# %% [markdown] tags=["solution"]
# A vote that divides nobody says nothing about who stands where.

# %% [markdown]
# ## Fixing the scale
#
# Add 1 to every position, double them all, or swap left and right: the roll calls' parameters can
# make up for each change, and the votes stay exactly as probable. The data cannot choose, so we do.
# The positions get mean 0 and standard deviation 1, and `positive` says who is on the right.

# %%
fit = stm.ideal_points(votes, positive="R", seed=SEED)
print(fit)
fit.plot()

# %% [markdown]
# ### Task 10.2
#
# Was the Republican "CHAFEE (R RI)" to the left of the Democrat "NELSON (D NE)"? Give the posterior
# probability `p_left`. **Interpret:** could you have read it off the two intervals?

# %% tags=["solution"]
draws = fit.position_draws()
p_left = (draws["CHAFEE (R RI)"] < draws["NELSON (D NE)"]).mean()
print(f"{p_left:.2f}")

# %%
check("10.2", p_left)

# %% [markdown] tags=["solution"]
# No. Intervals that overlap do not make two positions equally likely to be the lower. The question
# is about their difference, so we ask it of each draw.

# %% [markdown]
# ## Medians
#
# Theories of lawmaking turn on the median member. Who that is changes from draw to draw.

# %%
fit.median_member().head()

# %% [markdown]
# ### Task 10.3
#
# A common measure of polarisation is the Republican median less the Democratic one. Give its
# posterior mean, `gap`. **Interpret:** could you compare it with the same number for 1975?

# %% tags=["solution"]
medians = fit.party_medians()["mean"]
gap = medians["R"] - medians["D"]
print(f"{gap:.2f}")

# %%
check("10.3", gap)

# %% [markdown] tags=["solution"]
# Only as a share of each Senate's own spread. We set the standard deviation to 1, so a Senate in
# which everybody moved twice as far out would get the same gap. To compare distances over time, fit
# both together, with members or votes that they share.
