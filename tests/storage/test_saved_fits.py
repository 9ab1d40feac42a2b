import hashlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from fitting_tools import options_for, suited

import stanmodels as stm
from stanmodels.io import container, frames
from stanmodels.models.regression.families import FAMILIES

QUICK = {"engine": "embedded", "seed": 1, "chains": 2, "draws": 40}
FORMAT_1 = Path(__file__).with_name("format-1") / "one-grouping.nc"


def simulated(n=60):
    rng = np.random.default_rng(1)
    x = rng.normal(size=n)
    columns = {
        "x": x,
        "word": rng.choice(["None", "Köln", "a/b"], n),
        "flag": rng.random(n) < 0.5,
        "g": rng.choice(list("pqrst"), n),
        "continuous": x + rng.normal(size=n),
        "binary": rng.integers(0, 2, n),
        "ordinal": rng.integers(1, 5, n),
        "count": rng.poisson(3, n),
        "successes": rng.integers(0, 6, n),
        "tries": 5,
        "w": rng.integers(1, 4, n),
    }
    return pd.DataFrame(columns, index=[f"person {i}" for i in range(n)])


def again(fit, folder, **options):
    fit.save(folder / "fit.nc", **options)
    return stm.load(folder / "fit.nc")


def assert_same(fit, loaded, **prediction):
    printed = (
        str(fit) if loaded._posterior.model.has_data else re.sub(r"  Ranges .*\n", "", str(fit))
    )
    assert str(loaded) == printed
    pd.testing.assert_frame_equal(loaded.draws(), fit.draws(), check_exact=True)
    new = simulated().head(4).assign(set=[0, 0, 1, 1])
    pd.testing.assert_frame_equal(loaded.predict(new, **prediction), fit.predict(new, **prediction))
    assert loaded.idata.equals(fit.idata)
    assert (loaded.versions, loaded.stan_code) == (fit.versions, fit.stan_code)
    one, other = fit._posterior, loaded._posterior
    assert loaded.priors.equals(fit.priors)
    rtol = 1e-12 if other.model.has_data else 1e-3  # the medians are rounded
    np.testing.assert_allclose(
        other.model.log_prior(other.draws), one.model.log_prior(one.draws), rtol=rtol
    )


def stored_bytes(path):
    _, record, arrays = container.unpack(path)
    return json.dumps(record).encode() + path.read_bytes(), arrays


@pytest.fixture(scope="module")
def fit():
    return stm.fit("ordinal ~ x + word", simulated(), "ordered_logit", engine="embedded", seed=1)


@pytest.mark.parametrize("data", [True, False])
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_comes_back(family, data, tmp_path):
    kind = FAMILIES[family].kind
    outcome, options = kind.replace("nominal", "ordinal"), options_for(family) | QUICK
    options |= {"trials": "tries"} if kind == "successes" else {}
    rows = suited(simulated(), family, outcome)
    fit = stm.fit(f"{outcome} ~ scale(x) * flag + word", rows, family, **options)
    loaded = again(fit, tmp_path, data=data)
    assert_same(fit, loaded)
    if data:
        pd.testing.assert_frame_equal(loaded.data, fit.data)
        np.testing.assert_allclose(loaded.log_likelihood(), fit.log_likelihood(), rtol=1e-12)
    else:
        with pytest.raises(stm.ModelError, match="saved without"):
            loaded.check()


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("continuous ~ x + (1 | g) + (1 | word)", {}),
        ("continuous ~ x", {"submodels": {"sigma": "~ word"}}),
        ("ordinal ~ x + cs(flag)", {"submodels": {"scale": "~ x"}}),
        ("continuous ~ x + dp(g)", {"priors": {"dp_precision": stm.ExpectedClusters(2)}}),
        ("continuous ~ x + dp(g)", {"priors": {"dp_sd": 1}, "method": "gibbs"}),
        ("continuous ~ 1", {"priors": {"sigma2": stm.InverseGamma(2, 2)}}),
        ("continuous ~ 0 + bs(x, df=4)", {"priors": {"sigma": np.int64(2)}}),
        ("continuous ~ x", {"priors": {"coefficients": stm.MultivariateNormal([1, 2], np.eye(2))}}),
        ("continuous ~ x", {"priors": {"x": stm.Flat()}, "frequency_weights": "w"}),
        ("continuous ~ x + offset(w)", {"survey_weights": "w"}),
        ("continuous ~ x", {"prior_only": True}),
    ],
)
def test_effects_priors_and_weights_come_back(formula, options, tmp_path):
    family = "ordered_logit" if formula.startswith("ordinal") else "normal"
    fit = stm.fit(formula, simulated(), family, **options, **QUICK)
    loaded = again(fit, tmp_path)
    assert_same(fit, loaded)
    model = loaded._posterior.model
    assert model.with_priors(model.stated_priors).priors.to_record() == model.priors.to_record()


def test_imputations_keep_their_own_rows(tmp_path):
    data = simulated()
    fit = stm.fit("continuous ~ x", [data, data.assign(x=data.x + 0.1)], "normal", **QUICK)
    loaded = again(fit, tmp_path)
    assert_same(fit, loaded)
    for part, restored in zip(fit.imputations, loaded.imputations, strict=True):
        pd.testing.assert_frame_equal(restored.data, part.data)
        assert restored.seed == part.seed


def test_evidence_in_a_new_process(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    code = "import stanmodels as stm; print(stm.load('fit.nc').marginal_likelihood().log)"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)
    assert float(printed) == pytest.approx(fit.marginal_likelihood().log, abs=1e-8)


def test_a_loaded_fit_has_the_same_rows_as_its_original(fit, tmp_path):
    assert stm.bayes_factor(fit, again(fit, tmp_path)).log == pytest.approx(0, abs=1e-8)


def test_xarray_reads_the_groups_of_idata(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    with xr.open_datatree(tmp_path / "fit.nc") as tree:
        for group in ("posterior", "sample_stats"):
            xr.testing.assert_equal(tree[group].to_dataset(), fit.idata[group].to_dataset())


def test_only_used_rows_and_columns_are_kept(tmp_path, capsys):
    data = simulated().assign(diagnosis="SECRET")
    data.loc["person 7", ["x", "word"]] = [np.nan, "SECRET town"]
    data = data.rename(index={"person 7": "SECRET person"}).astype({"word": "category"})
    data = data.set_index("w", append=True)
    data.attrs["variable_labels"] = {"diagnosis": "SECRET label"}
    stm.fit("continuous ~ x + word", data, "normal", **QUICK).save(tmp_path / "fit.nc")
    content, _ = stored_bytes(tmp_path / "fit.nc")
    assert b"person 8" in content
    assert b"SECRET" not in content and b"diagnosis" not in content
    said = capsys.readouterr().err
    assert "59 rows and 3 columns" in said and said.count("\n") == 1


def test_without_data_nothing_per_row_is_left(tmp_path):
    fit = stm.fit("binary ~ x + dp()", simulated(37), "probit", **QUICK)
    loaded = again(fit, tmp_path, data=False)
    content, arrays = stored_bytes(tmp_path / "fit.nc")
    assert b"person" not in content
    assert not [name for name in arrays if "dp_labels" in name or "/data/" in name]
    assert loaded._posterior.model.predictors == fit._posterior.model.predictors
    assert_same(fit, loaded, groups="average")
    assert_same(fit, again(loaded, tmp_path), groups="average")
    assert "saved without its data" in " ".join(str(stm.table(loaded)).split())


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(3, name="row"),
        pd.Index([2**63 + 1, 5, 5]),
        pd.Index([0.5, np.nan, 2]),
        pd.Index(["a", 1, ("b", 2)], tupleize_cols=False),
        pd.Index(["é\0", None, "NA"]),
        pd.date_range("2020-03-28", periods=3, tz="Europe/Vienna"),
        pd.period_range("2020Q1", periods=3, freq="Q"),
        pd.CategoricalIndex(["b", "a", "b"]),
        pd.MultiIndex.from_arrays([["AT", "AT", "DE"], [1990, 1991, 1990]], names=["c", "year"]),
    ],
)
def test_index_labels_survive(index):
    record, arrays = frames.encode(pd.DataFrame({"x": [1.0, 2, 3]}, index))
    restored = frames.decode(json.loads(json.dumps(record)), arrays).index
    assert restored.equals(index) and restored.names == index.names


def test_bad_files_are_named(fit, tmp_path):
    path = tmp_path / "fit.nc"
    with pytest.raises(stm.StorageError, match="no file"):
        stm.load(path)
    path.write_text("y,x\n1,2\n")
    with pytest.raises(stm.StorageError, match="not a saved fit"):
        stm.load(path)
    fit.idata.to_netcdf(path, engine="h5netcdf")
    with pytest.raises(stm.StorageError, match="not a saved fit"):
        stm.load(path)
    whole = FORMAT_1.read_bytes()
    for length in (0, 5, 100, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(stm.StorageError, match="truncated"):
            stm.load(path)
    path.write_bytes(whole)
    with h5py.File(path, "r+") as file:
        file["stanmodels/fit_1/parameters"][3, 0] += 1e-9
    with pytest.raises(stm.StorageError, match="damaged"):
        stm.load(path)
    with h5py.File(path, "r+") as file:
        file["stanmodels"].attrs["format"] = 3
    with pytest.raises(stm.StorageError, match=r"format 3.*Upgrade"):
        stm.load(path)


def test_a_changed_byte_never_changes_a_number(tmp_path):
    whole, rng = FORMAT_1.read_bytes(), np.random.default_rng(1)
    expected, refused = stm.load(FORMAT_1).draws(), 0
    for place in rng.integers(len(whole), size=60):
        damaged = bytearray(whole)
        damaged[place] ^= 0xFF
        (tmp_path / "fit.nc").write_bytes(damaged)
        try:
            assert stm.load(tmp_path / "fit.nc").draws().equals(expected)
        except stm.StorageError:
            refused += 1
    assert refused


def test_a_formula_in_a_file_is_not_run(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    _, record, arrays = container.unpack(tmp_path / "fit.nc")
    record["fits"][0]["model"]["design"]["formula"] = f"PID ~ open({str(tmp_path / 'ran')!r}, 'w')"
    (tmp_path / "fit.nc").write_bytes(container.pack(fit._posterior, record, arrays))
    with pytest.raises(stm.StorageError):
        stm.load(tmp_path / "fit.nc")
    assert not (tmp_path / "ran").exists()


def test_a_failed_save_leaves_the_old_file(fit, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "fit.nc"
    path.write_bytes(b"earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(stm.StorageError, match="No space"):
        fit.save(path)
    assert path.read_bytes() == b"earlier" and os.listdir(tmp_path) == ["fit.nc"]
    for bad in (tmp_path, tmp_path / "none" / "fit.nc", tmp_path / ("x" * 300), "", None):
        with pytest.raises(stm.StorageError):
            fit.save(bad)


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_a_private_file_stays_private(fit, tmp_path):
    (tmp_path / "fit.nc").touch(0o600)
    fit.save(tmp_path / "fit.nc")
    assert (tmp_path / "fit.nc").stat().st_mode & 0o777 == 0o600


def test_format_1_still_opens_whole():
    """Every release must read this file, of every eighth row of anes96. Never write it again."""
    assert hashlib.sha256(FORMAT_1.read_bytes()).hexdigest().startswith("bb047538faba204c")
    fit = stm.load(FORMAT_1)
    assert (fit.family, fit.n, fit.seed, fit.engine) == ("ordered_logit", 118, 1, "embedded")
    means = fit.summary()["mean"]
    assert means[["selfLR", "0|1", "sd(educ)"]].tolist() == pytest.approx(
        [0.39030722, 0.87867647, 0.46594241], abs=1e-7
    )
    assert fit.priors.loc["selfLR", "prior"] == "Normal(0, 2)"
    anes = stm.datasets.load("anes96").iloc[::8]
    pd.testing.assert_frame_equal(fit.data, anes[fit.data.columns])
    assert fit.predict(anes.head(1)).iloc[0, 6] == pytest.approx(0.53337254, abs=1e-7)
    assert fit.log_likelihood().sum(axis=2).mean() == pytest.approx(-157.599493, abs=1e-5)
    assert "Left-right self-placement" in str(fit)
