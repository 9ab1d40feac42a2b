import numpy as np
import pandas as pd
import pytest
from fitting_tools import prepare

from stanmodels.errors import DataError, LimitError


def outcome(values, kind="ordinal", labels=None, **options):
    frame = pd.DataFrame({"y": values})
    frame.attrs["value_labels"] = {"y": labels}
    design, sample, accounting = prepare("y ~ 1", frame, kind, **options)
    return design.outcome.categories, sample.y.tolist(), " ".join(accounting.notices)


def predictor(values, formula="y ~ x", labels=None, **options):
    frame = pd.DataFrame({"y": np.sqrt(np.arange(len(values))), "x": values})
    frame.attrs["value_labels"] = {"x": labels}
    return prepare(formula, frame, "continuous", **options)


def test_numeric_order():
    assert outcome([10.0, 2, 9, 0, 1, 3, 4, 5, 6, 7, 8])[0] == tuple(map(str, range(11)))
    assert outcome([3, -3, 0, -1, 1, 2, -2])[1] == [6, 0, 3, 2, 4, 5, 1]
    assert outcome(["10", "9", "8"])[0] == ("8", "9", "10")


def test_text_needs_an_order():
    answers = ["Some", "None", " some", "Much", "Don't know"]
    for unordered in (answers, pd.Categorical(answers)):
        with pytest.raises(DataError, match="order="):
            outcome(unordered)
    assert outcome(answers, order=["None", "Some", "Much"])[1] == [1, 0, 1, 2]
    with pytest.raises(DataError, match="'Much'"):
        outcome(answers, order=["None", "Some"])
    with pytest.raises(DataError, match="twice"):
        outcome(answers, order=["None", "Some", "Much", "None"])
    with pytest.raises(DataError, match="Don't know"):
        outcome(pd.Categorical(answers, ordered=True))


def test_empty_categories_and_gaps():
    names, y, notice = outcome([1, 2, 4, 5])
    assert (names, y) == (("1", "2", "4", "5"), [0, 1, 2, 3]) and "2 and 4" in notice
    for declared in (
        outcome([1, 2, 4, 5], order=range(1, 6)),
        outcome(pd.Categorical([1, 2, 4, 5], range(1, 6), ordered=True)),
        outcome([1, 2, 4, 5], labels=dict(zip([1, 2, 3, 4, 5, -9, 99], "abcdefg", strict=True))),
    ):
        assert len(declared[0]) == 5 and declared[1] == [0, 1, 3, 4] and "Nobody" in declared[2]


@pytest.mark.parametrize("order", [None, ["Low", "Mid", "High"], ["Low", "Mid", "Mid", "High"]])
def test_codes_that_share_a_label_stay_apart(order):
    labels = {1: "Low", 2: "Mid", 3: "Mid", 4: "High"}
    names, y, _ = outcome([1, 2, 3, 4], labels=labels, order=order)
    assert (names, y) == (("Low", "Mid (2)", "Mid (3)", "High"), [0, 1, 2, 3])


@pytest.mark.parametrize("codes", [[99], [9], [8, 9], [-9], [-1], [55], [-9, 98, 99], [-8, 8]])
def test_codes_off_a_scale(codes):
    values = [1, 2, 3, 4, 5] * 8 + codes
    with pytest.raises(DataError, match=", ".join(map(str, codes))):
        outcome(values)
    assert len(outcome(values, missing=codes)[0]) == 5
    assert len(outcome(values, order=[1, 2, 3, 4, 5])[0]) == 5
    assert len(outcome(values, missing={"y": []})[0]) == 5 + len(codes)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (list(range(11)) * 9, [77, 88, 99]),
        (list(range(11)) * 9, [99]),
        (list(range(11)) * 9, [-9, -8]),
        (list(range(1, 8)) * 9, [9]),
        ([1, 2] * 20, [9]),
        (list(range(18, 90)), [999]),
        (list(range(18, 90)), [-1]),
        (list(range(101)), [998, 999]),
        (list(range(1930, 2005)), [9999]),
        (list(np.linspace(0.5, 9, 50)), [-99]),
        (list(np.linspace(500, 9000, 50)), [-9]),
        (list(range(-10, 11)) * 3, [-88, -77, -66]),
    ],
)
def test_codes_in_a_predictor(values, codes):
    with pytest.raises(DataError, match="missing answer") as error:
        predictor(values + codes)
    assert all(str(code) in str(error.value) for code in codes)
    design, _, accounting = predictor(values + codes, missing={"x": codes})
    assert accounting.missing == {"x": len(codes)}
    with pytest.raises(DataError, match="missing in row 1"):
        design.encode({"x": [values[0], codes[0]]})


@pytest.mark.parametrize(
    "values",
    [
        [*range(18, 86), 99, 99],
        [-1, 0, 1] * 20,
        [-1, 1] * 20,
        [-2, -1, 1, 2] * 20,
        [-9, -7, -7, -7, 0, 4, 6, 8, 9, 10, 10] * 5,
        [0] * 50 + [1] * 20 + [2] * 9 + [3, 3, 4, 5, 6, 9],
        [0] * 50 + [1, 1, 2, 3, 5, 8, 14, 22, 37, 99],
        [4, 6, 8] * 20,
    ],
)
def test_real_values_pass(values):
    assert predictor(values)[1].X[:, 0].tolist() == values


def test_a_count_may_be_99():
    assert outcome([0, 1, 2, 3, 5] * 9 + [99], "count")[1][-1] == 99


def test_labels_decide_between_factor_and_number():
    regions = {1: "North", 2: "East", 3: "South", 4: "West"}
    design, _, accounting = predictor([1, 2, 3, 4] * 3, labels=regions)
    assert design.columns == ("x[T.East]", "x[T.South]", "x[T.West]")
    assert design.levels == {"x": (1, 2, 3, 4)} and "I(x)" in accounting.notices[0]
    assert design.encode({"x": ["South", 3, "3"]}).X.tolist() == [[0, 1, 0]] * 3
    assert predictor([1, 2, 3, 4] * 3, "y ~ I(x)", regions)[0].columns == ("I(x)",)
    assert predictor([1, 2, 3, 4], "y ~ I(x == 'East')", regions)[1].X.sum() == 1
    for ends in ({1: "Left", 5: "Right"}, {1: "Left", 2: "2", 3: "Centre", 4: "4", 5: "Right"}):
        design = predictor([1, 2, 3, 4, 5] * 3, labels=ends)[0]
        assert design.columns == ("x",)
        assert design.encode({"x": ["Right", 2.5]}).X.tolist() == [[5], [2.5]]


def test_spellings_merge_with_a_notice():
    values = ["Wien", "Wien", "wien", " Wien ", "WIEN.", "Ko\u0308ln", "Köln"]
    design, _, accounting = predictor(values)
    assert design.columns == ("x[T.Wien]",) and "'wien'" in accounting.notices[0]
    assert len(predictor(["a", "A", "b"] * 2, missing={"x": []})[0].columns) == 2


def test_a_stray_word_is_named():
    values = [str(age) for age in range(20, 220)]
    assert predictor(values)[0].columns == ("x",)
    values[7] = "forty"
    with pytest.raises(DataError, match="row 7 holds 'forty'"):
        predictor(values)
    assert predictor(values, missing=["forty"])[0].columns == ("x",)


def test_binary_outcomes_say_what_is_modelled():
    assert outcome([0, 1], "binary")[1:] == outcome([False, True], "binary")[1:] == ([0, 1], "")
    assert "y is 2" in outcome([1, 2], "binary")[2]
    assert "y is yes" in outcome(["yes", "no"], "binary")[2]
    assert outcome([1, 2], "binary", labels={1: "Yes", 2: "No"})[1] == [1, 0]
    assert outcome(["won", "lost"], "binary", order=["won", "lost"])[1] == [0, 1]


@pytest.mark.parametrize(
    ("values", "kind", "message"),
    [
        ([2, 2], "ordinal", "two observed"),
        ([0, 0], "binary", "two observed"),
        ([0, 1, 2], "binary", "has 3"),
        (np.linspace(0, 1, 30), "ordinal", "continuous"),
        ([1, -2, 3], "count", "negative"),
        ([1, 2.5], "count", "fractional"),
        ([1, np.inf], "continuous", "infinite"),
        ([1.5, 1.5], "continuous", "constant"),
        (["a", "b"], "continuous", "text"),
        ([np.nan, np.nan], "continuous", "No rows"),
        ([], "ordinal", "No rows"),
    ],
)
def test_impossible_outcomes(values, kind, message):
    with pytest.raises(DataError, match=message):
        outcome(values, kind)


def test_too_many_categories():
    with pytest.raises(LimitError, match="101"):
        outcome(range(200), order=range(200))
