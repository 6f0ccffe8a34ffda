"""What a lesson declares: its checked tasks and its written questions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

Json: TypeAlias = Any
Cases: TypeAlias = Callable[[np.random.Generator], Any]
Probe: TypeAlias = Callable[[Any, Any], Json]
Judge: TypeAlias = Callable[[Any, Json], str]
Given: TypeAlias = Callable[[], dict[str, Any]]

ROUNDING = 0.0051  # The tolerance within which a result that is rounded to two decimals is still right.


class NotYet(Exception):
    """Raised by a judge, with a message that says what it has seen, and guesses at no cause."""


def require(condition: object, mistake: str) -> None:
    """Go on judging only if ``condition`` holds."""
    if not condition:
        raise NotYet(mistake)


def require_close(got: ArrayLike, right: ArrayLike, what: str, tolerance: float = 1e-8) -> None:
    """Go on only if two results agree. Otherwise show where they first differ.

    ``what`` names the result and its inputs, as the subject of a sentence.
    """
    got, right = np.asarray(got, dtype=float), np.asarray(right, dtype=float)
    require(got.shape == right.shape, f"{what} has the shape {got.shape}, and should have {right.shape}.")
    off = np.flatnonzero(~np.isclose(got, right, atol=tolerance))
    if off.size:
        yours, wanted = got.flat[off[0]], right.flat[off[0]]
        least = 3 if max(abs(yours), abs(wanted)) < 999 else 7  # Fewer digits would give 2.2e+03.
        digits = next(count for count in range(least, 18) if f"{yours:.{count}g}" != f"{wanted:.{count}g}")
        where = f" at position {off[0]}" if got.size > 1 else ""
        raise NotYet(f"{what} is {yours:.{digits}g}{where}, and should be {wanted:.{digits}g}.")


def refuse_known_mistakes(got: ArrayLike, mistakes: Mapping[str, ArrayLike], tolerance: float = 1e-8) -> None:
    """Name the mistake that gives exactly this wrong result, if there is one."""
    for mistake, result in mistakes.items():
        require(not np.allclose(got, result, atol=tolerance), mistake)


def equals_if_rounded(got: ArrayLike, exact: ArrayLike) -> bool:
    """Whether ``got`` is ``exact``, perhaps rounded to two decimals or more. Stricter than `ROUNDING`."""
    return any(np.allclose(got, np.round(np.asarray(exact), decimals)) for decimals in range(2, 9))


@dataclass(frozen=True)
class Task:
    """One check, in three parts, so that only the probe has to run beside the student's code.

    Attributes
    ----------
    id
        The name of the variable that holds the answer.
    cases
        Makes plain inputs from a random generator. They never include the expected result.
    probe
        Applies the answer to the cases, and returns what happened as JSON data.
    judge
        From the cases and that data, returns a remark on the right answer or raises `NotYet`.
    by_hand
        Names of library functions that would do the student's work for them.
    given
        For an answer that is made from variables of the set-up cell: what these hold, by name.
    """

    id: str
    title: str
    cases: Cases
    probe: Probe
    judge: Judge
    by_hand: tuple[str, ...] = ()
    points: int = 1
    given: Given = dict


def task(
    title: str,
    *,
    probe: Probe,
    cases: Cases = lambda rng: None,
    by_hand: tuple[str, ...] = (),
    given: Given = dict,
) -> Callable[[Judge], Task]:
    """Turn a judge into a `Task` whose id is the judge's name."""
    return lambda judge: Task(judge.__name__, title, cases, probe, judge, by_hand, given=given)


@dataclass(frozen=True)
class Question:
    """A written question, which an instructor marks."""

    id: str
    title: str
    points: int

    @property
    def heading(self) -> str:
        """The line above the answer, by which it is found even when metadata is gone."""
        return f"### Question {self.id}: {self.title} ({self.points} points)"


@dataclass(frozen=True)
class Lesson:
    """The tasks and questions of the notebook ``name``, in the order in which they appear.

    ``demos`` holds, by task id, an expression that applies a correct answer to the notebook's given
    variables. The notebook shows it with its value. The grader has no use for it.
    """

    name: str
    title: str
    tasks: tuple[Task, ...]
    questions: tuple[Question, ...] = ()
    demos: Mapping[str, str] = field(default_factory=dict, compare=False)

    def task(self, task_id: str) -> Task | None:
        """The task with this id, if the lesson has one."""
        return next((task for task in self.tasks if task.id == task_id), None)
