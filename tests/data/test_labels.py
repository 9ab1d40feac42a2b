"""Labels stay with their values, and a labelled column is otherwise a column of numbers."""

import io
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from fitting_tools import prepare
from hypothesis import given, settings
from hypothesis import strategies as st

import stanmodels as stm

PARTIES = dict(enumerate(["CDU", "SPD", "FDP", "Green", "Left"], 1))
TRUST = {1: "Much", 2: "Some", 3: "Little", 4: "None"}
CONTEXT = pd.DataFrame({"party": [1, 2, 3, 4, 5], "seats": [9.0, 8, 3, 2, 1]})


def plain():
    rng = np.random.default_rng(1)
    columns = {"party": (1, 6), "trust": (1, 5), "age": (15, 90), "lr": (1, 9), "y": (0, 2)}
    data = pd.DataFrame({name: rng.integers(*ends, 200) for name, ends in columns.items()})
    return data.assign(gaps=data.party.mask(data.age > 80))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "wave.dta"
    labels = {"party": PARTIES, "gaps": PARTIES, "trust": TRUST, "lr": {1: "Left", 8: "Don't know"}}
    titles = {"age": "Age in years", "party": "Party"}
    pyreadstat.write_dta(plain(), path, column_labels=titles, variable_value_labels=labels)
    return path


def through_parquet(frame):
    return pd.read_parquet(io.BytesIO(frame.to_parquet()))


MOVES = {
    "merge on it": lambda d: d.merge(CONTEXT),
    "merge from the right": lambda d: (
        pd.DataFrame({"lr": range(9)}).merge(d, how="right").assign(lr=d.lr)
    ),
    "outer merge on it": lambda d: d.merge(CONTEXT.assign(party=CONTEXT.party + 1), how="outer"),
    "outer merge": lambda d: d.merge(pd.DataFrame({"y": [0, 1, 2], "z": 1}), how="outer"),
    "join": lambda d: d.join(CONTEXT.set_index("party"), on="party"),
    "concat": lambda d: pd.concat([d, d[d.party < 3]]),
    "concat with plain": lambda d: pd.concat([plain(), d, d[["y"]]], ignore_index=True),
    "side by side": lambda d: pd.concat([d.party, d.drop(columns="party")], axis=1),
    "rename": lambda d: d.rename(columns={"party": "p"}).assign(party=lambda x: x.p),
    "pickle": lambda d: pickle.loads(pickle.dumps(d)),
    "parquet": through_parquet,
    "index": lambda d: d.set_index("party").sort_index().reset_index(),
    "groupby": lambda d: d.groupby(["party", "age", "lr", "y"]).size().reset_index(),
    "first": lambda d: d.groupby(d.index // 2).first(),
    "to missing": lambda d: d.assign(party=d.party.replace(5, np.nan).fillna(5).where(d.age > 18)),
    "query": lambda d: d.query("age > 18").drop_duplicates().sort_values("party").dropna(),
    "records": lambda d: pd.DataFrame({name: d[name] for name in d}),
}


@pytest.mark.parametrize("move", MOVES)
def test_labels_travel(path, move):
    moved = MOVES[move](stm.read(path))
    design = prepare("y ~ party + age", moved, "continuous")[0]
    assert design.columns[:2] == ("party[T.SPD]", "party[T.FDP]")
    assert (design.label("age"), design.label("party")) == ("Age in years", "Party")
    with pytest.raises(stm.DataError, match="Don't know"):
        prepare("y ~ lr", moved, "continuous")


def reversed_in_place(data):
    old = data.trust.copy()
    for code in TRUST:
        data.loc[old == code, "trust"] = 5 - code
    return data.trust


@pytest.mark.parametrize(
    "recode",
    [
        lambda d: 5 - d.trust,
        lambda d: d.trust.replace({1: 4, 2: 3, 3: 2, 4: 1}),
        lambda d: d.trust.map({1: 4, 2: 3, 3: 2, 4: 1}),
        lambda d: d.trust.apply(lambda x: 5 - x),
        lambda d: np.subtract(5, d.trust),
        lambda d: d.trust.where(d.trust < 0, 5 - d.trust),
        reversed_in_place,
    ],
)
@pytest.mark.parametrize("after", [lambda d: d, through_parquet, MOVES["pickle"]])
def test_recoded_values_lose_their_labels(path, recode, after):
    data = stm.read(path).query("age > 17").reset_index(drop=True)
    data["trust"] = recode(data)
    design, _, accounting = prepare("trust ~ age", after(data), "ordinal")
    assert design.outcome.categories == ("1", "2", "3", "4")
    assert "lost its value labels" in accounting.notices[0]


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.dictionaries(st.integers(1, 5), st.integers(0, 6) | st.just(np.nan)))
def test_a_label_that_stays_is_true(changes):
    before = stm.labelled([1, 2, 3, 4, 5] * 2, PARTIES)
    after = before.replace(changes)
    for code, label in after.array.labels.items():
        assert {PARTIES[old] for old in before[after == code]} <= {label}
    untouched = set(PARTIES) - {*changes, *changes.values()}
    assert untouched <= after.array.labels.keys() and before.array.labels == PARTIES


COMPUTATIONS = {
    "arithmetic": lambda d: (d.age / 10 + 2 * d.gaps - d.party**2 % 3, -d.gaps, abs(d.party)),
    "frames": lambda d: (d - d.mean(), d * d, d.sum(axis=1), d.mean(axis=1), d.max(axis=1), d > 2),
    "compare": lambda d: (d.gaps == 2, d.gaps != 2, d.party > 3, d.gaps.isin([1]), d.party == "a"),
    "numpy": lambda d: (
        np.log(d.age),
        np.where(d.gaps > 2, 1, 0),
        np.mean(d.gaps),
        d.to_numpy(float),
    ),
    "statistics": lambda d: (d.describe(), d.corr(), d.quantile(0.3), d.gaps.std(), d.party.mode()),
    "groups": lambda d: (
        d.groupby("party").agg(["mean", "sum", "std", "median", "max", "count"]),
        d.groupby("y").age.transform("mean"),
        d.groupby("y").gaps.cumsum(),
        d.groupby("y").age.rank(),
        d.groupby("y").age.quantile(0.5),
        d.groupby("y").age.idxmax(),
    ),
    "tables": lambda d: (
        pd.crosstab(d.party, d.trust),
        d.gaps.value_counts().sort_index(),
        d.pivot_table("age", "party", "trust"),
        pd.get_dummies(d.party),
        d[["party", "trust"]].melt().value,
    ),
    "order": lambda d: (
        d.age.rank(),
        d.gaps.cumsum(),
        d.age.diff(),
        d.age.shift(),
        d.age.nlargest(3),
    ),
    "gaps": lambda d: (
        d.gaps.fillna(d.gaps.mean()),
        d.gaps.ffill(),
        d.gaps.interpolate(),
        d.isna(),
    ),
    "cuts": lambda d: (pd.cut(d.age, 3).cat.codes, pd.qcut(d.age, 4, False), d.age.clip(20, 60)),
    "types": lambda d: (
        d.party.astype(int),
        d.gaps.astype("Int64"),
        pd.to_numeric(d.gaps),
        d.round(),
    ),
    "rows": lambda d: (
        d.iloc[3],
        d.T,
        d.apply(sum, axis=1),
        d.age.rolling(3).mean(),
        d.eval("age+y"),
    ),
}


@pytest.mark.parametrize("kind", COMPUTATIONS)
def test_they_compute_as_numbers(path, kind):
    ours, theirs = (COMPUTATIONS[kind](data) for data in (stm.read(path), plain()))
    for found, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(np.asarray(found, float), np.asarray(expected, float))


def test_they_are_written_as_numbers(path, tmp_path):
    data = stm.read(path)
    assert data.to_csv() == plain().astype(float).to_csv()
    whole = plain().assign(party=lambda d: stm.labelled(d.party, PARTIES))
    assert whole.to_csv() == plain().to_csv() and str(whole) == str(plain())
    data.to_stata(tmp_path / "a.dta", write_index=False)
    np.testing.assert_array_equal(pd.read_stata(tmp_path / "a.dta"), plain())
    np.testing.assert_array_equal(pl.from_pandas(data).to_numpy(), plain())
    data.to_parquet(tmp_path / "a.parquet")
    assert stm.read(tmp_path / "a.parquet", columns=["party"]).party.array.labels == PARTIES
    without_us = "import pandas, sys; print(pandas.read_parquet(sys.argv[1]).party.sum())"
    said = subprocess.check_output([sys.executable, "-c", without_us, tmp_path / "a.parquet"])
    assert float(said) == plain().party.sum()


def test_labels_in_attrs_are_listed_and_can_be_set(path):
    data = stm.read(path)
    assert data.attrs["value_labels"]["trust"] == TRUST
    data["trust"] = 5 - data.trust
    data.attrs["value_labels"]["trust"] = {5 - code: text for code, text in TRUST.items()}
    data.attrs["variable_labels"]["age"] = "Years"
    design = prepare("trust ~ age", data, "ordinal")[0]
    assert (design.outcome.categories[0], design.label("age")) == ("None", "Years")


def test_waves_that_label_a_code_differently_are_refused(path):
    first = stm.read(path)
    second = first.assign(party=stm.labelled(first.party, PARTIES | {2: "spd", 5: "AfD"}))
    pooled = pd.concat([first, second, first])
    with pytest.raises(stm.DataError, match="code 5 is 'Left' in one and 'AfD' in another"):
        prepare("y ~ party", pooled, "continuous")
    assert len(prepare("y ~ party", pooled, "continuous", missing=[5])[0].columns) == 3
    later = pd.concat([first[first.party < 5], second])
    assert prepare("y ~ party", later, "continuous")[0].columns[-1] == "party[T.AfD]"


def test_bands_are_a_factor_and_a_refused_group_is_no_group():
    data = plain()
    data["band"] = stm.labelled(data.trust, {1: "18-29", 2: "30-49", 3: "50-64", 4: "65+"})
    assert prepare("y ~ band", data, "continuous")[0].columns[0] == "band[T.30-49]"
    data["party"] = stm.labelled(data.party, PARTIES | {5: "Refused"})
    with pytest.raises(stm.DataError, match=r"5 \(Refused\)"):
        prepare("y ~ (1 | party)", data, "continuous")
