import re

import docx
import numpy as np
import pytest

import stanmodels as stm

OPTIONS = {"engine": "embedded", "seed": 1}
ANES = stm.datasets.load("anes96")
ANES["state"] = np.array(list("ABCDE"))[np.arange(len(ANES)) % 5]


@pytest.fixture(scope="module")
def fits():
    base = stm.fit("vote ~ selfLR + age", ANES, "logit", **OPTIONS)
    return {"Base": base, "Full": base.update(". ~ . + state + educ + educ:age")}


def numbers(cell):
    return [float(x) for x in re.findall(r"-?[\d.]+", cell)]


def shown(table):
    return table.to_frame().droplevel(0)


def test_dropped_dummies_get_a_row(fits):
    table = stm.table(fits, drop=["state", "educ"], evidence=False)
    assert list(shown(table).index) == [
        "Left-right self-placement",
        "Age",
        "Intercept",
        "State dummies",
        "N",
    ]
    assert shown(table).loc["State dummies"].tolist() == ["No", "Yes"]
    assert "Not shown for Full: Education, Education \u00d7 Age." in " ".join(str(table).split())


def test_keep_sets_the_order_and_part_of_a_factor_is_no_row_of_dummies(fits):
    table = stm.table(fits, keep=["state[T.B]", "selfLR"], evidence=False)
    assert list(shown(table).index) == ["state: B", "Left-right self-placement", "N"]
    with pytest.raises(stm.ModelError, match="Did you mean 'state'"):
        stm.table(fits, drop="states")
    with pytest.raises(stm.ModelError, match="no row"):
        stm.table(fits, keep="age", drop="age")


def test_a_multinomials_rows_go_by_their_column():
    fit = stm.fit("state ~ age + C(vote)", ANES, "multinomial_logit", **OPTIONS)
    frame = shown(stm.table(fit, drop="vote", exponentiate=True, evidence=False))
    assert list(frame.columns) == list("BCDE") and frame.index[2].endswith(" dummies")


def test_ratios_are_the_exponentiated_quantiles(fits):
    frame = stm.table(fits, exponentiate=True, evidence=False).to_frame()
    expected = np.exp(fits["Base"].draws().selfLR.quantile([0.5, 0.025, 0.975]))
    cell = frame.loc[("Odds ratios", "Left-right self-placement"), "Base"]
    assert numbers(cell) == pytest.approx(list(expected), abs=0.006)
    ordinal = stm.fit("PID ~ selfLR", ANES, "ordered_logit", **OPTIONS)
    cut = stm.table(ordinal, exponentiate=True).to_frame().loc["Thresholds"].iloc[0, 0]
    assert numbers(cut)[0] == pytest.approx(ordinal.draws()["0|1"].mean(), abs=0.006)
    counts = stm.fit("TVnews ~ age", ANES, "poisson", **OPTIONS)
    assert "Rate ratios" in str(stm.table(counts, exponentiate=True, uncertainty="sd"))
    with pytest.raises(stm.ModelError, match="has another"):
        stm.table(fits["Base"].update(family="probit"), exponentiate=True)


def test_loo_and_the_users_own_rows(fits, tmp_path):
    rows = {"Sample": ["<b>All</b> - a, b", "=1+1"], "Weighted": False, "Waves": {"Full": 2}}
    table = stm.table(fits, loo=True, evidence=False, rows=rows)
    frame, loo = shown(table), fits["Full"].loo()
    assert numbers(frame.loc["LOO", "Full"]) == pytest.approx([loo.elpd, loo.se], abs=0.05)
    assert frame.loc[list(rows)].to_numpy().tolist() == [rows["Sample"], ["No", "No"], ["", "2"]]
    assert "&lt;b&gt;All&lt;/b&gt; - a, b" in table.to_html() and "<b>" not in table.to_markdown()
    assert '"<b>All</b> - a, b","","\'=1+1"' in table.to_csv()
    cells = [
        x.text
        for row in docx.Document(table.to_docx(tmp_path / "t.docx")).tables[0].rows
        for x in row.cells
    ]
    assert rows["Sample"][0] in cells
    with pytest.raises(stm.ModelError, match="1 entries for 2"):
        stm.table(fits, rows={"Sample": ["All"]})
    fewer = fits["Base"].update(data=ANES.head(900))
    assert "LOO" not in shown(stm.table([fits["Base"], fewer], loo=True, evidence=False)).index


def test_a_row_has_the_same_decimals_and_a_column_one_point(fits):
    table = stm.table(fits, evidence=False)
    for row in table.to_frame().loc["Coefficients"].to_numpy():
        assert len({len(x) for x in re.findall(r"\.(\d+)", " ".join(row))}) == 1
    lines = [line for line in str(table).splitlines() if line.startswith("  ") and ")" in line]
    assert len({line.rindex(".") for line in lines}) == 1
    widths = {
        len(re.sub(r"\\phantom|[${}]", "", line.split(" & ")[2].removesuffix(r" \\")))
        for line in table.to_latex().splitlines()
        if "phantom" in line
    }
    assert len(widths) == 1


def test_word_keeps_the_last_rows_with_the_note(fits, tmp_path):
    rows = docx.Document(stm.table(fits).to_docx(tmp_path / "t.docx")).tables[0].rows
    kept = [bool(row.cells[0].paragraphs[0].paragraph_format.keep_with_next) for row in rows]
    assert kept[-4:] == [True] * 4 and not kept[-5]


def test_quantities_and_comparisons_export_like_fits(fits, tmp_path):
    effects = {name: fit.marginal_effect("selfLR") for name, fit in fits.items()}
    cell = stm.table(effects, digits=4).to_frame().loc["Effect", "Full"]
    assert numbers(cell) == pytest.approx(list(effects["Full"].summary().iloc[0, :2]), abs=1e-4)
    ordinal = stm.fit("PID ~ selfLR", ANES, "ordered_logit", **OPTIONS).expected({"selfLR": [1, 7]})
    frame = stm.table(ordinal, uncertainty="interval").to_frame()
    assert frame.shape == (2, 7) and frame.index[1] == "Left-right self-placement: 7"
    assert numbers(frame.iloc[1, 6])[0] == pytest.approx(
        ordinal.summary()["mean"].iloc[-1], abs=1e-3
    )
    comparison = stm.compare(fits)
    table = stm.table(comparison, caption="Evidence")
    cell = table.to_frame().loc["Log Bayes factor", "Full"]
    assert numbers(cell)[0] == pytest.approx(comparison.log_bayes_factor["Full"], abs=0.005)
    for one in (table, stm.table(ordinal, quantiles=[0.1, 0.9])):
        one.to_docx(tmp_path / "t.docx"), one.to_xlsx(tmp_path / "t.xlsx")
        assert r"\bottomrule" in one.to_latex() and "</table>" in one.to_html()
    with pytest.raises(stm.ModelError, match="table of fits"):
        stm.table(ordinal, exponentiate=True)
