# %% [markdown]
# # 11. How many camps has the House?
#
# Ideal points put members on a line. A **latent class model** sorts them into blocs instead. Each
# bloc has its own probability of a yea on each vote, and within a bloc the votes are independent.
# We do not know who is in which bloc, or even how many blocs there are.
#
# The data are 16 key votes of the US House in 1984, from the Congressional Quarterly Almanac
# through the UCI Machine Learning Repository. A yea is 1, and an empty cell is no vote. The model
# never sees the members' party.

# %%
import pandas as pd

import stanmodels as stm
from stanmodels.course import check, hint

SEED = 1

house = stm.datasets.load("house84")
few = house.drop(columns="party").iloc[::50]
print(few.to_string())

# %% [markdown]
# ## The number of blocs
#
# More blocs always fit better. But each must pay for its 16 probabilities, because the marginal
# likelihood averages over their prior. So the number has a posterior, like any other unknown.
#
# ### Task 11.1
#
# For the nine members in `few`, let one, two and three blocs be equally probable beforehand. Give
# the posterior probability of two, `p_two_blocs`. **Interpret:** why is three not ruled out?

# %% tags=["solution"]
number = stm.blocs(few, number=[1, 2, 3], seed=SEED).number()
p_two_blocs = number[2]
print(number)

# %%
check("11.1", p_two_blocs)

# %% [markdown] tags=["solution"]
# A third bloc could be so small that none of nine members belongs to it. The number of blocs is
# not the number that we happen to see.

# %% [markdown]
# ## Who is in which bloc?
#
# Swap the names of two blocs and nothing changes, so a sampler may call the same members "1" in
# one draw and "2" in the next. Averaging such draws would make all blocs look alike. The library
# matches the labels from draw to draw first, and numbers the blocs by size.

# %%
two = stm.blocs(house, number=2, engine="embedded", seed=SEED)
two.plot()

# %% [markdown]
# ### Task 11.2
#
# Put each member into her most probable bloc. Give the share of members, `with_party`, who land in
# the bloc in which their own party is the majority. **Interpret:** who are the others?

# %% tags=["solution"]
crossed = pd.crosstab(two.membership().idxmax(axis=1), house["party"])
with_party = crossed.max(axis=1).sum() / len(house)
print(crossed, f"{with_party:.3f}", sep="\n")

# %%
check("11.2", with_party)

# %% [markdown] tags=["solution"]
# Nearly all of them are Democrats who voted with the Republicans.

# %% [markdown]
# ## The whole House
#
# With 435 members, the data ask for about six blocs. That need not mean six factions. If members
# differ by degrees, the model can only follow them by cutting the line into slices.

# %%
stm.blocs(house, number=range(1, 11), seed=SEED).plot()
