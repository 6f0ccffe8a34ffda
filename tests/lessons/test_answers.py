"""Every check tells right from wrong, and names the mistake."""

import pytest

from helpers.checks import Outcome, assess
from helpers.lessons import load_lesson
from tests.lessons.course import LESSONS, model_answers, namespace_after, tried_answers

# The grader's tests try the same answers with another seed.
NOTEBOOK_SEED = 0


def answers(*, wrong):
    return [
        pytest.param(lesson, answer, id=f"{lesson}-{answer.task_id}-{number}")
        for lesson in LESSONS
        for number, answer in enumerate(model_answers(lesson) + tried_answers(lesson))
        if (answer.mistake is not None) == wrong
    ]


def verdict_on(lesson, answer, seed=NOTEBOOK_SEED):
    return assess(load_lesson(lesson).task(answer.task_id), namespace_after(lesson, answer.code), seed)


@pytest.mark.parametrize("seed", [NOTEBOOK_SEED, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("lesson", "answer"), answers(wrong=False))
def test_right_answer_passes_with_every_other_task_blank(lesson, answer, seed):
    verdict = verdict_on(lesson, answer, seed)
    assert (verdict.outcome, verdict.points) == (Outcome.CORRECT, 1), verdict.message


@pytest.mark.parametrize(("lesson", "answer"), answers(wrong=True))
def test_wrong_answer_is_told_its_mistake(lesson, answer):
    verdict = verdict_on(lesson, answer)
    assert (verdict.outcome, verdict.points) == (Outcome.NOT_YET, 0)
    assert answer.mistake in verdict.message


@pytest.mark.parametrize("lesson", LESSONS)
def test_each_task_is_tried_with_two_right_answers_and_three_mistakes(lesson):
    for task in load_lesson(lesson).tasks:
        tried = [answer for answer in tried_answers(lesson) if answer.task_id == task.id]
        assert len({answer.code for answer in tried if answer.mistake is None}) >= 2, task.id
        assert len({answer.mistake for answer in tried} - {None}) >= 3, task.id


@pytest.mark.parametrize("lesson", LESSONS)
def test_typed_in_result_fails_where_a_function_is_asked_for(lesson):
    for answer in model_answers(lesson):
        if f"def {answer.task_id}(" not in answer.code:
            continue
        task, namespace, results = (
            load_lesson(lesson).task(answer.task_id),
            namespace_after(lesson, answer.code),
            [],
        )

        def recording(*args, function=namespace[task.id], results=results, **kwargs):
            results.append(function(*args, **kwargs))
            return results[-1]

        assert assess(task, {task.id: recording}, 0).outcome is Outcome.CORRECT
        for typed_in in (results[0], lambda *args, first=results[0], **kwargs: first):
            assert assess(task, {task.id: typed_in}, 0).outcome is Outcome.NOT_YET, task.id
