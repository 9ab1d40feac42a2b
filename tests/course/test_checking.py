import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stanmodels as stm
from stanmodels.course import check, hint
from stanmodels.course.checking import RIGHT, tasks

NONSENSE = [None, ..., np.nan, np.inf, -np.inf, np.float32("nan"), pd.NA, "", "0.5", [], {}, 1j]
NONSENSE += [np.array([]), np.zeros(3), pd.Series([np.nan]), pd.DataFrame({"a": [1]}), len, 10**400]


def wrong_answers(part):
    if isinstance(part.value, bool):
        return [not part.value, int(part.value), str(part.value)]
    if isinstance(part.value, str):
        return [*(set("abc") - {part.value}), "abc", True]
    value, step = part.value, 1.1 * part.within
    slips = (
        [-value, 100 * value, 1 - value] if abs(value) > 0.01 and abs(value - 0.5) > 0.04 else []
    )
    return [value - step, value + step, str(value), [value, value], True, False, *slips]


@pytest.mark.parametrize("number", tasks())
def test_each_check_accepts_the_key_and_rejects_any_wrong_part(number):
    parts = tasks()[number].parts
    right = [part.value for part in parts]
    assert check(number, *right)
    for place, part in enumerate(parts):
        for wrong in [*NONSENSE, *wrong_answers(part), *(x for x, _ in part.mistakes)]:
            feedback = check(number, *right[:place], wrong, *right[place + 1 :])
            assert not feedback, (part.name, wrong)
            assert [n for n, remark in feedback.remarks.items() if remark != RIGHT] == [part.name]
        for wrong, advice in part.mistakes:
            assert advice in part.remark(wrong)


@pytest.mark.parametrize("wrap", [float, np.float32, np.array, np.atleast_1d, pd.Series])
def test_a_number_may_come_from_numpy_or_pandas(wrap):
    assert check("2.6", wrap(0.8025))


def test_choices_are_read_kindly():
    assert check("1.2", " C")
    assert check("7.5", np.int64(6), np.True_)


@settings(derandomize=True, deadline=None)
@given(st.floats())
def test_only_numbers_near_the_answer_pass(answer):
    assert bool(check("2.6", answer)) == (0.79951 <= answer <= 0.80551)


def test_coarse_rounding_is_told_from_a_mistake():
    assert "rounded too coarsely" in repr(check("2.1", 0.548, 0.02)) and not check(
        "2.1", 0.548, 0.02
    )
    for wrong in (0.03, 0.0201, 0):
        assert "rounded" not in repr(check("2.1", 0.548, wrong))


def test_feedback_names_the_wrong_part_but_not_its_answer():
    text = repr(check("2.1", 0.548, 0.3))
    assert "estimate: right" in text
    assert "standard_error: 0.3 is not right" in text
    assert "0.022" not in text


@pytest.mark.parametrize("number", ["13.1", 2.1, None, ["2.1"]])
def test_unknown_task_is_explained(number):
    for call in (check, hint):
        with pytest.raises(stm.StanModelsError, match="no task"):
            call(number)


def test_missing_answer_is_explained():
    with pytest.raises(stm.StanModelsError, match="estimate, standard_error"):
        check("2.1", 0.548)
