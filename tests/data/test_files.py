import csv
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow
import pyreadstat
import pytest
import rdata
from fitting_tools import prepare
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rdata.conversion import convert_python_to_r_data, convert_python_to_r_object
from rdata.conversion.to_r import build_r_list, build_r_object
from rdata.parser import RObjectType

from stanmodels import datasets, read
from stanmodels.errors import DataError, StanModelsError

MODEL = "trust ~ age + income + leftright + region"
WORDS = {1: "None", 2: "Little", 3: "Some", 4: "Much", 5: "Complete"}
LABELS = {
    "trust": {-9: "Refused", **WORDS, 8: "Don't know"},
    "leftright": {0: "Left", 10: "Right"},
}


def assert_same_model(data, clean, **options):
    design, sample, _ = prepare(MODEL, data, "ordinal", **options)
    expected_design, expected, _ = prepare(MODEL, clean, "ordinal")
    assert design.columns == expected_design.columns
    np.testing.assert_array_equal(sample.X, expected.X)
    np.testing.assert_array_equal(sample.y, expected.y)
    return design


def written(tmp_path, text):
    path = tmp_path / "data.csv"
    path.write_text(text, encoding="utf-8")
    return path


@pytest.fixture
def with_refusals(survey):
    return pd.concat([survey, survey[:4].assign(trust=[-9, 8, 8, -9])], ignore_index=True)


@pytest.fixture
def stata(with_refusals, tmp_path):
    path = tmp_path / "wave.dta"
    names = {"income": "Income, € & more_%"}
    pyreadstat.write_dta(with_refusals, path, column_labels=names, variable_value_labels=LABELS)
    return path


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sep": ";", "decimal": ",", "encoding": "cp1252", "lineterminator": "\r\n"},
        {"sep": "\t", "encoding": "utf-16"},
        {"sep": "\t", "decimal": ","},
        {"sep": "|", "lineterminator": "\r"},
        {"sep": " ", "quoting": csv.QUOTE_NONNUMERIC},
        {"decimal": ",", "encoding": "utf-8-sig"},
        {"quoting": csv.QUOTE_ALL, "lineterminator": "\r\r\n"},
        {"index": True},
        {"index": True, "index_label": False, "sep": " "},
    ],
)
def test_text_files_however_saved(survey, tmp_path, options):
    survey.to_csv(tmp_path / "a.csv", **{"index": False} | options)
    assert_same_model(tmp_path / "a.csv", survey)


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("Wave 3\n\n", ""),
        ("Wave 3,,,,,\nSource:,simulated,,,,\n,,,,,\n", ",,,,,\n\n"),
        ("sep=,\n", "\nSource: simulated\n"),
        ("# exported, with care\n", ""),
    ],
)
def test_titles_and_notes(survey, tmp_path, above, below):
    assert_same_model(written(tmp_path, above + survey.to_csv(index=False) + below), survey)


def test_other_formats(survey, tmp_path):
    survey.to_excel(tmp_path / "a.xlsx", index=False, startrow=2, startcol=1)
    survey.to_parquet(tmp_path / "a.parquet")
    for_r = survey.drop(columns="sex").astype({"region": "string[python]"})
    rdata.write_rds(tmp_path / "a.rds", for_r)
    rdata.write_rda(tmp_path / "a.RData", {"wave": for_r})
    for path in tmp_path.iterdir():
        assert_same_model(path, survey)


def test_other_frames(survey):
    assert_same_model(pl.from_pandas(survey), survey)
    assert_same_model(pl.from_pandas(survey).cast({"region": pl.Categorical}).lazy(), survey)
    assert_same_model(survey.convert_dtypes(), survey)
    assert_same_model(survey.convert_dtypes(dtype_backend="pyarrow"), survey)
    assert_same_model(survey.astype(object), survey)
    ordered = survey.assign(trust=pd.Categorical(survey.trust.map(WORDS), WORDS.values(), True))
    arrow = pl.from_pandas(ordered.astype({"trust": "string"})).cast(
        {"trust": pl.Enum(WORDS.values())}
    )
    assert_same_model(arrow, survey)
    assert_same_model(pyarrow.table(ordered).to_pandas(types_mapper=pd.ArrowDtype), survey)


def test_several_sheets_need_a_choice(survey, tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        survey[:50].to_excel(book, sheet_name="One", index=False)
        survey.assign(share=2.715).to_excel(book, sheet_name="Two", index=False)
    with pytest.raises(DataError, match="'One', 'Two'"):
        read(tmp_path / "a.xlsx")
    assert (read(tmp_path / "a.xlsx", table="Two", decimal=",").share == 2.715).all()


def test_spss_declared_missing(survey, with_refusals, tmp_path):
    path = tmp_path / "a.sav"
    declared = {"trust": [-9, 8]}
    pyreadstat.write_sav(with_refusals, path, variable_value_labels=LABELS, missing_ranges=declared)
    assert assert_same_model(path, survey).outcome.categories == tuple(WORDS.values())
    assert prepare(MODEL, path, "ordinal")[2].missing == {"trust": 4}


def test_labelled_refusals_stop_the_fit_until_settled(survey, stata):
    with pytest.raises(DataError, match=r"-9 \(Refused\), 8 \(Don't know\)"):
        prepare(MODEL, stata, "ordinal")
    with pytest.raises(DataError, match="Don't know"):
        prepare("age ~ I(trust)", stata, "continuous", missing={"trust": [-9]})
    for options in (
        {"missing": {"trust": [-9, 8]}},
        {"missing": {"trust": ["Refused", "8"]}},
        {"order": list(WORDS.values())},
        {"order": [1, 2, 3, 4, 5]},
    ):
        design = assert_same_model(stata, survey, **options)
        assert design.outcome.categories == tuple(WORDS.values())
    assert design.label("income") == "Income, € & more_%"


def test_labels_survive_pandas_and_parquet(stata, tmp_path):
    frame = read(stata, missing={"trust": [-9, 8]})
    frame = frame[frame.age > 25].assign(old=lambda d: d.age > 60).copy().reset_index(drop=True)
    frame.to_parquet(tmp_path / "a.parquet")
    shuffled = read(stata, missing=[-9, 8]).sample(frac=1, random_state=1, ignore_index=True)
    for data in (frame, tmp_path / "a.parquet", shuffled, pickle.loads(pickle.dumps(frame))):
        assert prepare(MODEL, data, "ordinal")[0].outcome.categories == tuple(WORDS.values())


def test_columns_labelled_by_haven(tmp_path):
    def attributes(**values):
        symbol = {k: convert_python_to_r_object(np.array([k])).value[0] for k in values}
        pairs = [(build_r_object(RObjectType.SYM, value=symbol[k]), v) for k, v in values.items()]
        return build_r_list(pairs)

    def vector(*values):
        return convert_python_to_r_object(np.array(values))

    def numbers(values, **known):
        return build_r_object(
            RObjectType.REAL,
            value=np.array(values),
            is_object="class" in known,
            attributes=attributes(**known),
        )

    data = convert_python_to_r_data(pd.DataFrame({"y": np.zeros(4)}))
    data.object.value[0] = numbers(
        [1.0, 2.0, 3.0, 9.0],
        label=vector("Trust"),
        labels=numbers([1.0, 2.0, 3.0, 9.0], names=vector("Low", "Mid", "High", "Lost")),
        na_values=vector(9.0),
        **{"class": vector("haven_labelled_spss", "haven_labelled", "double")},
    )
    rdata.unparser.unparse_file(tmp_path / "a.rds", data)
    design, sample, _ = prepare("y ~ 1", tmp_path / "a.rds", "ordinal")
    assert design.outcome.categories == ("Low", "Mid", "High")
    assert (design.label("y"), sample.y.tolist()) == ("Trust", [0, 1, 2])


def test_cells(tmp_path):
    text = "a;b;c;d;e\nNone;1.234,5;n/a;TRUE;1.500\nNA;\u22122,5;3;FALSE;2\nSome;7;.;TRUE;3\n"
    frame = read(written(tmp_path, text))
    assert frame.a.fillna("gone").tolist() == ["None", "gone", "Some"]
    assert frame.b.tolist() == [1234.5, -2.5, 7]
    assert frame.c.isna().tolist() == [True, False, True]
    assert frame.d.tolist() == [True, False, True]
    assert frame.e.tolist() == [1500, 2, 3]


@pytest.mark.parametrize(
    "text", ["y;x\n1;1.234\n2;2.500\n4;3\n", 'y,x\n1,"1,234"\n2,"2,500"\n4,3\n']
)
def test_an_unclear_mark_is_refused_where_it_is_used(tmp_path, text):
    path = written(tmp_path, text)
    prepare("y ~ 1", path, "continuous")
    with pytest.raises(DataError, match="decimal="):
        prepare("y ~ x", path, "continuous")
    assert {read(path, decimal=mark).x[0] for mark in ".,"} == {1.234, 1234}


def test_namibia(tmp_path):
    path = written(tmp_path, "y,iso,name\n1,NA,NA\n2,ZA,Ann\n4,ZA,Bo\n")
    assert read(path).iso.tolist() == ["NA", "ZA", "ZA"] and read(path).name.isna()[0]
    with pytest.raises(DataError, match="Namibia"):
        prepare("y ~ iso", path, "continuous")
    assert prepare("y ~ iso", path, "continuous", missing={"iso": []})[2].n_used == 3
    assert prepare("y ~ I(iso == 'ZA') - 1", path, "continuous", missing=["NA"])[2].n_used == 2


def test_missing_words_leave_numbers(tmp_path):
    frame = read(written(tmp_path, "y;x\n1;2,5\n2;k.A.\n3;1\n"), missing=["k.A."])
    np.testing.assert_array_equal(frame.x, [2.5, np.nan, 1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no table"),
        ("a,b,c\n1,2,3\n4,5,5,6\n7,8,9\n", "Line 3"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8\n", "Line 4"),
        ('a,b\n1,"x\n2,y\n3,z\n', "quotation"),
        ("1,2\n3,4\n5,6\n", "column names"),
        ("a,b\nx,1\ny,2\nTotal,3\n", "totals"),
    ],
)
def test_broken_tables(tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        read(written(tmp_path, text))


@pytest.mark.parametrize("suffix", ["dta", "sav", "xlsx", "rds", "parquet"])
def test_damaged_and_absent_files(tmp_path, suffix):
    (tmp_path / f"wave.{suffix}").write_bytes(b"not what it says")
    with pytest.raises(DataError, match="Cannot read"):
        read(tmp_path / f"wave.{suffix}")
    with pytest.raises(DataError, match=f"Did you mean 'wave.{suffix}'"):
        read(tmp_path / f"wav.{suffix}")


@settings(
    derandomize=True,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(st.tuples(st.integers(-999, 999), st.floats(-1e9, 1e9)), min_size=2, max_size=8),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", ".")]),
)
def test_numbers_round_trip(tmp_path, rows, style):
    frame = pd.DataFrame([*rows, (1, 0.5)], columns=["a", "b"])
    frame.to_csv(tmp_path / "a.csv", index=False, sep=style[0], decimal=style[1])
    pd.testing.assert_frame_equal(read(tmp_path / "a.csv"), frame, check_exact=True)


@settings(
    derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(st.text('xy12.,;"\n\n\t -é', max_size=40))
def test_any_text_is_read_or_refused(tmp_path, text):
    try:
        _, sample, _ = prepare("y ~ x", written(tmp_path, "y,x\n" + text), "continuous")
    except StanModelsError:
        return
    assert np.isfinite(sample.X).all()


def test_bundled_election_study():
    anes = datasets.load("anes96")
    assert anes.PID.value_counts().sort_index().tolist() == [200, 180, 108, 37, 94, 150, 175]
    design, _, accounting = prepare("PID ~ .", anes, "ordinal")
    assert design.columns == tuple(anes.columns.drop("PID"))
    assert (design.label("age"), accounting.notices) == ("Age", ())
    with pytest.raises(DataError, match="anes96"):
        datasets.load("anes")
