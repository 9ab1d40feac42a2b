from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from stanmodels.classical import coda
from stanmodels.classical.diagnostics import (
    as_chains,
    gelman_rubin,
    geweke,
    heidelberger_welch,
    raftery_lewis,
)
from stanmodels.errors import DataError

ARRAY = np.random.default_rng(1).normal(size=(3, 400, 2))
INDEX = pd.MultiIndex.from_product([[1, 2, 3], range(400)], names=["chain", "draw"])
FRAME = pd.DataFrame(ARRAY.reshape(-1, 2), index=INDEX, columns=["age", "educ"])


@pytest.mark.parametrize(
    "draws",
    [
        FRAME,
        FRAME.swaplevel().sort_index(),
        FRAME.reset_index().sample(frac=1, random_state=1),
        FRAME.reset_index().drop(columns="draw"),
        FRAME.reset_index(names=[".chain", ".iteration"]),
        SimpleNamespace(draws=lambda: FRAME),
    ],
)
def test_every_layout_gives_the_same_chains(draws):
    values, names = as_chains(draws)
    np.testing.assert_array_equal(values, ARRAY)
    assert names == ["age", "educ"]


def test_arrays_and_single_chains():
    np.testing.assert_array_equal(as_chains(ARRAY)[0], ARRAY)
    np.testing.assert_array_equal(as_chains(ARRAY[..., 0])[0], ARRAY[..., :1])
    np.testing.assert_array_equal(as_chains(list(ARRAY[0, :, 0]))[0], ARRAY[:1, :, :1])
    np.testing.assert_array_equal(as_chains(FRAME.loc[1])[0], ARRAY[:1])
    np.testing.assert_array_equal(as_chains(FRAME["educ"])[0], ARRAY[..., 1:])


def test_a_fit_may_have_a_parameter_called_draw():
    assert as_chains(FRAME.rename(columns={"age": "draw"}))[1] == ["draw", "educ"]


def test_rows_carry_the_right_labels():
    chain = ARRAY[1, :, 1]
    assert geweke(FRAME).loc[(2, "educ"), "z"] == pytest.approx(coda.geweke(chain))
    assert heidelberger_welch(FRAME).loc[(2, "educ"), "p_value"] == pytest.approx(
        coda.heidelberger_welch(chain).p_value
    )
    assert (
        raftery_lewis(FRAME, accuracy=0.02).loc[(2, "educ"), "total"]
        == coda.raftery_lewis(chain, accuracy=0.02).total
    )
    table = gelman_rubin(FRAME.assign(fixed=1.0), parameters="educ")
    assert table.loc["educ", "point"] == pytest.approx(coda.gelman_rubin(ARRAY).point[1])


@pytest.mark.parametrize(
    ("draws", "message"),
    [
        (ARRAY[..., 0].T, "swapped"),
        (ARRAY.transpose(1, 0, 2), "swapped"),
        (ARRAY.transpose(0, 2, 1), "swapped"),
        (ARRAY[:, :5], "too short"),
        (ARRAY[:, :50], "at least 100 draws"),
        (FRAME.assign(sigma=2.0), "'sigma' is constant in chain 1"),
        (FRAME.assign(age=np.inf), "'age' has missing or infinite"),
        (FRAME.assign(note="a"), "'note' does not hold numbers"),
        (FRAME.iloc[1:], "399 to 400"),
        (FRAME.droplevel("chain"), "without repeats"),
        (FRAME.rename_axis(["a", "b"]), "index levels"),
        (FRAME.iloc[:0], "no draws"),
        ("draws.csv", "must be a fit"),
    ],
)
def test_refusals(draws, message):
    with pytest.raises(DataError, match=message):
        geweke(draws)
