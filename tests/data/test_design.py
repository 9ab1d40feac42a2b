import json
import pickle
import subprocess
import sys

import formulaic
import numpy as np
import pandas as pd
import pytest
from fitting_tools import prepare
from hypothesis import given, settings
from hypothesis import strategies as st

from stanmodels.data import Design
from stanmodels.errors import DataError, FormulaError, LimitError, StanModelsError, StorageError
from stanmodels.formula import transforms

LEARNING = (
    "trust ~ scale(age) * region + poly(income, 2) + bs(leftright, df=4) "
    "+ ns(age * income, df=3):sex + I((age - age.mean())^2) + offset(income / median(income))"
)


def simulated(n=400):
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(rng.normal(size=(n, 3)), columns=["y", "x", "z"])
    return frame.assign(
        g=rng.choice(list("abc"), n), h=rng.choice(list("uv"), n), k=rng.integers(1, 4, n)
    )


def assert_as_formulaic(right_side, frame):
    design, sample, _ = prepare(f"y ~ {right_side}", frame, "continuous")
    expected = formulaic.model_matrix(right_side, frame)
    assert design.has_intercept == ("Intercept" in expected)
    expected = expected.drop(columns="Intercept", errors="ignore")
    assert design.columns == tuple(expected.columns)
    np.testing.assert_allclose(sample.X, expected, atol=1e-10)


@pytest.mark.parametrize(
    "right_side",
    [
        "1",
        "g * h * C(k)",
        "0 + g * h",
        "g / x - 1",
        "(x + z + g)^2 - x:z",
        "g:poly(x, 3)",
        "poly(x, 2, raw=True) + {z + 1} + I(x > 1)",
        "bs(x, df=6) + bs(z, knots=[-1, 0.5], degree=2)",
        "center(x) + scale(z) + np.exp(x) + I(z**2)",
        "C(g, Treatment('b')) + C(h, contr.treatment(base='v')) + C(k, levels=[3, 1, 2])",
    ],
)
def test_columns_equal_formulaic(right_side):
    assert_as_formulaic(right_side, simulated())


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(
        st.lists(st.sampled_from(["x", "g", "h", "C(k)"]), min_size=1, max_size=3, unique=True),
        min_size=1,
        max_size=4,
    ),
    st.sampled_from(["0", "1"]),
)
def test_any_interactions_equal_formulaic(terms, intercept):
    assert_as_formulaic(" + ".join([intercept, *map(":".join, terms)]), simulated())


def test_natural_splines_span_what_formulaic_does():
    frame = simulated()
    ours = prepare("y ~ ns(x, knots=[-1, 0, 1])", frame, "continuous")[1].X
    theirs = formulaic.model_matrix("cr(x, knots=[-1, 0, 1]) - 1", frame)
    np.testing.assert_allclose(ours, theirs.iloc[:, 1:], atol=1e-10)


def test_r_spellings_and_odd_names(survey):
    frame = survey.rename(columns={"age": "âge du répondant", "income": "hh.inc", "sex": "class"})
    formula = (
        "trust ~ I(`âge du répondant`^2) + log(hh.inc) + factor(class) "
        "+ I(leftright > 2 & leftright <= 1e+1 & region %in% c('Wien', 'Köln'))"
    )
    expected = [
        survey.age**2,
        np.log(survey.income),
        survey.sex == "m",
        (survey.leftright > 2) & (survey.region != "Zürich"),
    ]
    np.testing.assert_allclose(prepare(formula, frame, "ordinal")[1].X.T, expected)


def test_ordinal_factors_keep_a_reference(survey):
    for formula in ("trust ~ region", "trust ~ 0 + region"):
        design = prepare(formula, survey, "ordinal")[0]
        assert design.columns == ("region[T.Wien]", "region[T.Zürich]")
        assert not design.has_intercept


def test_the_stored_design_encodes_a_row_alone(survey):
    design, sample, _ = prepare(LEARNING, survey, "ordinal")
    for copy in (Design.from_json(design.to_json()), pickle.loads(pickle.dumps(design))):
        assert copy == design
        for row in (0, 7):
            alone = copy.encode(survey.iloc[row].to_dict())
            np.testing.assert_allclose(alone.X[0], sample.X[row], atol=1e-12)
            assert alone.offset[0] == sample.offset[row]
        part = copy.sample(sample.frame[5:9], sample.positions[5:9])
        np.testing.assert_array_equal(part.X, sample.X[5:9])
        np.testing.assert_array_equal(part.y, sample.y[5:9])
    np.testing.assert_array_equal(prepare(LEARNING, sample.frame, "ordinal")[1].X, sample.X)


def test_a_tampered_design_is_refused(survey):
    stored = json.loads(prepare("trust ~ age", survey, "ordinal")[0].to_json())
    with pytest.raises(FormulaError, match="may not call 'open'"):
        Design.from_json(json.dumps(stored | {"formula": "trust ~ open(age)"}))
    for damaged in ("[]", "{", json.dumps(stored | {"codings": {}})):
        with pytest.raises(StorageError):
            Design.from_json(damaged)


def test_frequency_weights_equal_repeated_rows(survey):
    survey["n"] = np.random.default_rng(3).integers(0, 4, len(survey))
    _, weighted, accounting = prepare(LEARNING, survey, "ordinal", frequency_weights="n")
    repeated = prepare(LEARNING, survey.loc[survey.index.repeat(survey.n)], "ordinal")[1]
    times = weighted.weights.astype(int)
    np.testing.assert_allclose(weighted.X.repeat(times, axis=0), repeated.X, atol=1e-10)
    np.testing.assert_allclose(weighted.offset.repeat(times), repeated.offset)
    assert accounting.n_used == (survey.n > 0).sum() and "n is zero" in accounting.notices[0]


def test_weights_and_trials(survey):
    sample = prepare("trust ~ age", survey, "ordinal", survey_weights="income")[1]
    np.testing.assert_allclose(sample.weights, survey.income / survey.income.mean())
    with pytest.raises(DataError, match="survey_weights"):
        prepare("trust ~ age", survey, "ordinal", frequency_weights="income")
    with pytest.raises(DataError, match="negative"):
        prepare("trust ~ age", survey.assign(w=-1), "ordinal", survey_weights="w")
    with pytest.raises(DataError, match="more successes"):
        prepare("trust ~ age", survey.assign(n=4), "successes", trials="n")
    design = prepare("trust ~ age", survey.assign(n=5), "successes", trials="n")[0]
    assert [design.encode(new).trials[0] for new in ({"age": 1}, {"age": 1, "n": 9})] == [1, 9]


def test_missing_rows_are_counted(survey):
    frame = survey.convert_dtypes().set_axis(range(100, 220))
    frame.loc[[100, 103], "age"] = pd.NA
    frame.loc[[103, 104], "region"] = [pd.NA, " "]
    frame["income"] = np.nan
    _, sample, accounting = prepare("trust ~ age + region", frame, "ordinal")
    assert (accounting.n_used, accounting.missing) == (117, {"age": 2, "region": 2})
    assert sample.positions[:3].tolist() == [1, 2, 5]
    assert sample.frame.index[:3].tolist() == [101, 102, 105]


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ({"age": 30, "region": "Wein"}, "'Wein'.*Did you mean 'Wien'"),
        ({"age": np.nan, "region": "Wien"}, "'age' is missing"),
        ({"age": np.inf, "region": "Wien"}, "'age' is infinite"),
        ({"age": -1, "region": "Wien"}, r"log\(age\)"),
        ({"age": "old", "region": "Wien"}, "'old'"),
        ({"region": "Wien"}, "no column 'age'"),
    ],
)
def test_bad_new_data(survey, new, message):
    with pytest.raises(DataError, match=message):
        prepare("trust ~ log(age) + region", survey, "ordinal")[0].encode(new)


def test_groups(survey):
    design, sample, _ = prepare("trust ~ (1 | region/sex) + age", survey, "ordinal")
    assert [effect.name for effect in design.effects] == ["region", "region:sex"]
    labels = np.array(design.effects[1].levels)[sample.groups[1]]
    assert labels.tolist() == (survey.region + ":" + survey.sex).tolist()
    new = {"age": 30, "region": ["Graz", "Wien", "Linz", "Graz"], "sex": "f"}
    with pytest.raises(DataError, match="'Graz'"):
        design.encode(new)
    assert design.encode(new, new_groups=True).groups[0].tolist() == [3, 1, 4, 3]
    assert design.encode({"age": 30}, ignore_groups=True).groups[1].tolist() == [-1]
    assert (prepare("trust ~ dp()", survey, "ordinal")[1].groups[0] == -1).all()


def test_labels(survey):
    labels = {"age": "Age", "region": "Region"}
    design = prepare("trust ~ age * region", survey, "ordinal", labels=labels)[0]
    assert design.label("age:region[T.Wien]") == "Age \u00d7 Region: Wien"
    assert design.label("sigma") == "sigma"


@pytest.mark.parametrize(
    ("right_side", "message"),
    [
        ("agee", "Did you mean 'age'"),
        ("age^2", r"I\(age\^2\)"),
        ("dp(region) + dp()", "only one"),
        ("0 + age + dp(region)", "intercept"),
        ("(1 | region/sex) + (1 | sex:region)", "repeated"),
        ("(1 | one)", "only one level"),
        ("age:offset(income)", "on its own"),
        ("age + one", "'one' is constant"),
        ("age + income + I(age - 2 * income) + sex", "collinear with 'age', 'income':"),
        ("region * I(region == 'Wien')", "region"),
        ("sex * C(sex == 'f')", "no row has sex = f"),
        ("log(leftright)", "infinite"),
        ("trust", "both sides"),
        ("C(ref=1, ref=2)", "takes a column"),
        ("I(age.rank())", "may not call"),
        ("I(len(age))", "may not call"),
        ("I((age).real)", "Cannot read"),
        ("I(age[0])", "may hold only"),
    ],
)
def test_refusals(survey, right_side, message):
    with pytest.raises(StanModelsError, match=message):
        prepare(f"trust ~ {right_side}", survey.assign(one=1), "continuous")


def test_raw_years_and_incomes_pass(survey):
    frame = survey.assign(year=1930 + survey.age, euros=survey.income * 1e7)
    formula = "trust ~ year * euros + I(year^2) + I(year^3) + I(euros^2)"
    assert len(prepare(formula, frame, "ordinal")[0].columns) == 6


@pytest.mark.parametrize(
    "right_side",
    [
        "*".join(f"x{i}" for i in range(40)),
        "(" + "+".join(f"x{i}" for i in range(40)) + ")^9",
        "poly(age, 1000000000)",
        "bs(age, df=1000000000)",
        "(" * 500 + "age" + ")" * 500,
        "I(" + "age+" * 2000 + "age)",
        "age+" * 10_000 + "age",
    ],
    ids=lambda text: text[:12],
)
def test_formula_limits(survey, right_side):
    with pytest.raises(LimitError):
        prepare(f"trust ~ {right_side}", survey, "ordinal")


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process's size from /proc")
def test_huge_matrices_are_refused_before_they_are_allocated():
    script = """
import resource, formulaic, numpy as np, pandas as pd
from stanmodels.data import DataOptions, prepare
from stanmodels.errors import LimitError
i = np.arange(500_000)
frame = pd.DataFrame({"y": np.sin(i), "a": i % 1500, "b": i % 1499, "c": i % 301, "i": i})
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 500_000_000,) * 2)
for right_side in ("C(a)", "C(a) * C(b)", "C(i)", "C(c)"):
    try:
        prepare("y ~ " + right_side, frame, "continuous", DataOptions())
    except LimitError as error:
        print("limit" if "the limit is" in str(error) else "memory")
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.split() == ["limit", "limit", "limit", "memory"], result.stderr


ARGUMENTS = st.sampled_from(["x", "g", "k", "1", "0", "2", "'a'", "df=4", "[1, 2]", "True", "-1"])
FUNCTIONS = st.sampled_from([*transforms.FUNCTIONS[:18], "ifelse", "minimum", "offset", "dp", "c"])
SIGNS = st.sampled_from([*"+-*/:^|&<,~", "==", " in ", "%in%"])
TERMS = st.recursive(
    ARGUMENTS | st.text("xg1.`'(){}[]\\ \n\0é²", max_size=3),
    lambda inner: (
        st.builds("{}{}{}".format, inner, SIGNS, inner)
        | st.builds("({})".format, inner)
        | st.builds("{}({})".format, FUNCTIONS, st.lists(inner, max_size=3).map(",".join))
    ),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, max_examples=600)
@given(st.just("k") | TERMS, TERMS, st.sampled_from(["continuous", "ordinal", "binary", "count"]))
def test_any_formula_is_prepared_or_refused(left, right, kind):
    try:
        design, sample, _ = prepare(f"{left} ~ {right}", simulated(40), kind)
    except StanModelsError:
        return
    np.testing.assert_array_equal(
        Design.from_json(design.to_json()).encode(sample.frame).X, sample.X
    )
