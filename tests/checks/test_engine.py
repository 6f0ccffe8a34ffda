import json
import re
import sys

import numpy as np
import pytest

from helpers.checks import (
    NotYet,
    Outcome,
    as_function,
    as_number,
    assess,
    decide,
    observe,
    require,
    require_close,
    task,
)


def totals(answer, values):
    return as_number(as_function(answer)(values))


@task("Add up", cases=lambda rng: rng.integers(1, 99, size=9), probe=totals, by_hand=("trapezoid",))
def total(values, seen):
    require(seen + 0 == values.sum(), "That is not the sum.")
    return "Well added."


def verdict(code):
    namespace = {"np": np, "sys": sys}
    exec(code, namespace)
    return assess(total, namespace, seed=3)


@pytest.mark.parametrize(
    "code", ["", "total = ...", "def total(values):\n return ...", "def total(values):\n 'Sum.'\n return ..."]
)
def test_missing_name_or_untouched_stub_is_not_attempted(code):
    assert verdict(code).outcome is Outcome.NOT_ATTEMPTED


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("total = lambda values: 1 / 0", "ZeroDivisionError"),
        ("total = lambda values: sys.exit()", "SystemExit"),
        ("total = lambda values: total(values)", "RecursionError"),
        ("total = 45", "needs a function"),
        ("total = lambda values: None", "`return` missing"),
        ("total = lambda values: values.sum", "To call a function, add `()`"),
        ("def half(x):\n return x / None\ntotal = lambda values: half(values)", "in `half`, in line 2"),
        ("total = lambda values: values", "shape (9,)"),
        ("total = lambda values: np.nan", "not the sum"),
        ("def total(values):\n half = 1\n return ...", "Replace the dots"),
    ],
)
def test_faulty_answer_is_not_yet_and_never_raises(code, words):
    result = verdict(code)
    assert (result.outcome, result.points) == (Outcome.NOT_YET, 0)
    assert words in result.message


def test_changing_the_inputs_does_not_change_what_is_right():
    assert verdict("def total(values):\n values[:] = 0\n return 0").outcome is Outcome.NOT_YET


def test_prints_of_an_answer_stay_out_of_the_feedback(capsys):
    assert verdict("def total(values):\n print(values)\n return values.sum()").points == 1
    assert capsys.readouterr().out == ""


def test_library_shortcut_is_seen_under_an_alias():
    result = verdict("from scipy.integrate import trapezoid as t\ntotal = lambda v: t([0, *v, 0])")
    assert "without `trapezoid`" in result.message


def test_own_function_may_share_the_name_of_a_shortcut():
    assert verdict("def trapezoid(v):\n return sum(v)\ntotal = trapezoid").outcome is Outcome.CORRECT


def test_observation_is_json_that_holds_for_its_own_seed_only():
    observation = json.loads(json.dumps(observe(total, {"total": np.sum}, seed=3)))
    assert decide(total, observation, seed=3).outcome is Outcome.CORRECT
    assert decide(total, observation, seed=4).outcome is Outcome.NOT_YET


@pytest.mark.parametrize(
    "forged", [None, "correct", [], {"state": "correct", "points": 1}, {"state": "seen", "seen": {"a": 1}}]
)
def test_forged_observation_earns_nothing(forged):
    assert decide(total, forged, seed=3).points == 0


def test_error_names_the_inputs_that_caused_it():
    message = verdict("def total(numbers):\n return numbers[99]").message
    assert "line 2 of your cell" in message
    assert "`numbers`: an array of shape (9,), `[" in message


def test_native_stack_of_xgboost_is_left_out():
    message = verdict(
        "import xgboost\ntotal = lambda v: xgboost.train({'eta': -1}, xgboost.DMatrix([v], [1]))"
    ).message
    assert "XGBoostError" in message
    assert "Stack trace" not in message and ".cc:" not in message and "[bt]" not in message


@pytest.mark.parametrize(
    ("got", "words"),
    [
        ([1, 2.0001], "is 2.0001 at position 1, and should be 2."),
        ([2201.5, 2], "is 2201.5 at"),
        ([1], "has the shape (1,)"),
    ],
)
def test_near_miss_shows_enough_digits_to_see_the_difference(got, words):
    with pytest.raises(NotYet, match=re.escape(words)):
        require_close(got, [1, 2], "It")
