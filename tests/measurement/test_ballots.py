"""Reading votes, answers and word counts."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import stanmodels as stm
from stanmodels.models.measurement.ballots import read_ballots, without_uninformative
from stanmodels.models.measurement.roster import Layout
from stanmodels.models.measurement.vote_codes import Coding
from stanmodels.models.measurement.word_counts import read_counts

SENATE = stm.datasets.load("senate109").iloc[:, :43]
CAST = SENATE.iloc[:, 3:]
PLACES = np.select([CAST.isin([1, 2, 3]), CAST.isin([4, 5, 6])], [1, 0], -1)
VOTES = pd.DataFrame(PLACES, CAST.index, CAST.columns).replace(-1, np.nan)


def read(data, long=None, members=None, **coding):
    return read_ballots(data, Layout(), Coding(True, **coding), long, members)[0]


@pytest.mark.parametrize(
    ("data", "coding"),
    [
        (SENATE, {}),
        (SENATE.reset_index(), {}),
        (VOTES, {}),
        (VOTES.assign(who=VOTES.index).reset_index(drop=True), {}),
        (VOTES.astype("boolean"), {}),
        (2 * VOTES - 1, {}),
        (VOTES.fillna(9), {"missing": [9]}),
        (VOTES.map({1: "Yea", 0: "NAY "}.get).fillna("Not Voting"), {}),
        (VOTES.map({1: "Ja", 0: "Nein"}.get), {"order": ["nein", "ja"]}),
        (VOTES.stack(future_stack=True).reset_index(), {}),
    ],
)
def test_every_spelling_gives_the_same_votes(data, coding):
    grid = read(data, **coding)
    assert list(grid.rows) == list(SENATE.index) and list(grid.columns) == list(CAST.columns)
    np.testing.assert_array_equal(grid.values, PLACES)


def test_voteviews_files(tmp_path):
    votes = CAST.set_axis(SENATE.icpsr).set_axis(range(1, 41), axis=1).stack()
    votes = votes.rename_axis(["icpsr", "rollnumber"]).reset_index(name="cast_code")
    votes.assign(congress=109, chamber="Senate", prob=99.5).to_csv(tmp_path / "v.csv", index=False)
    members = SENATE.reset_index(names="bioname")[["icpsr", "bioname"]]
    members["party_code"] = SENATE.party.map({"D": 100, "R": 200, "Indep": 328}).to_numpy()
    grid = read(tmp_path / "v.csv", members=members[::-1])
    np.testing.assert_array_equal(grid.values, PLACES)
    assert list(grid.rows) == list(SENATE.index) and grid.party == list(SENATE.party)
    assert read(pd.concat([votes.assign(congress=x) for x in (1, 2)])).values.shape == (102, 80)


def test_a_rollcall_object():
    grid = read(Path(__file__).with_name("rollcall.rda"))
    assert grid.values.tolist() == [[1, 1, 1], [1, 0, 1], [0, 0, 1], [0, -1, 0]]
    assert list(grid.rows) == list("ABCD") and grid.party == list("LLRR")


def test_a_scale_of_six_is_not_voteviews():
    answers = pd.DataFrame(np.random.default_rng(0).integers(1, 7, (200, 4)))
    np.testing.assert_array_equal(read(answers).values, answers - 1)
    with pytest.raises(stm.DataError, match="unknown code 99, first in row 3"):
        read(answers.mask((answers.index == 3)[:, None] & (answers.columns == 1), 99))


@settings(derandomize=True, max_examples=25, deadline=None)
@given(seed=st.integers(0, 1000), least=st.integers(1, 4))
def test_what_is_kept_is_informative(seed, least):
    cells = np.random.default_rng(seed).choice([0, 1, np.nan], (14, 12), p=[0.15, 0.5, 0.35])
    kept = without_uninformative(read(pd.DataFrame(cells)), least).values
    assert (kept == 0).any(axis=0).all() and (kept == 1).any(axis=0).all()
    assert (kept >= 0).sum(axis=1).min() >= least


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (VOTES.assign(v2=VOTES.v2.mask(VOTES.index == "KYL (R AZ)", 2)), {}, "code 2.*KYL"),
        (CAST.assign(v2=CAST.v2.replace(6, 11)), {}, "'v2' has the unknown code 11"),
        (VOTES.assign(age=range(102)), {}, "'age' has the unknown code"),
        (VOTES.map({1: "y", 0: "n"}.get).fillna("maybe"), {}, "unknown code 'maybe'"),
        (pd.concat([VOTES, VOTES.tail(1)]), {}, "Several rows are named 'THOMAS"),
        (pd.concat([SENATE, SENATE.tail(1)]).reset_index(), {}, "Several rows are named"),
        (
            VOTES.stack(future_stack=True).reset_index().iloc[[0, *range(999)]],
            {},
            "BUSH.*several rows",
        ),
        (VOTES, {"positive": "KYL (R AR)"}, "Did you mean 'KYL"),
        (VOTES, {"positive": list(VOTES.index), "min_votes": 1}, "not all|No fitted row"),
        (VOTES, {"dimensions": 9}, "from 1 to 4"),
        (VOTES, {"priors": {"difficulty": stm.Normal(1, 1)}}, "Normal about 0"),
        (VOTES, {"chain": 2}, "Did you mean 'chains'"),
        (VOTES * 0, {}, "unanimous"),
        (np.zeros((2001, 1000), np.int8), {}, "limit is 2,000,000"),
    ],
)
def test_refused_votes(data, options, message):
    with pytest.raises(stm.StanModelsError, match=message):
        stm.ideal_points(data, **options)


COUNTS = stm.datasets.load("sotu").iloc[:, 2:40]


def test_a_sparse_matrix_is_its_frame():
    matrix = sparse.csr_matrix(COUNTS.assign(never=0).to_numpy())
    grid = read_counts(matrix, Layout(), [*COUNTS, "never"], COUNTS.index, 10**6)
    np.testing.assert_array_equal(grid.values, COUNTS)
    assert list(grid.rows) == list(COUNTS.index) and "'never'" in grid.notices[0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (COUNTS.assign(act=-1), "'act' in 1982-Reagan-1 is -1"),
        (COUNTS.assign(act=0.5), "whole numbers"),
        (COUNTS.assign(act=np.nan), "is empty"),
        (COUNTS.assign(year=1999), "as a year"),
        (COUNTS.rename(columns={"act": "action"}), "Several columns are named 'action'"),
        (sparse.csr_array(COUNTS.to_numpy()), "a word for each"),
    ],
)
def test_refused_counts(data, message):
    with pytest.raises(stm.DataError, match=message):
        stm.wordfish(data)
