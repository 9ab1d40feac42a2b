"""Files that the first release wrote, of every twelfth row of anes96, and what it said of them.
Every release must open them whole. Never write them again."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import stanmodels as stm

FOLDER = Path(__file__).with_name("format-1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.fixture(params=["as written", "saved again"])
def load(request, tmp_path):
    def opened(name):
        fit = stm.load(FOLDER / f"{name}.nc")
        if request.param == "as written":
            return fit
        fit.save(tmp_path / "again.nc")
        return stm.load(tmp_path / "again.nc")

    return opened


def content(printed):
    """Its words around the table, and the table's numbers, however they are laid out."""
    above, table, below = re.split(
        r"(?s)\n +mean  (.*?)(?:\n\n|$)", printed.split("Note: Intervals")[0]
    )
    return above.split(), re.findall(r"-?\d+\.\d+|\d{2,}", table), below.split()


@pytest.mark.parametrize("name", EXPECTED)
def test_it_says_what_it_said(name, load, anes):
    fit, expected = load(name), EXPECTED[name]
    assert (fit.method, fit.converged) == (expected["method"], expected["converged"])
    summary = fit.summary()[["mean", "sd", "ess_bulk"]]
    assert list(summary.index) == list(expected["summary"])
    said = np.array(list(expected["summary"].values()))
    if fit.imputations:  # its summary now allows for their number
        np.testing.assert_allclose(fit.draws().agg(["mean", "std"]).T, said[:, :2], rtol=1e-9)
    else:
        np.testing.assert_allclose(summary, said, rtol=1e-9)
        assert content(re.sub(r"  Ranges .*\n", "", str(fit))) == content(expected["print"])
    new = anes.iloc[:24:12].assign(days=7, band=lambda rows: rows.age // 15)
    if name == "dp-rows":  # its counts are now averaged over its own rows' effects
        assert fit.predict().mean().item() == pytest.approx(fit.data.TVnews.mean(), rel=0.03)
    for groups in ("known", "average") if name != "dp-rows" else ():
        np.testing.assert_allclose(fit.predict(new, groups=groups), expected[groups], rtol=1e-9)
    if "effects" in expected:
        np.testing.assert_allclose(fit.effects()["mean"].head(3), expected["effects"], rtol=1e-9)
    if "loo" in expected:
        assert fit.loo().elpd == pytest.approx(expected["loo"], abs=1e-3)


@pytest.mark.parametrize("name", [name for name in EXPECTED if "evidence" in EXPECTED[name]])
def test_its_evidence_is_the_same(name):
    evidence = stm.load(FOLDER / f"{name}.nc").marginal_likelihood()
    log, se = EXPECTED[name]["evidence"]
    assert abs(evidence.log - log) < 3 * np.hypot(se, evidence.se)


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.slow
def test_it_can_be_published(name, tmp_path):
    fit = stm.load(FOLDER / f"{name}.nc")
    assert fit.formula.split(" ~ ")[0] in fit.report(tmp_path / "fit.html").read_text("utf-8")
    assert len(fit.imputations) == (2 if name == "imputations" else 0)


def test_it_keeps_its_default_priors_when_others_are_restated():
    model = stm.load(FOLDER / "frequency-weights.nc")._posterior.model
    changed = model.with_priors({"phi": stm.Gamma(2, 1)}).describe().priors
    assert changed.drop("phi").equals(model.describe().priors.drop("phi"))


def test_an_update_with_new_data_asks_for_the_missing_codes(anes):
    fit = stm.load(FOLDER / "fixed-sigma.nc")
    coded = anes.assign(selfLR=anes.selfLR.astype(float).mask(anes.index < 40, 8))
    with pytest.raises(stm.DataError, match="did not keep the outcome's missing codes"):
        fit.update(data=coded)
    assert fit.update(data=coded, missing={"selfLR": [8]}, engine="embedded").n == len(anes) - 40
    assert fit.update(engine="embedded").n == fit.n
