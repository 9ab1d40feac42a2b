import numpy as np
from arviz_stats.base import array_stats
from hypothesis import given, settings
from hypothesis import strategies as st

from stanmodels.numerics.importance import smoothed


@settings(derandomize=True, max_examples=20, deadline=None)
@given(draws=st.integers(100, 3000), spread=st.floats(0.1, 4), ess=st.floats(0.1, 1.5))
def test_the_weights_are_arviz_weights(draws, spread, ess):
    log_ratios = np.random.default_rng(draws).normal(0, spread, (3, draws))
    weights, k = smoothed(log_ratios, ess)
    their_logs, their_k = array_stats.psislw(-log_ratios, r_eff=ess)
    np.testing.assert_allclose(k, their_k, atol=1e-9)
    np.testing.assert_allclose(weights, np.exp(their_logs), rtol=1e-8)
