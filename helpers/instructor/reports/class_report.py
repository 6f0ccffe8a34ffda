"""How the class did, in a form that is safe to project: it holds nothing that names a student."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from helpers.checks import Outcome
from helpers.instructor.intake.identity import Student
from helpers.instructor.intake.names import letters
from helpers.instructor.marking.gradebook import Gradebook, Score
from helpers.instructor.marking.outline import Item, Kind, Outline
from helpers.instructor.reports.pages import render
from helpers.lessons.guesses import lesson_guesses

MISTAKES_SHOWN = 3
# Messages about one mistake differ in the numbers and lists that they quote.
PARTICULARS = re.compile(r"\[[^][]*\]|-?\d[\d.,]*")
# The text of an error is the student's own, and may hold a path with their user name.
ERROR = re.compile(r"\braised\b\W*(\w*(?:Error|Exception|Exit|Interrupt|Iteration)\b)?")
SHORTEST_NAME = 3


class TaskSummary(NamedTuple):
    """``mistakes`` holds an example of each kind of message, and how many got one of that kind."""

    task: Item
    outcomes: dict[Outcome, int]
    mistakes: list[tuple[str, int]]


def class_report(out: Path, book: Gradebook) -> str:
    return render("report.html", out, sections=[_section(book, lesson) for lesson in book.lessons])


def _section(book: Gradebook, lesson: Outline) -> dict[str, object]:
    tasks = [_summary(task, book.to_mark(lesson, task)) for task in lesson.of_kind(Kind.TASK)]
    points = {
        question: [score.points for _, score in book.to_mark(lesson, question) if score.points is not None]
        for question in lesson.of_kind(Kind.QUESTION)
    }
    files = {row.work.counted.id: row.work.counted for row in book.of_lesson(lesson) if row.work.counted}
    guesses = [
        (guess, Counter(file.guesses[guess.id] for file in files.values() if guess.id in file.guesses))
        for guess in lesson_guesses(lesson.name)
    ]
    return {
        "guesses": [(guess, counts) for guess, counts in guesses if counts],
        "lesson": lesson,
        "graded": len(files),
        "tasks": tasks,
        "points": points,
    }


def _summary(task: Item, scores: Sequence[tuple[list[Student], Score]]) -> TaskSummary:
    counts: Counter[Outcome] = Counter()
    kinds = defaultdict(list)
    for students, score in scores:
        assert score.verdict is not None
        outcome = score.verdict.outcome
        if score.given is not None:
            outcome = Outcome.CORRECT if score.given == task.points else Outcome.NOT_YET
        elif outcome is Outcome.NOT_YET:
            names = [score.file.typed, score.file.label, *(f"{each.name} {each.id}" for each in students)]
            message = _nameless(score.verdict.message, " ".join(names))
            kinds[PARTICULARS.sub("", message)].append(message)
        counts[outcome] += 1
    commonest = sorted(kinds.values(), key=len, reverse=True)[:MISTAKES_SHOWN]
    outcomes = {outcome: counts[outcome] for outcome in reversed(Outcome)}
    return TaskSummary(task, outcomes, [(messages[0], len(messages)) for messages in commonest])


def _nameless(message: str, names: str) -> str:
    if error := ERROR.search(message):
        return f"The code raised {error[1] or 'an error'}."
    # A check may quote the student's result, and that may be any text.
    if any(len(word) >= SHORTEST_NAME or not word.isascii() for word in _words(names) & _words(message)):
        return "The message is left out, since it may name the student."
    return message.partition("\n")[0]


def _words(text: str) -> set[str]:
    return set(map(letters, re.split(r"[\W_]+", text)))
