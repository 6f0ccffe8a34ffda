"""A seeded sample of the slips that ``python -m tests.lessons.slips`` tries in full."""

import random
import re

import pytest

from helpers.checks import Outcome
from helpers.checks.engine import WRONG_FORM
from helpers.checks.errors import IN_RESULT
from tests.lessons.course import LESSONS, model_answers
from tests.lessons.slips import result_on_lesson_data, slips_of, tried

SLIPS_A_TASK = 4
# These tasks leave a choice open, so a changed result can still be right.
FREE_TO_CHOOSE = {
    "draw_pooled": "how the figure looks",
    "nested_aucs": "the number of inner folds",
    "refereed_features": "whether to keep the logarithm",
    "refereed_interval": "the formula",
}


def without_seeds(code):
    return re.sub(r"(, )?random_state=\w+|(?<=default_rng\()\d+|\s|'|\"|#.*|,(?=\s*[)}])", "", code)


@pytest.mark.parametrize(
    ("lesson", "answer"),
    [
        pytest.param(lesson, answer, id=answer.task_id)
        for lesson in LESSONS
        for answer in model_answers(lesson)
    ],
)
def test_slip_that_changes_the_result_fails_with_a_message_of_its_own(lesson, answer):
    slips = slips_of(answer.code)
    for slip in random.Random(0).sample(sorted(slips), min(SLIPS_A_TASK, len(slips))):
        verdict, namespace = tried(lesson, answer.task_id, slips[slip])
        if verdict is None:
            continue
        assert verdict.message != WRONG_FORM, slip
        assert not re.search(r"needs a (\w+)\b.* of type `\1`\.", verdict.message), slip
        if " raised " in verdict.message and IN_RESULT not in verdict.message:
            assert re.search(r"line \d+ of your cell.*\nThe inputs were:", verdict.message), slip
        is_free = answer.task_id in FREE_TO_CHOOSE or without_seeds(slips[slip]) == without_seeds(answer.code)
        if verdict.outcome is Outcome.CORRECT and not is_free:
            _, right = tried(lesson, answer.task_id, answer.code)
            results = [result_on_lesson_data(lesson, answer.task_id, each) for each in (namespace, right)]
            assert results[0] == results[1], slip
