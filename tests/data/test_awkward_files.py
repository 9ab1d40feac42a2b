"""Files that could be misread without a word."""

import csv
import json
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from fitting_tools import fit, prepare
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import stanmodels as stm
from stanmodels.io import archives, readers


def saved(frame, folder, **options):
    frame.to_csv(folder / "a.csv", **{"index": False} | options)
    return folder / "a.csv"


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC])
@pytest.mark.parametrize(
    "ids",
    [
        [f"{a}.{b}" for a in (1, 2) for b in range(1, 21)],
        ["01", "001", "1", "010", "10", "02"],
        ["aB", "Ab", "ab", "cd"],
    ],
)
def test_identifiers_stay_apart(survey, tmp_path, ids, quoting):
    path = saved(survey.assign(g=np.resize(ids, len(survey))), tmp_path, quoting=quoting)
    assert prepare("age ~ (1 | g)", path, "continuous")[0].effects[0].levels == tuple(sorted(ids))


def test_padded_codes_are_a_factor(survey, tmp_path):
    path = saved(survey.assign(state=[f"{i % 20:02}" for i in survey.index]), tmp_path)
    assert prepare("age ~ state", path, "continuous")[0].columns[0] == "state[T.01]"


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_ticked_boxes_change_no_other_column(tmp_path, separator):
    data = pd.DataFrame({"boxes": ["1", "1,3", "2,12"], "x": ["6.833", "7.120", "10.501"]})
    beside, alone = (
        stm.read(saved(x, tmp_path, sep=separator)) for x in (data, data.assign(boxes=1))
    )
    assert beside.x.equals(alone.x) and (separator != "," or beside.x[0] == 6.833)


@pytest.mark.parametrize("label", ["Insgesamt", "", "合計"])
@pytest.mark.parametrize("at", [0, 17, 120])
def test_a_row_of_totals_is_known_by_its_arithmetic(survey, tmp_path, label, at):
    total = pd.DataFrame(
        {"region": [label], "income": survey.income.sum(), "age": survey.age.mean()}
    )
    table = pd.concat([survey[:at], total, survey[at:]])
    table.to_excel(tmp_path / "a.xlsx", index=False)
    for path in (saved(table, tmp_path), tmp_path / "a.xlsx"):
        with pytest.raises(stm.DataError, match=f"Line {at + 2} .* totals"):
            prepare("age ~ income", path, "continuous")


def test_subtotals_are_known_too(survey, tmp_path):
    parts = [part[["region", "age", "leftright"]] for _, part in survey.groupby("region")]
    table = pd.concat([x for part in parts for x in (part, part.iloc[:, 1:].sum().to_frame().T)])
    with pytest.raises(stm.DataError, match="totals"):
        stm.read(saved(table, tmp_path))


@settings(
    derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(st.integers(0, 10_000), st.integers(3, 40), st.sampled_from([2, 10, 100]))
def test_ordinary_numbers_are_no_totals(tmp_path, seed, rows, top):
    data = pd.DataFrame(np.random.default_rng(seed).integers(0, top, (rows, 4)), columns=[*"abcd"])
    pd.testing.assert_frame_equal(stm.read(saved(data, tmp_path)), data)


@pytest.mark.parametrize("rows", [1, 2])
def test_a_survey_tools_header_rows(survey, tmp_path, rows):
    extra = [[f"What is your {x}?" for x in survey], [json.dumps({"ImportId": x}) for x in survey]]
    path = saved(pd.concat([pd.DataFrame(extra[:rows], columns=survey.columns), survey]), tmp_path)
    np.testing.assert_array_equal(stm.read(path), survey)
    design, sample, _ = prepare("I(sex == 'f') ~ region", path, "binary")
    assert len(sample) == len(survey) and design.label("region") == "What is your region?"


def test_merged_cells_fill_their_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Title"], [], ["country", "y"], ["A", 1], [None, 5], ["B", 3], [None, 7]]:
        book.active.append([None, *row])
    for cells in ("B1:C1", "B4:B5", "B6:B7"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    assert stm.read(tmp_path / "a.xlsx").to_dict("list") == {
        "country": [*"AABB"],
        "y": [1, 5, 3, 7],
    }


@pytest.mark.parametrize("options", [{}, {"index_label": False}])
def test_row_names_are_no_predictor(survey, tmp_path, options):
    path = saved(survey[["trust", "age"]], tmp_path, index=True, **options)
    assert prepare("trust ~ .", path, "ordinal")[0].columns == ("age",)


def test_percentages_and_money(tmp_path):
    columns = {
        "share": (["45.5%", "3 %", "-0.2%"], [45.5, 3, -0.2]),
        "pay": (["$1,234", "($20)", "-$900"], [1234, -20, -900]),
        "rent": (["1.234,50 €", "0", "7,25 €"], [1234.5, 0, 7.25]),
        "mixed": (["$1", "£2", "$3"], ["$1", "£2", "$3"]),
    }
    path = saved(pd.DataFrame({name: cells for name, (cells, _) in columns.items()}), tmp_path)
    assert stm.read(path).to_dict("list") == {name: x for name, (_, x) in columns.items()}


@pytest.mark.parametrize("before", [2, 40_000])
@pytest.mark.parametrize("word", ["Don\u2019t know", "Zürich", "Não sabe"])
def test_windows_text(tmp_path, word, before):
    data = pd.DataFrame({"y": 1, "answer": ["Yes"] * before + [word]})
    assert stm.read(saved(data, tmp_path, encoding="cp1252")).answer.iloc[-1] == word


WRITERS = {
    "csv.gz": lambda data, path: data.to_csv(path, index=False),
    "csv.zip": lambda data, path: data.to_csv(path, index=False),
    "dta.xz": lambda data, path: data.to_stata(path, write_index=False),
    "xlsx": lambda data, path: data.to_excel(path, index=False),
    "parquet": lambda data, path: data.to_parquet(path),
    "sav": pyreadstat.write_sav,
    "por": pyreadstat.write_por,
    "xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_gives_the_wanted_columns(survey, tmp_path, suffix):
    data, path = (
        survey[["trust", "age", "income"]].rename(columns=str.upper),
        tmp_path / f"a.{suffix}",
    )
    WRITERS[suffix](data, path)
    np.testing.assert_allclose(stm.read(path).astype(float), data)
    np.testing.assert_allclose(stm.read(path, columns=["INCOME", "AGE"]), data[["INCOME", "AGE"]])
    with pytest.raises(stm.DataError, match="Did you mean 'AGE'"):
        stm.fit("TRUST ~ AGES", path, "normal")


def test_archives(survey, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("data/one.csv", "__MACOSX/._one.csv", "../two.csv", "README.txt"):
            archive.writestr(name, survey.to_csv(index=False))
    with pytest.raises(stm.DataError, match="2 data files"):
        stm.read(tmp_path / "a.zip")
    assert len(stm.read(tmp_path / "a.zip", table="../two.csv")) == len(survey)
    monkeypatch.setattr(archives, "MAX_BYTES", 100)
    with pytest.raises(stm.LimitError, match="unpacks"):
        stm.read(tmp_path / "a.zip", table="data/one.csv")


def test_a_fit_keeps_only_its_own_columns_in_memory(tmp_path):
    data = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (20_000, 500))).add_prefix("v")
    path = saved(data, tmp_path)
    prepare("v3 ~ v4", path, "ordinal")
    tracemalloc.start()
    sample = prepare("v3 ~ v400", path, "ordinal")[1]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 2 and (sample.X[:, 0] == data.v400).all()


def test_a_lack_of_memory_is_no_damage(survey, tmp_path, monkeypatch):
    monkeypatch.setitem(readers.READERS, ".csv", lambda *_: np.zeros(10**15))
    with pytest.raises(stm.LimitError, match="does not fit in memory"):
        stm.read(saved(survey, tmp_path))


def test_an_r_workspace():
    """The file was written by workspace.R, beside it."""
    path = Path(__file__).with_name("workspace.RData")
    data = stm.read(path)
    assert data.z.tolist() == [-1, 0, 1] and data.added.isna().tolist() == [False, True, False]
    assert data.twice.tolist() == ["Low", "Mid", "Mid"] and data.twice.cat.ordered
    assert data.day.iloc[0] == pd.Timestamp("2024-03-05") and data.day.isna().iloc[2]
    assert data.big.tolist() == [3_000_000_000, pd.NA, -7] and data["pair.2"].tolist() == [4, 5, 6]
    assert (data.party.array.labels, data.party.array.label) == ({1: "CDU", 2: "Grüne"}, "Party")
    assert prepare("z ~ sex", path, "continuous")[0].columns == ("sex[T.Male]",)
    with pytest.raises(stm.DataError, match="'nested' cannot be used"):
        prepare("z ~ nested", path, "continuous")


def test_a_missing_code_in_single_precision(survey, tmp_path):
    data = survey.assign(income=survey.income.mask(survey.index < 10, 99.9).astype("float32"))
    data[["age", "income"]].to_stata(tmp_path / "a.dta")
    for source in (data, tmp_path / "a.dta"):
        assert prepare("age ~ income", source, "continuous", missing=[99.9])[2].n_used == 110


@pytest.mark.parametrize("style", ["flong", "mlong"])
def test_stacked_imputations_are_pooled(survey, tmp_path, style):
    base, gap = survey[["age", "income"]].assign(_mi_id=survey.index), survey.index % 3 == 0
    sets = [
        base.assign(income=base.income.mask(gap, base.income.shift(m, fill_value=2)))
        for m in (1, 2)
    ]
    parts = [
        base.assign(income=base.income.mask(gap)),
        *(x[gap | (style == "flong")] for x in sets),
    ]
    pd.concat(x.assign(_mi_m=m) for m, x in enumerate(parts)).to_stata(tmp_path / "a.dta")
    stacked, listed = (fit("age ~ income", x, "normal") for x in (tmp_path / "a.dta", sets))
    assert stacked.n == 120 and len(stacked.imputations) == 2
    pd.testing.assert_frame_equal(stacked.summary(), listed.summary())


def test_the_print_has_ranges_and_endless_scenarios_are_refused(survey):
    result = fit("age ~ leftright + region", survey, "normal")
    assert "Ranges    leftright 0 to 10\n" in str(result)
    with pytest.raises(stm.LimitError, match="2,000"):
        result.expected(at={"leftright": range(10**12)})
