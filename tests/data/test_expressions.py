import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stanmodels.errors import FormulaError, StanModelsError
from stanmodels.formula.expressions import evaluate, probability

A, B = np.array([-1.0, 0.6, 1.0, 3.0]), np.array([2.0, 0.5, -1.0, 4.0])
ODD = ["region[T.Wien]", "1|2", "-1|0", "sd(judge)", "C(period)[T.2]", "a:b", "Don't know", "class"]
DRAWS = {"a": A, "b": B} | dict.fromkeys([*ODD, "I(a ^ 2)", "None|Little"], B)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("0.5 < a < 1.2", (A > 0.5) & (A < 1.2)),
        ("a > 0 & b > 0 | a < -0.5", (A > 0) & (B > 0) | (A < -0.5)),
        ("not a > 0 or b == 4", (A <= 0) | (B == 4)),
        ("-a^2 + 2 * b / 4", -(A**2) + B / 2),
        ("inv_logit(a) - exp(abs(b))", 1 / (1 + np.exp(-A)) - np.exp(abs(B))),
        ("I(a^2) - None|Little", 0 * B),
    ],
)
def test_values(expression, expected):
    np.testing.assert_allclose(evaluate(expression, DRAWS), expected)


@pytest.mark.parametrize("name", ODD)
def test_odd_names(name):
    assert probability(f"{name} > a", DRAWS) == probability(f"a<`{name}`", DRAWS) == 0.5


def test_a_name_that_is_also_a_calculation_needs_backticks():
    draws = {"a": A, "exp(a)": B}
    with pytest.raises(FormulaError, match="ambiguous"):
        evaluate("exp(a)", draws)
    np.testing.assert_array_equal(evaluate("`exp(a)` - exp(`a`)", draws), B - np.exp(A))


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("a + b", "comparison"),
        ("a and b", "true or false"),
        ("clas > 0", "Did you mean 'class'"),
        ("sd(jduge) > 0", r"Did you mean 'sd\(judge\)'"),
        ("region[T.Wein] > 0", r"Did you mean 'region\[T.Wien\]'"),
        ("log(a) > 0", "undefined"),
        ("print(a)", "allowed function"),
        ("a = 1", "=="),
    ],
)
def test_refusals(expression, message):
    with pytest.raises(FormulaError, match=message):
        probability(expression, DRAWS)


PIECES = [*"ab1.()[],+-*/^<>&|!`' \n\0", "log(", "1|2", " in ", " not ", "==", "9^9^9", "1e999"]


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text(max_size=8))
def test_any_text_is_computed_or_refused(text):
    try:
        assert 0 <= probability(text + " > 0", DRAWS) <= 1
    except StanModelsError as error:
        assert str(error)
