"""Run a task's probe (`observe`) and its judge (`decide`)."""

import dis
import io
import json
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from enum import StrEnum
from types import FrameType, FunctionType
from typing import Any

import numpy as np

from helpers.checks.errors import describe_error
from helpers.checks.reading import Unreadable, plain
from helpers.checks.task import Json, NotYet, Task
from helpers.checks.variables import is_same

LONGEST_MESSAGE = 1500
LIBRARIES = ("helpers.", "sklearn.", "scipy.")
WRONG_FORM = "Your result does not have the form that the task describes. Compare it with the prompt."


class Outcome(StrEnum):
    NOT_ATTEMPTED = "not attempted"
    NOT_YET = "not yet"
    CORRECT = "correct"


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    message: str
    points: int = 0


def assess(task: Task, namespace: Mapping[str, Any], seed: int) -> Verdict:
    """Probe and judge in one process, as a notebook does."""
    return decide(task, observe(task, namespace, seed), seed)


def observe(task: Task, namespace: Mapping[str, Any], seed: int) -> Json:
    """Apply the answer to the cases of ``seed``, and report what happened, with no verdict."""
    answer = namespace.get(task.id, ...)
    if _is_stub(answer):
        return {"state": "blank"}
    changed = [name for name, value in task.given().items() if not is_same(namespace.get(name, value), value)]
    cases = task.cases(np.random.default_rng(seed))
    try:
        with silenced(), _calls_of(task.by_hand) as shortcuts:
            seen = task.probe(answer, cases)
        # The round trip gives the notebook's judge exactly what the grader's would get.
        seen = json.loads(json.dumps(plain(seen)))
        return {"state": "seen", "seen": seen, "shortcuts": shortcuts[:1], "changed": changed}
    except Unreadable as problem:
        return {"state": "unreadable", "text": str(problem)}
    except (Exception, SystemExit) as error:
        return {"state": "raised", "text": describe_error(error, namespace)}


def decide(task: Task, observation: Json, seed: int) -> Verdict:
    """Judge an observation. It comes from the student's process, so it may be any JSON at all."""
    match observation:
        case {"state": "blank"}:
            message = f"Write `{task.id}` in its answer cell, run that cell, then run this check again."
            return Verdict(Outcome.NOT_ATTEMPTED, message)
        case {"state": "unreadable", "text": str(text)}:
            message = text
        case {"state": "raised", "text": str(text)}:
            message = f"Trying `{task.id}` on the check's own inputs raised {text}"
        case {"state": "seen", "shortcuts": [str(name), *_]}:
            message = f"This task builds the idea by hand, so do it without `{name}`."
        case {"state": "seen", "seen": seen, "changed": [str(name), *_]}:
            verdict = _judge(task, seen, seed)
            if verdict.outcome is Outcome.CORRECT:
                return verdict
            # The judge knows only the lesson's own value, so its diagnosis could be false.
            message = (
                f"`{name}` has changed since the set-up cell made it, and your answer does not fit the "
                f"lesson's own `{name}`. To get that back, run the set-up cell. Then run your answer again."
            )
        case {"state": "seen", "seen": seen}:
            return _judge(task, seen, seed)
        case _:
            message = WRONG_FORM
    return Verdict(Outcome.NOT_YET, message[:LONGEST_MESSAGE])


def _judge(task: Task, seen: Json, seed: int) -> Verdict:
    # Made afresh, since the student's code may have changed the probe's copy.
    cases = task.cases(np.random.default_rng(seed))
    try:
        with silenced():
            return Verdict(Outcome.CORRECT, task.judge(cases, seen), task.points)
    except NotYet as mistake:
        return Verdict(Outcome.NOT_YET, str(mistake)[:LONGEST_MESSAGE])
    except Exception:
        # A judge cannot foresee every shape of result, and a check must never raise.
        return Verdict(Outcome.NOT_YET, WRONG_FORM)


def _is_stub(answer: object) -> bool:
    """Whether this is ``...``, or a function that does nothing but return it."""
    if not isinstance(answer, FunctionType):
        return answer is ...
    steps = [step for step in dis.get_instructions(answer) if step.opname not in {"RESUME", "NOP"}]
    return len(steps) <= 2 and steps[0].argval is ...


@contextmanager
def silenced() -> Iterator[None]:
    """Keep prints and warnings about the check's inputs from burying its message."""
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # scikit-learn hides an error in a scorer behind this warning, and goes on with NaN.
        warnings.filterwarnings("error", "Scoring failed")
        yield


@contextmanager
def _calls_of(names: tuple[str, ...]) -> Iterator[list[str]]:
    """Collect those library functions among ``names`` that get called, in order, under any alias."""
    called: list[str] = []

    def watch(frame: FrameType, event: str, _: object) -> None:
        name = frame.f_code.co_name
        if event == "call" and name in names and frame.f_globals.get("__name__", "").startswith(LIBRARIES):
            called.append(name)

    previous = sys.getprofile()
    if names:
        sys.setprofile(watch)
    try:
        yield called
    finally:
        if names:
            sys.setprofile(previous)
