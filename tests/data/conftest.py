import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def survey():
    """A simulated survey."""
    rng = np.random.default_rng(1)
    n = 120
    return pd.DataFrame(
        {
            "trust": rng.integers(1, 6, n),
            "age": rng.integers(18, 90, n),
            "income": rng.gamma(4, 0.6, n).round(2),
            "leftright": rng.integers(0, 11, n),
            "region": rng.choice(["Köln", "Wien", "Zürich"], n),
            "sex": rng.choice(["f", "m"], n),
        }
    )
