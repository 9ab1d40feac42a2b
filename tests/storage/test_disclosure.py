"""What may leave the analyst's machine, and what a writer may replace. The data are simulated."""

import csv
import io
import struct

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from fitting_tools import fit

import stanmodels as stm

TOP = 987_654.25


@pytest.fixture
def people():
    rng, n = np.random.default_rng(1), 241
    data = pd.DataFrame({"y": rng.normal(size=n), "x": rng.normal(size=n), "k": rng.poisson(3, n)})
    data["pay"] = np.r_[TOP, rng.lognormal(11, 0.5, n - 1).round(2) + 0.001]
    data["job"] = [f"SECRET{i}" if i % 2 else "teacher" for i in range(n)]
    data["person"] = ["secret0", *(f"SECRET{i // 4}" for i in range(n - 1))]
    data["id"] = stm.labelled(np.arange(n) // 10, {i: f"SECRET{i}" for i in range(99)})
    data["town"] = ["SECRET town", *np.resize(["North", "South", "East"], n - 1)]
    return data


def all_bytes(path):
    """With every compressed array unpacked."""
    parts = [path.read_bytes()]

    def collect(_, item):
        if isinstance(item, h5py.Dataset):
            values = item[...]
            parts.append(
                repr(values.tolist()).encode() if values.dtype == object else values.tobytes()
            )

    with h5py.File(path) as file:
        file.visititems(collect)
    return b"".join(parts)


@pytest.mark.parametrize(
    "terms",
    [
        "I(job == 'teacher')",
        "x + (1 | person)",
        "x + (1 | id) + (1 | town)",
        "I(id == 3)",
        "town + x",
        "C(id)",
        "bs(pay, df=5)",
        "ns(pay, df=4) + I(x * pay / max(pay)) + I(pay > median(pay))",
        "pay + dp(person)",
    ],
)
def test_nothing_about_a_respondent_is_left(people, tmp_path, terms):
    options = {"method": "gibbs", "thin": 1} if "dp" in terms else {}
    result = fit(f"y ~ {terms}", people, "normal", draws=300, **options)
    result.save(tmp_path / "fit.nc", data=False)
    page = result.report(tmp_path / "fit.html").read_bytes()
    for content in (all_bytes(tmp_path / "fit.nc"), page):
        assert b"SECRET" not in content and b"secret0" not in content
        for value in people.pay:
            assert str(value).encode() not in content and struct.pack("<d", value) not in content
    loaded, new = stm.load(tmp_path / "fit.nc"), people[1:]
    np.testing.assert_array_equal(loaded.summary(), result.summary())
    if "C(id)" not in terms:
        new = new[new.pay != people.pay.median()]
        before, after = (x.predict(new, groups="average") for x in (result, loaded))
        np.testing.assert_allclose(after, before, atol=0.01 if "pay" in terms else 1e-12)


def test_large_groups_stay_and_small_ones_on_request(people, tmp_path):
    result = fit("k ~ x + (1 | person) + (1 | town)", people, "poisson", draws=300)
    result.save(tmp_path / "fit.nc", data=False)
    loaded = stm.load(tmp_path / "fit.nc")
    assert loaded.effects("town").equals(result.effects("town").drop("SECRET town"))
    assert "person (61)" in str(loaded) and "61 small groups of person" in str(loaded)
    with pytest.raises(stm.DataError, match="saved without the effects"):
        loaded.predict(people)
    with pytest.raises(stm.ModelError, match="saved without the effects"):
        loaded.effects("person")
    before, after = (x.predict(people, groups="average") for x in (result, loaded))
    np.testing.assert_allclose(after, before)
    result.save(tmp_path / "fit.nc", data=False, small_groups=True)
    assert stm.load(tmp_path / "fit.nc").predict(people).equals(result.predict(people))


def test_no_writer_replaces_another_kind_of_file(people, tmp_path):
    result = fit("y ~ x", people, "normal")
    table = stm.table(result, evidence=False)
    writers = {
        "nc": result.save,
        "htm": result.report,
        "tex": table.to_latex,
        "md": table.to_markdown,
    }
    writers |= {x: getattr(table, f"to_{x}") for x in ("docx", "csv", "xlsx", "text")}
    people.to_csv(tmp_path / "data.csv")
    people.to_excel(tmp_path / "data.xlsx")
    for suffix, write in writers.items():
        write(tmp_path / f"out.{suffix}")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for suffix, write in writers.items():
        for file in before.keys() - {tmp_path / f"out.{suffix}"}:
            with pytest.raises(stm.StorageError, match="exists and is not"):
                write(file)
    assert before == {file: file.read_bytes() for file in tmp_path.iterdir()}
    for suffix, write in writers.items():
        write(tmp_path / f"out.{suffix}")


def test_in_a_spreadsheet_text_is_text_and_numbers_are_numbers(people, tmp_path):
    result = fit("y ~ x", people, "normal", labels={"x": "=1+1"})
    table = stm.table({"@A": result}, caption="+caption", digits=3)
    expected = result.summary().loc["x", ["mean", "sd"]].round(3).tolist()
    sheet = openpyxl.load_workbook(table.to_xlsx(tmp_path / "a.xlsx")).active
    assert {cell.data_type for row in sheet for cell in row} == {"s", "n"}
    assert ("=1+1", *expected) in list(sheet.values)
    rows = list(csv.reader(io.StringIO(table.to_csv())))
    assert ["'=1+1", *map("{:.3f}".format, expected)] in rows
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "+", "@", "("))]
